"""`omni-d2 reproject` from 4K panoramas to views, against a loop over py360convert."""

import json
from collections.abc import Iterator
from importlib.util import find_spec

import yaml

from ..predict.inputs import find_inputs
from .inputs import panoramas
from .measure import OMNI_D2, PEER_SCRIPT, Row, Setup, compared, measure_command

_IMAGES = 100
_CUBE = [(0, 0), (90, 0), (180, 0), (-90, 0), (0, 90), (0, -90)]  # yaw and pitch
_CASES = ((1024, _CUBE[:1]), (512, _CUBE))  # pixels a side, and views of 90 degrees


def run(setup: Setup) -> Iterator[Row]:
    if not find_spec("py360convert"):
        yield {"not measured": "the peer is missing: pip install py360convert"}
        return
    (folder := setup.scratch / "unlabelled").mkdir()
    for number, each in enumerate(inputs := find_inputs([panoramas(setup, _IMAGES)])):
        (folder / f"{number}{each.path.suffix}").symlink_to(each.path.resolve())
    for side, views in _CASES:
        row: Row = {"images": len(inputs), "views": f"{len(views)} of {side}x{side}"}
        yield row | _compare(side, views, setup)


def _compare(side: int, views: list[tuple[int, int]], setup: Setup) -> Row:
    folder, log, rig = (setup.scratch / name for name in ("unlabelled", "log.txt", "views.yaml"))
    view = {"model": "pinhole", "size": [side, side], "fov": 90}
    cameras = {f"v{i}": view | {"mount": {"yaw": a, "pitch": b}} for i, (a, b) in enumerate(views)}
    rig.write_text(yaml.safe_dump({"cameras": cameras} if len(views) > 1 else cameras["v0"]))
    ours = measure_command(
        lambda n: (*OMNI_D2, "reproject", folder, f"{folder}_{side}_{n}", "--to", rig), log
    )
    peer = measure_command(
        lambda n: (
            *PEER_SCRIPT,
            "py360convert",
            folder,
            f"{folder}_peer_{side}_{n}",
            side,
            json.dumps(views),
        ),
        log,
    )
    return compared(ours, peer, "py360convert")
