"""Fits a camera's tilt and height, and perhaps its lens, to the sizes of people.

A search over all tilts gives a start, and robust least squares refine it. The unknowns are two
angles of tilt, the logarithm of the height, the depth of a body, and the amount by which the
lens is `varied`.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import approx_fprime as slopes
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ..geometry import Camera, Mount
from ..geometry.calibration.poses import HIGHEST_MOUNT
from ..geometry.ordinary import is_ordinary
from ..geometry.rotations import frames_to_angles
from ..geometry.standing import PERSON_HEIGHT
from .lenses import varied
from .sightings import Sightings
from .stature import DEPTH_SPREAD, STATURE_SPREAD, USUAL_DEPTH, Figures

FEWEST_PLACES = 8
STEEP_PITCH = 45  # degrees, beyond which a camera looks up or down, and not sideways

_LEAST_STANDING, _LEAST_AGREEING = 0.6, 0.65
_MOST_TILT_ERROR, _MOST_ERROR = 5.0, 0.15  # degrees, and a share of the height or of a distance
_MOST_FOCAL_ERROR, _MOST_LENS_ERROR = 0.08, 0.04  # a wide lens's error moves its horizon too
_TILT, _HEIGHT, _DEPTH, _LENS = slice(0, 2), 2, 3, 4
_SEARCHED = np.radians(np.arange(-72, 73, 2.0))
_SEARCH_PEOPLE = 300
_SEARCH_SPREAD = 0.12  # of the logarithms of sizes, within which people agree on a coarse tilt
_OUTLIER = 2.7  # standard deviations
_STEEPEST = math.sin(math.radians(72))  # nearer to straight down, a box shows no height
_BROADEST = 0.55  # width over height of one who stands
_LOWEST_MOUNT, _USUAL_MOUNT = 0.1, 3.0  # metres
_MOST_VARIED = 1.5  # the amount by which a lens may be `varied`, either way
_ROUNDS = 5  # of choosing who stands, and refining on those
_TYPICAL_QUANTILE = 0.6  # of statures: more are too short than too tall
_STEP = 1e-6  # of finite differences
_MEAN_STATURE_SPREAD = 0.02  # between one group of adults and another
# Standard deviations of what is known beforehand.
_FIXED, _ANY_TILT, _ANY_HEIGHT, _ANY_LENS = 1e-4, math.radians(30), 3.0, 0.4


@dataclass(frozen=True)
class Fit:
    """A fitted camera. Each error is half of a 95% interval.

    Attributes:
        camera: with the fitted mount, and any fitted lens.
        used: [N] bool, the sightings that it rests on.
        places: at how many different places those are.
        agreeing: the share of those who stand whom it explains, with repeats counted once.
        standing: the share of all people who are as slender as one who stands.
        tilt_error: degrees, in the least certain direction.
        height_error, distance_error: as shares. The second is a typical person's.
        lens_error: of the amount by which the lens was `varied`, or 0 if it was not fitted.
        scale_error: the further share by which all metres are unsure, since these people may not
            have the usual height.
    """

    camera: Camera
    used: np.ndarray
    places: int
    agreeing: float
    standing: float
    tilt_error: float
    height_error: float
    distance_error: float
    lens_error: float
    scale_error: float

    @property
    def doubt(self) -> str:
        """Why the mount is not to be trusted, if so."""
        if self.standing < _LEAST_STANDING:
            return "most people seem to sit, or to be partly hidden"
        if self.agreeing < _LEAST_AGREEING:
            return "the people's sizes fit no one floor and camera"
        if self.places < FEWEST_PLACES:
            return f"people stand at only {self.places} places"
        if self.tilt_error > _MOST_TILT_ERROR or self.height_error > _MOST_ERROR:
            return "the people are too few, or too close together"
        if self.distance_error > _MOST_ERROR:
            return "the people are too few, or all about as far away"
        return ""

    @property
    def is_lens_sure(self) -> bool:
        """Whether the people determine a lens that was fitted."""
        most = _MOST_FOCAL_ERROR if is_ordinary(self.camera) else _MOST_LENS_ERROR
        return self.lens_error < most


def fit_camera(
    sightings: Sightings,
    camera: Camera,
    person_height: float = PERSON_HEIGHT,
    height: float | None = None,
    *,
    fits_tilt: bool = True,
    fits_lens: bool = False,
) -> Fit | None:
    """Fit the mount of `camera`, or return None if `sightings` are at too few places.

    Args:
        sightings: in the pixels of `camera`.
        camera: its mount is where the search starts.
        person_height: the usual one, in metres.
        height: the camera's in metres, if it is known. It steadies the fit, whose own height
            remains the one that the people suggest.
        fits_tilt: False to keep the mount's angles.
        fits_lens: whether to fit a lens's focal length, or a strip's latitudes, too.
    """
    weights, places = sightings.repeats(camera)
    if len(set(places)) < FEWEST_PLACES:
        return None
    tilt_spread = _ANY_TILT if fits_tilt else _FIXED
    height_spread = STATURE_SPREAD if height else _ANY_HEIGHT
    lens_spread = _ANY_LENS if fits_lens else _FIXED
    problem = _Problem(
        sightings,
        camera,
        person_height,
        expected=np.array([0, 0, math.log(height or _USUAL_MOUNT), USUAL_DEPTH, 0]),
        spreads=np.array([tilt_spread, tilt_spread, height_spread, DEPTH_SPREAD, lens_spread]),
    )
    unknowns = problem.search(weights, _SEARCHED if fits_tilt else np.zeros(1))
    for _ in range(_ROUNDS):
        figures = problem.figures(unknowns)
        is_clear = (figures.drop < _STEEPEST) & (figures.rise > 0)
        is_standing = is_clear & (figures.breadths(sightings.shapes) < _BROADEST)
        unknowns = problem.refine(unknowns, weights * is_standing)

    used = is_standing & (np.abs(problem.errors_near(unknowns)(unknowns)) < _OUTLIER)
    used &= problem.figures(unknowns).drop > 0
    if not used.any():
        return None
    covariance = problem.covariance(unknowns, weights * used, places)
    distances = slopes(unknowns, lambda tried: problem.log_distances(tried)[used], _STEP)
    distance_variances = (distances @ covariance * distances).sum(axis=-1)
    at_once = np.bincount(sightings.frames[used]).max()  # no more are known to be different people
    return Fit(
        problem.camera_at(unknowns),
        used,
        len(set(places[used])),
        agreeing=weights[used].sum() / weights[is_standing].sum(),
        standing=weights[is_standing].sum() / weights[is_clear].sum(),
        tilt_error=2 * math.degrees(np.linalg.eigvalsh(covariance[_TILT, _TILT])[-1] ** 0.5),
        height_error=2 * covariance[_HEIGHT, _HEIGHT] ** 0.5,
        distance_error=2 * float(np.median(distance_variances)) ** 0.5,
        lens_error=2 * covariance[_LENS, _LENS] ** 0.5 * fits_lens,
        scale_error=2 * math.hypot(_MEAN_STATURE_SPREAD, STATURE_SPREAD / math.sqrt(at_once)),
    )


class _Problem:
    """The least squares of some sightings. Unknowns have priors: `expected`, and `spreads`."""

    def __init__(
        self,
        sightings: Sightings,
        camera: Camera,
        stature: float,
        expected: np.ndarray,
        spreads: np.ndarray,
    ) -> None:
        self._camera, self._stature = camera, stature
        self._expected, self._spreads = expected, spreads
        self._pixel = 2 * math.pi / camera.panorama_width
        to_level = camera.mount.to_level.numpy()
        self._level_rays = functools.lru_cache(maxsize=4)(
            lambda amount: sightings.rays(varied(camera, amount)) @ to_level.T
        )

    def figures(self, unknowns: np.ndarray) -> Figures:
        return Figures.of(self._level_rays(unknowns[_LENS]), _turn(unknowns[_TILT])[1])

    def errors_near(self, unknowns: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Gives the [N] errors of any unknowns, with the noise that holds at these `unknowns`.

        If the noise moved with them, the fit would lean to the cameras that expect more of it.
        """

        def metres(tried: np.ndarray) -> tuple[float, float, float]:
            return math.exp(tried[_HEIGHT]), self._stature, tried[_DEPTH]

        noise = self.figures(unknowns).noise(*metres(unknowns), self._pixel)
        return lambda tried: self.figures(tried).errors(*metres(tried), noise)

    def log_distances(self, unknowns: np.ndarray) -> np.ndarray:
        return unknowns[_HEIGHT] + np.log(self.figures(unknowns).distances().clip(min=1e-3))

    def search(self, weights: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """The unknowns on which most people agree, of all pairs of `angles` of tilt."""
        tilts = np.stack(np.meshgrid(angles, angles), axis=-1).reshape(-1, 2)
        some = slice(None, None, math.ceil(len(weights) / _SEARCH_PEOPLE))
        figures = Figures.of(self._level_rays(0.0)[some], _turn(tilts)[:, 1])
        statures, weights = figures.statures(), weights[some]
        typical = np.quantile(statures, _TYPICAL_QUANTILE, axis=1)
        typical = typical.clip(self._stature / HIGHEST_MOUNT, self._stature / _LOWEST_MOUNT)
        expected = figures.expected_size(1, typical[:, None], 0)
        misses = np.log((expected / figures.size).clip(min=1e-3)) / _SEARCH_SPREAD
        votes = np.exp(-(misses**2)) @ weights - np.square(tilts / _ANY_TILT).sum(axis=1) / 4
        best = votes.argmax()
        return np.array([*tilts[best], math.log(self._stature / typical[best]), USUAL_DEPTH, 0])

    def refine(self, unknowns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Minimise a loss that levels off, so that a child or a false box has no pull."""
        errors_of = self.errors_near(unknowns)

        def residuals(tried: np.ndarray) -> np.ndarray:
            errors = errors_of(tried)
            robust = errors / (1 + (errors / _OUTLIER) ** 4) ** 0.25
            return np.r_[np.sqrt(weights) * robust, (tried - self._expected) / self._spreads]

        low = [-np.inf, -np.inf, math.log(_LOWEST_MOUNT) - 1e-9, -np.inf, -_MOST_VARIED]
        high = [np.inf, np.inf, math.log(HIGHEST_MOUNT) + 1e-9, np.inf, _MOST_VARIED]
        return least_squares(residuals, unknowns, bounds=(low, high), x_scale="jac", max_nfev=40).x

    def covariance(
        self, unknowns: np.ndarray, weights: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """Of the `unknowns`: in each direction, the larger of two estimates.

        One follows from how much people vary. The other is a jackknife that leaves out all
        sightings at one place, since those may be of one person.
        """
        roots, errors_of = np.sqrt(weights), self.errors_near(unknowns)
        errors = roots * errors_of(unknowns)
        jacobian = roots[:, None] * slopes(unknowns, errors_of, _STEP)
        information = jacobian.T @ jacobian + np.diag(self._spreads**-2.0)
        shifts = []
        for place in set(places[weights > 0]):
            own = jacobian[places == place]
            shifts.append(np.linalg.solve(information - own.T @ own, errors[places == place] @ own))
        root = np.linalg.cholesky(np.linalg.inv(information))
        whitened = np.linalg.solve(root, np.transpose(shifts))
        ratios, directions = np.linalg.eigh(whitened @ whitened.T)
        axes = root @ directions
        return axes * ratios.clip(min=1) @ axes.T

    def camera_at(self, unknowns: np.ndarray) -> Camera:
        is_fitted = self._spreads > _FIXED
        camera = varied(self._camera, float(unknowns[_LENS] * is_fitted[_LENS]))
        mount = _tilted(camera.mount, _turn(unknowns[_TILT])) if is_fitted[0] else camera.mount
        return replace(camera, mount=replace(mount, height=math.exp(unknowns[_HEIGHT])))


def _turn(tilts: np.ndarray) -> np.ndarray:
    """The [..., 3, 3] rotations by [..., 2] radians about the two horizontal axes."""
    return Rotation.from_rotvec(np.insert(tilts, 1, 0, axis=-1)).as_matrix()


def _tilted(mount: Mount, turn: np.ndarray) -> Mount:
    """Azimuth 0 stays ahead of a camera that looks sideways, and else where it was in the image."""
    rotation = torch.from_numpy(turn) @ replace(mount, mirrored=False).to_level
    yaw, pitch, roll = map(float, frames_to_angles(rotation))
    if abs(mount.pitch) <= STEEP_PITCH:
        yaw = mount.yaw
    return replace(mount, pitch=pitch, roll=roll, yaw=yaw)
