"""The people who were seen whole, in pixels, so that they hold for any lens and mount."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ..detections import Detections
from ..geometry import Camera
from ..limits import SURE

_SAME_POSE = 0.1  # of a person's size: ends that are this near are those of one who has not moved
_SAME_PLACE = 0.35  # and these may well be one person's, who stays in one place


@dataclass(frozen=True)
class Sightings:
    """N boxes of people. Index it by a mask to choose some.

    Attributes:
        ends: [N, 2, 2] pixels: the middles of the edges at the feet and at the head.
        shapes: [N], each box's width over its height, both as angles.
        frames: [N], the number of the frame that each is in.
    """

    ends: np.ndarray
    shapes: np.ndarray
    frames: np.ndarray

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, mask: np.ndarray) -> "Sightings":
        return Sightings(self.ends[mask], self.shapes[mask], self.frames[mask])

    @staticmethod
    def of(people: Sequence[Detections], camera: Camera) -> "Sightings":
        """Those who are sure, and whom the picture's edge does not cut.

        Args:
            people: for each frame, in the level frame of `camera`.
            camera: in whose pixels the sightings are to be.
        """
        parts = [(np.empty((0, 2, 2)), np.empty(0), np.empty(0, int))]
        for frame, found in enumerate(people):
            extents = found[found.scores >= SURE].extents()
            ends, seen = camera.project_level(torch.stack([extents.feet, extents.head], dim=1))
            shapes = extents.width / extents.height
            whole = seen.all(dim=1) & shapes.isfinite() & ~extents.feet_cut & ~extents.head_cut
            frames = np.full(int(whole.sum()), frame)
            parts.append((ends[whole].numpy(), shapes[whole].numpy(), frames))
        return Sightings(*map(np.concatenate, zip(*parts, strict=True)))

    def rays(self, camera: Camera) -> np.ndarray:
        """The [N, 2, 3] unit rays to the `ends`, in the own frame of `camera`."""
        return camera.unproject(torch.from_numpy(self.ends))[0].numpy()

    def repeats(self, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        """Tell which sightings say the same, since frames show the same people again.

        Returns:
            [N] weights, which add up to 1 for a person who does not move. And [N] numbers of
            places, within which errors are not independent.
        """
        rays = self.rays(camera)
        sizes = np.linalg.norm(rays[:, 0] - rays[:, 1], axis=1)
        weights, places = np.ones(len(self)), np.full(len(self), -1)
        for index, size in enumerate(sizes):
            gaps = np.linalg.norm(rays - rays[index], axis=2).max(axis=1) / size
            weights[index] = 1 / (gaps < _SAME_POSE).sum()
            if places[index] < 0:
                places[(gaps < _SAME_PLACE) & (places < 0)] = index
        return weights, places
