"""What the agent moves: ground boxes, or the rectangles of the paper's rivals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch
from detectron2.config import CfgNode
from torch import Tensor

from ... import geometry
from ...geometry import Camera, Equirectangular, Mount
from ...geometry.ground_boxes import box_frames, from_sights, shift_boxes, to_sights
from ...geometry.rotations import rotate
from ...geometry.wrapped_boxes import wrapped_iou

_SMALLEST_SIDE = 4  # pixels


class Space(ABC):
    """Boxes are rows of four numbers. Moves come in pairs that undo each other."""

    moves: ClassVar[tuple[str, ...]]

    @abstractmethod
    def moved(self, boxes: Tensor, camera: Camera) -> Tensor:
        """[N, 8, 4]: after each move."""

    @abstractmethod
    def iou(self, boxes: Tensor, others: Tensor, camera: Camera) -> Tensor:
        """[N, 4] and [N, K, 4] -> [N, K]. With a row of NaN, it is 0."""

    @abstractmethod
    def crop_pixels(self, boxes: Tensor, x: Tensor, y: Tensor, camera: Camera) -> Tensor:
        """[N, rows, columns, 2], or NaN where unseen. A box runs from -1 to 1 in x and y."""

    @property
    @abstractmethod
    def crops_rectangles(self) -> bool:
        """Whether a crop is a plain rectangle of the image."""

    def from_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        return boxes

    def to_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        """A row is NaN if no ground box can stand for it."""
        return boxes


def _across(rectangles: Tensor, x: Tensor, y: Tensor) -> Tensor:
    low, high = rectangles[:, None, None].split(2, dim=-1)
    return low.lerp(high, (torch.stack(torch.broadcast_tensors(x, y), dim=-1) + 1) / 2)


def _where_seen(pixels: Tensor, seen: Tensor) -> Tensor:
    return pixels if seen.all() else pixels.masked_fill(~seen[..., None], torch.nan)


@dataclass(frozen=True)
class GroundSpace(Space):
    """Steps are for rho, beta, w and h: metres and degrees, or `relative` to the box as it looks.

    An `upright` crop is the box's own plane. The paper's is the rectangle around its outline.
    """

    steps: tuple[float, ...]
    relative: bool
    upright: bool

    moves = ("rho+", "rho-", "beta+", "beta-", "w+", "w-", "h+", "h-")

    @property
    def crops_rectangles(self) -> bool:
        return not self.upright

    def moved(self, boxes: Tensor, camera: Camera) -> Tensor:
        changes = torch.tensor(self.steps).float().diag().kron(torch.tensor([[1.0], [-1.0]]))
        if self.relative:
            rho, beta, width, height = changes.T
            deltas = torch.stack([beta, -rho, width, height], dim=1)
            return shift_boxes(boxes[:, None], deltas, camera)
        moved = boxes[:, None] + changes
        moved[..., [0, 2, 3]] = moved[..., [0, 2, 3]].clamp(min=0.1)
        return from_sights(to_sights(moved, camera), camera)

    def iou(self, boxes: Tensor, others: Tensor, camera: Camera) -> Tensor:
        return geometry.ground_iou(boxes[:, None], others, camera, aligned=True)

    def crop_pixels(self, boxes: Tensor, x: Tensor, y: Tensor, camera: Camera) -> Tensor:
        if not self.upright:
            return _across(geometry.enclose_ground_boxes(boxes, camera), x, y)
        frames = rotate(camera.mount.to_level.T.float(), box_frames(boxes, camera))
        right, down, centre = frames.permute(1, 2, 0).contiguous()[..., None, None]  # [3, N, 1, 1]
        return _where_seen(*camera.project(((centre + y * down) + x * right).movedim(0, -1)))


@dataclass(frozen=True)
class RectangleSpace(Space):
    """Caicedo and Lazebnik's: XYXY on the image, or on its `unwrapped` band of latitudes."""

    step: float  # as a share of the box's sides
    unwrapped: tuple[float, float] | None = None

    moves = ("right", "left", "down", "up", "bigger", "smaller", "fatter", "taller")

    @property
    def crops_rectangles(self) -> bool:
        return self.unwrapped is None

    def picture(self, camera: Camera) -> Camera:
        """The camera whose pixels the rectangles are in."""
        if self.unwrapped is None:
            return camera
        south, north = self.unwrapped
        mount = Mount(camera.height_above_ground)
        return Equirectangular(1440, round(4 * (north - south)), self.unwrapped, mount=mount)

    def _clipped(self, boxes: Tensor, camera: Camera) -> Tensor:
        picture = self.picture(camera)
        size = torch.tensor([picture.width, picture.height])
        low = boxes[..., :2].clamp(min=0).minimum(size - _SMALLEST_SIDE)
        return torch.cat([low, boxes[..., 2:].minimum(size).maximum(low + _SMALLEST_SIDE)], dim=-1)

    def moved(self, boxes: Tensor, camera: Camera) -> Tensor:
        right, down, bigger = torch.tensor([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, -0.5, 0.5, 0.5]])
        shorter, narrower = -bigger * down, -bigger * right
        shares = torch.stack([right, -right, down, -down, bigger, -bigger, shorter, narrower])
        sides = (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)
        return self._clipped(boxes[:, None] + self.step * shares * sides[:, None], camera)

    def iou(self, boxes: Tensor, others: Tensor, camera: Camera) -> Tensor:
        width = self.picture(camera).width
        return wrapped_iou(boxes[:, None], others, width, aligned=True).nan_to_num(0)

    def crop_pixels(self, boxes: Tensor, x: Tensor, y: Tensor, camera: Camera) -> Tensor:
        pixels = _across(boxes, x, y)
        if self.unwrapped is None:
            return pixels
        return _where_seen(*camera.project_level(self.picture(camera).unproject(pixels)[0]))

    def from_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        """Of a person on the picture's seam, the larger part."""
        picture = self.picture(camera)
        rectangles = geometry.enclose_ground_boxes(boxes, picture)
        rectangles[rectangles[:, ::2].mean(dim=1) > picture.width, ::2] -= picture.width
        return self._clipped(rectangles, camera)

    def to_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        return geometry.fit_to_rectangles(boxes, self.picture(camera))


def build_space(cfg: CfgNode) -> Space:
    options = cfg.MODEL.OMNIDRL
    if options.SPACE == "rectangles":
        return RectangleSpace(options.RECTANGLES.STEP, tuple(options.RECTANGLES.UNWRAPPED) or None)
    return GroundSpace(tuple(options.STEP_SIZES), options.RELATIVE_STEPS, options.UPRIGHT_CROPS)
