"""Tells a fisheye whose rim is out of frame by how it bends straight lines."""

from typing import NamedTuple

import cv2
import numpy as np

_LENGTH = 0.16  # of the pieces of edge that are measured, as a share of the picture's mean side
_ROUGHEST = 0.55  # pixels by which a piece may miss its parabola, as a root mean square
_NEAREST = 0.2  # a line nearer the middle than this share of the half diagonal hardly bends
_BENT = (1.0, 5.0)  # the squared radians from the middle to a corner of a fisheye's picture
_STRAIGHT = 0.5  # and those under which a piece counts against a fisheye
_LEAST_CHORD = 0.85  # of a piece's length, under which it turns a corner
_BENT_FOR_EACH_LEADING_AWAY = 6
_LEADS_AWAY = 0.4  # the tangent of a piece's angle to the circle about the middle


class Lines(NamedTuple):
    """Counts of the smooth pieces of edge in a picture.

    Attributes:
        bent: those that bow outwards, as a fisheye shows a straight line.
        others: those that are straight, or bow in another way.
        corner_angle: the degrees from the axis to a corner that would explain the bent ones.
    """

    bent: int
    others: int
    corner_angle: float


def measure_lines(picture: np.ndarray) -> Lines:
    """Measure the edges of a float32 [rows, columns] `picture`, of grey levels from 0 to 255."""
    height, width = picture.shape
    pieces = _edge_pieces(picture, max(16, round(_LENGTH * np.sqrt(picture.size))))
    pieces = pieces - complex(width - 1, height - 1) / 2
    chords = pieces[:, -1] - pieces[:, 0]
    is_open = np.abs(chords) > _LEAST_CHORD * pieces.shape[1]
    pieces, chords = pieces[is_open], chords[is_open]
    pieces = pieces * (np.abs(chords) / chords)[:, None]  # each now runs along the real axis
    along = pieces.real - pieces.real.mean(axis=1, keepdims=True)
    powers = np.stack([np.ones_like(along), along, along**2], axis=1)
    parabolas = np.linalg.solve(powers @ powers.swapaxes(1, 2), powers @ pieces.imag[..., None])
    roughness = ((parabolas * powers).sum(axis=1) - pieces.imag).std(axis=1)
    distance, _, half_curvature = parabolas[..., 0].T
    corner = np.hypot(width, height) / 2
    counts = (roughness < _ROUGHEST) & (np.abs(distance) > _NEAREST * corner)

    # An equidistant lens of focal length f gives a line at distance d a curvature of 2d / 3f².
    squared_angles = -3 * half_curvature[counts] / distance[counts] * corner**2
    is_bent = (squared_angles > _BENT[0]) & (squared_angles < _BENT[1])
    angle = float(np.degrees(np.median(squared_angles[is_bent]) ** 0.5)) if is_bent.any() else 0.0
    # A plate's edge bows outwards too, but it goes round the middle, and a line leads away.
    leads_away = (np.abs(pieces.real.mean(axis=1)) > _LEADS_AWAY * np.abs(distance))[counts]
    bent = min(is_bent.sum(), _BENT_FOR_EACH_LEADING_AWAY * (is_bent & leads_away).sum())
    return Lines(int(bent), int((squared_angles < _STRAIGHT).sum()), angle)


def _edge_pieces(picture: np.ndarray, length: int) -> np.ndarray:
    """[N, length] complex pixels: overlapping runs along the edges, away from the border."""
    smooth = cv2.GaussianBlur(np.sqrt(255 * picture), (0, 0), 1).astype(np.uint8)
    edges = cv2.Canny(smooth, 15, 40, L2gradient=True)
    edges[:4] = edges[-4:] = edges[:, :4] = edges[:, -4:] = 0
    chains, _ = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    runs = [
        chain[start : start + length, 0]
        for chain in chains
        for start in range(0, len(chain) - length + 1, length // 3)
    ]
    return np.array(runs).reshape(-1, length, 2) @ np.array([1, 1j])
