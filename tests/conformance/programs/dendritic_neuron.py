"""Firing of a branched neuron under current steps: Hodgkin-Huxley soma, passive tree, Hines elimination."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

LEVEL = "native"


def linoid(v: np.ndarray, rate: float, half: float, slope: float) -> np.ndarray:
    x = (v - half) / slope
    return rate * x / -np.expm1(-x)


def exponential(v: np.ndarray, rate: float, half: float, slope: float) -> np.ndarray:
    return rate * np.exp((half - v) / slope)


class Gate:
    """The open fraction of one kind of gating particle."""

    def __init__(self, opening: Callable, closing: Callable, power: int, v: np.ndarray) -> None:
        self.opening, self.closing, self.power = opening, closing, power
        self.state = opening(v) / (opening(v) + closing(v))

    def advance(self, v: np.ndarray, dt: float) -> None:
        alpha, beta = self.opening(v), self.closing(v)
        steady = alpha / (alpha + beta)
        self.state = steady + (self.state - steady) * np.exp(-dt * (alpha + beta))


def squid_channels(v: np.ndarray, params: dict[str, float]) -> list[tuple[float, float, list[Gate]]]:
    """Peak conductance, reversal potential and gates of the sodium and potassium channels."""
    m = Gate(partial(linoid, rate=1.0, half=-40, slope=10), lambda u: exponential(u, 4.0, -65, 18), 3, v)
    h = Gate(lambda u: exponential(u, 0.07, -65, 20), lambda u: 1 / (1 + np.exp(-(u + 35) / 10)), 1, v)
    n = Gate(partial(linoid, rate=0.1, half=-55, slope=10), lambda u: exponential(u, 0.125, -65, 80), 4, v)
    return [(params["g_na"], params["e_na"], [m, h]), (params["g_k"], params["e_k"], [n])]


def hines_solve(parent: np.ndarray, coupling: np.ndarray, diagonal: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Eliminate from the tips to the soma and substitute back, in place."""
    for i in reversed(range(1, len(parent))):
        ratio = coupling[i] / diagonal[i]
        diagonal[parent[i]] -= ratio * coupling[i]
        b[parent[i]] += ratio * b[i]
    b[0] /= diagonal[0]
    for i, p in enumerate(parent[1:], start=1):
        b[i] = (b[i] + coupling[i] * b[p]) / diagonal[i]
    return b


def run(parent: np.ndarray, area: np.ndarray, coupling: np.ndarray, drive: np.ndarray, params: dict) -> tuple:
    dt = params["dt"]
    v = np.full((len(parent), len(drive)), -65.0)
    channels = squid_channels(v[0], params)
    capacity, leak = params["c_m"] * area / dt, params["g_leak"] * area
    passive = capacity + leak + coupling
    np.add.at(passive, parent[1:], coupling[1:])

    spikes: list[list[float]] = [[] for _ in drive]
    highest = v.copy()
    for step in range(round(params["duration"] / dt)):
        diagonal = np.repeat(passive[:, np.newaxis], len(drive), axis=1)
        rhs = capacity[:, np.newaxis] * v + leak[:, np.newaxis] * params["e_leak"]
        if step * dt >= params["onset"]:
            rhs[0] += drive
        for peak, reversal, gates in channels:
            for gate in gates:
                gate.advance(v[0], dt)
            g = peak * area[0] * math.prod(gate.state**gate.power for gate in gates)
            diagonal[0] += g
            rhs[0] += g * reversal
        before, v = v[0], hines_solve(parent, coupling, diagonal, rhs)
        np.maximum(highest, v, out=highest)
        for k in np.where((before < 0) & (v[0] >= 0))[0]:
            spikes[k].append(dt * (step + before[k] / (before[k] - v[0, k])))

    rate = [1000 / np.mean(np.diff(train)) if len(train) > 1 else 0.0 for train in spikes]
    latency = [train[0] - params["onset"] if train else math.nan for train in spikes]
    return np.array(rate), np.array(latency), highest


def inputs(size: str) -> tuple:
    n, n_currents, duration = {"test": (6, 4, 22.0), "bench": (18, 16, 45.0)}[size]
    rng = np.random.default_rng(306)
    parent = np.array([-1] + [rng.integers(max(0, i - 3), i) for i in range(1, n)])
    area = np.append(1.0, rng.uniform(0.02, 0.06, n - 1))
    coupling = np.append(0.0, rng.uniform(0.4, 1.2, n - 1))
    params = dict(c_m=1.0, g_na=120.0, g_k=36.0, g_leak=0.3, e_na=50.0, e_k=-77.0, e_leak=-54.4)
    params.update(dt=0.05, onset=1.02, duration=duration)
    return parent, area, coupling, np.linspace(-4, 32, n_currents), params
