"""Stamps, which tell whether the results in a journal still hold for a file."""

import functools
import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..conventions import CYLINDRICAL
from ..detectors.cameras import CameraFinder
from ..errors import InputError
from ..geometry import Camera
from ..geometry.panoramas import WHOLE_SPHERE
from ..io.images import image_header
from ..io.panorama_tags import GPANO, SIZE_TAGS, xmp_tags
from ..io.video import Video
from ..labels import load_dataset
from ..labels.identifiers import Ids
from ..views.rigs import SharedRig
from .inputs import Input
from .journal import Progress

# They begin a stamp. Those of release 0.2.0 have none, and 0.3.0 recognised no cameras.
_REVISION, _REVISION_OF_0_3 = "3:", "2:"


class Stamper:
    """A stamp changes with a file's path, size and time, and with its ids and its camera.

    Args:
        assumed: the detector's camera, for inputs that state none.
        finder: has settled those inputs.
    """

    def __init__(self, assumed: Camera | None, finder: CameraFinder) -> None:
        self._finder = finder
        self._assumed = assumed or WHOLE_SPHERE
        self._ids_in = functools.cache(_all_ids_in)

    def stamp(self, each: Input, source: str) -> str:
        """The stamp of the input `each`, if its real path were `source`."""
        return _REVISION + self._digest(each, source)

    def is_stamp_of(self, stamp: str, each: Input, source: str) -> bool:
        """Whether `stamp` is that of the input `each` as it is now, at the real path `source`."""
        if stamp.startswith((_REVISION, _REVISION_OF_0_3)):
            return stamp.partition(":")[2] == self._digest(each, source)
        if stamp != self._digest(each, source):
            # 0.2.0 also numbered the classes that only the labels themselves name.
            ids = self._ids_in(each.data_set).get(each.path.resolve()) if each.data_set else None
            image_id, category_ids = ids or (None, {})
            as_then = replace(each, image_id=image_id, category_ids=category_ids)
            if stamp != self._digest(as_then, source):
                return False
        return True

    def still_holds(self, done: Progress, each: Input) -> bool:
        """Whether what a journal has `done` is of the input `each`, and not known to be wrong."""
        if not self.is_stamp_of(done.stamp, each, done.source):
            return False
        if done.stamp.startswith(_REVISION):
            return True
        if each.camera is None and not self._finder.is_plain_panorama(each.path):
            return False
        camera = each.camera or self._assumed
        return done.stamp.startswith(_REVISION_OF_0_3) or not _was_misread(each, camera, done)

    def _digest(self, each: Input, source: str) -> str:
        camera = each.camera or self._assumed
        facts = (source, *size_and_time(each), each.image_id, each.category_ids, camera)
        is_guess = isinstance(camera, Camera) and camera.guessed  # which its repr leaves out
        return hashlib.sha256(repr(facts).encode() + b"?" * is_guess).hexdigest()[:16]


def size_and_time(each: Input) -> tuple[int, int]:
    """The bytes of the input `each` and its time of modification, or zeros if it is missing."""
    if not each.path.exists():
        return 0, 0
    status = each.path.stat()
    return status.st_size, status.st_mtime_ns


def _all_ids_in(data_set: Path) -> dict[Path, Ids]:
    with suppress(InputError, OSError):
        data = load_dataset(data_set, audit=False)
        return {x.path.resolve(): (x.identifier, data.category_ids) for x in data.images}
    return {}


def _was_misread(each: Input, camera: Camera | SharedRig, done: Progress) -> bool:
    """Whether release 0.2.0 passed over something that moves the file's results."""
    if isinstance(camera, SharedRig) or (camera.grid and not camera.mount.is_level):
        return True
    try:
        if each.is_video:
            video = Video(each.path)
            missing = abs(video.length - len(done.offsets)) if video.length else 0
            if done.finished and missing > 1 + video.rate / 2:
                return True  # it is damaged, or was drawn with the wrong timing
            coverage = video.coverage
            is_mirrored = coverage.orientation in (2, 4, 5, 7)
            has_other_pixels, has_new_crop = video.is_one_eye or is_mirrored, coverage.is_cropped
        else:
            header = image_header(each.path)
            coverage, tags = header.coverage, xmp_tags(header.xmp, GPANO)
            has_other_pixels = header.turned_by == "XMP"
            has_new_crop = coverage.is_cropped and not tags.keys() >= set(SIZE_TAGS)
    except InputError:
        return True
    if camera.grid is None:
        return has_other_pixels or coverage.orientation != 1
    is_cylinder = coverage.projection == CYLINDRICAL
    return any([has_other_pixels, has_new_crop, is_cylinder, coverage.fault, *coverage.pose])
