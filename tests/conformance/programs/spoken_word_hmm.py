"""A hidden Markov model of a spoken word: mel cepstra, Baum-Welch training and Viterbi alignment."""

from itertools import groupby

import numpy as np

LEVEL = "native"


def mel_filters(n_filters: int, n_fft: int, rate: int) -> np.ndarray:
    top = 2595 * np.log10(1 + rate / 2 / 700)
    edges = 700 * (10 ** (np.linspace(0, top, n_filters + 2) / 2595) - 1)
    hz = np.linspace(0, rate / 2, n_fft // 2 + 1)
    triples = zip(edges, edges[1:], edges[2:])
    return np.vstack([np.minimum((hz - a) / (b - a), (c - hz) / (c - b)).clip(min=0) for a, b, c in triples])


def cepstra(signal: np.ndarray, bank: np.ndarray, width: int = 200, hop: int = 80) -> np.ndarray:
    """Eight mean-normalised cepstral coefficients per frame, with their slopes."""
    emphasised = np.append(signal[0], signal[1:] - 0.97 * signal[:-1])
    frames = emphasised[np.arange(0, len(signal) - width, hop)[:, None] + np.arange(width)]
    power = np.abs(np.fft.rfft(frames * np.hamming(width), n=256, axis=1)) ** 2
    dct = np.cos(np.pi / len(bank) * np.outer(np.arange(len(bank)) + 0.5, np.arange(1, 9)))
    c = np.log(power @ bank.T + 1e-6) @ dct
    return np.hstack([c - c.mean(axis=0), np.gradient(c, axis=0)])


class WordModel:
    """Left-to-right states with diagonal Gaussians, started from an even split of each recording."""

    def __init__(self, utterances: list[np.ndarray], n_states: int) -> None:
        pieces = [np.array_split(x, n_states) for x in utterances]
        pooled = [np.concatenate(parts) for parts in zip(*pieces)]
        self.means = np.array([x.mean(axis=0) for x in pooled])
        self.variances = np.array([x.var(axis=0) for x in pooled])
        self.moves = 0.9 * np.eye(n_states) + 0.1 * np.eye(n_states, k=1)
        self.moves[-1, -1] = 1.0

    def log_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z2 = (x[:, None, :] - self.means) ** 2 / self.variances
        return np.log(self.moves + 1e-300), -0.5 * (z2 + np.log(2 * np.pi * self.variances)).sum(axis=2)

    def posteriors(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        log_a, log_b = self.log_terms(x)
        alpha, beta = np.full_like(log_b, -np.inf), np.zeros_like(log_b)
        alpha[0, 0] = log_b[0, 0]
        for t in range(1, len(x)):
            alpha[t] = np.logaddexp.reduce(alpha[t - 1][:, None] + log_a, axis=0) + log_b[t]
        for t in range(len(x) - 2, -1, -1):
            beta[t] = np.logaddexp.reduce(log_a + log_b[t + 1] + beta[t + 1], axis=1)
        evidence = np.logaddexp.reduce(alpha[-1])
        xi = np.exp(alpha[:-1, :, None] + log_a + (log_b + beta)[1:, None, :] - evidence)
        return np.exp(alpha + beta - evidence), xi.sum(axis=0), evidence

    def reestimate(self, utterances: list[np.ndarray]) -> float:
        gammas, counts, evidences = zip(*(self.posteriors(x) for x in utterances))
        gamma, x, moves = np.concatenate(gammas), np.concatenate(utterances), np.sum(counts, axis=0)
        gamma /= gamma.sum(axis=0)
        self.means = gamma.T @ x
        self.variances = np.maximum(gamma.T @ x**2 - self.means**2, 0.05 * x.var(axis=0))
        self.moves = moves / moves.sum(axis=1, keepdims=True)
        return sum(evidences) / len(x)

    def align(self, x: np.ndarray) -> list[int]:
        log_a, log_b = self.log_terms(x)
        score = np.where(np.arange(len(log_a)) == 0, log_b[0], -np.inf)
        pointers = []
        for emission in log_b[1:]:
            candidates = score[:, None] + log_a
            pointers.append(candidates.argmax(axis=0))
            score = candidates.max(axis=0) + emission
        path = [int(score.argmax())]
        while pointers:
            path.append(int(pointers.pop()[path[-1]]))
        return path[::-1]


def run(recordings: list[np.ndarray], rate: int, n_states: int, n_passes: int) -> tuple:
    bank = mel_filters(20, 256, rate)
    utterances = [cepstra(signal, bank) for signal in recordings]
    model = WordModel(utterances, n_states)
    progress = [model.reestimate(utterances) for _ in range(n_passes)]
    segments = [(state, len(list(frames))) for state, frames in groupby(model.align(utterances[0]))]
    return np.array(progress), model.means, model.moves, segments


def inputs(size: str) -> tuple:
    n_recordings, n_passes = {"test": (3, 3), "bench": (26, 8)}[size]
    rng = np.random.default_rng(307)
    formants = np.array([[730, 1090], [270, 2290], [570, 840], [530, 1840], [300, 870]])
    recordings = []
    for _ in range(n_recordings):
        pitch = np.repeat(formants * rng.uniform(0.96, 1.04), rng.integers(700, 1600, 5), axis=0)
        voiced = np.sin(2 * np.pi * pitch.cumsum(axis=0) / 8000) @ [1.0, 0.5]
        recordings.append(voiced + 0.1 * rng.standard_normal(len(voiced)))
    return recordings, 8000, 5, n_passes
