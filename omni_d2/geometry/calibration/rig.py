"""A rig: several cameras around one centre, from our rig file, or from Kalibr or Basalt."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from ...errors import InputError
from ...io.documents import check_version, mapping, reading
from ...io.values import numbers
from ..camera import Camera, Mount
from .camera_file import FORMAT_VERSION, parse_camera, read_camera, read_mount
from .documents import Document, read_document
from .poses import mount_from_rotation
from .tools import basalt, calibration_path, camera_names, kalibr, read_calibration

_MOST_CAMERAS = 32


@dataclass(frozen=True)
class RigCamera:
    """One camera of a rig.

    Attributes:
        name: its name in the file, which is also that of its images' subfolder.
        camera: its mount says how it is turned in the rig's level frame.
        position: metres right, down and forward of the rig's centre, in that frame.
    """

    name: str
    camera: Camera
    position: tuple[float, ...] = (0.0, 0.0, 0.0)


def load_rig(path: Path | str) -> list[RigCamera]:
    """Read the cameras of a rig file, a Kalibr camchain or a Basalt calibration at `path`.

    Any other file that `load_camera` reads gives a rig of one camera, without a name.

    Raises:
        InputError: if the file is missing, malformed or contradicts itself.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no camera file at {path}")
    with reading(path):
        document = read_document(path)
        if "cameras" in document:
            check_version(mapping(document, "a rig", ("version", "cameras")), FORMAT_VERSION)
            return _listed(mapping(document["cameras"], "`cameras`"), path.parent)
        if "camchain" in document:
            mapping(document, "a rig", ("version", "camchain", "mount"))
            check_version(document, FORMAT_VERSION)
            first = read_mount(document.get("mount"), needs_pitch=True)
            chain = calibration_path(document, "camchain", path.parent)
            with reading(chain):
                return _chained(_cameras_in_chain(read_document(chain)), first)
        cameras = _cameras_in_chain(document)
        if len(cameras) > 1:
            return _chained(cameras, Mount())
        return [RigCamera("", read_camera(document, path.parent))]


def is_rig_file(path: Path) -> bool:
    """Whether `path` is a rig file of ours. It raises an `InputError` if that is malformed."""
    with reading(path):
        return path.is_file() and bool(read_document(path).keys() & {"cameras", "camchain"})


def _listed(cameras: Document, folder: Path) -> list[RigCamera]:
    if not 2 <= len(cameras) <= _MOST_CAMERAS:
        raise ValueError(f"`cameras` should name 2 to {_MOST_CAMERAS} cameras")
    rig = []
    for name, entry in cameras.items():
        try:
            entry = dict(mapping(entry, "it"))
            position = numbers(entry.pop("position", [0, 0, 0]), 3, "`position`")
            if not entry.get("mount"):
                raise ValueError("it needs a `mount`, with its `yaw` and `pitch`")
            rig.append(RigCamera(name, parse_camera(entry, folder), position))
        except ValueError as error:
            raise ValueError(f"camera {name}: {error}") from error
    return rig


def _cameras_in_chain(document: Document) -> Document:
    """In the order of their numbers."""
    chain = basalt.as_camchain(document)
    names = sorted(chain.keys() & camera_names(chain), key=lambda name: int(name[3:]))
    return {name: mapping(chain[name], name) for name in names}


def _chained(cameras: Document, first: Mount) -> list[RigCamera]:
    """The rig's centre is the mean of the cameras' places."""
    if not 2 <= len(cameras) <= _MOST_CAMERAS or first.mirrored:
        raise ValueError(f"a camchain should have 2 to {_MOST_CAMERAS} cameras, and no mirror")
    poses = [torch.block_diag(first.to_level, torch.ones(1, 1))]
    for link in kalibr.links(cameras):
        poses.append(poses[-1] @ link.inverse())
    places = torch.stack(poses)[:, :3, 3]
    rig = []
    for name, pose, position in zip(cameras, poses, places - places.mean(dim=0), strict=True):
        lens = read_calibration(cameras, Path(), name)
        mount = mount_from_rotation(pose[:3, :3], first.height)
        rig.append(RigCamera(name, replace(lens, mount=mount), tuple(position.tolist())))
    return rig
