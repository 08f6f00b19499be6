"""What training, scoring and prediction need to know of a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog
from detectron2.evaluation import DatasetEvaluator
from torch import nn

from ..data import GroundMapper, PanoramaMapper
from ..data.records import Record, evenly_spaced
from ..geometry import Camera
from ..limits import USUAL_LIMIT
from ..views.viewer import Viewer

Mapper = GroundMapper | PanoramaMapper


@dataclass(frozen=True)
class Method(ABC):
    """A kind of model, with the settings in `cfg`. It reads them anew at each call."""

    cfg: CfgNode

    detects: ClassVar[bool] = True  # or else it classifies given objects
    finds_positions: ClassVar[bool] = False  # whether its detections are ground boxes

    @abstractmethod
    def viewer(self) -> Viewer:
        """What shows the model an image."""

    @abstractmethod
    def mapper(self, is_train: bool) -> Mapper:
        """The mapper from a record to the model's input, for training if `is_train`."""

    @abstractmethod
    def evaluator(self, dataset_name: str) -> DatasetEvaluator:
        """What scores the model on the registered data set `dataset_name`."""

    @abstractmethod
    def check_config(self) -> None:
        """Raise an `InputError` for settings that cannot work with this method."""

    @abstractmethod
    def check_data(self, name: str, camera: Camera | None, classes: Sequence[str]) -> None:
        """Raise an `InputError` unless it can use the data set `name`.

        Args:
            camera: the one that the set states, if any.
            classes: the names of those to detect.
        """

    @property
    def image_format(self) -> str:
        """The order of the channels in the model's input: "BGR" or "RGB"."""
        return self.cfg.INPUT.FORMAT

    @property
    def most_scored(self) -> int:
        """How many detections count in AP, per image and class."""
        return max(USUAL_LIMIT, self.cfg.TEST.DETECTIONS_PER_IMAGE)

    def report_on_labels(self, train: Sequence[str], test: Sequence[str]) -> None:  # noqa: B027
        """Log what it cannot use of the labels in the data sets named in `train` and `test`."""

    def derive_data(self) -> None:  # noqa: B027
        """Point cfg.DATASETS at data sets of its own, if it makes any from the given ones."""

    def test_records(self, name: str) -> list[Record]:
        """The records of the data set `name` that are to be scored."""
        records = DatasetCatalog.get(name)
        return evenly_spaced(records, self.cfg.TEST.MAX_IMAGES or len(records))

    def expect_steps(self, model: nn.Module, steps: float) -> None:  # noqa: B027
        """Fit any schedule of `model` to a run of so many `steps`. A timed run revises them."""

    def training_state(self, model: nn.Module) -> dict[str, Any]:
        """What resuming needs of `model` beside its weights. All processes call this together."""
        return {}

    def resume(self, model: nn.Module, state: dict[str, Any]) -> None:  # noqa: B027
        """Give `model` back its part of the `state` of training."""
