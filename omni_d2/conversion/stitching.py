"""Stitches a folder of a rig's images or videos into a new folder."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..geometry import Camera, RigCamera
from ..io.media import is_video, media_under, report_passed_over
from ..io.output_folder import new_data_set
from ..views.rigs import share_an_image
from ..views.stitching import check_radius
from .outcome import Outcome
from .rendering import Recording, write_recordings


def stitch_files(
    given: Path, output: Path, rig: Sequence[RigCamera], target: Camera, radius: float
) -> Outcome:
    """Stitch the images and videos in `given` into the new or empty folder `output`.

    Args:
        given: a folder with a subfolder for each camera, or files that hold all lenses, or one.
        rig: the cameras that took them.
        target: the camera to render.
        radius: the distance at which the images line up, in metres.
    """
    check_radius(rig, radius)
    if not given.exists():
        raise InputError(f"There is no image, video or folder at {given}")
    outcome, names = Outcome(), ", ".join(each.name for each in rig)
    files = media_under(given) if given.is_dir() else [given]
    if any((given / each.name).is_dir() for each in rig):
        recordings = list(_from_subfolders(given, files, tuple(rig), outcome))
    elif share_an_image(rig):
        root = given if given.is_dir() else given.parent
        recordings = [Recording(x.relative_to(root), (x,) * len(rig), tuple(rig)) for x in files]
    else:
        raise InputError(f"{given} needs a subfolder for each camera: {names}")
    if not recordings and not outcome.failures:
        raise InputError(f"Found no images or videos for the cameras {names} in {given}")
    with new_data_set(output, given) as draft:
        write_recordings(recordings, draft, {"": target}, radius, outcome)
    return outcome


def _from_subfolders(
    given: Path, files: Sequence[Path], rig: tuple[RigCamera, ...], outcome: Outcome
) -> Iterator[Recording]:
    """Files belong together if their paths below the cameras' folders differ only in extension."""
    moments: dict[tuple[Path, bool], dict[str, Path]] = {}
    others = []
    for file in files:
        camera = next((x.name for x in rig if file.is_relative_to(given / x.name)), None)
        if camera is None:
            others.append(file)
            continue
        name = file.relative_to(given / camera).with_name(unicodedata.normalize("NFC", file.stem))
        if moments.setdefault((name, is_video(file)), {}).setdefault(camera, file) != file:
            others.append(file)
    if others:
        report_passed_over(others, "a rig takes one file of each name from each camera's subfolder")

    for (name, _), by_camera in moments.items():
        missing = [each.name for each in rig if each.name not in by_camera]
        if missing:
            outcome.fail(f"{given / missing[0]} has no {name}, which another camera has")
            continue
        own = tuple(by_camera[each.name] for each in rig)
        yield Recording(own[0].relative_to(given / rig[0].name), own, rig)
