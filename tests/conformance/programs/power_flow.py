"""Security of a transmission grid: Newton-Raphson AC power flow, repeated for the loss of loaded lines."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

LEVEL = "native"


class Bus(IntEnum):
    LOAD = 1
    GENERATOR = 2
    SLACK = 3


@dataclass
class Grid:
    kind: np.ndarray
    injection: np.ndarray
    setpoint: np.ndarray
    ends: np.ndarray
    impedance: np.ndarray
    charging: np.ndarray
    rating: np.ndarray

    def admittance(self, in_service: np.ndarray) -> np.ndarray:
        f, t = self.ends[in_service].T
        series = 1 / self.impedance[in_service]
        own = series + 0.5j * self.charging[in_service]
        Y = np.zeros((self.kind.size,) * 2, dtype=complex)
        for rows, columns, values in ((f, f, own), (t, t, own), (f, t, -series), (t, f, -series)):
            np.add.at(Y, (rows, columns), values)
        return Y

    def loading(self, V: np.ndarray) -> np.ndarray:
        """Apparent power at the sending end of each line, as a share of its rating."""
        sending, receiving = V[self.ends[:, 0]], V[self.ends[:, 1]]
        current = (sending - receiving) / self.impedance + 0.5j * self.charging * sending
        return abs(sending * current.conj()) / self.rating


def solve(grid: Grid, Y: np.ndarray, start: np.ndarray | None = None, *, tol: float = 1e-10) -> np.ndarray:
    """Complex bus voltages in per unit, from a flat start unless a guess is given."""
    pq = np.flatnonzero(grid.kind == Bus.LOAD)
    unknown = np.flatnonzero(grid.kind != Bus.SLACK)
    V = grid.setpoint.astype(complex) if start is None else start
    magnitude, angle = np.abs(V), np.angle(V)
    for iteration in range(20):
        current = Y @ V
        mismatch = V * np.conj(current) - grid.injection
        residual = np.concatenate((mismatch.real[unknown], mismatch.imag[pq]))
        if np.linalg.norm(residual, np.inf) < tol:
            return V
        by_angle = 1j * V[:, None] * np.conj(np.diag(current) - Y * V)
        by_size = V[:, None] * np.conj(Y * V / magnitude) + np.diag(current.conj() * V / magnitude)
        columns = np.hstack((by_angle[:, unknown], by_size[:, pq]))
        jacobian = np.vstack((columns[unknown].real, columns[pq].imag))
        d_angle, d_size = np.split(np.linalg.solve(jacobian, -residual), [unknown.size])
        angle[unknown] += d_angle
        magnitude[pq] += d_size
        V = magnitude * np.exp(1j * angle)
    raise ArithmeticError(f"no power flow solution after {iteration + 1} iterations")


def run(grid: Grid, n_outages: int) -> dict:
    lines = np.arange(len(grid.ends))
    Y = grid.admittance(np.ones(len(lines), dtype=bool))
    base = solve(grid, Y)
    base_loading = grid.loading(base)

    cases, at_risk = [], set()
    for lost in np.argsort(-base_loading)[:n_outages].tolist():
        V = solve(grid, grid.admittance(lines != lost), start=base)
        loading = grid.loading(V)
        loading[lost] = 0.0
        at_risk.update(lines[loading > 1].tolist())
        cases.append({"line": lost, "severity": np.sum(loading**4), "lowest": np.abs(V).min()})
    cases.sort(key=lambda case: case["severity"], reverse=True)
    return {
        "voltage": base,
        "losses": np.vdot(Y @ base, base).real,
        "worst": cases[:5],
        "at_risk": sorted(at_risk),
    }


def inputs(size: str) -> tuple:
    side, n_outages = {"test": (4, 4), "bench": (10, 100)}[size]
    rng = np.random.default_rng(310)
    n = side * side
    ends = np.array(
        [(i, i + 1) for i in range(n) if (i + 1) % side] + [(i, i + side) for i in range(n - side)]
    )
    kind = np.where(np.arange(n) % 3 == 0, Bus.GENERATOR, Bus.LOAD)
    kind[side + 2] = Bus.SLACK
    load = rng.uniform(0.15, 0.5, n) * (kind == Bus.LOAD)
    output = rng.uniform(0.5, 1.5, n) * (kind == Bus.GENERATOR)
    injection = output * load.sum() / output.sum() - load * (1 + 0.3j)
    setpoint = np.where(kind == Bus.LOAD, 1.0, rng.uniform(1.02, 1.03, n))
    m = len(ends)
    impedance = rng.uniform(0.008, 0.02, m) + 1j * rng.uniform(0.05, 0.12, m)
    charging, rating = rng.uniform(0.01, 0.04, m), rng.uniform(0.5, 0.9, m)
    return Grid(kind, injection, setpoint, ends, impedance, charging, rating), n_outages
