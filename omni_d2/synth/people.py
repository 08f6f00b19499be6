"""Stands flat figures on the ground around a camera, before a panorama."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from .. import geometry
from ..conventions import wrap_degrees
from ..errors import InputError
from ..geometry import Camera, Equirectangular, Mount, Unified
from ..geometry.ground_boxes import box_frames
from ..labels import Label
from ..views.augmentation import jitter_colors, random_rotation, rotate_image
from ..views.resampling import Pyramid, sample, spacing
from .sources import Loader

GENERIC_MIRROR = Unified(
    640,
    640,
    focal=(270.0, 270.0),
    centre=(320.0, 320.0),
    xi=0.95,
    view=(8.0, 95.0),
    mount=Mount(2.0, pitch=-90.0),
)
_HEIGHTS = (1.55, 1.9)  # metres
_MOST_HIDDEN = 0.25  # two people share at most this much of the narrower one's azimuths
_LEAST_SEEN = 0.7  # of a person's outline
_MAX_TILT = 20.0  # of the background, which makes more of few panoramas


class PeopleScenes:
    """Makes images of people who stand around a camera, with their exact ground boxes.

    Args:
        camera: with its image size, and a mount that gives its height.
        figures: uint8 BGRA cut-outs, each tight around one standing person.
        backgrounds: each gives a BGR panorama of the whole sphere when it is called.
        distances: the nearest and farthest that people stand, in metres along the ground.
        counts: the fewest and most people to place. One who finds no free place is left out.
    """

    def __init__(
        self,
        camera: Camera,
        figures: Sequence[np.ndarray],
        backgrounds: Sequence[Loader],
        distances: Sequence[float],
        counts: Sequence[int] = (0, 5),
    ) -> None:
        if not camera.width:
            raise InputError("The calibration gives no image size. Add `size` to the camera file.")
        self.camera, self.figures, self.backgrounds = camera, figures, backgrounds
        self.distances = distances[0], distances[1]
        self.counts = counts
        trials = torch.cartesian_prod(
            torch.linspace(*self.distances, 8), torch.arange(-180.0, 180, 5)
        )
        if not self._in_view(
            torch.cat([trials, torch.tensor([[0.6, 1.7]] * len(trials))], dim=1)
        ).any():
            raise InputError(
                f"The camera sees nobody who stands {distances[0]:g} to {distances[1]:g} m away. "
                "Check `pitch` in the camera file, or give another --distance."
            )
        rays, self.valid = camera.pixel_rays()
        self.rays = rays @ camera.mount.to_level.T.float()
        self.on_unit_panorama = Equirectangular(1, 1).project(self.rays)[0].numpy()

    def __call__(self, random: Generator) -> tuple[np.ndarray, list[Label]]:
        """A random uint8 BGR image, and labels with a pixel `box` and a `ground_box`."""
        image, placed = self._background(random), self._place(random)
        labels = []
        for box, figure in sorted(placed, key=lambda person: -person[0][0]):
            rectangle = geometry.enclose_ground_boxes(box[None], self.camera)[0]
            self._paint(image, figure, box, rectangle)
            pixel_box, ground_box = (
                tuple(round(v, 4) for v in b.tolist()) for b in (rectangle, box)
            )
            labels.append(Label("person", pixel_box, ground_box=ground_box))
        image = cv2.GaussianBlur(image, (3, 3), random.uniform(0.5, 1.0))
        return cv2.copyTo(image, self.valid.numpy().view(np.uint8)), labels

    def _background(self, random: Generator) -> np.ndarray:
        panorama = _varied(self.backgrounds[int(random.integers(len(self.backgrounds)))](), random)
        panorama = rotate_image(panorama, random_rotation(_MAX_TILT, random))
        size = np.array(panorama.shape[1::-1], np.float32)
        return sample(panorama, self.on_unit_panorama * size, wraps=True)

    def _place(self, random: Generator) -> list[tuple[Tensor, np.ndarray]]:
        placed: list[tuple[Tensor, np.ndarray]] = []
        for _ in range(random.integers(self.counts[0], self.counts[1] + 1)):
            figure = self.figures[int(random.integers(len(self.figures)))]
            rho, height = random.uniform(*self.distances), random.uniform(*_HEIGHTS)
            for beta in random.uniform(-180, 180, 20):
                box = torch.tensor(
                    [rho, beta, height * figure.shape[1] / len(figure), height]
                ).float()
                if self._in_view(box[None]) and all(_apart(box, other) for other, _ in placed):
                    placed.append((box, _varied_figure(figure, random)))
                    break
        return placed

    def _in_view(self, boxes: Tensor) -> Tensor:
        seen = self.camera.project_level(geometry.ground_outlines(boxes, self.camera))[1]
        return seen.float().mean(dim=1) >= _LEAST_SEEN

    def _paint(self, image: np.ndarray, figure: np.ndarray, box: Tensor, rectangle: Tensor) -> None:
        x1, y1, x2, y2 = rectangle.int().tolist()
        rows = np.arange(max(0, y1 - 2), min(self.camera.height, y2 + 3))
        columns = np.arange(x1 - 2, x2 + 3)
        if not self.camera.wraps:
            columns = columns[(columns >= 0) & (columns < self.camera.width)]
        window = np.ix_(rows, columns % self.camera.width)
        # A ray is a multiple of x * right + y * down + centre, where x and y run from -1 to 1.
        x, y, ahead = (self.rays[window] @ box_frames(box, self.camera).inverse()).unbind(-1)
        size = torch.tensor(figure.shape[1::-1])
        pixels, hit = (torch.stack([x / ahead, y / ahead], dim=-1) + 1) / 2 * size, ahead > 0
        inside = hit & (x.abs().maximum(y.abs()) < ahead)
        step = float(spacing(pixels, inside))
        layer = Pyramid(figure, wraps=False).sample(pixels.nan_to_num().numpy(), hit.numpy(), step)
        behind = image[window] * (1 - layer[..., 3:] / np.float32(255))
        image[window] = cv2.add(behind.round().astype(np.uint8), layer[..., :3])


def _varied(image: np.ndarray, random: Generator) -> np.ndarray:
    return jitter_colors(cv2.flip(image, 1) if random.random() < 0.5 else image, 0.3, random)


def _varied_figure(figure: np.ndarray, random: Generator) -> np.ndarray:
    """With its colours multiplied by its alpha, so that resampling adds no fringe."""
    figure = cv2.flip(figure, 1) if random.random() < 0.5 else figure
    colours, alpha = jitter_colors(figure[..., :3], 0.3, random), figure[..., 3:]
    return np.dstack([(colours * (alpha / np.float32(255))).round().astype(np.uint8), alpha])


def _apart(a: Tensor, b: Tensor) -> bool:
    reach_a, reach_b = (math.degrees(math.atan(box[2] / box[0] / 2)) for box in (a, b))
    gap = abs(wrap_degrees(float(a[1] - b[1])))
    return reach_a + reach_b - gap <= _MOST_HIDDEN * 2 * min(reach_a, reach_b)
