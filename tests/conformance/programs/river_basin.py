"""Daily flow in a river network: snow and soil accounting, Muskingum routing and flood statistics."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

LEVEL = "native"


@dataclass
class Catchment:
    area: float  # square kilometres
    altitude: float  # metres above the weather station
    capacity: float  # millimetres that the soil can hold
    travel_days: float  # through the reach below the outlet
    drains_to: int | None
    snow: float = 0.0
    soil: float = 80.0
    groundwater: float = 20.0

    def step(self, rain: float, temperature: float, demand: float) -> float:
        """Advance the stores by a day and return the runoff in millimetres."""
        temperature -= 0.0065 * self.altitude
        if temperature < 0:
            self.snow += rain
            water = 0.0
        else:
            melt = min(self.snow, 3.2 * temperature)
            self.snow -= melt
            water = rain + melt
        wetness = min(self.soil / self.capacity, 1.0)
        excess = water * wetness**2.5
        self.soil += water - excess - demand * min(1.0, wetness / 0.7)
        baseflow = 0.04 * self.groundwater
        self.groundwater += 0.45 * excess - baseflow
        return 0.55 * excess + baseflow


def unit_hydrograph(area: float, shape: float = 2.5) -> np.ndarray:
    """Nash's cascade of linear reservoirs."""
    lag = 0.15 * area**0.3
    days = (d + 0.5 for d in range(math.ceil(10 * lag)))
    ordinates = np.fromiter(((t / lag) ** (shape - 1) * math.exp(-t / lag) for t in days), dtype=float)
    return ordinates / ordinates.sum()


def muskingum(inflow: np.ndarray, k: float, x: float = 0.2) -> np.ndarray:
    c0, c1, c2 = np.array([0.5 - k * x, 0.5 + k * x, k - k * x - 0.5]) / (k - k * x + 0.5)
    outflow = [inflow[0]]
    for previous, current in zip(inflow, inflow[1:]):
        outflow.append(c0 * current + c1 * previous + c2 * outflow[-1])
    return np.asarray(outflow)


def design_floods(annual_peaks: np.ndarray, periods: tuple[int, ...] = (2, 10, 100)) -> dict[int, float]:
    """Gumbel quantiles fitted by L-moments."""
    ordered = np.sort(annual_peaks)
    scale = (2 * np.mean(np.linspace(0, 1, ordered.size) * ordered) - ordered.mean()) / math.log(2)
    mode = ordered.mean() - np.euler_gamma * scale
    return {years: mode - scale * math.log(-math.log(1 - 1 / years)) for years in periods}


def run(basin: list[Catchment], rain: np.ndarray, temperature: np.ndarray) -> tuple:
    n_days = len(temperature)
    demand = 0.16 * np.clip(temperature + 5, 0, None)
    flow = np.zeros((len(basin), n_days))
    waiting = [sum(other.drains_to == i for other in basin) for i in range(len(basin))]
    ready = deque(i for i, count in enumerate(waiting) if count == 0)
    while ready:
        i = ready.popleft()
        unit = basin[i]
        runoff = [unit.step(*day) for day in zip(rain[i], temperature, demand)]
        flow[i] += np.convolve(runoff, unit_hydrograph(unit.area))[:n_days] * unit.area / 86.4
        if unit.drains_to is not None:
            flow[unit.drains_to] += muskingum(flow[i], unit.travel_days)
            waiting[unit.drains_to] -= 1
            if not waiting[unit.drains_to]:
                ready.append(unit.drains_to)

    outlet = flow[0, 365:]
    duration_curve = np.quantile(outlet, [0.95, 0.5, 0.05])
    month_starts = np.cumsum([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])
    by_year = outlet.reshape(-1, 365)
    regime = np.add.reduceat(by_year.mean(axis=0), month_starts) / np.diff(month_starts, append=365)
    return outlet, duration_curve, regime, design_floods(by_year.max(axis=1))


def inputs(size: str) -> tuple:
    n, years = {"test": (3, 4), "bench": (12, 21)}[size]
    rng = np.random.default_rng(309)
    traits = rng.uniform([80, 0, 150, 0.8], [600, 1200, 320, 2.2], (n, 4)).tolist()
    basin = [Catchment(*row, drains_to=int(rng.integers(i)) if i else None) for i, row in enumerate(traits)]
    day = np.arange(365 * years)
    storms = (rng.random(day.size) < 0.4) * rng.gamma(0.8, 8.0, day.size)
    temperature = 8 - 11 * np.cos(2 * np.pi * (day - 15) / 365) + rng.normal(0, 3, day.size)
    return basin, storms * rng.uniform(0.6, 1.4, (n, day.size)), temperature
