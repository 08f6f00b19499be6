"""What holds for every panorama, in plain Python: `check` needs it without PyTorch."""

from typing import Any, NamedTuple

FULL_SPHERE = (-90.0, 90.0)  # (south, north)
_WIDEST_SPHERE = 2.25  # times its height


class Coverage(NamedTuple):
    """The part of the sphere that a cropped panorama shows, in degrees."""

    longitude: tuple[float, float]  # west, east
    latitude: tuple[float, float]  # south, north


def coverage_of(
    size: tuple[int, int], tagged: Coverage | None, camera_stated: bool
) -> Coverage | None:
    """What a panorama covers, as far as the image itself tells.

    An untagged image that is much wider than 2:1 is a strip: 360 degrees of square pixels along
    the horizon.

    Args:
        size: the image's width and height.
        tagged: what its GPano tags say, if anything.
        camera_stated: whether someone gave its camera. If so, its shape tells nothing.

    Returns:
        None if the image tells nothing.
    """
    width, height = size
    if tagged or camera_stated or width <= _WIDEST_SPHERE * height:
        return tagged
    half = 180 * height / width
    return Coverage((-180, 180), (-half, half))


def edge_tolerance(width: float) -> float:
    """How many pixels from a side edge a label may end, and still count as touching it.

    Args:
        width: the image's, in pixels.
    """
    return max(1.0, 0.005 * width)


def wrap_degrees(angles: Any) -> Any:
    """Bring `angles`, a number or a tensor of any shape in degrees, into [-180, 180)."""
    return (angles + 180) % 360 - 180
