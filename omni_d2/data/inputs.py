"""Views as the inputs of detectron2 models, and such models as networks for the views layer."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.structures import Instances
from torch import nn

from ..detections import Detections
from ..geometry.conversion import boxes_to_level
from ..views.viewer import Shot, View
from .instances import from_instances, to_instances

Input = dict[str, Any]


def model_input(view: View, image_format: str) -> Input:
    """The [3, height, width] uint8 `image` of `view`, its `camera`, and any `proposals`.

    Args:
        image_format: "BGR" or "RGB", the order of the channels.
    """
    pixels = cv2.cvtColor(view.image, cv2.COLOR_BGR2RGB) if image_format == "RGB" else view.image
    image = torch.from_numpy(np.require(pixels, requirements=["C", "W"])).permute(2, 0, 1)
    given = {"image": image, "camera": view.camera}
    return given if view.proposals is None else given | {"proposals": to_instances(view.proposals)}


@dataclass(frozen=True)
class ModelNetwork:
    """A detectron2 `model` in evaluation mode, as a `Network`. It takes `image_format`."""

    model: Callable[[list[Input]], list[dict[str, Instances]]]
    image_format: str

    def __call__(self, views: Sequence[View]) -> list[Detections]:
        inputs = [model_input(view, self.image_format) | _size_of(view) for view in views]
        outputs = self.model(inputs)
        return [_in_view(x["instances"], view) for x, view in zip(outputs, views, strict=True)]


def _size_of(view: View) -> Input:
    return {"height": view.camera.height, "width": view.camera.width}


def _in_view(instances: Instances, view: View) -> Detections:
    """A model knows no mount, so its spherical boxes are in the view's own frame."""
    found = from_instances(instances, view.camera)
    if found.spherical is None:
        return found
    return replace(found, spherical=boxes_to_level(found.spherical, view.camera.mount))


def evaluation_input(shot: Shot, image_format: str) -> Input:
    """The input for a `shot` in detectron2's own evaluation loop, which calls a model once.

    A stock model takes its `image`, in `image_format`, and scales the results to `height` and
    `width`. That cannot serve lenses or tiles, so a `PanoramaRCNN` hands itself to the input's
    `search`, which shows it the views.
    """
    search = functools.partial(_search, shot, image_format)
    original = {"height": shot.camera.height, "width": shot.camera.width}
    return model_input(shot.view, image_format) | original | {"search": search}


def _search(shot: Shot, image_format: str, model: nn.Module) -> Instances:
    return to_instances(shot.search(ModelNetwork(model, image_format)))
