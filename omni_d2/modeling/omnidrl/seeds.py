"""Seeds: the boxes that episodes start from."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY
from torch import Tensor, nn

from ...conventions import wrap_degrees
from .network import Network
from .spaces import RectangleSpace, build_space
from .states import Frame, States


class Seeds(nn.Module):
    def propose(self, network: Network, frame: Frame) -> tuple[Tensor, Tensor | None]:
        """[K, 4] ground boxes, and their scores if they have any."""
        raise NotImplementedError

    def near(self, people: States) -> States:
        """A seed for each person, such as `propose` might give."""
        raise NotImplementedError

    def learn(
        self, network: Network, new: Sequence[Frame], frames: Sequence[Frame], jitter: float
    ) -> tuple[dict[str, Tensor], States]:
        """Losses on some of `frames`, and the false seeds that the classifier should know."""
        return {}, States()


@PROPOSAL_GENERATOR_REGISTRY.register()
class EvenSeeds(Seeds):
    """The paper's: one large, near box at evenly spaced azimuths.

    With a classifier, the middle one of each run of seeds that show a person is kept.
    """

    @configurable
    def __init__(self, *, count: int, box: Sequence[float], classify: bool) -> None:
        super().__init__()
        self.count, self.box, self.classify = count, box, classify

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        options = cfg.MODEL.OMNIDRL
        classify = options.CLASSIFIER_PERIOD > 0
        return {"count": options.SEEDS.COUNT, "box": options.SEEDS.BOX, "classify": classify}

    def _at(self, azimuths: Tensor) -> Tensor:
        rho, width, height = self.box
        boxes = torch.tensor([rho, 0.0, width, height]).repeat(len(azimuths), 1)
        boxes[:, 1] = wrap_degrees(azimuths)
        return boxes

    def propose(self, network: Network, frame: Frame) -> tuple[Tensor, None]:
        boxes = self._at(torch.arange(self.count) * (360 / self.count))
        if self.classify:
            signalled = network.judge(States([frame] * self.count, boxes)).logits > 0
            boxes = boxes[middles_of_runs(signalled.tolist())]
        return boxes, None

    def near(self, people: States) -> States:
        rho, width, _ = self.box
        reach = min(360 / self.count, math.degrees(math.atan(width / rho / 2)))
        return people.at(self._at(people.boxes[:, 1] + reach * (2 * torch.rand(len(people)) - 1)))


@PROPOSAL_GENERATOR_REGISTRY.register()
class WholeImageSeeds(Seeds):
    """Caicedo and Lazebnik's: the whole picture, and three quarters of it from each corner."""

    _SHARES = ((0, 0, 1, 1), *((x, y, x + 0.75, y + 0.75) for x in (0, 0.25) for y in (0, 0.25)))

    @configurable
    def __init__(self, *, space: RectangleSpace) -> None:
        super().__init__()
        self.space = space

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        return {"space": build_space(cfg)}

    def propose(self, network: Network | None, frame: Frame) -> tuple[Tensor, None]:
        picture = self.space.picture(frame.camera)
        return torch.tensor(self._SHARES) * torch.tensor([picture.width, picture.height] * 2), None

    def near(self, people: States) -> States:
        starts = people.boxes.clone()
        for row, frame in enumerate(people.frames):
            seeds = self.propose(None, frame)[0]
            overlapping = self.space.iou(people.boxes[row, None], seeds[None], frame.camera)[0] > 0
            starts[row] = seeds[overlapping.float().multinomial(1)[0]]
        return people.at(starts)


def middles_of_runs(flags: list[bool]) -> list[int]:
    """Of a list whose ends meet."""
    count = len(flags)
    starts = [i for i in range(count) if flags[i] and not flags[i - 1]]
    if not starts:
        return [0] if flags[0] else []
    return [(start + (flags * 2)[start:].index(False) // 2) % count for start in starts]
