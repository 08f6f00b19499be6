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
    """A kind of box, with the moves that the agent has for it. A box is a row of four numbers.

    Attributes:
        moves: the names of the eight moves. Moves 2k and 2k + 1 undo each other.
    """

    moves: ClassVar[tuple[str, ...]]

    @abstractmethod
    def moved(self, boxes: Tensor, camera: Camera) -> Tensor:
        """[N, 8, 4]: each of [N, 4] boxes after each move."""

    @abstractmethod
    def iou(self, boxes: Tensor, others: Tensor, camera: Camera) -> Tensor:
        """[N, K]: each of [N, 4] boxes with its own [N, K, 4] others. A row of NaN gives 0."""

    @abstractmethod
    def crop_pixels(self, boxes: Tensor, x: Tensor, y: Tensor, camera: Camera) -> Tensor:
        """Where in the camera's image to sample the crops of boxes.

        Args:
            boxes: [N, 4].
            x, y: [columns] and [rows, 1] positions, which run from -1 to 1 across a box.

        Returns:
            [N, rows, columns, 2] pixels. They may be NaN where the camera sees nothing.
        """

    @property
    @abstractmethod
    def crops_rectangles(self) -> bool:
        """Whether a crop is a plain rectangle of the image."""

    def from_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        """The boxes of this space that stand for [N, 4] ground boxes."""
        return boxes

    def to_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        """[N, 4] ground boxes for this space's. A row is NaN if none can stand for its box."""
        return boxes


def _across(rectangles: Tensor, x: Tensor, y: Tensor) -> Tensor:
    low, high = rectangles[:, None, None].split(2, dim=-1)
    return low.lerp(high, (torch.stack(torch.broadcast_tensors(x, y), dim=-1) + 1) / 2)


def _where_seen(pixels: Tensor, seen: Tensor) -> Tensor:
    return pixels if seen.all() else pixels.masked_fill(~seen[..., None], torch.nan)


@dataclass(frozen=True)
class GroundSpace(Space):
    """Ground boxes: (rho, beta, w, h) in metres and degrees.

    Attributes:
        steps: how far a move changes each of the four numbers.
        relative: whether the steps are shares of the box as it looks, and not metres and degrees.
        upright: whether a crop is the box's own plane. The paper's is the image's rectangle around
            the box's outline.
    """

    steps: tuple[float, ...]
    relative: bool
    upright: bool

    moves = ("rho+", "rho-", "beta+", "beta-", "w+", "w-", "h+", "h-")

    @property
    def crops_rectangles(self) -> bool:
        """True of the paper's crops."""
        return not self.upright

    def moved(self, boxes: Tensor, camera: Camera) -> Tensor:
        """[N, 8, 4]: each of [N, 4] boxes after each move. No move makes a box vanish."""
        changes = torch.tensor(self.steps).float().diag().kron(torch.tensor([[1.0], [-1.0]]))
        if self.relative:
            rho, beta, width, height = changes.T
            deltas = torch.stack([beta, -rho, width, height], dim=1)
            return shift_boxes(boxes[:, None], deltas, camera)
        moved = boxes[:, None] + changes
        moved[..., [0, 2, 3]] = moved[..., [0, 2, 3]].clamp(min=0.1)
        return from_sights(to_sights(moved, camera), camera)

    def iou(self, boxes: Tensor, others: Tensor, camera: Camera) -> Tensor:
        """As `Space.iou`, by the pixels that the boxes cover in the camera's image."""
        return geometry.ground_iou(boxes[:, None], others, camera, aligned=True)

    def crop_pixels(self, boxes: Tensor, x: Tensor, y: Tensor, camera: Camera) -> Tensor:
        """As `Space.crop_pixels`, on each box's plane or in the rectangle around it."""
        if not self.upright:
            return _across(geometry.enclose_ground_boxes(boxes, camera), x, y)
        frames = rotate(camera.mount.to_level.T.float(), box_frames(boxes, camera))
        right, down, centre = frames.permute(1, 2, 0).contiguous()[..., None, None]  # [3, N, 1, 1]
        return _where_seen(*camera.project(((centre + y * down) + x * right).movedim(0, -1)))


@dataclass(frozen=True)
class RectangleSpace(Space):
    """Caicedo and Lazebnik's boxes: XYXY rectangles in the pixels of `picture`.

    Attributes:
        step: how far a move goes, as a share of the box's sides.
        unwrapped: the (south, north) latitudes in degrees of a level panorama to work on. None
            works on the image itself.
    """

    step: float
    unwrapped: tuple[float, float] | None = None

    moves = ("right", "left", "down", "up", "bigger", "smaller", "fatter", "taller")

    @property
    def crops_rectangles(self) -> bool:
        """True unless the image is unwrapped."""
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
        """[N, 8, 4]: each of [N, 4] rectangles after each move, kept inside the picture."""
        right, down, bigger = torch.tensor([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, -0.5, 0.5, 0.5]])
        shorter, narrower = -bigger * down, -bigger * right
        shares = torch.stack([right, -right, down, -down, bigger, -bigger, shorter, narrower])
        sides = (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)
        return self._clipped(boxes[:, None] + self.step * shares * sides[:, None], camera)

    def iou(self, boxes: Tensor, others: Tensor, camera: Camera) -> Tensor:
        """As `Space.iou`, by the rectangles' areas in the picture."""
        width = self.picture(camera).width
        return wrapped_iou(boxes[:, None], others, width, aligned=True).nan_to_num(0)

    def crop_pixels(self, boxes: Tensor, x: Tensor, y: Tensor, camera: Camera) -> Tensor:
        """As `Space.crop_pixels`, evenly over each rectangle of the picture."""
        pixels = _across(boxes, x, y)
        if self.unwrapped is None:
            return pixels
        return _where_seen(*camera.project_level(self.picture(camera).unproject(pixels)[0]))

    def from_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        """The rectangles around [N, 4] ground boxes. Of one on the seam, the larger part."""
        picture = self.picture(camera)
        rectangles = geometry.enclose_ground_boxes(boxes, picture)
        rectangles[rectangles[:, ::2].mean(dim=1) > picture.width, ::2] -= picture.width
        return self._clipped(rectangles, camera)

    def to_ground(self, boxes: Tensor, camera: Camera) -> Tensor:
        """The ground boxes that fit [N, 4] rectangles best, or NaN where none does."""
        return geometry.fit_to_rectangles(boxes, self.picture(camera))


def build_space(cfg: CfgNode) -> Space:
    """The space that MODEL.OMNIDRL.SPACE names, with its steps."""
    options = cfg.MODEL.OMNIDRL
    if options.SPACE == "rectangles":
        return RectangleSpace(options.RECTANGLES.STEP, tuple(options.RECTANGLES.UNWRAPPED) or None)
    return GroundSpace(tuple(options.STEP_SIZES), options.RELATIVE_STEPS, options.UPRIGHT_CROPS)
