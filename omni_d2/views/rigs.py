"""Rigs whose lenses share one image, as a consumer 360-degree camera saves it."""

import functools
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from ..conventions import Coverage
from ..errors import InputError
from ..geometry import Camera, Equirectangular, RigCamera, image_camera, load_camera, load_rig
from ..geometry.calibration.rig import is_rig_file
from .reprojection import at_height_of
from .resampling import LARGEST_IMAGE
from .stitching import Stitcher

USUAL_RADIUS = 20.0  # metres
_PROBE_SIDE = 64
_MOST_OVERLAP = 0.2  # the share of an image that two lenses in it may both claim
_MAKING_MAPS = threading.Lock()


@dataclass(frozen=True)
class SharedRig:
    """Lenses whose pictures lie side by side in each image, which is stitched to be searched.

    Raises:
        InputError: if each of the `cameras` has an image of its own.
    """

    cameras: tuple[RigCamera, ...]

    def __post_init__(self) -> None:
        if not share_an_image(self.cameras):
            raise InputError(
                "The cameras of this rig do not share one image. Stitch theirs first, by "
                "`omni-d2 reproject --from`."
            )

    def stitch(
        self, image: np.ndarray, tagged: Coverage | None = None, name: str = "The image"
    ) -> tuple[np.ndarray, Camera]:
        """Blend the lenses of one image. Any thread may call this.

        Args:
            image: [height, width, 3] uint8 BGR.
            tagged: what it says of itself.
            name: what messages call it.

        Returns:
            A level 2:1 panorama with as many pixels a degree as the lenses have, and its camera.
        """
        count = len(self.cameras)
        size = image.shape[1], len(image)
        fitted = fit_rig(self.cameras, [size] * count, [tagged] * count, [name] * count)
        with _MAKING_MAPS:
            stitcher = _stitcher(fitted)
        return stitcher([image] * count), stitcher.target


def load_camera_or_rig(path: Path | str) -> Camera | SharedRig:
    """As `load_camera`, but the file at `path` may be that of a rig whose lenses share an image."""
    if not is_rig_file(Path(path)):
        return load_camera(path)
    cameras = tuple(load_rig(path))
    try:
        return SharedRig(cameras)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def share_an_image(rig: Sequence[RigCamera]) -> bool:
    """Whether the pictures of the cameras of `rig` lie side by side in one image."""
    if len(rig) < 2 or not all(each.camera.width for each in rig):
        return False
    seen = [each.camera.resized(_PROBE_SIDE, _PROBE_SIDE).pixel_rays()[1] for each in rig]
    return bool((torch.stack(seen).sum(dim=0) > 1).float().mean() < _MOST_OVERLAP)


def fit_rig(
    rig: Sequence[RigCamera],
    sizes: Sequence[tuple[int, int]],
    tags: Sequence[Coverage | None],
    names: Sequence[str],
) -> tuple[RigCamera, ...]:
    """`image_camera` for each camera of `rig`, with its image's size, tags and name."""
    return tuple(
        replace(each, camera=image_camera(each.camera, size, tagged, name))
        for each, size, tagged, name in zip(rig, sizes, tags, names, strict=True)
    )


@functools.lru_cache(maxsize=1)
def _stitcher(rig: tuple[RigCamera, ...]) -> Stitcher:
    detail = max(each.camera.panorama_width for each in rig)
    height = min(math.ceil(detail / 4) * 2, math.isqrt(LARGEST_IMAGE // 8) * 2)
    return Stitcher(
        rig, at_height_of(rig[0].camera, Equirectangular(2 * height, height)), USUAL_RADIUS
    )
