"""All that prediction, drawing and scoring know of a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from ..detections import Detections
from ..geometry import Camera
from ..io.values import Identifier
from ..views.viewer import Shot

# An image file, or a [height, width, 3] uint8 BGR array.
Picture = Path | str | np.ndarray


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
            None to have the image's camera recognised.
        """

    def prepare(self, image: Picture, camera: Camera, proposals: Detections | None = None) -> Shot:
        """Read and resample the `image` of `camera`, with any `proposals` to refine in it."""

    def detect(self, shot: Shot) -> Detections:
        """The objects in a prepared `shot`, best first, in the original image's pixels."""

    def fingerprint(self, min_score: float | None) -> str:
        """A SHA-256 of all that decides its detections from `min_score` up, on any device."""
