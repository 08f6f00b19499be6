"""What a network is shown of an image, and how its answers get back to that image.

    image + camera -> Viewer.shoot -> Shot -> views -> network -> Detections in the image

A network sees only `View`s, and answers in each one's pixels.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..detections import Detections
from ..geometry import Camera, Equirectangular
from ..io.images import read_image
from .resampling import resize

_OVERSAMPLING = 1.25  # a JPEG is decoded at least so much larger than it is needed


@dataclass(frozen=True)
class View:
    """One picture for a network.

    Attributes:
        image: [height, width, 3] uint8 BGR.
        camera: the picture's own, at its size.
        proposals: objects in it for the network to refine, if it takes such.
    """

    image: np.ndarray
    camera: Camera
    proposals: Detections | None = None


# Gives the detections in each of some views, in that view's pixels.
Network = Callable[[Sequence[View]], list[Detections]]


@dataclass(frozen=True)
class Shot:
    """An image that is resampled for a network, and ready to be searched.

    Attributes:
        camera: that of the original image, in whose pixels the results are.
        view: all that the network is to search. It may get that in several pieces.
        viewer: what made it.
    """

    camera: Camera
    view: View
    viewer: "Viewer"

    def search(self, network: Network) -> Detections:
        """What `network` finds, in the original image."""
        return self.viewer.carry_back(self.viewer.search(self, network), self.camera)


class Viewer(ABC):
    """A way to show the images of any camera to one kind of network."""

    one_at_a_time = False  # whether a shot is so large that few should be held at once

    @abstractmethod
    def view_camera(self, camera: Camera) -> Camera:
        """The camera of the picture that the network searches, for an image of `camera`."""

    @abstractmethod
    def resample(self, image: np.ndarray, camera: Camera, view: Camera) -> np.ndarray:
        """The picture of `view`, from a BGR `image` of `camera` at any size."""

    @abstractmethod
    def carry_in(self, objects: Detections) -> Detections:
        """Move `objects` into the pixels of the view of their camera."""

    @abstractmethod
    def carry_back(self, found: Detections, camera: Camera) -> Detections:
        """Move what was `found` in a view into the pixels of the original `camera`."""

    def search(self, shot: Shot, network: Network) -> Detections:
        """What `network` finds in the view of `shot`, in that view's pixels."""
        return network([shot.view])[0]

    def render(self, image: np.ndarray | Path | str, camera: Camera, view: Camera) -> np.ndarray:
        """The picture of `view`, from a BGR `image` of `camera` or from its file.

        A file is decoded no larger than is needed.
        """
        if not isinstance(image, np.ndarray):
            shrink = min(camera.width / view.width, camera.height / view.height)
            image = read_image(image, shrink=shrink / _OVERSAMPLING)
        return self.resample(image, camera, view)

    def shoot(self, image: np.ndarray | Path | str, camera: Camera) -> Shot:
        """Prepare a BGR `image` of `camera`, or its file. Any thread may call this."""
        view = self.view_camera(camera)
        return Shot(camera, View(self.render(image, camera, view), view), self)


class DirectViewer(Viewer):
    """Shows the image as it is, to a network that knows its camera."""

    def view_camera(self, camera: Camera) -> Camera:
        return camera

    def resample(self, image: np.ndarray, camera: Camera, view: Camera) -> np.ndarray:
        return image

    def carry_in(self, objects: Detections) -> Detections:
        return objects

    def carry_back(self, found: Detections, camera: Camera) -> Detections:
        return found


@dataclass(frozen=True)
class FlatViewer(Viewer):
    """Stretches any image to one size, for a network that takes it for `panorama`."""

    panorama: Equirectangular

    def view_camera(self, camera: Camera) -> Equirectangular:
        return self.panorama

    def resample(self, image: np.ndarray, camera: Camera, view: Camera) -> np.ndarray:
        return resize(image, view.width, view.height)

    def carry_in(self, objects: Detections) -> Detections:
        pixels_only = Detections(
            objects.camera, objects.boxes, objects.classes, objects.scores, extras=objects.extras
        )
        return pixels_only.stretched_to(self.panorama)

    def carry_back(self, found: Detections, camera: Camera) -> Detections:
        return found.stretched_to(camera)
