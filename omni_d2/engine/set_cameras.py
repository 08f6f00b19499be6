"""The cameras of the images of one data set, where images can speak for each other."""

import logging
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from ..detectors.cameras import CameraFinder
from ..errors import InputError, UnreadableImage
from ..geometry import Camera
from ..io.images import image_header
from .loaders import skipping_damage

logger = logging.getLogger(__name__)


def cameras_of_files(
    finder: CameraFinder, files: Sequence[Path], stated: Camera | None
) -> list[Camera | None]:
    """The camera of each labelled image among `files`, or None if it cannot be read.

    Args:
        finder: that of the detector that will search them.
        stated: their data set's camera. Without one, each is recognised as in prediction.

    Raises:
        InputError: if one does not fit `stated`, or its camera is not clear.
    """

    def camera_of(file: Path) -> Camera | InputError | None:
        with skipping_damage():
            try:
                picture, camera = finder.locate(file, stated)
            except InputError as error:
                if stated or isinstance(error, UnreadableImage):
                    raise
                return error
            if picture is not file:
                raise InputError(
                    f"{file} holds two pictures, and is not searched in the pixels that its labels "
                    "are in. Give the camera of the labelled picture by --camera."
                )
            return camera
        return None

    found = [camera_of(file) for file in tqdm(files, "Cameras", leave=False, disable=None)]
    sizes = [
        image_header(file).size if each else None for file, each in zip(files, found, strict=True)
    ]
    cameras: list[Camera | None] = []
    for each in borrow_from_neighbours(found, sizes):
        if isinstance(each, InputError):
            raise each
        cameras.append(each)
    return cameras


def borrow_from_neighbours(
    found: Sequence[Camera | InputError | None], sizes: Sequence[tuple[int, int] | None]
) -> list[Camera | InputError | None]:
    """Give each image whose camera is not clear that of the nearest other image of its size.

    Args:
        found: for each image in order, its camera, or why that is not clear.
        sizes: the width and height of each, or None for one that is to borrow nothing.
    """
    known = defaultdict(list)
    for index, each in enumerate(found):
        if isinstance(each, Camera):
            known[each.width, each.height].append(index)
    completed, borrowed = list(found), 0
    for index, size in enumerate(sizes):
        if isinstance(found[index], InputError) and size and size in known:
            after = bisect_left(known[size], index)
            around = known[size][max(0, after - 1) : after + 1]
            completed[index] = found[min(around, key=lambda other: abs(other - index))]
            borrowed += 1
    if borrowed:
        logger.info(f"{borrowed} images do not show their camera, and take their neighbours'.")
    return completed
