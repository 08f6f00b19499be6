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
    """OmniDRL's proposal generator. Its boxes are rows of four numbers, in the agent's `Space`."""

    def propose(self, network: Network, frame: Frame) -> tuple[Tensor, Tensor | None]:
        """The [K, 4] boxes to start from in an image, and their [K] scores if they have any."""
        raise NotImplementedError

    def near(self, people: States) -> States:
        """For training: a random seed for each person's box, such as `propose` might give."""
        raise NotImplementedError

    def learn(
        self, network: Network, new: Sequence[Frame], frames: Sequence[Frame], jitter: float
    ) -> tuple[dict[str, Tensor], States]:
        """One training step of seeds that have weights. Others have nothing to do.

        Args:
            network: the trunk, which the seeds share with the agent.
            new: the images that came in this step.
            frames: all images in the replay, to learn from.
            jitter: how strongly to recolour them.

        Returns:
            Scalar losses by name, and false seeds that the classifier should know.
        """
        return {}, States()


@PROPOSAL_GENERATOR_REGISTRY.register()
class EvenSeeds(Seeds):
    """The paper's seeds: one large, near ground box at evenly spaced azimuths.

    Args:
        count: the number of azimuths.
        box: its rho, w and h in metres.
        classify: whether to keep only the middle one of each run of seeds in which the classifier
            sees a person.
    """

    @configurable
    def __init__(self, *, count: int, box: Sequence[float], classify: bool) -> None:
        super().__init__()
        self.count, self.box, self.classify = count, box, classify

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        """The arguments, from MODEL.OMNIDRL."""
        options = cfg.MODEL.OMNIDRL
        classify = options.CLASSIFIER_PERIOD > 0
        return {"count": options.SEEDS.COUNT, "box": options.SEEDS.BOX, "classify": classify}

    def _at(self, azimuths: Tensor) -> Tensor:
        rho, width, height = self.box
        boxes = torch.tensor([rho, 0.0, width, height]).repeat(len(azimuths), 1)
        boxes[:, 1] = wrap_degrees(azimuths)
        return boxes

    def propose(self, network: Network, frame: Frame) -> tuple[Tensor, None]:
        """[K, 4] ground boxes, with no scores."""
        boxes = self._at(torch.arange(self.count) * (360 / self.count))
        if self.classify:
            signalled = network.judge(States([frame] * self.count, boxes)).logits > 0
            boxes = boxes[middles_of_runs(signalled.tolist())]
        return boxes, None

    def near(self, people: States) -> States:
        """The box for each person, at a random azimuth at which it still covers their middle."""
        rho, width, _ = self.box
        reach = min(360 / self.count, math.degrees(math.atan(width / rho / 2)))
        return people.at(self._at(people.boxes[:, 1] + reach * (2 * torch.rand(len(people)) - 1)))


@PROPOSAL_GENERATOR_REGISTRY.register()
class WholeImageSeeds(Seeds):
    """Caicedo and Lazebnik's: the whole picture, and three quarters of it from each corner.

    Args:
        space: gives the picture, which is the image or its unwrapped band.
    """

    _SHARES = ((0, 0, 1, 1), *((x, y, x + 0.75, y + 0.75) for x in (0, 0.25) for y in (0, 0.25)))

    @configurable
    def __init__(self, *, space: RectangleSpace) -> None:
        super().__init__()
        self.space = space

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        """The space that MODEL.OMNIDRL.RECTANGLES describes."""
        return {"space": build_space(cfg)}

    def propose(self, network: Network | None, frame: Frame) -> tuple[Tensor, None]:
        """[5, 4] XYXY boxes in the picture's pixels, with no scores. It needs no network."""
        picture = self.space.picture(frame.camera)
        return torch.tensor(self._SHARES) * torch.tensor([picture.width, picture.height] * 2), None

    def near(self, people: States) -> States:
        """For each person, a random one of the seeds that overlap them."""
        starts = people.boxes.clone()
        for row, frame in enumerate(people.frames):
            seeds = self.propose(None, frame)[0]
            overlapping = self.space.iou(people.boxes[row, None], seeds[None], frame.camera)[0] > 0
            starts[row] = seeds[overlapping.float().multinomial(1)[0]]
        return people.at(starts)


def middles_of_runs(flags: list[bool]) -> list[int]:
    """The index of the middle of each run of true flags, in a list whose ends meet."""
    count = len(flags)
    starts = [i for i in range(count) if flags[i] and not flags[i - 1]]
    if not starts:
        return [0] if flags[0] else []
    return [(start + (flags * 2)[start:].index(False) // 2) % count for start in starts]
