"""The commands that should answer at once."""

from collections.abc import Iterator
from functools import partial

from PIL import Image

from ..labels import Label, LabelledImage
from ..labels.formats.voc import write_voc
from .measure import OMNI_D2, Row, Setup, measure_command

_COUNTS = (600, 6000)  # WHU's, and ten times that
_LABELS = [Label("car", (10 * index, 5, 10 * index + 9, 40)) for index in range(9)]


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    commands: dict[str, tuple] = {"--help": ("--help",)}
    for count in _COUNTS:
        (folder := setup.scratch / f"voc{count}").mkdir()
        for path in (folder / f"{number}.jpg" for number in range(count)):
            Image.new("RGB", (100, 50)).save(path)
            write_voc(path.with_suffix(".xml"), LabelledImage("", path, path, (100, 50), _LABELS))
        commands[f"check, {count:,} images"] = ("check", folder)
    if setup.data:
        commands["check --data"] = ("check", setup.data)
    for name, words in commands.items():
        taken = measure_command(partial(_command, words), setup.scratch / "log.txt")
        yield {"command": name, "seconds": taken.seconds, "peak MB": taken.peak_mb}


def _command(words: tuple, repetition: int) -> tuple:
    return (*OMNI_D2, *words)
