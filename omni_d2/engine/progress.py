"""What the terminal shows during a run."""

import sys
from collections.abc import Iterable
from typing import Any

from detectron2.engine import HookBase
from detectron2.utils import comm
from tqdm import tqdm


def progress_bar(items: Iterable | None, title: str, **options: Any) -> tqdm:
    """A tqdm bar of that `title` over `items`, in the main process. To a file, it writes rarely."""
    interval = 0.2 if sys.stderr.isatty() else 30
    hidden = not comm.is_main_process()
    return tqdm(items, title, mininterval=interval, maxinterval=60, disable=hidden, **options)


class TrainingProgress(HookBase):
    """Shows the steps done, and the recent loss."""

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
