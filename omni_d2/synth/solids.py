"""Blocks and ellipsoids, and where rays from the origin hit them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike


def turn(axis: int, radians: float) -> np.ndarray:
    """The [3, 3] right-handed rotation about x, y or z, for an `axis` of 0, 1 or 2."""
    cos, sin = np.cos(radians), np.sin(radians)
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], (axis, axis), axis=(0, 1))


@dataclass(frozen=True)
class Solid(ABC):
    """A unit shape that is stretched, turned and moved, in that order.

    Attributes:
        centre: [3], in metres.
        size: [3] half sizes along its own axes, in metres.
        colour: [3] BGR, from 0 to 1.
        frame: the [3, 3] rotation whose columns are those axes.
    """

    centre: ArrayLike
    size: ArrayLike
    colour: ArrayLike
    frame: np.ndarray = field(default_factory=lambda: np.eye(3))

    @property
    def radius(self) -> float:
        """Of a ball about `centre` that holds the solid, in metres."""
        return float(np.linalg.norm(self.size))

    def moved(self, frame: np.ndarray, offset: ArrayLike) -> Self:
        """A copy, turned about the origin by the [3, 3] `frame` and then shifted by [3] metres."""
        centre = frame @ np.asarray(self.centre) + offset
        return replace(self, centre=centre, frame=frame @ self.frame)

    def hit(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cast [N, 3] unit rays from the origin.

        Returns:
            The indices of the K rays that hit, their [K] distances in metres, and the [K, 3] unit
                normals there.
        """
        to_unit = (self.frame / self.size).T.astype(np.float32)
        origin = -to_unit @ np.asarray(self.centre, np.float32)
        hits, distance, normals = self._hit_unit_shape(origin, rays @ to_unit.T)
        normals = normals @ to_unit
        return hits, distance, normals / np.linalg.norm(normals, axis=1, keepdims=True)

    @abstractmethod
    def _hit_unit_shape(
        self, origin: np.ndarray, rays: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...


class Ellipsoid(Solid):
    """A stretched ball, whose radii are `size`."""

    def _hit_unit_shape(
        self, origin: np.ndarray, rays: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        squares = np.einsum("ij,ij->i", rays, rays)
        nearest = -(rays @ origin) / squares
        points = origin + nearest[:, None] * rays
        depth = 1 - np.einsum("ij,ij->i", points, points)
        hits = np.flatnonzero((depth > 0) & (nearest > 0))
        distance = nearest[hits] - np.sqrt(depth[hits] / squares[hits])
        return hits, distance, origin + distance[:, None] * rays[hits]


@dataclass(frozen=True)
class Block(Solid):
    """A box. `taper` leans its front and back inwards, so that the top is shorter by that share."""

    taper: float = 0.0

    def _hit_unit_shape(
        self, origin: np.ndarray, rays: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        faces = np.concatenate([np.eye(3), -np.eye(3)], dtype=np.float32)
        faces[2::3, 1] = -self.taper / 2
        faces[2::3] /= 1 - self.taper / 2
        slopes = faces @ rays.T + np.float32(1e-12)
        crossings = (1 - faces @ origin)[:, None] / slopes
        entries = np.where(slopes < 0, crossings, -np.inf)
        first, last = entries.max(axis=0), np.where(slopes < 0, np.inf, crossings).min(axis=0)
        hits = np.flatnonzero((first > 0) & (first < last))
        return hits, first[hits], faces[entries[:, hits].argmax(axis=0)]
