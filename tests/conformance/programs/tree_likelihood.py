"""Phylogeny from a DNA alignment: a UPGMA tree, scored by Felsenstein's pruning under HKY with site rates."""

from dataclasses import dataclass, field

import numpy as np

LEVEL = "native"


@dataclass
class Clade:
    height: float = 0.0
    taxon: int = -1
    children: list["Clade"] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(child.size for child in self.children) if self.children else 1


class HKY:
    """Substitution model over A, C, G, T, scaled to one expected change per unit of time."""

    def __init__(self, kappa: float, freqs: np.ndarray) -> None:
        exchange = np.ones((4, 4))
        exchange[[0, 2, 1, 3], [2, 0, 3, 1]] = kappa
        Q = exchange * freqs
        np.fill_diagonal(Q, 0.0)
        Q -= np.diag(Q.sum(axis=1))
        Q /= -freqs @ Q.diagonal()
        root = np.sqrt(freqs)
        self.decay, vectors = np.linalg.eigh(root[:, None] * Q / root)
        self.left, self.right = vectors / root[:, None], vectors.T * root

    def transition(self, times: np.ndarray) -> np.ndarray:
        return np.einsum("ik,rk,kj->rij", self.left, np.exp(np.outer(times, self.decay)), self.right)


def upgma(distances: np.ndarray) -> Clade:
    """Join the two closest clusters until only one is left."""
    d = distances.copy()
    np.fill_diagonal(d, np.inf)
    clades = [Clade(taxon=i) for i in range(len(d))]
    while len(clades) > 1:
        i, j = sorted(np.unravel_index(np.argmin(d), d.shape))
        a, b = clades[i], clades.pop(j)
        clades[i] = Clade(height=d[i, j] / 2, children=[a, b])
        d[i] = d[:, i] = (a.size * d[i] + b.size * d[j]) / (a.size + b.size)
        d = np.delete(np.delete(d, j, axis=0), j, axis=1)
    return clades[0]


def site_log_likelihoods(tree: Clade, model: HKY, tips: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Log probability of each site's bases, given the rate class and the base at the root."""

    def prune(node: Clade) -> tuple[np.ndarray, np.ndarray]:
        if not node.children:
            return tips[node.taxon], np.zeros(tips.shape[1])
        partial, log_scale = 1.0, 0.0
        for child in node.children:
            below, scale = prune(child)
            P = model.transition(rates * (node.height - child.height))
            partial = partial * (below @ P.transpose(0, 2, 1))
            log_scale = log_scale + scale
        peak = partial.max(axis=(0, 2))
        return partial / peak[:, None], log_scale + np.log(peak)

    partial, log_scale = prune(tree)
    return np.log(partial) + log_scale[:, None]


def run(alignment: np.ndarray, rates: np.ndarray, kappas: list[float]) -> dict:
    freqs = np.bincount(alignment.ravel(), minlength=4) / alignment.size
    mismatch = (alignment[:, None, :] != alignment[None, :, :]).mean(axis=2)
    tree = upgma(-0.75 * np.log1p(-4 / 3 * mismatch))

    patterns, counts = np.unique(alignment, axis=1, return_counts=True)
    tips = np.eye(4)[patterns]
    profile = []
    for kappa in kappas:
        joint = site_log_likelihoods(tree, HKY(kappa, freqs), tips, rates) + np.log(freqs / len(rates))
        per_site = np.logaddexp.reduce(np.logaddexp.reduce(joint, axis=2), axis=0)
        profile.append(float(counts @ per_site))
    best, _ = max(zip(kappas, profile), key=lambda pair: pair[1])
    return {"profile": np.array(profile), "kappa": best, "root_age": tree.height}


def inputs(size: str) -> tuple:
    generations, n_sites, n_kappas = {"test": (3, 240, 4), "bench": (5, 3000, 12)}[size]
    rng = np.random.default_rng(312)
    rates = np.array([0.137, 0.477, 1.0, 2.386])
    site_rate = rng.choice(rates, n_sites)
    sequences = rng.choice(4, (1, n_sites), p=[0.3, 0.2, 0.2, 0.3])
    for _ in range(generations):
        sequences = np.repeat(sequences, 2, axis=0)
        mutated = rng.random(sequences.shape) < site_rate * rng.uniform(0.02, 0.07, (len(sequences), 1))
        sequences = sequences ^ (mutated * rng.choice([1, 2, 3], sequences.shape, p=[0.17, 0.66, 0.17]))
    return sequences, rates, np.geomspace(1, 12, n_kappas).tolist()
