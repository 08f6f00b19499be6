"""A random street: what stands where, and the sky, house fronts and ground around it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from . import props
from .solids import Solid, turn

_HOUSES, _HOUSE_LENGTH = 32, 9.0
_NOISE_SIDE = 256


@dataclass(frozen=True)
class Prop:
    """One object, placed in the street. `name` is its class, if `props.CLASSES` lists it."""

    name: str
    solids: list[Solid]


def _tiling_noise(random: Generator) -> np.ndarray:
    """White noise, filtered in the spectrum so that it repeats without an edge."""
    spectrum = np.fft.rfft2(random.standard_normal((_NOISE_SIDE, _NOISE_SIDE), np.float32))
    frequency = np.hypot(np.fft.fftfreq(_NOISE_SIDE)[:, None], np.fft.rfftfreq(_NOISE_SIDE))
    noise = np.fft.irfft2(spectrum / (frequency + 0.01) ** 1.5)
    return ((noise - noise.mean()) / noise.std()).astype(np.float32).ravel()


class Street:
    """A street along z, in metres from the camera. x runs across it, and y down.

    Args:
        random: decides the layout now, and the colours when `backdrop` is called.
        polar: whether markings may lie right under the camera, and a lamp hangs right over it.

    Attributes:
        ground: the y of the road, which is the camera's height.
        kerbs, fronts: the x of the two kerbs and of the two rows of houses.
        props: what stands in it.
    """

    def __init__(self, random: Generator, polar: bool) -> None:
        self.random = random
        self.ground = random.uniform(2.2, 2.9)
        self.kerbs = random.uniform((-6, 3.5), (-3.5, 6))
        self.fronts = self.kerbs + random.uniform(2.5, 6, 2) * (-1, 1)
        sun = random.normal((0, -1.2, 0), (0.8, 0.2, 0.8))
        self.sun = (sun / np.linalg.norm(sun)).astype(np.float32)
        self.sunshine = random.uniform(0.15, 0.65)
        self._noise = _tiling_noise(random)
        self.props: list[Prop] = []
        self._taken = [] if polar else [(0.0, 0.0, 1.5)]
        self._furnish(polar)

    def _furnish(self, polar: bool) -> None:
        random, (left, right) = self.random, self.kerbs
        for _ in range(random.integers(1, 3)):
            self._place(props.crosswalk, 2.3, (-1.5, 1.5), 6.5, 0)
        self._taken.append((0.0, 0.0, 0.4 if polar else 1.5))
        for _ in range(random.integers(1, 3)):
            self._place(props.warning_line, 1.2, (left + 1.2, right - 1.2), 4.5, 0)
        for _ in range(random.integers(2, 5)):
            heading = random.normal(np.pi * random.integers(2), 0.15)
            self._place(props.car, 1.8, (left + 1, right - 1), 11, heading)
        for _ in range(random.integers(2, 5)):
            self._place(props.pedestrian, 0.5, (left - 1, right + 1), 5, random.uniform(0, 7))
        for kerb, front, outwards in zip(self.kerbs, self.fronts, (-1, 1), strict=True):
            for _ in range(random.integers(1, 3)):
                across = (kerb, kerb + 0.4 * outwards)
                self._place(props.light, 1.2, across, 10, -outwards * np.pi / 2)
            for index in random.integers(3, size=5):
                build = (props.tree, props.signpost, props.crate)[index]
                self._place(build, 0.8, (kerb + 0.6 * outwards, front - outwards), 16, 0)
        if polar:
            self._place(props.light, 0.3, (2, 3), 1.5, -np.pi / 2)

    def _place(
        self,
        build: Callable[[Generator], list[Solid]],
        radius: float,
        across: tuple[float, float],
        along: float,
        heading: float,
    ) -> None:
        """At a free spot between the two values of x and within `along` in z, if there is one."""
        for x, z in self.random.uniform((min(across), -along), (max(across), along), (20, 2)):
            if all(np.hypot(x - u, z - v) > radius + other for u, v, other in self._taken):
                self._taken.append((x, z, radius))
                pose = turn(1, heading), (x, self.ground, z)
                solids = [solid.moved(*pose) for solid in build(self.random)]
                self.props.append(Prop(build.__name__, solids))
                return

    def grain(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """A texture of mean 0 and deviation about 1 at (u, v), constant on unit squares."""
        rows, columns = (np.floor(w).astype(np.int64) % _NOISE_SIDE for w in (u, v))
        return self._noise[rows * _NOISE_SIDE + columns]

    def brightness(self, normals: np.ndarray) -> np.ndarray:
        """[N] factors on the colour of surfaces with [N, 3] unit normals: about 1 in full sun."""
        return 1.05 - self.sunshine * (1 - np.maximum(normals @ self.sun, 0))

    def backdrop(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What [N, 3] unit rays meet, but for the props.

        Returns:
            [N, 3] BGR colours from 0 to about 1, and [N] distances in metres, infinite in the sky.
        """
        x, y, z = rays.T
        side = (x > 0).astype(np.intp)
        to_front = np.abs(self.fronts, dtype=np.float32)[side] / (np.abs(x) + 1e-4)
        to_ground = self.ground / np.maximum(y, 1e-6)
        along, height = z * to_front / _HOUSE_LENGTH, self.ground - y * to_front
        house = np.floor(along).astype(np.intp) % _HOUSES + _HOUSES * side
        roofs = self.random.uniform(3, 14, 2 * _HOUSES) * (self.random.random(2 * _HOUSES) > 0.2)
        on_ground = to_ground <= to_front
        on_front = ~on_ground & (height < roofs[house])
        in_sky = ~(on_ground | on_front)
        colours = np.empty_like(rays)
        colours[in_sky] = self._sky(rays[in_sky])
        colours[on_front] = self._fronts(house[on_front], along[on_front], height[on_front])
        colours[on_ground] = self._ground((x * to_ground)[on_ground], (z * to_ground)[on_ground])
        return colours, np.where(in_sky, np.inf, np.minimum(to_ground, to_front))

    def _sky(self, rays: np.ndarray) -> np.ndarray:
        x, y, z = rays.T
        lift, cover = np.abs(y) + 0.25, self.random.uniform(-0.2, 0.6)
        cloud = 0.2 * self.grain(70 * x / lift, 70 * z / lift) + cover + 0.12 / lift
        blue = self.random.uniform((0.75, 0.5, 0.25), (0.95, 0.65, 0.45))
        return blue + cloud.clip(0, 1)[:, None] * (0.92 - blue)

    def _fronts(self, house: np.ndarray, along: np.ndarray, height: np.ndarray) -> np.ndarray:
        random = self.random
        walls = np.array([0.25 + 0.6 * props.any_colour(random) for _ in range(2 * _HOUSES)])
        walls *= self.brightness(np.array([[1, 0, 0], [-1, 0, 0]])).repeat(_HOUSES)[:, None]
        bays, storey, pane = random.uniform((3, 2.6, 0.15), (6, 3.4, 0.4), (2 * _HOUSES, 3)).T
        across, up = along * bays.round()[house] % 1, height / storey[house] % 1
        window = (np.abs(across - 0.5) < pane[house]) & (np.abs(up - 0.55) < 0.24)
        shade = (1 - 0.6 * window) * (1 + 0.06 * self.grain(150 * along, 17 * height))
        return walls[house] * shade[:, None]

    def _ground(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        random, (left, right) = self.random, self.kerbs
        asphalt = random.uniform(0.2, 0.45) + random.uniform(0, 0.04, 3)
        paving = 0.35 + 0.35 * props.any_colour(random)
        surfaces = np.array([asphalt, paving, 0.75 * paving, np.full(3, 0.75)])
        outside = np.maximum(left - x, x - right)
        joint = (x % 0.9 < 0.08) | (z % 0.9 < 0.08)
        lane_line = (np.abs(x - random.uniform(-2, 2)) < 0.07) & (z % 5 < 2.2)
        surface = np.select([(np.abs(outside) < 0.1) | lane_line, outside > 0], [3, 1 + joint])
        wear = random.uniform(0.03, 0.1) * (self.grain(90 * x, 90 * z) + self.grain(9 * z, 9 * x))
        return surfaces[surface] * (1 + wear)[:, None]
