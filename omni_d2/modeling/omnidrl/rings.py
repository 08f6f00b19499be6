"""Rings: upright cylinders around the camera, on which a person looks alike at any azimuth.

All rings have the same pixels per metre, so people who look about as far away as a ring's radius
have about one size on it. Each cell of a ring stands for a seed: a usual person, centred there.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...geometry import Camera
from ...geometry.ground_boxes import sight_deltas, to_sights
from ...views.resampling import spacing
from .states import Frame

CELL = 8  # pixels
PERSON = (0.62, 1.7)  # the usual width and height, in metres
REACH = 1.6  # a ring finds people from 1 / REACH to REACH times that size
_TOLERATED = 2.5  # up to this factor, it is no error to find one


@dataclass(frozen=True)
class Arc:
    """A part of a ring, or more than one turn of it, as an image.

    Attributes:
        radius: of the ring, in metres.
        start: the azimuth of its left edge, in radians.
        top: of its upper edge, in metres below the camera.
        rows, columns: its size in pixels.
        pixel: the side of a pixel, in metres.
    """

    radius: float
    start: float
    top: float
    rows: int
    columns: int
    pixel: float

    def _coordinates(self, step: int) -> tuple[Tensor, Tensor]:
        """Azimuths, and drops at a distance of 1, of the middles of squares of `step` pixels."""
        angle = self.pixel / self.radius
        across, down = (
            torch.arange(step / 2, end, step) * angle for end in (self.columns, self.rows)
        )
        return self.start + across, self.top / self.radius + down[:, None]

    def project(self, camera: Camera, step: int = 1) -> tuple[Tensor, Tensor]:
        """Where a camera sees the middle of each square of `step` by `step` pixels.

        Returns:
            The camera's pixels [rows / step, columns / step, 2], and whether it sees each.
        """
        azimuths, drops = self._coordinates(step)
        points = torch.stack(torch.broadcast_tensors(azimuths.sin(), drops, azimuths.cos()))
        return camera.project_level(points.movedim(0, -1))

    def pixel_map(self, camera: Camera) -> tuple[np.ndarray, np.ndarray, float]:
        """The arguments with which `Pyramid.sample` cuts the arc out of that camera's image."""
        pixels, seen = self.project(camera)
        return pixels.contiguous().numpy(), seen.contiguous().numpy(), float(spacing(pixels, seen))

    def seeds(self) -> Tensor:
        """[rows / CELL, columns / CELL, 4]: the seed of each cell, as a sight (see `to_sights`)."""
        azimuths, drops = self._coordinates(CELL)
        width, height = torch.tensor(PERSON) / self.radius
        return torch.stack(torch.broadcast_tensors(azimuths, drops + height / 2, width, height), -1)

    def targets(self, frame: Frame) -> tuple[Tensor, Tensor, Tensor]:
        """What each cell should predict for a labelled image.

        Returns:
            The scores from 0 to 1 and whether each counts in the loss, both
                [rows / CELL, columns / CELL], and the [..., 4] deltas from each cell's seed to its
                person.
        """
        seeds, (pixels, seen) = self.seeds(), self.project(frame.camera, CELL)
        counts = seen & ~frame.ignores(pixels)
        if not len(frame.people):
            return torch.zeros(seen.shape), counts, torch.zeros_like(seeds)
        deltas = sight_deltas(seeds[..., None, :], to_sights(frame.people, frame.camera))
        right, feet, _, growth = deltas.unbind(-1)
        cells = torch.tensor(PERSON) / (CELL * self.pixel)
        off_x = (right.abs() * cells[0] - 0.5).relu()
        off_y = ((feet - growth.expm1() / 2).abs() * cells[1] - 0.5).relu()
        closeness = (-((off_x / 0.4) ** 2) - (off_y / 0.6) ** 2).exp()
        scores, person = (closeness * (growth.abs() < math.log(1.05 * REACH))).max(dim=-1)
        tolerated = ((closeness > 0.1) & (growth.abs() < math.log(_TOLERATED))).any(dim=-1)
        deltas = deltas.take_along_dim(person[..., None, None], dim=-2)[..., 0, :]
        return scores, (counts & ~tolerated) | (scores > 0.1), deltas
