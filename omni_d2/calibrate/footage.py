"""The pictures of one camera that a calibration looks at, and that camera as far as it is known."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..conventions import Coverage
from ..conversion.outcome import Outcome
from ..detectors import Detector
from ..detectors.cameras import CameraFinder
from ..detectors.uprightness import upright_lens
from ..errors import InputError
from ..geometry import Camera, Equirectangular, Lens, Mount
from ..geometry.ordinary import is_ordinary
from ..io.images import image_header, read_image
from ..io.media import report_passed_over
from ..predict.inputs import Input
from ..recognition.circles import Circle
from ..recognition.kinds import ONE_EYE, Finding, Kind
from ..teaching.frames import choose_frames, open_video
from ..teaching.pictures import Saved, save_frames
from ..views.rigs import SharedRig
from .lenses import field_of_view, radius_at, with_field_of_view

_UPRIGHTNESS_PICTURES = 4

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Footage:
    """Pictures that are upright, and stitched if they are a rig's.

    Attributes:
        pictures: in an order whose every beginning is spread over all of them.
        camera: theirs, with the mount to start from.
        rig: the lenses that they were stitched from, if any.
        orientation: EXIF's number for how their files' pixels were turned.
        is_posed: whether tags give each its own tilt, so that `camera` has none.
        is_lens_open: whether the field of view, or a strip's horizon, is still to be found.
        is_tilt_known: whether the mount to start from is more than an assumption.
    """

    pictures: list[Saved]
    camera: Camera
    rig: SharedRig | None
    orientation: int
    is_posed: bool
    is_lens_open: bool
    is_tilt_known: bool


def gather_footage(
    detector: Detector, inputs: Sequence[Input], count: int, fov: float | None, scratch: Path
) -> Footage:
    """Save up to `count` varied frames of the commonest camera of `inputs` in the folder `scratch`.

    Args:
        detector: it helps to tell which way is up.
        inputs: all with the same stated camera, or none.
        fov: the lens's `field_of_view` in degrees, if it is known.

    Raises:
        InputError: if no frame can be read and given a camera.
    """
    outcome, finder, stated = Outcome(), CameraFinder(detector, advises=False), inputs[0].camera
    finder.settle([each.path for each in inputs], together=True)
    frames = choose_frames(inputs, count, outcome)
    pictures = _of_commonest_camera(save_frames(frames, scratch, finder, outcome))
    camera, tagged = pictures[0].camera, _tags_of(pictures[0])
    name = str(pictures[0].frame.source.path)
    recognised = None if stated else finder.recognised_in(Path(name))
    if recognised and recognised.group.finding.eyes != ONE_EYE:
        raise InputError(f"{name} is a stereo pair, which no camera file describes. Crop one eye.")
    lens = recognised.lens if recognised else stated
    rig = lens if isinstance(lens, SharedRig) else None
    if rig and fov:
        lenses = (replace(x, camera=with_field_of_view(x.camera, fov)) for x in rig.cameras)
        rig = SharedRig(tuple(lenses))
        frames = [replace(x.frame, source=replace(x.frame.source, camera=rig)) for x in pictures]
        pictures = save_frames(frames, scratch, finder, outcome)
        camera = pictures[0].camera
    elif fov:
        camera = with_field_of_view(camera, fov)
    elif not stated and is_ordinary(camera) and tagged.focal_length:
        logger.info(f"By EXIF's focal length, it is {field_of_view(camera):.1f} degrees wide.")
        camera = replace(camera, guessed=False)

    has_tilt = isinstance(stated, Camera) and bool(stated.mount.pitch or stated.mount.roll)
    is_posed = bool(camera.grid) and any(tagged.pose) and not (rig or has_tilt)
    if is_posed:
        camera = replace(camera, mount=replace(camera.mount, pitch=0.0, roll=0.0))
    pictures = [pictures[index] for index in sorted(range(len(pictures)), key=_reversed_bits)]
    is_mounted = isinstance(stated, Camera) and stated.mount != Mount()
    if stated and not is_mounted and isinstance(camera, Lens) and not is_ordinary(camera):
        camera = _upright(detector, pictures, camera)

    is_strip = isinstance(camera, Equirectangular) and field_of_view(camera) < 180
    is_lens_open = camera.guessed and isinstance(camera, Lens)
    is_lens_open |= is_strip and not (stated or tagged.is_cropped)
    is_tilt_known = is_mounted or isinstance(stated, SharedRig) or bool(camera.grid and not rig)
    return Footage(pictures, camera, rig, tagged.orientation, is_posed, is_lens_open, is_tilt_known)


def _of_commonest_camera(pictures: list[Saved]) -> list[Saved]:
    if not pictures:
        raise InputError("No frame could be read and given a camera, so nothing is written.")
    by_camera = defaultdict(list)
    for each in pictures:
        is_panorama = each.camera.grid is not None  # its tilt may be that of its own tags
        by_camera[replace(each.camera, mount=Mount()) if is_panorama else each.camera].append(each)
    commonest = max(by_camera.values(), key=len)
    sources = {each.frame.source.path for each in commonest}
    if others := sorted({each.frame.source.path for each in pictures} - sources):
        report_passed_over(others, "they are not of the same camera and size as most")
    return commonest


def _tags_of(picture: Saved) -> Coverage:
    source = picture.frame.source
    return open_video(source).coverage if source.is_video else image_header(source.path).coverage


def _reversed_bits(index: int) -> str:
    """A key that sorts 0 to 7 as 0, 4, 2, 6, 1, 5, 3, 7."""
    return f"{index:032b}"[::-1]


def _upright(detector: Detector, pictures: list[Saved], lens: Lens) -> Lens:
    """`lens`, on the mount that recognition would give a fisheye like it."""
    fov = field_of_view(lens)
    circle = Circle(lens.centre[0], lens.centre[1], radius_at(lens, fov / 2))
    finding = Finding(Kind.FISHEYE, circles=(circle,), fov=fov)
    images = [read_image(each.path) for each in pictures[:_UPRIGHTNESS_PICTURES]]
    alike = upright_lens(detector, finding, (lens.width, lens.height), images)
    return replace(lens, mount=alike.mount) if isinstance(alike, Camera) else lens
