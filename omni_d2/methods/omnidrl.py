"""OmniDRL: people as ground boxes, around a camera whose height is known."""

import logging
import math
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm
from torch import nn

from ..data import GroundMapper
from ..data.proposals import with_proposals
from ..data.records import Record
from ..errors import InputError
from ..evaluation import GroundEvaluator
from ..geometry import Camera
from ..modeling import OmniDRL
from ..modeling.omnidrl.meta_arch import exploration_steps
from ..views.viewer import DirectViewer, Viewer
from .method import Method

_PARTS = {
    "MODEL.BOX_TYPE": ("ground",),
    "MODEL.META_ARCHITECTURE": ("OmniDRL",),
    "MODEL.ROI_HEADS.NAME": ("OmniDRLHead",),
    "MODEL.PROPOSAL_GENERATOR.NAME": ("EvenSeeds", "RingSeeds", "WholeImageSeeds"),
}
# For keys of MODEL.OMNIDRL: how many values, and their range.
_RANGES = {
    "CROP_SIZE": (2, 16, 1024),
    "CROP_MARGIN": (2, 0, 2),
    "STEP_SIZES": (4, 1e-4, 90),
    "EXPLORATION_LEVELS": (2, 1e-4, math.inf),
    "POSITIVE_IOU": (2, 0, 1),
    "SEEDS.BOX": (3, 0.1, 50),
    "SEEDS.DISTANCES": (2, 0.3, 50),
    "RECTANGLES.UNWRAPPED": (2, -90, 90),
    "RECTANGLES.STEP": (1, 0.01, 0.9),
    "Q_WEIGHT": (1, 1e-6, math.inf),
    "SEEDS.PIXELS_PER_METRE": (1, 4, 100),
    **dict.fromkeys(("TRIGGER_IOU", "DISCOUNT", "SEEDS.LEAST_SCORE"), (1, 0, 1)),
    **dict.fromkeys(("EPISODES", "BATCH_SIZE", "SEEDS.COUNT", "SEEDS.ARCS"), (1, 1, 4096)),
    **dict.fromkeys(("MAX_STEPS_TEST", "REGRESSION_STEPS", "EXTRA_STATES"), (1, 0, 4096)),
    **dict.fromkeys(
        ("TARGET_PERIOD", "REPLAY_SIZE", "FC_DIM", "MAX_STEPS_TRAIN"), (1, 1, math.inf)
    ),
    "TRIGGER_REWARD": (1, 0.01, math.inf),
}
_OPTIONAL_BANDS = ("SEEDS.DISTANCES", "RECTANGLES.UNWRAPPED")

logger = logging.getLogger(__name__)


