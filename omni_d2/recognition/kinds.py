"""The kinds of picture that are told apart, and what is found of one."""

import enum
from dataclasses import dataclass

import numpy as np

from .circles import Circle

Eyes = tuple[int, int]  # how many lie across a picture, and how many down it
ONE_EYE, SIDE_BY_SIDE, OVER_UNDER = (1, 1), (2, 1), (1, 2)
LONG_RIM = 0.4  # the share of a circle that shows a lens beyond doubt


class Kind(enum.Enum):
    """The kinds of picture. Each value is what messages call it."""

    SPHERE = "a whole sphere"
    STRIP = "a 360-degree strip"
    PHOTO = "an ordinary photo"
    FISHEYE = "a fisheye"
    MIRROR = "a mirror image"
    DUAL_FISHEYE = "a dual fisheye"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Finding:
    """What a picture is.

    Attributes:
        kind: of the picture, or of each eye of a stereo pair.
        eyes: how many lie across the picture, and how many down it.
        circles: of its lenses, in the pixels of one eye at full size.
        rim: the share of those circles that can be seen. At 0, only bent lines tell of a lens.
        fov: the degrees across such a lens's circle, if the lines tell.
        doubt: why it is unclear, if it is.
    """

    kind: Kind
    eyes: Eyes = ONE_EYE
    circles: tuple[Circle, ...] = ()
    rim: float = 0.0
    fov: float | None = None
    doubt: str = ""


def unclear(doubt: str) -> Finding:
    """No kind, for the reason `doubt`."""
    return Finding(Kind.UNCLEAR, doubt=doubt)


def first_eye(image: np.ndarray, eyes: Eyes) -> np.ndarray:
    """The left or upper part of an `image` that has so many `eyes` across and down."""
    return np.ascontiguousarray(image[: len(image) // eyes[1], : image.shape[1] // eyes[0]])
