"""Scores hundreds of seeds at once, by running the trunk along rings around the camera."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY
from detectron2.utils import comm
from torch import Tensor, nn

from ...geometry import Camera, ground_nms
from ...geometry.ground_boxes import from_sights, shift_boxes, shift_sights
from ...limits import limit_for
from .network import Network
from .rings import CELL, PERSON, REACH, Arc
from .seeds import Seeds
from .states import Frame, States, choose, choose_people

_STRIDE = 16  # of the coarsest feature; also the context that a ring gets past its ends
_ARC_COLUMNS = 96
_CENSUS_METRES = torch.logspace(math.log10(0.3), math.log10(30), 129)  # the bins' edges
_LEFT_OUT = 0.01  # the share of labels, at each end, that the rings need not reach
_NMS_IOU = 0.45


@PROPOSAL_GENERATOR_REGISTRY.register()
class RingSeeds(Seeds):
    """Seeds from a small head that scores every cell of the rings around the camera.

    The buffer `census` counts how far away and how tall the labelled people look, and the rings are
    laid out by that.

    Args:
        input_shape: the trunk's features, which must include "c3" and "c4".
        pixels_per_metre: the rings' resolution.
        distances: the nearest and farthest people to look for, in metres. If it is empty, the
            census gives them.
        arcs: how many parts of rings a training step learns from.
        least_score: what a cell must score to become a seed.
        limit: how many seeds an image may have, as `limit_for` takes it.
        regress: whether to move each seed by its cell's deltas.
        channels: the width of the head.
    """

    census: Tensor

    @configurable
    def __init__(
        self,
        input_shape: dict[str, ShapeSpec],
        *,
        pixels_per_metre: float,
        distances: Sequence[float],
        arcs: int,
        least_score: float,
        limit: int,
        regress: bool,
        channels: int = 64,
    ) -> None:
        super().__init__()
        self.pixel, self.distances, self.arcs = 1 / pixels_per_metre, distances, arcs
        self.least_score, self.limit, self.regress = least_score, limit, regress
        self.fine = nn.Conv2d(input_shape["c3"].channels, channels, 1)
        self.coarse = nn.Conv2d(input_shape["c4"].channels, 4 * channels, 1)
        self.hidden = nn.Conv2d(channels, channels, 3, padding=1)
        self.output = nn.Conv2d(channels, 5, 1)
        nn.init.normal_(self.output.weight, std=0.01)
        self.output.get_parameter("bias").data = torch.tensor([-3.0, 0, 0, 0, 0])
        self.register_buffer("census", torch.zeros(2, len(_CENSUS_METRES) - 1))

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        """The arguments, mostly from MODEL.OMNIDRL.SEEDS."""
        options = cfg.MODEL.OMNIDRL
        return {
            "input_shape": input_shape,
            "pixels_per_metre": options.SEEDS.PIXELS_PER_METRE,
            "distances": options.SEEDS.DISTANCES,
            "arcs": options.SEEDS.ARCS,
            "least_score": options.SEEDS.LEAST_SCORE,
            "limit": cfg.TEST.DETECTIONS_PER_IMAGE,
            "regress": options.REGRESSION_STEPS > 0,
        }

    def forward(self, features: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Score the cells of N ring images, from the trunk's feature maps.

        Returns:
            Logits [N, rows, columns] and deltas [N, rows, columns, 4], as `shift_sights` takes
                them. Both are on the CPU.
        """
        merged = self.fine(features["c3"]) + F.pixel_shuffle(self.coarse(features["c4"]), 2)
        outputs = self.output(self.hidden(merged.relu()).relu()).float().cpu().permute(0, 2, 3, 1)
        return outputs[..., 0], outputs[..., 1:].clamp(-8, 8) / 2

    def propose(self, network: Network, frame: Frame) -> tuple[Tensor, Tensor]:
        """[K, 4] ground boxes after NMS, the best first, and their [K] scores."""
        camera = frame.camera
        maps, seeds, usable = _laid_out(self._rings(camera), camera)
        image = np.hstack([frame.pyramid.sample(*each) for each in maps])
        logits, deltas = self(network.features(torch.from_numpy(image)[None]))
        scores = logits[0].sigmoid() * usable
        best_in_column = scores >= F.max_pool2d(scores[None], (3, 1), 1, (1, 0))[0]
        kept = best_in_column & (scores > self.least_score)
        seeds = shift_sights(seeds[kept], deltas[0, kept]) if self.regress else seeds[kept]
        boxes, scores = from_sights(seeds, camera), scores[kept]
        distinct = ground_nms(boxes, scores, _NMS_IOU, camera)
        distinct = distinct[: limit_for(scores[distinct], self.limit)]
        return boxes[distinct], scores[distinct]

    def near(self, people: States) -> States:
        """A seed for each person, from as far off as a cell's to as near as a regressed one."""
        count = len(people)
        x, y, size, aspect = (2 * torch.rand(4, count) - 1) * (0.15 + 0.95 * torch.rand(count))
        height = size * math.log(REACH) + 0.03 * torch.randn(count)
        feet = 0.17 * y + height.expm1() / 2
        deltas = torch.stack([0.45 * x, feet, height + 0.5 * aspect, height], dim=1)
        return people.at(people.map(shift_boxes, deltas)) if people else people

    def learn(
        self, network: Network, new: Sequence[Frame], frames: Sequence[Frame], jitter: float
    ) -> tuple[dict[str, Tensor], States]:
        """As `Seeds.learn`. The false seed of each arc is its best-scored cell with no person."""
        self._count(torch.cat([frame.people for frame in new]))
        chosen = self._training_arcs(frames)
        images = np.stack(
            [frame.pyramid.sample(*arc.pixel_map(frame.camera)) for frame, arc in chosen]
        )
        logits, deltas = self(network.features(torch.from_numpy(images), jitter))
        targets = zip(*(arc.targets(frame) for frame, arc in chosen), strict=True)
        wanted, counts, wanted_deltas = map(torch.stack, targets)
        errors = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        errors = errors * (logits.sigmoid() - wanted).abs()  # easy cells count less
        weights, total = wanted * (wanted > 0.2), wanted.sum().clamp(min=len(chosen))
        losses = {
            "loss_seed_cls": (errors * counts).sum() / total,
            "loss_seed_box": ((deltas - wanted_deltas).abs().sum(dim=-1) * weights).sum() / total,
        }
        worst = (
            logits.detach().masked_fill(~counts | (wanted > 0.1), -torch.inf).flatten(1).argmax(1)
        )
        false_seeds = [
            from_sights(shift_sights(arc.seeds(), moves).flatten(0, 1)[cell], frame.camera)
            for (frame, arc), moves, cell in zip(chosen, deltas.detach(), worst, strict=True)
        ]
        return losses, States([frame for frame, _ in chosen], torch.stack(false_seeds))

    def _count(self, people: Tensor) -> None:
        distances = PERSON[1] * people[:, 0] / people[:, 3]
        bins = torch.bucketize(torch.stack([distances, people[:, 3]]), _CENSUS_METRES[1:-1])
        counts = F.one_hot(bins, self.census.shape[1]).sum(dim=1).to(self.census)
        if comm.get_world_size() > 1:
            torch.distributed.all_reduce(counts)
        self.census.mul_(0.9995).add_(counts)  # fading, so that fine-tuning moves the rings

    def _range(self, row: int, default: tuple[float, float]) -> tuple[float, float]:
        counts = self.census[row].cpu().cumsum(0)
        if not counts[-1]:
            return default
        low, high = torch.searchsorted(
            counts, counts[-1] * torch.tensor([_LEFT_OUT, 1 - _LEFT_OUT])
        )
        return float(_CENSUS_METRES[low]), float(_CENSUS_METRES[high + 1])

    def _distances(self) -> Sequence[float]:
        return self.distances or self._range(0, (1, 4))

    def _band(self, camera: Camera) -> tuple[float, int]:
        """The top and the rows that hold the middle of any person that a ring is to find."""
        sizes, heights = (PERSON[1] / REACH, PERSON[1] * REACH), self._range(1, (1.5, 1.9))
        middles = [s * (camera.height_above_ground / h - 0.5) for s in sizes for h in heights]
        top, bottom = min(middles) - 0.7, max(middles) + 0.9
        rows = _STRIDE * min(32, max(2, round((bottom - top) / self.pixel / _STRIDE)))
        return (top + bottom - rows * self.pixel) / 2, rows

    def _rings(self, camera: Camera) -> tuple[Arc, ...]:
        """From the farthest inwards, each half the one before."""
        (near, far), (top, rows) = self._distances(), self._band(camera)
        rings: list[Arc] = []
        radius = max(far / REACH, min(math.sqrt(near * far), far / 1.3))
        while not rings or 2 * radius / REACH > near:
            columns = _STRIDE * math.ceil(2 * math.pi * radius / self.pixel / _STRIDE)
            whole = columns * self.pixel / (2 * math.pi)
            start = -math.pi - _STRIDE * self.pixel / whole
            rings.append(Arc(whole, start, top, rows, columns + 2 * _STRIDE, self.pixel))
            radius /= 2
        return tuple(rings)

    def _training_arcs(self, frames: Sequence[Frame]) -> list[tuple[Frame, Arc]]:
        """Most hold a person, at any size that a ring must find. The others lie anywhere."""
        people, (near, far) = choose_people(frames, math.ceil(0.75 * self.arcs)), self._distances()
        places = [
            (frame, PERSON[1] * rho / height * REACH ** _uniform(), math.radians(beta))
            for frame, (rho, beta, _, height) in zip(
                people.frames, people.boxes.tolist(), strict=True
            )
        ]
        places += [
            (frame, near + (far - near) * abs(_uniform()) / REACH, math.pi * _uniform())
            for frame in choose(frames, self.arcs - len(places))
        ]
        bands = [self._band(frame.camera) for frame, _, _ in places]
        rows, arcs = max(rows for _, rows in bands), []
        for (frame, radius, azimuth), (top, _) in zip(places, bands, strict=True):
            start = azimuth - (0.5 + 0.35 * _uniform()) * _ARC_COLUMNS * self.pixel / radius
            top += CELL * self.pixel * _uniform() / 2
            arcs.append((frame, Arc(radius, start, top, rows, _ARC_COLUMNS, self.pixel)))
        return arcs


def _uniform() -> float:
    return 2 * float(torch.rand(())) - 1


@functools.lru_cache(maxsize=4)
def _laid_out(rings: tuple[Arc, ...], camera: Camera) -> tuple[list, Tensor, Tensor]:
    """Side by side: their pixel maps, their seeds, and which seeds are seen and no repeats."""
    usable = [ring.project(camera, CELL)[1] for ring in rings]
    for cells in usable:
        cells[:, : _STRIDE // CELL] = cells[:, -_STRIDE // CELL :] = False
    seeds = torch.cat([ring.seeds() for ring in rings], dim=1)
    return [ring.pixel_map(camera) for ring in rings], seeds, torch.cat(usable, dim=1)
