"""Measures of a small grey picture that tell panoramas and stereo pairs from other pictures.

Pictures are float32 [rows, columns], from 0 to 255.
"""

from itertools import product

import cv2
import numpy as np

_NOISE = 0.05  # the energy of a row's detail, under which it says nothing
_CONTROLS = np.linspace(0.04, 0.25, 8)  # shares of the width between unrelated columns
_EYE_SIZE, _BLOCK = (120, 80), 20  # pixels in which eyes are compared
_MOST_DISPARITY = (18, 4)  # across and down such an eye
_LEAST_COARSE_LIKENESS = 0.55
_FAINTEST = 0.5  # a block's detail, as a root mean square, under which it has no texture
_LEAST_MATCH, _LEAST_LEAD = 0.65, 0.15  # a block's correlation, and its lead over other places
_FEWEST_BLOCKS = 12  # half of an eye's; with fewer textured ones, the likeness cannot reach 1
_LEAST_TEXTURED = 0.4  # the share of a photograph's pixels that differ from their neighbour
_EVEN_STEPS = 0.7  # mean over root mean square, from which gradients are as alike as those of noise


def seam_columns(image: np.ndarray, rows: int) -> np.ndarray:
    """The columns of a uint8 BGR `image` that `seam_continuity` compares: grey [N, `rows`]."""
    width = image.shape[1]
    steps = np.r_[0, (_CONTROLS * width).astype(int)]
    columns = cv2.cvtColor(image.take(np.r_[steps, width - 1 - steps], 1), cv2.COLOR_BGR2GRAY)
    size = rows, 2 * len(steps)
    return cv2.resize(columns.T.astype(np.float32), size, interpolation=cv2.INTER_AREA)


def seam_continuity(columns: np.ndarray) -> float:
    """How well the sides continue into each other, by `seam_columns`: about 0 if not, and up to 1.

    It is the correlation of their vertical detail, which unequal exposures do not change, beyond
    that of distant columns, which a horizon or a frame makes alike in any picture.
    """
    detail = _softened(cv2.blur(columns, (3, 1)) - cv2.blur(columns, (15, 1)))
    detail /= np.sqrt(np.square(detail).sum(axis=1, keepdims=True) + _NOISE * columns.shape[1])
    left, right = np.split(detail, 2)
    alike = left @ right.T
    to_an_edge = np.median(np.r_[alike[0, 1:], alike[1:, 0]])
    return float(alike[0, 0] - max(0, to_an_edge, np.median(alike.diagonal()[1:])))


def side_mismatch(picture: np.ndarray) -> float:
    """By how many grey levels the side edges of `picture` differ, on average."""
    return float(np.abs(picture[:, 0] - picture[:, -1]).mean())


def breaks_in_middle(picture: np.ndarray) -> bool:
    """Whether the two middle columns of `picture` differ far more than those beside them."""
    middle = picture.shape[1] // 2
    steps = np.median(np.abs(np.diff(picture[:, middle - 4 : middle + 4], axis=1)), axis=0)
    return bool(steps[3] > 3 * np.median(steps) + 2)


def pole_detail(picture: np.ndarray) -> float:
    """The detail along the busier of the top and bottom rows, as a share of the middle rows'.

    A sphere's first and last rows are each one point, so it has next to none.
    """
    detail = np.abs(np.diff(picture, axis=1)).mean(axis=1)
    quarter = len(picture) // 4
    return float(detail[[0, -1]].max() / (detail[quarter:-quarter].mean() + 0.5))


def looks_natural(picture: np.ndarray) -> bool:
    """Whether `picture` has a photograph's gradients: mostly slight, and a few steep.

    Those of noise are all alike, and a drawing has almost none but its few edges.
    """
    steps = np.abs(np.diff(picture, axis=1))
    is_textured = (steps > 0).mean() > _LEAST_TEXTURED
    return bool(is_textured and steps.mean() < _EVEN_STEPS * np.sqrt(np.square(steps).mean()))


def twin_likeness(first: np.ndarray, second: np.ndarray) -> float:
    """How far two pictures are the eyes of a stereo pair, from about 0 to 1.

    It is the share of the textured blocks of `first` that recur in `second` at about their own
    place. Stripes and repeating patterns, which also recur elsewhere, do not count.
    """
    left, right = (cv2.resize(x, _EYE_SIZE, interpolation=cv2.INTER_AREA) for x in (first, second))
    if _coarse_likeness(left, right) < _LEAST_COARSE_LIKENESS:
        return 0.0
    left, right = (_softened(x - cv2.blur(x, (7, 3))) for x in (left, right))
    (across, down), (width, height) = _MOST_DISPARITY, _EYE_SIZE
    padded = np.pad(right, ((down, down + height // 2), (across, across + width // 2)), mode="wrap")

    def best_match(block: np.ndarray, x: int, y: int) -> float:
        window = padded[y : y + _BLOCK + 2 * down, x : x + _BLOCK + 2 * across]
        return float(cv2.matchTemplate(window, block, cv2.TM_CCORR_NORMED).max())

    textured = matched = 0
    for x, y in product(range(0, width, _BLOCK), range(0, height, _BLOCK)):
        block = left[y : y + _BLOCK, x : x + _BLOCK]
        if cv2.norm(block) > _FAINTEST * _BLOCK:
            textured += 1
            match = best_match(block, x, y)
            elsewhere = (x + width // 2, y), (x, y + height // 2)
            if match > _LEAST_MATCH:
                matched += match > max(best_match(block, *at) for at in elsewhere) + _LEAST_LEAD
    return matched / max(textured, _FEWEST_BLOCKS)


def _coarse_likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of two pictures' large shapes, without the layers that any scene has."""
    small = (cv2.resize(x, (10, 8), interpolation=cv2.INTER_AREA) for x in (first, second))
    left, right = (x - x.mean(axis=1, keepdims=True) for x in small)
    return float(2 * (left * right).sum() / (np.square([left, right]).sum() + 1))


def _softened(detail: np.ndarray) -> np.ndarray:
    """So that one strong edge does not decide a correlation."""
    return detail / np.sqrt(np.abs(detail) + 1)
