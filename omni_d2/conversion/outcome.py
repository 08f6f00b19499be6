"""One bad file stops nothing else: it is reported, and counted."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tqdm import tqdm

from ..errors import InputError
from ..labels import Dataset
from ..labels.review import check_file_ends


@dataclass
class Outcome:
    """What a job on many files has done. Any thread may add a failure.

    Attributes:
        images, videos: how many it has written.
        failures: a message for each file that it could not read whole. Each has been printed.
    """

    images: int = 0
    videos: int = 0
    failures: list[str] = field(default_factory=list)

    def fail(self, message: str) -> None:
        """Print and keep `message`, unless it is known."""
        if message not in self.failures:
            self.failures.append(message)
            tqdm.write(f"error: {message}", sys.stderr)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """An `InputError` ends the block as a failure, and goes no further."""
        try:
            yield
        except InputError as error:
            self.fail(str(error))

    def leave_out_unreadable(self, dataset: Dataset) -> None:
        """Fail for each image of `dataset` that is damaged or cannot be placed. None is usable."""
        for problem in [*dataset.problems, *check_file_ends(dataset)]:
            if problem.kind in ("unreadable image", "unknown projection"):
                self.fail(f"Cannot read the image {problem}")

    def check_written(self) -> None:
        """Raise an `InputError` if nothing is written, so that no empty data set is left."""
        if not self.images and not self.videos:
            raise InputError("None of the files could be read, so nothing is written.")

    def summary(self, rest: str) -> str:
        """A sentence on what is written, which ends with `rest`, and one on any failures."""
        counts = [f"{self.images} images"] if self.images else []
        counts += [f"{self.videos} videos"] if self.videos else []
        failed = f"\n{len(self.failures)} files could not be read whole." if self.failures else ""
        return f"Wrote {', '.join(counts)} {rest}{failed}"