class GroundDetection(Method):
    """The model cuts its own crops from the whole image, and keeps a learner between steps."""

    finds_positions = True

    @staticmethod
    def has_a_part_in(cfg: CfgNode) -> bool:
        """Whether `cfg` names any part of OmniDRL. `check_config` then demands all of them."""
        return bool(_own_parts(cfg))

    @property
    def image_format(self) -> str:
        return "BGR"  # the model reorders its crops, which are far smaller

    def viewer(self) -> Viewer:
        return DirectViewer()

    def mapper(self, is_train: bool) -> GroundMapper:
        return GroundMapper(self.cfg, is_train)

    def evaluator(self, dataset_name: str) -> DatasetEvaluator:
        return GroundEvaluator(dataset_name, self.cfg.TEST.OVERLAPS, self.most_scored)

    def check_config(self) -> None:
        cfg, options = self.cfg, self.cfg.MODEL.OMNIDRL
        own = _own_parts(cfg)
        if foreign := [key for key in _PARTS if key not in own]:
            wanted = " or ".join(_PARTS[foreign[0]])
            raise InputError(f"With {own[0]} {attrgetter(own[0])(cfg)}, {foreign[0]} is {wanted}")
        if set(cfg.TEST.OVERLAPS) - {"ground", "rectangles"} or cfg.TEST.ROTATIONS:
            raise InputError(
                "OmniDRL takes TEST.OVERLAPS ground and rectangles, and no TEST.ROTATIONS"
            )
        if cfg.INPUT.TILE_SIZE:
            raise InputError("OmniDRL takes no INPUT.TILE_SIZE")
        _check_ranges(options)
        rectangles = options.SPACE == "rectangles"
        if rectangles != (cfg.MODEL.PROPOSAL_GENERATOR.NAME == "WholeImageSeeds"):
            raise InputError("MODEL.OMNIDRL.SPACE rectangles and WholeImageSeeds go together")
        if rectangles and (options.CLASSIFIER_PERIOD or options.REGRESSION_WEIGHT):
            raise InputError("An agent that moves rectangles has no classifier and no regression")

    def check_data(self, name: str, camera: Camera | None, classes: Sequence[str]) -> None:
        if camera is None or camera.mount.height is None:
            raise InputError(
                f"OmniDRL needs the camera's height, and {name} has none. Put a camera.yaml beside "
                "the labels, with `height` and `pitch` under `mount`; see docs/cameras.md."
            )
        if len(classes) > 1:
            raise InputError(
                f"OmniDRL finds one class, and {name} has {', '.join(classes)}. Name the one in "
                "the description file, as in `classes: [person]`."
            )
        if len(self.cfg.DATASETS.PROPOSAL_FILES_TEST) not in (0, len(self.cfg.DATASETS.TEST)):
            raise InputError("DATASETS.PROPOSAL_FILES_TEST needs one file for each test set")

    def report_on_labels(self, train: Sequence[str], test: Sequence[str]) -> None:
        for name in (*train, *test):
            labels = [x for record in DatasetCatalog.get(name) for x in record["annotations"]]
            unfit = sum("ground_box" not in label for label in labels)
            if not unfit:
                continue
            message = (
                f"No ground box can stand for {unfit} of the {len(labels)} people of {name}: they "
                "are right under the camera, or their feet are not below the horizon."
            )
            if unfit == len(labels):
                raise InputError(f"{message} Check `pitch` and `roll` in the camera file.")
            logger.warning(f"{message} They are ignored in training, and scored as misses.")

    def test_records(self, name: str) -> list[Record]:
        records, datasets = super().test_records(name), self.cfg.DATASETS
        if not (records and datasets.PROPOSAL_FILES_TEST):
            return records
        return with_proposals(
            records, Path(datasets.PROPOSAL_FILES_TEST[datasets.TEST.index(name)])
        )

    def expect_steps(self, model: nn.Module, steps: float) -> None:
        assert isinstance(model, OmniDRL)
        model.learner.exploration_steps = exploration_steps(self.cfg, steps)

    def training_state(self, model: nn.Module) -> dict[str, Any]:
        """Each process has a replay memory of its own, and all have one target network."""
        assert isinstance(model, OmniDRL)
        learner = model.learner.state_dict()
        own = {key: value for key, value in learner.items() if key != "target"}
        return {"learner": learner, "other_learners": comm.gather(own)[1:]}

    def resume(self, model: nn.Module, state: dict[str, Any]) -> None:
        assert isinstance(model, OmniDRL)
        learners = [{}, *state.get("other_learners", ())]
        model.learner.load_state_dict(state["learner"] | learners[comm.get_rank() % len(learners)])


def _own_parts(cfg: CfgNode) -> list[str]:
    return [key for key, names in _PARTS.items() if attrgetter(key)(cfg) in names]


def _check_ranges(options: CfgNode) -> None:
    for key, (count, low, high) in _RANGES.items():
        value = attrgetter(key)(options)
        if key in _OPTIONAL_BANDS and not value:
            continue
        given = value if count > 1 else [value]
        fits = all(isinstance(each, int | float) and low <= each <= high for each in given)
        if len(given) != count or not fits:
            wanted = f"{count} numbers from" if count > 1 else "from"
            raise InputError(
                f"MODEL.OMNIDRL.{key} is {value}, but should be {wanted} {low} to {high}"
            )
        if key in _OPTIONAL_BANDS and value[0] >= value[1]:
            raise InputError(f"MODEL.OMNIDRL.{key} is {value}, but the lower number comes first")
    if any(not isinstance(side, int) or side % 16 for side in options.CROP_SIZE):
        raise InputError(f"MODEL.OMNIDRL.CROP_SIZE is {options.CROP_SIZE}: use multiples of 16")
