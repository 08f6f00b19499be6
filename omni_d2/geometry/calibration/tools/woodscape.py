"""WoodScape's JSON: a polynomial in the angle, and the camera's pose on the car."""

import re

from ....io.documents import mapping, text
from ....io.values import numbers
from ...camera import Mount
from ...lenses import Lens, RadialPolynomial
from ..documents import Document, named_numbers
from ..poses import HIGHEST_MOUNT, mount_from_rotation, quaternion_transform
from ..sizes import read_size

# The car's frame has x forward, y left and z up from the ground.
_CAR_TO_LEVEL = ((0, -1, 0), (0, 0, -1), (1, 0, 0))


def recognises(document: Document) -> bool:
    """Whether it has an `intrinsic` with WoodScape's keys."""
    intrinsic = document.get("intrinsic")
    return isinstance(intrinsic, dict) and bool(intrinsic.keys() & {"cx_offset", "poly_order"})


def read(document: Document) -> Lens:
    """The file's lens. `extrinsic` is its mount, with azimuth 0 in the driving direction."""
    intrinsic = document["intrinsic"]
    model = text(intrinsic, "model") or "radial_poly"
    if model != "radial_poly":
        raise ValueError(f"the model {model} is unknown; radial_poly is known")
    width, height = read_size(named_numbers(intrinsic, "width height"))
    right, down, aspect_ratio = named_numbers(intrinsic, "cx_offset cy_offset aspect_ratio")
    return RadialPolynomial(
        width,
        height,
        focal=(1.0, aspect_ratio),
        centre=(width / 2 + right, height / 2 + down),
        polynomial=_polynomial(intrinsic),
        mount=_mount(mapping(document.get("extrinsic"), "`extrinsic`")),
    )


def _polynomial(intrinsic: Document) -> tuple[float, ...]:
    count = sum(bool(re.fullmatch(r"k\d+", key)) for key in intrinsic)
    (order,) = named_numbers({"poly_order": max(4, count)} | intrinsic, "poly_order")
    if count < order:
        raise ValueError(f"the polynomial of order {order:g} has only {count} coefficients")
    return named_numbers(intrinsic, " ".join(f"k{power + 1}" for power in range(count)))


def _mount(extrinsic: Document) -> Mount:
    if not extrinsic:
        return Mount()
    quaternion = numbers(extrinsic["quaternion"], 4, "`quaternion`")
    translation = numbers(extrinsic["translation"], 3, "`translation`")
    height = translation[2]
    if not 0 <= height <= HIGHEST_MOUNT:
        raise ValueError(
            f"`translation` should end in a height of 0 to {HIGHEST_MOUNT} metres, not {height:g}"
        )
    to_car = quaternion_transform(quaternion, translation, "`quaternion`")[:3, :3]
    return mount_from_rotation(to_car.new_tensor(_CAR_TO_LEVEL) @ to_car, height or None)
