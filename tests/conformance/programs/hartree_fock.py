"""Stretching a hydrogen chain: restricted Hartree-Fock with DIIS in the STO-3G basis, then MP2."""

import math
from itertools import combinations

import numpy as np

LEVEL = "native"

EXPONENTS = np.array([3.42525091, 0.62391373, 0.16885540])
CONTRACTION = np.array([0.15432897, 0.53532814, 0.44463454])
erf = np.vectorize(math.erf)


def boys(t: np.ndarray) -> np.ndarray:
    """The Boys function of order zero."""
    root = np.sqrt(np.maximum(t, 1e-14))
    return 0.5 * math.sqrt(math.pi) * erf(root) / root


def integrals(atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Overlap, core Hamiltonian and electron repulsion over contracted 1s functions."""
    n = len(atoms)
    alpha = np.tile(EXPONENTS, n)
    centres = np.repeat(atoms, 3, axis=0)
    d = np.kron(np.eye(n), CONTRACTION * (2 * EXPONENTS / np.pi) ** 0.75)

    p = np.add.outer(alpha, alpha)
    mu = np.outer(alpha, alpha) / p
    r2 = np.sum((centres[:, None] - centres[None, :]) ** 2, axis=-1)
    weighted = alpha[:, None] * centres
    P = (weighted[:, None] + weighted[None, :]) / p[..., None]
    K = np.exp(-mu * r2)

    S = (np.pi / p) ** 1.5 * K
    T = mu * (3 - 2 * mu * r2) * S
    V = -2 * np.pi / p * K * sum(boys(p * ((P - nucleus) ** 2).sum(-1)) for nucleus in atoms)

    pq, total = np.multiply.outer(p, p), np.add.outer(p, p)
    separation = ((P[:, :, None, None] - P) ** 2).sum(-1)
    eri = 2 * np.pi**2.5 / (pq * np.sqrt(total)) * np.multiply.outer(K, K) * boys(pq / total * separation)
    for _ in range(4):
        eri = np.tensordot(eri, d, axes=(0, 1))
    return d @ S @ d.T, d @ (T + V) @ d.T, eri


def extrapolate(history: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Pulay's mixture of earlier Fock matrices with the smallest residual."""
    focks, errors = zip(*history)
    m = len(focks)
    B = np.array([[np.vdot(a, b) for b in errors] for a in errors])
    B = B / B.max() + 1e-6 * np.eye(m)
    weights = np.linalg.solve(B, np.ones(m))
    return sum(w * F for w, F in zip(weights / weights.sum(), focks))


def solve_molecule(atoms: np.ndarray, max_cycles: int = 60) -> dict:
    """Energies in hartree and Mulliken charges at one geometry."""
    S, H, eri = integrals(atoms)
    n_occ = len(atoms) // 2
    s, U = np.linalg.eigh(S)
    X = U @ np.diag(s**-0.5) @ U.T

    F, history = H, []
    for _ in range(max_cycles):
        eps, C = np.linalg.eigh(X @ F @ X)
        C = X @ C
        D = 2 * C[:, :n_occ] @ C[:, :n_occ].T
        F = H + np.einsum("pqrs,rs->pq", eri, D) - 0.5 * np.einsum("prqs,rs->pq", eri, D)
        residual = F @ D @ S - S @ D @ F
        if np.linalg.norm(residual) < 1e-10:
            break
        history.append((F, residual))
        F = extrapolate(history[-5:])
    else:
        raise RuntimeError("the field did not become self-consistent")

    occ, virt = C[:, :n_occ], C[:, n_occ:]
    ovov = np.einsum("pqrs,pi,qa,rj,sb->iajb", eri, occ, virt, occ, virt, optimize=True)
    gap = eps[:n_occ, None] - eps[n_occ:]
    repulsion = sum(1 / np.linalg.norm(a - b) for a, b in combinations(atoms, 2))
    return {
        "scf": 0.5 * np.sum(D * (H + F)) + repulsion,
        "mp2": np.sum(ovov * (2 * ovov - ovov.swapaxes(1, 3)) / (gap[:, :, None, None] + gap)),
        "charges": 1 - np.diag(D @ S),
    }


def run(atoms: np.ndarray, stretches: np.ndarray) -> tuple:
    points = [solve_molecule(factor * atoms) for factor in stretches]
    curve = np.array([(point["scf"], point["scf"] + point["mp2"]) for point in points])
    return curve, np.stack([point["charges"] for point in points])


def inputs(size: str) -> tuple:
    n, n_points = {"test": (4, 3), "bench": (6, 10)}[size]
    rng = np.random.default_rng(301)
    atoms = rng.normal(0, 0.08, (n, 3))
    atoms[:, 2] += 1.5 * np.arange(n) + 0.6 * (np.arange(n) // 2)
    return atoms, np.linspace(0.85, 1.3, n_points)
