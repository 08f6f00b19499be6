"""py-OCamCalib's JSON. Unlike OCamCalib, it has x before y, and looks along +z."""

from ....io.values import numbers
from ...lenses import Lens, Scaramuzza
from ..documents import Document, all_numbers, entries
from ..intrinsics import lens_arguments


def recognises(document: Document) -> bool:
    """Whether it has a `taylor_coefficient`."""
    return "taylor_coefficient" in document


def read(document: Document) -> Lens:
    """The file's lens. The tool does not record the image's size."""
    taylor = all_numbers(document["taylor_coefficient"], "`taylor_coefficient`")
    if taylor[0] <= 0:
        raise ValueError(f"`taylor_coefficient` should start above 0, not at {taylor[0]:g}")
    cx, cy = numbers(document["distortion_center"], 2, "`distortion_center`")
    fx, x_per_y, y_per_x, fy = numbers(entries(document["stretch_matrix"]), 4, "`stretch_matrix`")
    return Scaramuzza(
        **lens_arguments(document, (fx, fy, cx, cy)),
        skew=(x_per_y, y_per_x),
        polynomial=tuple(-coefficient for coefficient in taylor),
    )
