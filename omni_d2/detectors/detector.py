"""All that prediction, drawing and scoring know of a model."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ..conventions import Coverage
from ..detections import Detections
from ..geometry import Camera, Mount, image_camera
from ..io.images import image_header, read_image
from ..io.values import Identifier
from ..views.rigs import SharedRig
from ..views.viewer import Shot

# An image file, or a [height, width, 3] uint8 BGR array.
Picture = Path | str | np.ndarray

logger = logging.getLogger(__name__)


class Detector(Protocol):
    """Detection is in two steps, so that one image can be prepared while another is searched."""

    @property
    def classes(self) -> Sequence[str]:
        """The names that its detections' classes index."""

    @property
    def category_ids(self) -> Sequence[Identifier]:
        """For each class, its id in the label files that the detector learned from."""

    @property
    def camera(self) -> Camera | None:
        """The camera that its training data stated, if any."""

    @property
    def finds_positions(self) -> bool:
        """Whether its detections have ground boxes."""

    @property
    def runs_on_cpu(self) -> bool:
        """Whether it runs on the CPU, and so shares its cores with reading and drawing."""

    @property
    def one_at_a_time(self) -> bool:
        """Whether an image takes so much memory that few should be under way at once."""

    def assumed_camera(self, size: tuple[int, int], name: str) -> Camera | None:
        """What it takes for the stated camera of an image for which nobody states one.

        Args:
            size: the image's width and height.
            name: what an error calls the image.

        Returns:
            None to take the image for a panorama.
        """

    def prepare(self, image: Picture, camera: Camera, proposals: Detections | None = None) -> Shot:
        """Read and resample the `image` of `camera`, with any `proposals` to refine in it."""

    def detect(self, shot: Shot) -> Detections:
        """The objects in a prepared `shot`, best first, in the original image's pixels."""

    def fingerprint(self, min_score: float | None) -> str:
        """A SHA-256 of all that decides its detections from `min_score` up, on any device."""


def locate(
    image: Picture,
    stated: Camera | SharedRig | None,
    detector: Detector,
    tagged: Coverage | None = None,
    name: str = "The image",
) -> tuple[Picture, Camera]:
    """What is to be searched of `image`, and its camera at that size.

    That is `image` itself or, for a rig, the panorama that is stitched from it.

    Args:
        stated: what a user or a data set gave. Without it, `detector` is asked.
        tagged: what an array's file says of it. An image file's own tags are read here.
        name: what messages call an array.
    """
    if isinstance(image, np.ndarray):
        size = image.shape[1], len(image)
    else:
        header, name = image_header(image), str(image)
        size, tagged = header.size, header.coverage
    if isinstance(stated, SharedRig):
        pixels = image if isinstance(image, np.ndarray) else read_image(image)
        panorama, camera = stated.stitch(pixels, tagged, name)
        lenses = f"{camera.width}x{camera.height} from {len(stated.cameras)} lenses"
        _announce(camera.summary, f"stitched at {lenses}. Results are in its pixels")
        return panorama, camera

    known = stated or detector.assumed_camera(size, name)
    camera = image_camera(known, size, tagged, name)
    if known is not None:
        origin = "as stated" if stated else "as in the model's training"
    elif tagged and (tagged.projection or any(tagged.pose)):
        origin = "by the file's tags"
    else:
        origin = "by the image's shape, since none is stated"
    summary = camera.summary
    if tagged and camera.grid and any(tagged.pose):  # each photograph has its own
        summary = replace(camera, mount=known.mount if known else Mount()).summary
        origin += (
            "" if known and (known.mount.pitch or known.mount.roll) else ", in its tagged pose"
        )
    _announce(summary, origin)
    return image, camera


@functools.lru_cache(maxsize=64)
def _announce(camera: str, origin: str) -> None:
    logger.info(f"The camera is {camera}, {origin}.")
