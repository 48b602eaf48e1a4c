"""Reflection seismology: semblance velocity analysis of a midpoint gather, stacking and Dix inversion."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LEVEL = "native"


class Pick(NamedTuple):
    time: float
    velocity: float
    coherence: float


def bandpass(traces: np.ndarray, dt: float, corners: tuple[float, ...]) -> np.ndarray:
    """Zero-phase trapezoid filter, padded against wrap-around."""
    nt = traces.shape[-1]
    nfft = 1 << (2 * nt - 1).bit_length()
    response = np.interp(np.fft.rfftfreq(nfft, dt), corners, [0, 1, 1, 0])
    return np.fft.irfft(np.fft.rfft(traces, nfft) * response, nfft)[:, :nt]


def moveout(traces: np.ndarray, t: np.ndarray, offsets: np.ndarray, velocity: float | np.ndarray) -> tuple:
    """Flatten hyperbolas and mute what is stretched too far. Also returns the live fold."""
    corrected = np.zeros_like(traces)
    fold = np.zeros(len(t), dtype=int)
    for k, (trace, x) in enumerate(zip(traces, offsets)):
        arrival = np.hypot(t, x / velocity)
        live = (arrival < 1.45 * t) & (arrival < t[-1])
        corrected[k, live] = np.interp(arrival[live], t, trace)
        fold += live
    return corrected, fold


def semblance(corrected: np.ndarray, fold: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Share of the energy in each time gate that survives stacking."""
    coherent = np.convolve(corrected.sum(axis=0) ** 2, window, mode="same")
    total = np.convolve(fold * np.square(corrected).sum(axis=0), window, mode="same")
    return coherent / (total + 0.02 * total.max())


def pick_events(panel: np.ndarray, t: np.ndarray, velocities: np.ndarray, reach: int = 25) -> list[Pick]:
    """Isolated maxima of the panel, refined in velocity by a parabola."""
    ridge = panel.max(axis=0)
    neighbourhood = sliding_window_view(np.pad(ridge, reach, mode="edge"), 2 * reach + 1).max(axis=1)
    picks = []
    for it in np.flatnonzero((ridge >= neighbourhood) & (ridge > 0.4)):
        iv = int(np.clip(panel[:, it].argmax(), 1, len(velocities) - 2))
        below, peak, above = panel[iv - 1 : iv + 2, it]
        shift = 0.5 * (below - above) / (below - 2 * peak + above)
        picks.append(Pick(t[it], velocities[iv] + shift * (velocities[1] - velocities[0]), peak))
    return picks


def run(gather: np.ndarray, offsets: np.ndarray, dt: float, velocities: np.ndarray) -> tuple:
    t = dt * np.arange(gather.shape[1])
    traces = bandpass((gather - gather.mean(axis=1, keepdims=True)) * t, dt, (4.0, 10.0, 50.0, 70.0))
    window = np.hanning(15)
    panel = np.array([semblance(*moveout(traces, t, offsets, v), window) for v in velocities])

    picks = pick_events(panel, t, velocities)
    t0 = np.array([pick.time for pick in picks])
    v_rms = np.array([pick.velocity for pick in picks])
    corrected, fold = moveout(traces, t, offsets, np.interp(t, t0, v_rms))
    stack = np.divide(corrected.sum(axis=0), fold, out=np.zeros_like(t), where=fold > 0)

    transit = np.diff(t0, prepend=0.0)
    v_interval = np.sqrt(np.diff(t0 * v_rms**2, prepend=0.0) / transit)
    return panel, stack, v_interval, np.cumsum(v_interval * transit / 2)


def inputs(size: str) -> tuple:
    n_traces, nt, n_velocities = {"test": (12, 350, 24), "bench": (60, 800, 150)}[size]
    rng = np.random.default_rng(303)
    dt = 0.004
    t = dt * np.arange(nt)
    offsets = np.linspace(50, 1000, n_traces) + rng.uniform(-5, 5, n_traces)
    gather = 0.05 * rng.standard_normal((n_traces, nt))
    for t0, v in [(0.5, 1700), (0.85, 1950), (1.2, 2200), (1.8, 2500), (2.5, 2850)]:
        phase = (np.pi * 25 * (t - np.hypot(t0, offsets[:, None] / v))) ** 2
        gather += (1 - 2 * phase) * np.exp(-phase) / t0
    return gather, offsets, dt, np.linspace(1450, 3300, n_velocities)
