"""The camera of one image, from the one that is stated and from the image's own tags."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ..conventions import CYLINDRICAL, UNPLACED_ADVICE, Coverage, coverage_of
from ..errors import InputError
from .camera import Camera, Mount
from .panoramas import WHOLE_SPHERE, Cylinder, Equirectangular, PanoramaPart

logger = logging.getLogger(__name__)
_reported_notes: set[str] = set()


def image_camera(
    stated: Camera | None,
    size: tuple[int, int],
    tagged: Coverage | None = None,
    name: str = "The image",
) -> Camera:
    """The camera of one image, or of a video's frame. Each kind of unused tag is logged once.

    A stated lens turns with the image's orientation, and overrides all panorama tags. Otherwise,
    a tagged crop overrides a stated panorama's, and a stated mount's angles a tagged pose.

    Args:
        stated: the camera that a user gave, at any size. Without one, the image is a panorama.
        size: the image's width and height, as it is shown.
        tagged: what the image says of itself.
        name: what messages call the image.

    Raises:
        InputError: if the image does not fit `stated`, or is tagged as what cannot be placed.
    """
    camera, coverage = stated or WHOLE_SPHERE, coverage_of(size, tagged, stated is not None)
    report_notes(coverage.notes, name)
    if camera.grid is None:
        if coverage.is_cropped or any(coverage.pose):
            report_notes(["its tagged crop and pose are not used, since its lens is stated"], name)
        return camera.for_turned_image(size, coverage.orientation, name)
    if coverage.fault and camera.wraps and camera.grid.has_even_rows:
        raise InputError(f"{name} cannot be placed: {coverage.fault}. {UNPLACED_ADVICE}")

    mount, (west, east) = _posed(camera.mount, coverage.pose, name), coverage.longitude
    if coverage.projection == CYLINDRICAL:
        return Cylinder(*size, coverage.latitude, (west, east), mount=mount)
    if not coverage.is_cropped:
        return replace(camera.for_image(*size, name), mount=mount)
    if east - west >= 360:
        return Equirectangular(*size, coverage.latitude, mount=mount)
    return PanoramaPart(*size, coverage.latitude, (west, east), mount=mount)


def _posed(mount: Mount, pose: tuple[float, float], name: str) -> Mount:
    if not any(pose):
        return mount
    if mount.pitch or mount.roll:
        report_notes(["its tagged pose is not used, since its camera's mount has its own"], name)
        return mount
    pitch, roll = pose
    return replace(mount, pitch=pitch, roll=-roll if mount.mirrored else roll)


def report_notes(notes: Sequence[str], name: str) -> None:
    """Log each of the `notes` on the tags of the image `name`, unless another had it already."""
    for note in notes:
        if note not in _reported_notes:
            _reported_notes.add(note)
            logger.warning(f"{name}, and any like it: {note}.")
