"""A state is a ground box in an image. States and their geometry stay on the CPU."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...geometry import Camera
from ...views.resampling import Pyramid

Item = TypeVar("Item")


@dataclass(eq=False)
class Frame:
    """An image, its camera, and in training its labels.

    Attributes:
        pyramid: the BGR image.
        people: [P, 4] boxes in the agent's `Space`. `from_input` gives ground boxes.
        ignored: [R, 4] XYXY regions in pixels, which are neither people nor background.
        source: the image's file, and whether it was flipped, for reading it again.
    """

    pyramid: Pyramid
    camera: Camera
    people: Tensor = field(default_factory=lambda: torch.empty(0, 4))
    ignored: Tensor = field(default_factory=lambda: torch.empty(0, 4))
    source: tuple[str, bool] = ("", False)

    @classmethod
    def from_input(cls, given: dict[str, Any]) -> Self:
        """The frame of one of `GroundMapper`'s outputs."""
        image = np.ascontiguousarray(given["image"].cpu().permute(1, 2, 0).numpy())
        frame = cls(Pyramid(image, given["camera"].wraps), given["camera"])
        if "instances" in given:
            frame.people = given["instances"].gt_ground_boxes
            frame.ignored = given["ignored"].gt_boxes.tensor
            frame.source = given["file_name"], given["flipped"]
        return frame

    def ignores(self, pixels: Tensor) -> Tensor:
        """Whether each of [..., 2] pixels lies in an ignored region."""
        corner, far_corner = self.ignored.split(2, dim=1)
        offsets = self.camera.offsets((corner + far_corner) / 2, pixels[..., None, :])
        return (offsets.abs() <= (far_corner - corner) / 2).all(dim=-1).any(dim=-1)


@dataclass(frozen=True)
class States:
    """N boxes, each in its own image. Tensors index them, and `+` joins them.

    Attributes:
        frames: one for each box.
        boxes: [N, 4], in the agent's `Space`.
    """

    frames: Sequence[Frame] = ()
    boxes: Tensor = field(default_factory=lambda: torch.empty(0, 4))

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: Tensor) -> "States":
        rows = torch.arange(len(self))[index]
        return States([self.frames[row] for row in rows.tolist()], self.boxes[rows])

    def __add__(self, other: "States") -> "States":
        return States([*self.frames, *other.frames], torch.cat([self.boxes, other.boxes]))

    def at(self, boxes: Tensor) -> "States":
        """The states of other [N, 4] boxes in the same images."""
        return States(self.frames, boxes)

    def map(self, function: Callable[..., Tensor], *columns: Tensor) -> Tensor:
        """Apply a function of boxes and a camera, with one call for the rows of each camera.

        Args:
            function: called as `function(boxes, *columns, camera)`. It gives a row for each box.
            columns: further tensors with a row for each state.

        Returns:
            Its N rows, in the order of the states.
        """
        groups = defaultdict(list)
        for row, frame in enumerate(self.frames):
            groups[frame.camera].append(row)
        if len(groups) == 1:
            return function(self.boxes, *columns, *groups)
        parts = [
            function(*(column[rows] for column in (self.boxes, *columns)), camera)
            for camera, rows in groups.items()
        ]
        order = torch.tensor([row for rows in groups.values() for row in rows])
        return torch.cat(parts)[order.argsort()]

    def people(self) -> Tensor:
        """[N, P, 4]: the labels of each state's image, padded with NaN to at least one."""
        rows = [torch.empty(1, 4), *(frame.people for frame in self.frames)]
        return pad_sequence(rows, batch_first=True, padding_value=torch.nan)[1:]


def choose(items: Sequence[Item], count: int) -> list[Item]:
    """`count` random items, with replacement, by torch's generator. Empty if there are no items."""
    if not items:
        return []
    return [items[index] for index in torch.randint(len(items), (count,)).tolist()]


def choose_people(frames: Sequence[Frame], count: int) -> States:
    """`count` random labelled people of these images, with replacement. Empty if there are none."""
    chosen = choose([(frame, row) for frame in frames for row in range(len(frame.people))], count)
    boxes = [frame.people[row] for frame, row in chosen]
    return States([frame for frame, _ in chosen], torch.stack(boxes)) if chosen else States()
