"""What the terminal shows during a run."""

import logging
import sys
import warnings
from collections.abc import Iterable
from typing import Any

from detectron2.engine import HookBase
from detectron2.utils import comm
from detectron2.utils.file_io import PathManager
from tqdm import tqdm

_SILENT = logging.NullHandler()


def quieten_libraries() -> None:
    PathManager.set_logging(False)  # iopath's telemetry, which prints a traceback in some builds
    warnings.filterwarnings("ignore", "torch.meshgrid")  # from detectron2's anchors
    warnings.filterwarnings("ignore", "TypedStorage")  # from its gathering across processes
    # Without a handler, its loop would print the traceback of an error that it also raises.
    logging.getLogger("detectron2.engine.train_loop").addHandler(_SILENT)


def progress_bar(items: Iterable | None, title: str, **options: Any) -> tqdm:
    """Where the output is a file, it updates rarely."""
    interval = 0.2 if sys.stderr.isatty() else 30
    hidden = not comm.is_main_process()
    return tqdm(items, title, mininterval=interval, maxinterval=60, disable=hidden, **options)


class TrainingProgress(HookBase):
    def before_train(self) -> None:
        trainer = self.trainer
        self._bar = progress_bar(
            None, "Training", initial=trainer.start_iter, total=trainer.max_iter
        )

    def after_step(self) -> None:
        if comm.is_main_process():
            loss = self.trainer.storage.history("total_loss").median(20)
            self._bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
            self._bar.update()

    def after_train(self) -> None:
        self._bar.close()
