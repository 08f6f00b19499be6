"""ROI pooling across the seam.

R: ROIs, C: channels, S: cells a side, Q: samples per cell and side.
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from detectron2.modeling.poolers import ROIPooler
from detectron2.structures import Boxes
from torch import Tensor, nn

from .box_spaces import BoxSpaces

# A box this many pixels a side is pooled from this level, as in FPN.
_CANONICAL_SIZE, _CANONICAL_LEVEL = 224, 4


class WrappedPooler(nn.Module):
    """Runs any of detectron2's poolers on maps that are extended past both side edges."""

    def __init__(self, pooler: ROIPooler) -> None:
        super().__init__()
        self.pooler = pooler

    def forward(self, features: list[Tensor], box_lists: list[Boxes]) -> Tensor:
        """Pool boxes that may cross the seam.

        Args:
            features: an [N, C, H, W] map for each level, the finest first.
            box_lists: the wrapped boxes of each of the N images, in its pixels.

        Returns:
            [R, C, S, S].
        """
        coarsest = 2**self.pooler.max_level
        overhang = max((float(b.tensor[:, 2].max()) for b in box_lists if len(b)), default=0)
        extended = []
        for level, maps in enumerate(features, start=self.pooler.min_level):
            stride, width = 2**level, maps.shape[-1]
            end = max(width, math.ceil(overhang / stride)) + 2
            columns = torch.arange(-coarsest // stride, end, device=maps.device) % width
            extended.append(maps.index_select(3, columns))
        shift = features[0].new_tensor([coarsest, 0, coarsest, 0], dtype=torch.float32)
        return self.pooler(extended, [Boxes(boxes.tensor + shift) for boxes in box_lists])


class SampledPooler(nn.Module):
    """ROIAlign in any box space: a spherical box is sampled on its tangent plane.

    All levels and images are one table of feature vectors, and each output cell is a weighted sum
    of its rows. On a CPU that is several times faster than ROIAlign.

    Args:
        spaces: the kind of box.
        size: S.
        strides: of the levels, in pixels. Each is twice the one before.
        samples: Q.
    """

    positions: Tensor

    def __init__(self, spaces: BoxSpaces, size: int, strides: Sequence[int], samples: int) -> None:
        super().__init__()
        self.spaces, self.size, self.strides, self.samples = spaces, size, list(strides), samples
        steps = (torch.arange(size * samples) + 0.5) / (size * samples) * 2 - 1
        steps = steps.view(size, samples)
        y, x = torch.broadcast_tensors(steps[:, None, :, None], steps[None, :, None, :])
        self.register_buffer("positions", torch.stack([x, y], -1).view(-1, 2), persistent=False)

    def forward(self, features: list[Tensor], box_lists: list[Boxes]) -> Tensor:
        """Pool each box from the level that suits its size.

        Args:
            features: an [N, C, H, W] map for each stride.
            box_lists: the boxes of each of the N images: XYXY in pixels, or spherical in degrees.

        Returns:
            float32 [R, C, S, S], with the channels last in memory.
        """
        boxes = torch.cat([each.tensor for each in box_lists])
        image = torch.cat([torch.full((len(each),), i) for i, each in enumerate(box_lists)])
        height, width = (side * self.strides[0] for side in features[0].shape[2:])
        space = self.spaces((height, width))

        scale = space.pixel_sides(boxes).prod(dim=1).sqrt() / _CANONICAL_SIZE
        level = (_CANONICAL_LEVEL - math.log2(self.strides[0]) + (scale + 1e-8).log2()).floor()
        layout, start = [], 0
        for stride, maps in zip(self.strides, features, strict=True):
            layout.append([stride, *maps.shape[2:], start])
            start += maps[:, 0].numel()
        by_box = torch.tensor(layout, device=boxes.device)[level.long().clamp(0, len(layout) - 1)]
        stride, rows, columns, first = by_box.T[:, :, None, None]
        first = first + image.to(boxes.device)[:, None, None] * rows * columns

        points = space.sample_points(boxes, self.positions) / stride - 0.5
        corner = points.floor()
        shares = torch.stack([1 - (points - corner), points - corner], dim=-1)
        x, y = (corner.long()[..., None] + torch.arange(2, device=boxes.device)).unbind(2)
        x = x % columns if space.wraps else x.clamp(min=0).minimum(columns - 1)
        y = first + y.clamp(min=0).minimum(rows - 1) * columns
        indices = y[..., None] + x[..., None, :]
        weights = shares[:, :, 1, :, None] * shares[:, :, 0, None, :] / self.samples**2

        table = torch.cat([maps.permute(0, 2, 3, 1).flatten(0, 2) for maps in features]).float()
        terms = 4 * self.samples**2
        cells = F.embedding_bag(
            indices.view(-1, terms), table, per_sample_weights=weights.view(-1, terms), mode="sum"
        )
        return cells.view(len(boxes), self.size, self.size, table.shape[1]).permute(0, 3, 1, 2)
