"""Basalt's calibration.json."""

from ....io.documents import mapping, text
from ...lenses import DoubleSphere, ExtendedUnified, KannalaBrandt, Lens
from ..documents import Document, named_numbers
from ..intrinsics import lens_arguments, pinhole
from ..poses import quaternion_transform


def as_camchain(document: Document) -> Document:
    """Basalt's parallel lists as `cam0`, `cam1` and so on. Any other document stays as it is."""
    content = document.get("value0")
    if not isinstance(content, dict) or "intrinsics" not in content:
        return document
    lists = [content[key] for key in ("intrinsics", "resolution", "T_imu_cam")]
    if not all(isinstance(each, list) and len(each) == len(lists[0]) for each in lists):
        raise ValueError("`intrinsics`, `resolution` and `T_imu_cam` should list each camera")
    chain = {}
    for index, (camera, size, pose) in enumerate(zip(*lists, strict=True)):
        pose = mapping(pose, "`T_imu_cam`")
        quaternion, shift = named_numbers(pose, "qx qy qz qw"), named_numbers(pose, "px py pz")
        to_imu = quaternion_transform(quaternion, shift, "the quaternion of `T_imu_cam`")
        placed = {"resolution": size, "T_imu_cam": to_imu.tolist()}
        chain[f"cam{index}"] = mapping(camera, "each of `intrinsics`") | placed
    return chain


def recognises(document: Document) -> bool:
    """Whether it is one camera of `as_camchain`."""
    return "camera_type" in document and isinstance(document.get("intrinsics"), dict)


def read(camera: Document) -> Lens:
    """The lens of one camera of `as_camchain`."""
    model, values = text(camera, "camera_type").strip().lower(), camera["intrinsics"]
    arguments = lens_arguments(camera, named_numbers(values, "fx fy cx cy"))
    if model == "ds":
        xi, alpha = named_numbers(values, "xi alpha")
        return DoubleSphere(**arguments, xi=xi, alpha=alpha)
    if model in ("eucm", "ucm"):
        alpha, beta = named_numbers(
            values if model == "eucm" else values | {"beta": 1}, "alpha beta"
        )
        return ExtendedUnified(**arguments, alpha=alpha, beta=beta)
    if model == "kb4":
        return KannalaBrandt(**arguments, distortion=named_numbers(values, "k1 k2 k3 k4"))
    if model == "pinhole":
        return pinhole(arguments, [0] * 4, "`intrinsics`")
    if model == "pinhole-radtan8":
        return pinhole(arguments, named_numbers(values, "k1 k2 p1 p2 k3 k4 k5 k6"), "`intrinsics`")
    raise ValueError(
        f"the model {model} is unknown; ds, eucm, ucm, kb4, pinhole and pinhole-radtan8 are known"
    )
