"""`omni-d2 reproject` from 4K panoramas to views, against a loop over py360convert."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path

import yaml

from ..predict.inputs import find_inputs
from .inputs import panoramas
from .measure import OMNI_D2, PEER_SCRIPT, Row, Setup, compared, measure_command

_IMAGES = 16  # which repeat
_CUBE = [(0, 0), (90, 0), (180, 0), (-90, 0), (0, 90), (0, -90)]  # yaw and pitch
# Images, pixels a side, and views of 90 degrees.
_CASES = ((60, 1024, _CUBE[:1]), (600, 1024, _CUBE[:1]), (300, 512, _CUBE))


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    if not find_spec("py360convert"):
        yield {"not measured": "the peer is missing: pip install py360convert"}
        return
    files = [each.path.resolve() for each in find_inputs([panoramas(setup, _IMAGES)])]
    for count, side, views in _CASES:
        (folder := setup.scratch / f"links_{count}").mkdir()
        for number, file in zip(range(count), cycle(files)):
            (folder / f"{number}{file.suffix}").symlink_to(file)
        row: Row = {"images": count, "views": f"{len(views)} of {side}x{side}"}
        yield row | _compare(folder, side, views)


def _compare(folder: Path, side: int, views: list[tuple[int, int]]) -> Row:
    log, rig = folder.with_suffix(".txt"), folder.with_suffix(".yaml")
    view = {"model": "pinhole", "size": [side, side], "fov": 90}
    cameras = {f"v{i}": view | {"mount": {"yaw": a, "pitch": b}} for i, (a, b) in enumerate(views)}
    rig.write_text(yaml.safe_dump({"cameras": cameras} if len(views) > 1 else cameras["v0"]))
    ours = measure_command(
        lambda n: (*OMNI_D2, "reproject", folder, f"{folder}_{n}", "--to", rig), log
    )
    script, angles = (*PEER_SCRIPT, "py360convert", folder), json.dumps(views)
    peer = measure_command(lambda n: (*script, f"{folder}_peer_{n}", side, angles), log)
    return compared(ours, peer, "py360convert")
