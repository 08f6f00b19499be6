"""Checks on images, boxes and splits. What fails one is reported, and left out of use."""

from collections.abc import Iterator
from itertools import combinations, cycle
from pathlib import Path

from ..io.image_headers import read_header
from .records import Label, LabelledImage, Problem
from .shapes import bounds, rotated_corners

_SLACK = 1.1  # a box that passes the image by less is clipped


def check_image(image: LabelledImage) -> Iterator[Problem]:
    """Read the header of `image`, and bring its labels into pixels or mark it unusable."""
    try:
        header = read_header(image.path)
    except FileNotFoundError:
        problem = Problem("missing image", str(image.path), "the image is missing")
    except OSError as error:
        problem = Problem("unreadable image", str(image.path), str(error))
    else:
        if image.size in (None, header.size):
            image.size, image.coverage = header.size, header.coverage
            if image.in_shares:
                _scale_to_pixels(image.labels, header.size)
                image.in_shares = False
            return
        message = f"the image is {_sides(header.size)}, but its labels are for {_sides(image.size)}"
        if header.sideways and image.size == header.size[::-1]:
            message += f"; its {header.turned_by} orientation turns it: remove that, or label again"
        problem = Problem("wrong image size", str(image.path), message)
    image.usable = False
    yield problem


def _scale_to_pixels(labels: list[Label], size: tuple[int, int]) -> None:
    def scaled(shares: tuple[float, ...]) -> tuple[float, ...]:
        return tuple([round(share * side, 3) for share, side in zip(shares, cycle(size))])

    for label in labels:
        if label.polygon:
            label.polygon = scaled(label.polygon)
        if label.rotated_box:  # it turns in pixels, not in shares
            label.rotated_box = (*scaled(label.rotated_box[:4]), label.rotated_box[4])
            label.box = tuple(round(x, 3) for x in bounds(rotated_corners(label.rotated_box)))
        elif label.box:
            label.box = scaled(label.box)


def _sides(size: tuple[int, int] | None) -> str:
    return "x".join(map(str, size or ()))


def box_fault(label: Label, size: tuple[int, int] | None) -> str | None:
    """Why `label` cannot be used, if so. A box may pass a side edge, and then wraps.

    Args:
        size: its image's width and height, if known.
    """
    if label.rotated_box and min(label.rotated_box[2:4]) <= 0:
        return "needs a positive width and height"
    if label.spherical_box:
        _, lat, fov_x, fov_y, _ = label.spherical_box
        if abs(lat) > 90 or not (0 < fov_x <= 180 and 0 < fov_y <= 180):
            return "needs a latitude within 90 degrees and fields of view between 0 and 180"
    if label.ground_box and min(label.ground_box[0], *label.ground_box[2:]) <= 0:
        return "needs a positive distance, width and height"
    if label.box:
        x1, y1, x2, y2 = label.box
        if x2 <= x1:
            return "ends before it starts; to cross the seam, let x2 run past the image's width"
        if y2 <= y1:
            return "has no height"
        # A box that starts a hair before the seam is rounded to start on it.
        if size and (x1 > size[0] or y1 >= size[1] or x2 <= 0 or y2 <= 0):
            return f"lies outside the {_sides(size)} image"
        if size and (x2 - x1 > _SLACK * size[0] or max(y2, size[1] - y1) > _SLACK * size[1]):
            return f"is too large for the {_sides(size)} image"
    return None


def check_boxes(image: LabelledImage) -> Iterator[Problem]:
    """The labels of `image` that have a `box_fault`."""
    for label in image.labels if not image.in_shares else ():
        fault = box_fault(label, image.size)
        if fault:
            values = label.ground_box or label.box or label.spherical_box or ()
            box = ", ".join(f"{value:g}" for value in values)
            message = f"the {label.name} at ({box}) in {image.name} {fault}"
            yield Problem("bad box", str(image.source), message)


def check_splits(splits: dict[str, list[LabelledImage]], root: Path) -> Iterator[Problem]:
    """The `splits` that are empty or share images, in the data set at `root`."""
    for name, images in splits.items():
        if not images:
            yield Problem("empty split", str(root), f"the split `{name}` has no images")
    paths = {name: {image.path for image in images} for name, images in splits.items()}
    for first, second in combinations(paths, 2):
        if "trainval" in (first, second) and {first, second} & {"train", "val"}:
            continue
        shared = paths[first] & paths[second]
        if shared:
            message = f"splits {first} and {second} share {len(shared)} images, such as this one"
            yield Problem("overlapping splits", str(min(shared)), message)
