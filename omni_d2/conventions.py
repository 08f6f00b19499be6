"""What holds for every panorama, in plain Python: `check` needs it without PyTorch."""

from typing import Any, NamedTuple

FULL_SPHERE = (-90.0, 90.0)  # (south, north)
FULL_CIRCLE = (-180.0, 180.0)  # (west, east)
EQUIRECTANGULAR, CYLINDRICAL = "equirectangular", "cylindrical"
UNPLACED_ADVICE = "Correct or remove that tag, export it as equirectangular, or state its camera."
WIDEST_SPHERE = 2.25  # times its height


class Turn(NamedTuple):
    """The steps from stored pixels to the picture that is shown, in their order."""

    transposes: bool
    flips_x: bool
    flips_y: bool


# By EXIF's numbers.
ORIENTATIONS = {
    1: Turn(False, False, False),
    2: Turn(False, True, False),
    3: Turn(False, True, True),
    4: Turn(False, False, True),
    5: Turn(True, False, False),
    6: Turn(True, True, False),
    7: Turn(True, True, True),
    8: Turn(True, False, True),
}


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """The (width, height) `size` after an EXIF `orientation` has turned it, or before."""
    return size[::-1] if ORIENTATIONS[orientation].transposes else size


class Coverage(NamedTuple):
    """What an image or a video says of its own camera. Angles are degrees.

    Attributes:
        longitude: of its (west, east) edges, in its own frame.
        latitude: of its (south, north) edges, likewise.
        projection: `EQUIRECTANGULAR` or `CYLINDRICAL`. Empty if its edges are not known.
        pose: the pitch and roll of its own frame, as a `Mount` has them.
        orientation: EXIF's number for how its stored pixels are turned to be shown.
        fault: why it is no panorama that can be placed, if so.
        notes: what it states that is not used, and what was assumed, for the user to read.
        is_tagged: whether it has panorama tags at all, so that its pixels need not be asked.
        focal_length: EXIF's, in millimetres on 35 mm film. 0 if it is not known.
    """

    longitude: tuple[float, float] = FULL_CIRCLE
    latitude: tuple[float, float] = FULL_SPHERE
    projection: str = ""
    pose: tuple[float, float] = (0.0, 0.0)
    orientation: int = 1
    fault: str = ""
    notes: tuple[str, ...] = ()
    is_tagged: bool = False
    focal_length: float = 0.0

    @property
    def is_cropped(self) -> bool:
        """Whether it shows less than the whole sphere."""
        return (self.longitude, self.latitude) != (FULL_CIRCLE, FULL_SPHERE)


def coverage_of(size: tuple[int, int], tagged: Coverage | None, camera_stated: bool) -> Coverage:
    """What a panorama covers, as far as the image itself tells.

    An untagged image that is much wider than 2:1 is a strip: 360 degrees of square pixels along
    the horizon.

    Args:
        size: the image's width and height.
        tagged: what its tags say, if anything.
        camera_stated: whether someone gave its camera. If so, its shape tells nothing.
    """
    (width, height), coverage = size, tagged or Coverage()
    if coverage.projection or camera_stated or width <= WIDEST_SPHERE * height:
        return coverage
    half = 180 * height / width
    return coverage._replace(latitude=(-half, half), projection=EQUIRECTANGULAR)


def edge_tolerance(width: float) -> float:
    """How many pixels from a side edge a label may end, and still count as touching it.

    Args:
        width: the image's, in pixels.
    """
    return max(1.0, 0.005 * width)


def wrap_degrees(angles: Any) -> Any:
    """Bring `angles`, a number or a tensor of any shape in degrees, into [-180, 180)."""
    return (angles + 180) % 360 - 180
