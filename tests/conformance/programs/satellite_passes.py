"""Contact windows between low satellites and ground stations, from Kepler orbits with secular J2 drift."""

import math
from collections import namedtuple
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

LEVEL = "native"

MU, R_EARTH, J2 = 398600.4418, 6378.137, 1.08263e-3
SPIN, FLATTENING = 7.2921159e-5, 1 / 298.257223563
Contact = namedtuple("Contact", "rise set peak")


def rotate_z(v: np.ndarray, angle: np.ndarray) -> np.ndarray:
    c, s = np.cos(angle), np.sin(angle)
    x, y, z = v.T
    return np.stack([c * x - s * y, s * x + c * y, z], axis=-1)


@dataclass(frozen=True)
class Orbit:
    a: float
    e: float
    inclination: float
    node: float
    perigee: float
    anomaly: float

    @property
    def mean_motion(self) -> float:
        return math.sqrt(MU / self.a**3)

    def earth_fixed(self, t: np.ndarray) -> np.ndarray:
        """Positions in kilometres at the given seconds past the epoch."""
        ci, si = math.cos(self.inclination), math.sin(self.inclination)
        drift = 1.5 * J2 * self.mean_motion * (R_EARTH / (self.a * (1 - self.e**2))) ** 2
        M = np.mod(self.anomaly + self.mean_motion * t, math.tau)
        E = M.copy()
        while np.max(np.abs(error := E - self.e * np.sin(E) - M)) > 1e-12:
            E -= error / (1 - self.e * np.cos(E))
        plane = self.a * np.c_[np.cos(E) - self.e, math.sqrt(1 - self.e**2) * np.sin(E), np.zeros_like(E)]
        tilt = np.array([[1, 0, 0], [0, ci, -si], [0, si, ci]])
        r = rotate_z(plane, self.perigee + drift * (2 - 2.5 * si**2) * t) @ tilt.T
        return rotate_z(r, self.node - (drift * ci + SPIN) * t)


def elevation(track: np.ndarray, latitude: float, longitude: float) -> np.ndarray:
    """Degrees above the horizon of a station on the reference ellipsoid."""
    lat, lon = map(math.radians, (latitude, longitude))
    up = np.array([math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)])
    e2 = FLATTENING * (2 - FLATTENING)
    sight = track - R_EARTH / math.sqrt(1 - e2 * up[2] ** 2) * up * [1, 1, 1 - e2]
    return np.degrees(np.arcsin(sight @ up / np.linalg.norm(sight, axis=1)))


def contacts(t: np.ndarray, height: np.ndarray, mask: float) -> Iterator[Contact]:
    """Complete passes above the elevation mask."""
    visible = height > mask
    (edges,) = np.nonzero(visible[1:] != visible[:-1])
    if visible[0]:
        edges = edges[1:]

    def crossing(i: int) -> float:
        return t[i] + (t[i + 1] - t[i]) * (mask - height[i]) / (height[i + 1] - height[i])

    for first, last in zip(edges[::2], edges[1::2]):
        yield Contact(crossing(first), crossing(last), height[first : last + 1].max())


def run(reference: Orbit, slots: np.ndarray, stations: dict, days: float, mask: float) -> dict:
    t = np.arange(0.0, days * 86400, 30.0)
    tracks = [replace(reference, node=node, anomaly=anomaly).earth_fixed(t) for node, anomaly in slots]
    summary = {}
    for name, site in stations.items():
        passes = sorted(c for track in tracks for c in contacts(t, elevation(track, *site), mask))
        covered = longest_gap = busy_until = 0.0
        for contact in passes:
            longest_gap = max(longest_gap, contact.rise - busy_until)
            covered += max(0.0, contact.set - max(contact.rise, busy_until))
            busy_until = max(busy_until, contact.set)
        summary[name] = (len(passes), covered / t[-1], longest_gap, np.median([c.peak for c in passes]))
    return summary


def inputs(size: str) -> tuple:
    n, days = {"test": (3, 0.6), "bench": (30, 7.0)}[size]
    rng = np.random.default_rng(304)
    stations = {"Kiruna": (67.86, 20.96), "Kourou": (5.25, -52.8), "Perth": (-31.8, 115.89)}
    return Orbit(7150.0, 0.012, 1.71, 0.0, 0.8, 0.0), rng.uniform(0, math.tau, (n, 2)), stations, days, 10.0
