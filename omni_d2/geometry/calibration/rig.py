"""A rig: several cameras around one centre, from our rig file or a Kalibr camchain."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from ...errors import InputError
from ...io.documents import check_version, mapping, reading
from ...io.values import numbers
from ..camera import Camera, Mount
from ..rotations import frames_to_angles
from .camera_file import FORMAT_VERSION, calibration_path, parse_camera, read_camera, read_mount
from .tools import Document, camera_names, read_calibration, read_document

_MOST_CAMERAS = 32


@dataclass(frozen=True)
class RigCamera:
    """Its mount says how it is turned in the rig's level frame."""

    name: str
    camera: Camera
    position: tuple[float, ...] = (0.0, 0.0, 0.0)  # metres right, down and forward of the centre


def load_rig(path: Path | str) -> list[RigCamera]:
    """A file with only one camera gives a rig of one."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no camera file at {path}")
    with reading(path):
        document = read_document(path)
        if "cameras" in document:
            check_version(mapping(document, "a rig", ("version", "cameras")), FORMAT_VERSION)
            return _listed(mapping(document["cameras"], "`cameras`"), path.parent)
        if "camchain" in document:
            check_version(
                mapping(document, "a rig", ("version", "camchain", "mount")), FORMAT_VERSION
            )
            chain = calibration_path(document, "camchain", path.parent)
            with reading(chain):
                links = read_document(chain)
            return _chained(
                links, chain.parent, read_mount(document.get("mount"), needs_pitch=True)
            )
        if "cam1" in document:
            return _chained(document, path.parent, Mount())
        return [RigCamera("", read_camera(document, path.parent))]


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


def _chained(document: Document, folder: Path, first: Mount) -> list[RigCamera]:
    """The rig's centre is the mean of the cameras' places."""
    names = sorted(camera_names(document), key=lambda name: int(name[3:]))
    if not 2 <= len(names) <= _MOST_CAMERAS or first.mirrored:
        raise ValueError(f"a camchain should have 2 to {_MOST_CAMERAS} cameras, and no mirror")
    poses = [torch.block_diag(first.to_level, torch.ones(1, 1))]
    for name in names[1:]:
        poses.append(poses[-1] @ _rigid(document[name]["T_cn_cnm1"], name).inverse())
    positions = torch.stack(poses)[:, :3, 3]
    rig = []
    for name, pose, position in zip(names, poses, positions - positions.mean(dim=0), strict=True):
        yaw, pitch, roll = map(float, frames_to_angles(pose[:3, :3]))
        camera = replace(
            read_calibration(document, folder, name), mount=Mount(first.height, pitch, roll, yaw)
        )
        rig.append(RigCamera(name, camera, tuple(position.tolist())))
    return rig


def _rigid(rows: list, name: str) -> Tensor:
    what = f"T_cn_cnm1 of {name}"
    rows = rows if isinstance(rows, list) else [rows]
    matrix = torch.tensor(
        [numbers(row, 4, f"each row of {what}") for row in rows[:5]], dtype=torch.float64
    )
    if (
        matrix.shape != (4, 4)
        or matrix[3].tolist() != [0, 0, 0, 1]
        or not _is_rotation(matrix[:3, :3])
    ):
        raise ValueError(f"{what} should be a 4x4 rotation and translation")
    return matrix


def _is_rotation(matrix: Tensor) -> bool:
    return bool(matrix.det() > 0) and (matrix @ matrix.T).allclose(torch.eye(3).double(), atol=1e-2)
