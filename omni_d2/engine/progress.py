"""What the terminal shows during a run."""

import sys
from collections.abc import Iterable
from typing import Any

from detectron2.engine import HookBase
from detectron2.utils import comm
from tqdm import tqdm

from .schedule import Schedule


def progress_bar(items: Iterable | None, title: str, **options: Any) -> tqdm:
    """A tqdm bar of that `title` over `items`, in the main process. To a file, it writes rarely."""
    interval = 0.2 if sys.stderr.isatty() else 30
    hidden = not comm.is_main_process()
    return tqdm(items, title, mininterval=interval, maxinterval=60, disable=hidden, **options)


class TrainingProgress(HookBase):
    """Shows the steps or minutes done of the `schedule`, and the recent loss."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def before_train(self) -> None:
        schedule = self._schedule
        options: dict[str, Any] = {"total": schedule.length}
        if schedule.minutes:
            layout = "{l_bar}{bar}| {n:.1f}/{total:g} minutes{postfix}"
            options = {"total": schedule.minutes, "bar_format": layout}
        self._bar = progress_bar(None, "Training", initial=self._done(), miniters=0, **options)

    def after_step(self) -> None:
        if comm.is_main_process():
            loss = self.trainer.storage.history("total_loss").median(20)
            step = f"step {self._schedule.steps}, " if self._schedule.minutes else ""
            self._bar.set_postfix_str(f"{step}loss {loss:.3f}", refresh=False)
            self._bar.n = self._done()
            self._bar.update(0)

    def after_train(self) -> None:
        self._bar.close()

    def _done(self) -> float:
        schedule = self._schedule
        if not schedule.minutes:
            return schedule.steps
        return schedule.minutes * (1 if schedule.is_over else schedule.progress)
