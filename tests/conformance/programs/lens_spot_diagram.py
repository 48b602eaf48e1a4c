"""Optical design: skew rays traced through a Cooke triplet for spot sizes, distortion and vignetting."""

from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

LEVEL = "native"

# Refractive index at the helium d line, and Abbe number.
GLASSES = {"SK16": (1.62041, 60.32), "F2": (1.62004, 36.37)}
F_LINE, D_LINE, C_LINE = 0.4861, 0.5876, 0.6563


class Surface(NamedTuple):
    radius: float
    thickness: float
    semi_aperture: float
    glass: str | None = None

    def index(self, wavelength: float) -> float:
        """Cauchy's formula for the medium behind the surface."""
        if self.glass is None:
            return 1.0
        n_d, abbe = GLASSES[self.glass]
        dispersion = (n_d - 1) / abbe / (F_LINE**-2 - C_LINE**-2)
        return n_d + dispersion * (wavelength**-2 - D_LINE**-2)


def paraxial(lens: list[Surface], wavelength: float) -> tuple[float, float]:
    """Focal length, and the distance from the last surface to the focus."""
    indices = [1.0] + [surface.index(wavelength) for surface in lens]
    steps = []
    for surface, before, after in zip(lens, indices, indices[1:]):
        steps.append(np.array([[1, 0], [(before - after) / surface.radius, 1]]))
        steps.append(np.array([[1, surface.thickness / after], [0, 1]]))
    (a, _), (c, _) = reduce(lambda system, step: step @ system, steps[:-1])
    return -1 / c, -a / c


def trace(lens: list[Surface], points: np.ndarray, direction: np.ndarray, wavelength: float) -> tuple:
    """Surviving rays at the last surface, measured from its vertex."""
    rays = np.broadcast_to(direction, points.shape)
    n, gap = 1.0, 0.0
    for surface in lens:
        points = points - [0, 0, gap]
        c = 1 / surface.radius
        f = c * np.einsum("ij,ij->i", points, points) - 2 * points[:, 2]
        g = rays[:, 2] - c * np.einsum("ij,ij->i", points, rays)
        cosine = np.sqrt(g * g - c * f)
        points = points + (f / (g + cosine))[:, None] * rays
        normals = np.array([0, 0, 1]) - c * points
        ratio = n / surface.index(wavelength)
        refracted = 1 - ratio**2 * (1 - cosine**2)
        rays = ratio * rays + (np.sqrt(refracted.clip(0)) - ratio * cosine)[:, None] * normals
        keep = (refracted > 0) & (np.hypot(*points[:, :2].T) <= surface.semi_aperture)
        points, rays = points[keep], rays[keep]
        n, gap = surface.index(wavelength), surface.thickness
    return points, rays


def run(lens: list[Surface], field_angles: np.ndarray, pupil_radius: float, n_across: int) -> dict:
    focal_length, back_focus = paraxial(lens, D_LINE)
    x, y = np.meshgrid(*2 * [np.linspace(-1, 1, n_across)])
    inside = x**2 + y**2 < 0.9999
    pupil = pupil_radius * np.column_stack([x[inside], y[inside], np.zeros(inside.sum())])
    pupil[:, 2] = 11.5

    spots: dict[int, list[np.ndarray]] = {}
    for (k, angle), wavelength in product(enumerate(np.deg2rad(field_angles)), (F_LINE, D_LINE, C_LINE)):
        points, rays = trace(lens, pupil, np.array([0, np.sin(angle), np.cos(angle)]), wavelength)
        landing = points + rays * (back_focus - points[:, 2:]) / rays[:, 2:]
        spots.setdefault(k, []).append(landing[:, :2])

    rows, encircled = [], []
    for k, colours in spots.items():
        spot = np.vstack(colours)
        centre = spot.mean(axis=0)
        microns = 1000 * np.linalg.norm(spot - centre, axis=1)
        ideal = focal_length * np.tan(np.deg2rad(field_angles[k]))
        rms = np.sqrt(np.mean(microns**2))
        rows.append([rms, np.percentile(microns, 80), centre[1] - ideal, len(spot) / (3 * len(pupil))])
        encircled.append(np.histogram(microns, bins=12, range=(0, 60))[0].cumsum() / len(spot))
    columns = dict(zip(("rms", "radius_80", "distortion", "throughput"), np.transpose(rows)))
    return {"focal_length": focal_length, "encircled": np.array(encircled), **columns}


def inputs(size: str) -> tuple:
    n_fields, n_across = {"test": (3, 12), "bench": (8, 120)}[size]
    rng = np.random.default_rng(308)
    design = [
        Surface(22.01359, 3.25896, 9.0, "SK16"),
        Surface(-435.7604, 6.00755, 9.0),
        Surface(-22.21328, 0.99997, 4.6, "F2"),
        Surface(20.29192, 4.75041, 4.2),
        Surface(79.6836, 2.95208, 7.0, "SK16"),
        Surface(-18.39533, 42.20778, 7.0),
    ]
    as_built = [surface._replace(radius=surface.radius * rng.normal(1, 5e-4)) for surface in design]
    return as_built, np.linspace(0, 20, n_fields), 5.0, n_across
