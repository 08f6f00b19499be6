"""Recognises the lens of a data set that states no camera, lest it be taken for panoramas."""

import logging
from collections import Counter

from ..data.records import evenly_spaced
from ..detectors.cameras import CameraFinder
from ..errors import InputError
from ..geometry import Camera
from ..labels import Dataset, LabelledImage
from ..recognition.lenses import pinhole

_SAMPLES = 12
_PANORAMIC_ASPECT = 1.9  # from here on, labelled images are panoramas or strips
_SAME_ASPECT = 1.005
_PAST_EDGE = 1.02  # of the width. A label that reaches further crosses the seam

logger = logging.getLogger(__name__)


def unstated_lens(dataset: Dataset) -> Camera | None:
    """A `guessed` lens for all images of `dataset`.

    None if they are panoramas, if they differ in shape, or if its labels need a true camera.
    """
    images = [image for image in dataset.images if image.usable]
    aspects = [image.size[0] / image.size[1] for image in images if image.size]
    if dataset.needs_lens or not aspects:
        return None
    if max(aspects) >= _PANORAMIC_ASPECT or max(aspects) > _SAME_ASPECT * min(aspects):
        return None

    is_square = abs(aspects[0] - 1) < _SAME_ASPECT - 1  # as WHU's panoramas are
    finder = CameraFinder(None, expects_panoramas=is_square)
    sample = evenly_spaced(images, _SAMPLES)
    finder.settle((image.path for image in sample), together=True)
    cameras: list[Camera] = []
    for image in sample:
        try:
            picture, camera = finder.locate(image.path, None)
        except InputError:
            continue
        if picture is image.path:  # and not one eye of it, or its stitched panorama
            cameras.append(camera)
    if not cameras:
        return None if is_square or _crosses_seam(images) else _assumed_photo(sample[0])
    lenses = Counter(camera for camera in cameras if camera.grid is None)
    return lenses.most_common(1)[0][0] if 2 * lenses.total() > len(cameras) else None


def _crosses_seam(images: list[LabelledImage]) -> bool:
    return any(
        label.box and image.size and label.box[2] > _PAST_EDGE * image.size[0]
        for image in images
        for label in image.labels
    )


def _assumed_photo(image: LabelledImage) -> Camera:
    logger.warning(
        "The images do not show what camera took them, so they are learned as flat pictures, with "
        "no seam to cross and no angles. If they are 360-degree panoramas, put a camera.yaml with "
        "the line `model: equirectangular` beside the labels."
    )
    assert image.size is not None
    return pinhole(image.size)
