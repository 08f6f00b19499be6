"""Calibrates a camera from its files, and writes the camera file and its picture."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import yaml

from ..conventions import turned_size
from ..detectors import Detector
from ..geometry import Camera, Lens
from ..geometry.calibration.camera_file import FORMAT_VERSION, describe_camera
from ..geometry.calibration.documents import Document
from ..geometry.calibration.poses import mount_from_rotation
from ..io.images import encode_image, read_image
from ..io.output_folder import OutputFolder
from ..predict.inputs import Input
from ..views.rigs import SharedRig
from .fitting import Fit
from .footage import Footage, gather_footage
from .picture import draw_calibration
from .report import report
from .search import Known, search_people
from .sightings import Sightings

_ROLE = "calibration"
_SEEN_AT_ALL = 0.1  # what any person adds to a frame's count; one who is used adds 1 more
_OPPOSITE_TURNS = {6: 8, 8: 6}  # each other EXIF orientation undoes itself


def calibrate_files(
    detector: Detector,
    inputs: Sequence[Input],
    output: Path,
    known: Known,
    frames: int,
    fov: float | None = None,
) -> str:
    """Write the camera file of `inputs` as `output`, and a JPEG of the same name beside it.

    A user's own file of either name stays, and ours gets a number.

    Args:
        inputs: of one camera that does not move, which they all state or all leave open.
        frames: the most that are searched.
        fov: the lens's `field_of_view` in degrees, if it is known.

    Returns:
        What was found, how sure that is, and where it is written.
    """
    with OutputFolder(output.parent) as folder:
        footage = gather_footage(detector, inputs, frames, fov, folder.scratch / "frames")
        sightings, fit = search_people(detector, footage, known)
        camera = _camera_to_write(footage, fit, known)
        lines = report(footage, camera, fit, len(sightings), known)
        picture = _picture(footage, camera, sightings, fit)

        comments = "".join(f"# {line}\n" for line in lines)
        document = _document(camera, footage)
        content = yaml.safe_dump(document, sort_keys=False, default_flow_style=None)
        file = folder.write(output.name, (comments + content).encode(), _ROLE)
        drawn = folder.write(f"{file.stem}.jpg", encode_image(picture, ".jpg"), _ROLE)
    return "\n".join([*lines, f"Wrote {file}. Check it by {drawn}"])


def _camera_to_write(footage: Footage, fit: Fit | None, known: Known) -> Camera:
    """A height gives metres, which need the tilt. So on a tilt that is assumed, all is a guess."""
    camera = footage.camera
    if fit and not fit.doubt:
        camera = fit.camera
    elif known.height and not footage.is_tilt_known:
        camera = replace(camera, guessed=True)
    return replace(camera, mount=replace(camera.mount, height=known.height or camera.mount.height))


def _picture(footage: Footage, camera: Camera, sightings: Sightings, fit: Fit | None) -> np.ndarray:
    """`camera` and all `sightings`, drawn on the frame with the most people."""
    used = fit.used if fit and not fit.doubt else np.zeros(len(sightings), bool)
    people = np.bincount(sightings.frames, weights=used + _SEEN_AT_ALL, minlength=1)
    busiest = footage.pictures[people.argmax()]
    ends = sightings.ends
    if footage.is_posed:  # the sightings are level, and this frame has a tilt of its own
        rays, _ = camera.unproject_level(torch.from_numpy(ends))
        camera = replace(camera, mount=replace(busiest.camera.mount, height=camera.mount.height))
        ends = camera.project_level(rays)[0].numpy()
    return draw_calibration(read_image(busiest.path), camera, ends, used)


def _document(camera: Camera, footage: Footage) -> Document:
    if footage.rig:
        return _rig_document(footage.rig, camera)
    if isinstance(camera, Lens) and footage.orientation != 1:  # a file's lens is the stored pixels'
        stored = turned_size((camera.width, camera.height), footage.orientation)
        back = _OPPOSITE_TURNS.get(footage.orientation, footage.orientation)
        camera = camera.for_turned_image(stored, back, "The image")
    return _rounded(describe_camera(camera))


def _rig_document(rig: SharedRig, panorama: Camera) -> Document:
    """The lenses of `rig`, turned by the mount of the `panorama` that was stitched from them."""
    turn, cameras = panorama.mount.to_level, {}
    for each in rig.cameras:
        own = each.camera.mount
        rotation = turn @ replace(own, mirrored=False).to_level
        mount = mount_from_rotation(rotation, panorama.mount.height)
        lens = replace(each.camera, mount=replace(mount, mirrored=own.mirrored))
        entry = describe_camera(replace(lens, guessed=panorama.guessed))
        del entry["version"]
        entry.setdefault("mount", {"pitch": 0.0})
        position = (turn @ torch.tensor(each.position, dtype=torch.float64)).tolist()
        cameras[each.name] = _rounded(entry | ({"position": position} if any(position) else {}))
    return {"version": FORMAT_VERSION, "cameras": cameras}


def _rounded(document: Document) -> Document:
    """With a mount that a person can read."""
    mount = {
        key: round(x, 3) + 0.0 if isinstance(x, float) else x  # adding 0 turns -0.0 into 0.0
        for key, x in document.get("mount", {}).items()
    }
    return document | {"mount": mount} if mount else document
