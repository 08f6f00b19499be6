"""The images with the most errors: each as a whole, and its errors from close by."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from pathlib import Path

import cv2
import numpy as np

from ..errors import UnreadableImage
from ..evaluation.findings import Matches
from ..evaluation.verdicts import Judged, Verdict
from ..geometry import Camera
from ..io.images import read_image
from .marks import FALSE_ALARM, HIT, KINDS, MISS, Mark, marks_of
from .page.markup import Content, Html, legend, note, section, tag
from .page.pictures import Badge, Window, picture

_MOST_IMAGES, _MOST_CLOSE_UPS = 8, 6
_MOST_PIXELS = 70e6  # no further image is read after so many, which take about half a second
_PAGE_WIDTH, _MOST_HEIGHT, _CLOSE_UP_WIDTH = 1100, 720, 176
_LONGEST_ROW, _MOST_ROWS = 5, 4  # a strip over so many times as wide as high is cut into rows
_CONTEXT, _SMALLEST_WINDOW = 1.8, 40  # a close-up's side, in its object's sides and in pixels
_ABOUT = (
    "The images with the most misses and false alarms. The numbered errors are shown again from "
    "close by. Point at an outline to see its class and score. Wrong labels often turn up here."
)


def worst_images_section(judged: Sequence[Judged], matches: Matches, share: float = 1) -> Html:
    """Pictures of the worst images of `matches`, whose batches were `judged`.

    Args:
        share: of the usual number of images, so that several test sets fit on one page.
    """
    errors: Counter[int] = Counter()
    batch_of: dict[int, Judged] = {}
    for batch in judged:
        missed = batch.labels.images[batch.label_verdicts > Verdict.HIT].tolist()
        false = batch.found.images[batch.found_verdicts > Verdict.HIT].tolist()
        errors.update(missed + false)
        batch_of |= dict.fromkeys(missed + false, batch)
    if not errors:
        return section("Worst images", "No image has a miss or a false alarm.")
    figures, pixels = [], 0
    for number, _ in errors.most_common(math.ceil(share * _MOST_IMAGES)):
        camera = batch_of[number].labels.objects.camera
        marks = marks_of(batch_of[number], number, matches)
        figures.append(_figure(matches.files[number], camera, marks))
        pixels += camera.width * camera.height
        if pixels > share * _MOST_PIXELS:
            break
    return section("Worst images", _ABOUT, legend((x.legend, x.colour) for x in KINDS), figures)


def _figure(file: str, camera: Camera, marks: Sequence[Mark]) -> Content:
    misses, alarms, hits = ([x for x in marks if x.kind is k] for k in (MISS, FALSE_ALARM, HIT))
    counts = f"missed: {len(misses)}, false alarms: {len(alarms)}, hits: {len(hits)}"
    heading = tag("h3", tag("bdi", Path(file).name, title=file), " ", tag("small", counts))
    try:
        image = read_image(file)
    except UnreadableImage as error:
        return [heading, note(str(error))]
    if image.shape[:2] != (camera.height, camera.width):  # the labels may state another size
        image = cv2.resize(image, (camera.width, camera.height))

    in_turn = [mark for pair in zip_longest(misses, alarms) for mark in pair if mark]
    outlines = [mark.outline for mark in marks]
    badges, close_ups = [], []
    for number, mark in enumerate(in_turn[:_MOST_CLOSE_UPS], start=1):
        x1, y1, x2, _ = mark.box
        middle = (x1 + x2) / 2 % camera.width
        badges.append(Badge(str(number), middle, y1, mark.kind.colour))
        around = [x.outline._replace(colour=x.kind.faint) for x in marks if x is not mark]
        view = picture(image, _around(mark.box, camera), _CLOSE_UP_WIDTH, [mark.outline, *around])
        words = tag("b", f"{number}. {mark.kind.name}"), tag("div", tag("small", mark.words))
        close_ups.append(tag("figure", view, tag("figcaption", words)))
    whole = []
    for window in _rows(camera):
        width = min(_PAGE_WIDTH, math.ceil(_MOST_HEIGHT * window.width / window.height))
        whole.append(picture(image, window, width, outlines, badges))
    if len(whole) > 1:
        whole.append(note(f"One image, cut into {len(whole)} rows."))
    return [heading, whole, tag("div", close_ups, class_="close-ups")]


def _rows(camera: Camera) -> list[Window]:
    """The whole image, from left to right."""
    count = min(_MOST_ROWS, math.ceil(camera.width / camera.height / _LONGEST_ROW))
    edges = np.linspace(0, camera.width, count + 1).astype(int).tolist()
    return [Window(left, 0, right - left, camera.height) for left, right in pairwise(edges)]


def _around(box: Sequence[float], camera: Camera) -> Window:
    """A square around an XYXY `box`, as far as the image has room for one."""
    x1, y1, x2, y2 = box
    side = max(_SMALLEST_WINDOW, round(_CONTEXT * max(x2 - x1, y2 - y1)))
    height = min(side, camera.height)
    width = min(max(height, round(1.2 * (x2 - x1))), side, camera.width)
    left, top = round((x1 + x2 - width) / 2), round((y1 + y2 - height) / 2)
    if not camera.wraps:
        left = min(max(left, 0), camera.width - width)
    return Window(left, min(max(top, 0), camera.height - height), width, height)
