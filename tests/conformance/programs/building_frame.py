"""A steel plane frame by finite elements: load combinations, buckling factor and natural periods."""

from dataclasses import dataclass

import numpy as np

LEVEL = "native"

YOUNG, GRAVITY = 210e9, 9.81
AXIAL, BENDING = np.ix_([0, 3], [0, 3]), np.ix_([1, 2, 4, 5], [1, 2, 4, 5])
FLEXURE = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
STRING = np.array([[36, 3, -36, 3], [3, 4, -3, -1], [-36, -3, 36, -3], [3, -1, -3, 4]]) / 30


@dataclass
class Section:
    area: float
    inertia: float
    depth: float


class Beam:
    """A two-node Euler-Bernoulli element."""

    def __init__(self, nodes: np.ndarray, i: int, j: int, section: Section) -> None:
        self.section = section
        self.dofs = np.r_[3 * i : 3 * i + 3, 3 * j : 3 * j + 3]
        self.length = np.linalg.norm(nodes[j] - nodes[i])
        c, s = (nodes[j] - nodes[i]) / self.length
        turn, zero = np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]]), np.zeros((3, 3))
        self.rotation = np.block([[turn, zero], [zero, turn]])

    def local_matrix(self, pattern: np.ndarray, axial: float = 0.0) -> np.ndarray:
        k = np.zeros((6, 6))
        lever = np.array([1, self.length, 1, self.length])
        k[BENDING] = pattern * np.outer(lever, lever)
        k[AXIAL] = [[axial, -axial], [-axial, axial]]
        return k

    def elastic(self) -> np.ndarray:
        L, section = self.length, self.section
        return self.local_matrix(YOUNG * section.inertia / L**3 * FLEXURE, axial=YOUNG * section.area / L)

    def end_forces(self, u: np.ndarray) -> np.ndarray:
        return self.elastic() @ self.rotation @ u[self.dofs]

    def peak_stress(self, u: np.ndarray) -> np.ndarray:
        normal, _, m1, _, _, m2 = np.abs(self.end_forces(u))
        modulus = 2 * self.section.inertia / self.section.depth
        return normal / self.section.area + np.maximum(m1, m2) / modulus


def run(nodes: np.ndarray, members: list, sections: dict, masses: np.ndarray, factors: np.ndarray) -> dict:
    beams = [Beam(nodes, i, j, sections[kind]) for i, j, kind in members]
    n = 3 * len(nodes)
    free = np.setdiff1d(np.arange(n), 3 * np.where(nodes[:, 1] == 0)[0][:, None] + np.arange(3))

    def assemble(local) -> np.ndarray:
        matrix = np.zeros((n, n))
        for beam in beams:
            matrix[np.ix_(beam.dofs, beam.dofs)] += beam.rotation.T @ local(beam) @ beam.rotation
        return matrix[free][:, free]

    weight, wind = np.zeros(n), np.zeros(n)
    weight[1::3] = -GRAVITY * masses
    wind[0::3] = np.where(nodes[:, 0] == 0, 15e3 * (nodes[:, 1] / 10) ** 0.22, 0)
    K = assemble(Beam.elastic)
    u = np.zeros((n, len(factors)))
    u[free] = np.linalg.solve(K, (np.column_stack((weight, wind)) @ factors.T)[free])
    utilisation = np.array([beam.peak_stress(u).max() for beam in beams]) / 355e6

    softening = assemble(lambda beam: beam.local_matrix(beam.end_forces(u[:, 0])[0] / beam.length * STRING))
    whiten = np.linalg.inv(np.linalg.cholesky(K))
    lumped = np.outer(masses, [1.0, 1.0, 0.1]).ravel()[free]
    flexibility = np.linalg.eigvalsh((whiten * lumped) @ whiten.T)
    return {
        "sway": u[0::3].max(axis=0),
        "utilisation": utilisation,
        "overstressed": int(np.count_nonzero(utilisation > 1)),
        "buckling_factor": 1 / np.linalg.eigvalsh(whiten @ softening @ whiten.T)[-1],
        "periods": 2 * np.pi * np.sqrt(flexibility[::-1][:4]),
    }


def inputs(size: str) -> tuple:
    storeys, width = {"test": (3, 3), "bench": (18, 12)}[size]
    rng = np.random.default_rng(305)
    nodes = np.array([(6.0 * i, 3.5 * j) for j in range(storeys + 1) for i in range(width)])
    members = [(k, k + width, "column") for k in range(storeys * width)]
    members += [(k - 1, k, "girder") for k in range(width, len(nodes)) if k % width]
    sections = {"column": Section(2.18e-2, 7.99e-4, 0.45), "girder": Section(1.16e-2, 4.82e-4, 0.5)}
    factors = np.array([[1.35, 0.0], [1.35, 0.9], [1.0, 1.5], [1.0, -1.5]])
    return nodes, members, sections, rng.uniform(12e3, 20e3, len(nodes)), factors
