"""How large a standing person looks from where their feet are seen. Angles are radians."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

STATURE_SPREAD = 0.045  # the standard deviation of adults' heights, as a share of their mean
# Metres by which the nearest foot, which a box ends at, lies nearer than the top of the head.
USUAL_DEPTH, DEPTH_SPREAD = 0.12, 0.1
_EDGE_SPREAD = 0.025  # of a box's edge, as a share of its height
_LEAN_SPREAD = 0.4  # times the lean's squared sine: the box of one who leans in it is loose


class Noise(NamedTuple):
    """[N] standard deviations, as shares of each box's size: of an `edge`, and from the `body`."""

    edge: np.ndarray
    body: np.ndarray


@dataclass(frozen=True)
class Figures:
    """N people's boxes, as they lie against the vertical. Arrays are [..., N].

    Attributes:
        size: the angle from the feet to the head.
        drop: how far the ray to the feet points down, from -1 to 1.
        rise: how far the direction from there to the head points up.
    """

    size: np.ndarray
    drop: np.ndarray
    rise: np.ndarray

    @staticmethod
    def of(rays: np.ndarray, down: np.ndarray) -> "Figures":
        """From [N, 2, 3] unit `rays` to feet and heads, and [..., 3] unit vectors `down`."""
        feet, head = rays[:, 0], rays[:, 1]
        cosine = (feet * head).sum(axis=1)
        upwards = head - cosine[:, None] * feet
        sine = np.linalg.norm(upwards, axis=1)
        return Figures(np.arctan2(sine, cosine), down @ feet.T, -(down @ upwards.T) / sine)

    @property
    def _sideways(self) -> np.ndarray:
        """The squared part of the vertical that lies across the box."""
        return 1 - self.drop**2 - self.rise**2

    @property
    def _lean(self) -> np.ndarray:
        """The squared sine of the angle by which the vertical leans in the box."""
        return self._sideways / (1 - self.drop**2).clip(min=1e-6)

    @property
    def _foreshortening(self) -> np.ndarray:
        """By how many statures the head is nearer than the feet, along the ray to those."""
        return self.drop**2 + self._sideways / 2

    def expected_size(self, height: float, stature: np.ndarray | float, depth: float) -> np.ndarray:
        """The `size` of people of that `stature` and `depth`, from `height`. All are metres."""
        across = self.drop * (stature * self.rise + depth * self.drop)
        along = height - stature * self._foreshortening + depth * self.drop * self.rise
        return np.arctan2(across, along)

    def statures(self) -> np.ndarray:
        """How tall flat figures of these sizes are, in camera heights. 0 if not on the floor."""
        slope = np.tan(self.size)
        divisor = self.drop * self.rise + slope * self._foreshortening
        is_on_floor = (self.drop > 0) & (self.rise > 0) & (divisor != 0)
        return np.divide(slope, divisor, out=np.zeros_like(divisor), where=is_on_floor)

    def breadths(self, shapes: np.ndarray) -> np.ndarray:
        """Each body's width over its height, from the [N] `shapes` of the boxes as angles.

        From above a person looks shorter, and one who leans in a box makes it broader.
        """
        rise_at_middle = self.rise * np.cos(self.size / 2) + self.drop * np.sin(self.size / 2)
        return shapes * np.abs(rise_at_middle) - _LEAN_SPREAD * self._lean

    def distances(self) -> np.ndarray:
        """From under the camera to the feet, in camera heights."""
        return np.sqrt(1 - self.drop**2) / self.drop.clip(min=1e-3)

    def noise(self, height: float, stature: float, depth: float, pixel: float) -> Noise:
        """How much the boxes of standing people vary, if their feet are where these are.

        Args:
            height, stature, depth: in metres, of the camera and of a usual person.
            pixel: the angle that a pixel spans.
        """
        expected = self.expected_size(height, stature, depth)
        taller = self.expected_size(height, stature * (1 + STATURE_SPREAD), depth)
        deeper = self.expected_size(height, stature, depth + DEPTH_SPREAD)
        edge = np.hypot(_EDGE_SPREAD, pixel / self.size) * expected / self.size
        loose = _LEAN_SPREAD * expected * self._lean
        body = np.linalg.norm([taller - expected, deeper - expected, loose], axis=0)
        return Noise(np.abs(edge) + 1e-6, body / self.size)

    def errors(self, height: float, stature: float, depth: float, noise: Noise) -> np.ndarray:
        """By how many standard deviations of `noise` each is too large for a standing person.

        `height`, `stature` and `depth` are in metres, as `expected_size` takes them.
        """
        expected, edge = self.expected_size(height, stature, depth), noise.edge * self.size
        # An error of the lower edge also moves the feet, and with them what is expected.
        lower = replace(self, drop=self.drop + edge * self.rise, rise=self.rise - edge * self.drop)
        by_feet = lower.expected_size(height, stature, depth) - expected - edge
        spread = np.linalg.norm([edge, by_feet, noise.body * self.size], axis=0)
        return (self.size - expected) / spread
