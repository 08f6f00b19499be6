"""r18_fast after half the time, against its stock twin after all of it, on the rotation test."""

from collections.abc import Iterator

from ..labels import read_description
from ..reproduce.folder import StudyFolder
from ..reproduce.runs import Run, Study, carry_out
from .measure import Row, Setup

_TEST = ("TEST.ROTATIONS", "8", "TEST.ROTATION_OFFSET", "17", "TEST.ONE_ROTATION_EACH", "True")
_RUNS = (
    Run("twin", "baselines/faster_rcnn_r18.yaml"),
    Run("r18_fast", "gscnn/r18_fast.yaml", share=0.5),
)


def run(setup: Setup) -> Iterator[Row]:
    """Measure with the inputs and the device of `setup`, and give a row for each case."""
    if setup.data is None:
        yield {"not measured": "it trains on labelled panoramas: give --data"}
        return
    data, options = read_description(setup.data), [*setup.options, *_TEST]
    with StudyFolder(setup.scratch / "study") as folder:
        study = Study(data, folder, setup.minutes, paper_size=False, options=options)
        outcomes = carry_out(study, _RUNS)
    for name, outcome in outcomes.items():
        row: Row = {"model": name, "minutes": outcome.steps * outcome.seconds_per_step / 60}
        for results in outcome.load():
            row |= {key: results["rotated_bbox"][key] for key in ("AP50", "AP75")}
        yield row
