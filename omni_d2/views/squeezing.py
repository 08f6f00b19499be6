"""Gives fewer rows to the parts of a view in which only large objects appear, or none.

Far objects gather along the horizon, so most of a picture needs less than its full height. All of
it is still searched, and a rectangle stays a rectangle.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from ..detections import Detections
from ..geometry import Camera
from .viewer import Viewer


@dataclass(frozen=True)
class SqueezedViewer(Viewer):
    """Shows what `whole` shows, with each of its equal bands of rows scaled to its own height.

    Attributes:
        heights: the rows that each band gets, from the top down. The view's camera takes them for
            even, so its latitudes are only roughly right.
    """

    whole: Viewer
    heights: tuple[int, ...]

    def view_camera(self, camera: Camera) -> Camera:
        view = self.whole.view_camera(camera)
        return view.resized(view.width, sum(self.heights))

    def resample(self, image: np.ndarray, camera: Camera, view: Camera) -> np.ndarray:
        return self.squeeze(self.whole.resample(image, camera, self.whole.view_camera(camera)))

    def squeeze(self, picture: np.ndarray) -> np.ndarray:
        """The view, from the `picture` that `whole` gives."""
        bands = np.split(picture, self.edges(len(picture))[0][1:-1])
        return np.vstack(
            [
                cv2.resize(band, (picture.shape[1], height), interpolation=cv2.INTER_AREA)
                for band, height in zip(bands, self.heights, strict=True)
            ]
        )

    def carry_in(self, objects: Detections) -> Detections:
        return self.squeeze_objects(self.whole.carry_in(objects))

    def squeeze_objects(self, objects: Detections) -> Detections:
        """Move `objects` from the picture that `whole` gives into the view."""
        picture = objects.camera
        view = picture.resized(picture.width, sum(self.heights))
        return _with_rows_moved(objects, *self.edges(picture.height), view)

    def carry_back(self, found: Detections, camera: Camera) -> Detections:
        view = self.whole.view_camera(camera)
        before, after = self.edges(view.height)
        return self.whole.carry_back(_with_rows_moved(found, after, before, view), camera)

    def edges(self, height: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows between its bands: in a picture of that `height`, and in the view."""
        return band_edges(height, len(self.heights)), np.cumsum([0, *self.heights])


def squeezed(viewer: Viewer, heights: Sequence[int]) -> Viewer:
    """A `SqueezedViewer` of `viewer` if there are `heights`, and else `viewer` itself."""
    return SqueezedViewer(viewer, tuple(heights)) if heights else viewer


def band_edges(height: int, count: int) -> np.ndarray:
    """The [count + 1] rows between which `count` equal bands of a picture of that `height` lie."""
    return np.arange(count + 1) * height // count


def _with_rows_moved(
    objects: Detections, rows: np.ndarray, new_rows: np.ndarray, camera: Camera
) -> Detections:
    boxes = objects.boxes.clone()
    boxes[:, 1::2] = torch.from_numpy(np.interp(boxes[:, 1::2].numpy(), rows, new_rows))
    return replace(objects, camera=camera, boxes=boxes)
