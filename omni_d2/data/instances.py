"""`Detections` as detectron2's `Instances`, and back."""

from typing import Any

import torch
from detectron2.structures import Boxes, Instances

from ..detections import Detections
from ..geometry import Camera
from .structures import SphericalBoxes

_EXTRAS = ("steps", "triggered", "actions", "trails")
_ANGLES_AND_METRES = {"pred_spherical_boxes", "pred_ground_boxes", "pred_positions", "trails"}


class CameraInstances(Instances):
    """`Instances` that know the `camera` of their image, also after indexing and `to`."""

    def __init__(self, camera: Camera, **fields: Any) -> None:
        super().__init__((camera.height, camera.width), **fields)
        self._camera = camera

    @property
    def camera(self) -> Camera:
        return self._camera

    def __getitem__(self, item: Any) -> "CameraInstances":
        return CameraInstances(self.camera, **super().__getitem__(item).get_fields())

    def to(self, *arguments: Any, **options: Any) -> "CameraInstances":
        return CameraInstances(self.camera, **super().to(*arguments, **options).get_fields())


def to_instances(found: Detections, with_guesses: bool = False) -> CameraInstances:
    """What a model `found`, in float32 and with the fields that `Predictor` lists.

    Args:
        with_guesses: whether to keep the angles and metres of a `guessed` camera.
    """
    instances = CameraInstances(
        found.camera, pred_boxes=Boxes(found.boxes), scores=found.scores, pred_classes=found.classes
    )
    if found.spherical is not None:
        instances.pred_spherical_boxes = found.spherical.float()
        if found.camera.grid is None:
            instances.pred_outlines = found.outlines(points_per_edge=16).float()
    if found.ground is not None:
        instances.pred_ground_boxes, instances.pred_positions = found.ground, found.positions()
        instances.pred_outlines = found.outlines()
    if found.floor is not None:
        instances.pred_positions, instances.pred_from_head = found.floor.float(), found.from_head
    for name, values in found.extras.items():
        instances.set(name, values)
    if found.camera.guessed and not with_guesses:
        for name in instances.get_fields().keys() & _ANGLES_AND_METRES:
            instances.remove(name)
    return instances


def from_instances(instances: Instances, camera: Camera) -> Detections:
    """The inverse of `to_instances`, for `instances` in the pixels of `camera`, on any device."""
    fields = instances.to("cpu").get_fields()
    spherical = fields.get("pred_spherical_boxes")
    from_head = fields.get("pred_from_head")
    return Detections(
        camera,
        fields["pred_boxes"].tensor.double(),
        fields["pred_classes"],
        fields["scores"],
        spherical=None if spherical is None else spherical.double(),
        ground=fields.get("pred_ground_boxes"),
        extras={name: fields[name] for name in _EXTRAS if name in fields},
        floor=None if from_head is None else fields["pred_positions"].double(),
        from_head=from_head,
    )


def from_proposals(proposals: Instances, camera: Camera) -> Detections:
    """detectron2's `proposals` or detections, for the image of `camera` at any size, as class 0."""
    proposals = proposals.to("cpu")
    if proposals.has("pred_boxes"):
        rectangles, scores = proposals.pred_boxes, proposals.scores
    else:
        rectangles, scores = proposals.proposal_boxes, proposals.objectness_logits.sigmoid()
    height, width = proposals.image_size
    scale = torch.tensor([camera.width / width, camera.height / height] * 2)
    classes = torch.zeros(len(scores), dtype=torch.long)
    return Detections(camera, (rectangles.tensor * scale).double(), classes, scores.float())


def wrapped_targets(labels: Detections) -> Instances:
    """The `labels` of a view for training, with their pixel boxes as `gt_boxes`."""
    return _targets(labels, Boxes(labels.boxes))


def planar_targets(labels: Detections) -> Instances:
    """As `wrapped_targets`, with the `labels` on the seam cut in two."""
    return wrapped_targets(labels.cut())


def spherical_targets(labels: Detections) -> Instances:
    """The `labels` of a level view for training, with their spherical boxes as `gt_boxes`."""
    return _targets(labels, SphericalBoxes(labels.spherical_boxes()))


def ground_targets(labels: Detections) -> Instances:
    """As `wrapped_targets`, with the `labels`' ground boxes as `gt_ground_boxes`."""
    targets = wrapped_targets(labels)
    targets.gt_ground_boxes = labels.ground_boxes()
    return targets


def _targets(labels: Detections, boxes: Boxes | SphericalBoxes) -> Instances:
    size = labels.camera.height, labels.camera.width
    return Instances(size, gt_boxes=boxes, gt_classes=labels.classes, gt_scores=labels.scores)
