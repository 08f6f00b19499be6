import base64
import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog
from lxml import html

from omni_d2 import register_dataset
from omni_d2.data.catalog import register_records
from omni_d2.data.records import record_people
from omni_d2.engine.run_folder import EVALUATION, METRICS, RECORD, SCORES, RunFolder
from omni_d2.engine.scoring import Scored, score_records, write_scores
from omni_d2.evaluation import AccuracyEvaluator, GroundEvaluator
from omni_d2.evaluation.tables import score_tables
from omni_d2.report.page.pictures import Outline, Window, picture

A, B, ON_SEAM = (100, 160, 140, 200), (300, 160, 340, 200), (700, 160, 740, 200)
ONE_OF_EACH = [([(0, A), (0, ON_SEAM)], [(0, A, 0.8), (1, B, 0.9)])]


def parsed(path):
    return html.fromstring(path.read_bytes())


def rows_of(page, title):
    rows = page.xpath("//section[h2=$title]//tbody/tr", title=title)
    return [[cell.text_content() for cell in row] for row in rows]


@pytest.fixture
def report(tmp_path):
    def report(metrics=None, **sets):
        with RunFolder(tmp_path / "run") as folder:
            if metrics is not None:
                folder.write(METRICS, metrics.encode(), RECORD)
            write_scores(sets, folder, EVALUATION if metrics is None else SCORES)
        return parsed(tmp_path / "run/report.html")

    return report


def test_a_training_leaves_a_page_that_needs_no_other_file(trained):
    page = parsed(trained / "report.html")
    assert {"Scores", "Learning curves", "Worst images"} <= set(page.xpath("//h2/text()"))
    assert {link[:5] for link in page.xpath("//@href | //@src")} == {"data:"}
    scores = json.loads((trained / "results.json").read_text())["bbox"]
    assert rows_of(page, "Scores")[0][-1].removeprefix("few") == str(scores["labels"])


def test_the_page_counts_and_draws_each_error(scored, report):
    each = scored(ONE_OF_EACH)
    each.labelled_by = "a teacher"
    page = report(a=each)
    assert "model-labelled by a teacher" in page.text_content()
    assert rows_of(page, "Best thresholds")[1] == ["a", "0.800", "100%", "50%", "67%", "few2"]
    assert ["on the seam", "few1", "1", "100%", "0", "0", "0", "1"] in rows_of(
        page, "Where it errs"
    )
    matrix = [["a", "1", "", "1"], ["b", "", "", ""], ["background", "", "1", ""]]
    assert rows_of(page, "Confusion matrix") == matrix
    whole, *close_ups = page.xpath("//svg[@class='picture']")
    paths = {g[0].text: g[1].get("d") for g in whole.xpath("g[title]")}
    assert paths.keys() == {
        "Missed: a, not seen",
        "False alarm: b (0.90), background",
        "Hit: a (0.80)",
    }
    assert paths["Missed: a, not seen"].count("M") == len(close_ups) == 2  # at both edges


@pytest.mark.parametrize("left", [-20, 80])
def test_a_window_across_the_seam_has_its_outline_on_its_object(left):
    image = np.zeros((40, 100, 3), np.uint8)
    image[10:30, 0:10] = 255
    square = np.array([[0.0, 10], [10, 10], [10, 30], [0, 30], [0, 10]])
    drawing = picture(image, Window(left, 0, 40, 40), 40, [Outline(square, "red", "")])
    content = base64.b64decode(re.search(r'base64,([^"]+)', drawing)[1])
    shown = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert cv2.boundingRect((shown > 127).astype(np.uint8)) == (20, 10, 10, 20)
    assert 'd="M20.0,10.0 30.0,10.0 30.0,30.0 20.0,30.0 20.0,10.0"' in drawing


@pytest.mark.parametrize("name", ["<script>x</script>", "\"'><b &amp;", "$x$", "_a", "歩行者"])
def test_names_stay_text(name, scored, report):
    file = name.replace("/", "") + "{}.png"
    each, plain = scored(ONE_OF_EACH, [name, "b"], name=file), scored(ONE_OF_EACH)
    each.facts, plain.facts = {"Model": name}, {"Model": "m"}
    page = report(**{name: each, "other": plain})
    assert rows_of(page, "Scores")[1][0] == name
    assert page.xpath("//bdi")[0].get("title").endswith(file.format(0))
    expected = report(a=plain, other=plain)
    assert [x.tag for x in page.iter()] == [x.tag for x in expected.iter()]


@pytest.mark.parametrize(
    ("images", "words"),
    [
        ([([(0, A)], [])], "No detection is right"),
        ([([], [(0, A, 0.9)])], "no labels to find"),
        ([([], [])], "There are no detections"),
        ([([(0, A)], [(0, A, 1.0)])], "No image has a miss"),
        ([], "no labels to find"),
    ],
)
@pytest.mark.parametrize("overlap", ["planar", "spherical"])
def test_what_is_missing_is_said(images, words, overlap, scored, report):
    assert words in report(a=scored(images, overlap=overlap)).text_content()


def test_an_unreadable_image_and_an_empty_set_leave_the_rest(scored, report):
    each = scored(ONE_OF_EACH * 2)
    Path(each.findings.files[0]).write_text("damaged")
    page = report(a=each, b=Scored())
    assert "Cannot read the image" in page.text_content()
    assert "b has no usable images" in page.text_content()
    assert len(page.xpath("//svg[@class='picture']")) == 3


def test_a_thousand_classes_make_a_small_page(scored, report, tmp_path):
    boxes = [
        (18 * (i % 40), 14 * (i // 40), 18 * (i % 40) + 9, 14 * (i // 40) + 9) for i in range(1000)
    ]
    found = [(i - i % 2, box, 0.9) for i, box in enumerate(boxes)]
    page = report(a=scored([(list(enumerate(boxes)), found)], [f"c{i}" for i in range(1000)]))
    assert len(rows_of(page, "Best thresholds")) == 1001
    cells = page.xpath("//div[contains(@class, 'matrix')]//td")
    assert sum(int(cell.text_content() or 0) for cell in cells) == 1000
    assert (tmp_path / "run/report.html").stat().st_size < 1.5e6


def test_learning_curves_pass_over_what_is_no_number(report):
    lines = [{"iteration": i, "total_loss": 1 / (i + 1)} for i in range(5000)]
    lines += [{"iteration": i, "val/AP": ap} for i, ap in enumerate([10, float("nan"), 30])]
    page = report("\n".join(map(json.dumps, lines)) + '\n{"itera')
    assert page.xpath("//figcaption/text()") == ["Loss", "Validation scores"]
    assert [len(points.split()) for points in page.xpath("//polyline/@points")] == [200, 2]


def test_a_users_report_stays_and_ours_moves_with_its_scores(scored, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    for _ in range(2):
        with RunFolder(tmp_path) as folder:
            below = folder.place_for_evaluation()
            write_scores({"": scored(ONE_OF_EACH)}, folder, EVALUATION, below)
    assert (tmp_path / "report.html").read_text() == "mine"
    for name in ("report_2.html", "earlier_run_1/report.html"):
        assert rows_of(parsed(tmp_path / name), "Scores")


def test_a_classifier_gets_its_accuracies_and_confusions(report):
    register_records("classified", list, ["a", "b", "c"])
    evaluator = AccuracyEvaluator("classified")
    for true, named in [(0, 0)] * 20 + [(1, 0)]:
        evaluator.process([{"object_class": true}], [{"scores": torch.eye(3)[named]}])
    results = evaluator.evaluate()
    page = report(a=Scored(results, findings=evaluator.answers))
    means = [["class_mean", "50.0", "21"], ["mean of classes with 20+ labels", "100.0", "20"]]
    assert rows_of(page, "Scores")[1:3] == means
    assert rows_of(page, "Confusion matrix") == [["a", "20", ""], ["b", "1", ""]]
    assert re.search(r"accuracy-b +0 +1 +\*", score_tables(results))


def test_ground_boxes_are_drawn_as_curves(mirror_scenes, report):
    register_dataset("mirror", mirror_scenes)
    records = DatasetCatalog.get("mirror_test")

    def all_but_the_first(record):
        found = record_people(record, record["camera"])[1:]
        return record, found.with_extras(steps=found.scores, triggered=found.scores)

    each = score_records(
        lambda x: map(all_but_the_first, x), records, GroundEvaluator("mirror_test")
    )
    page, positions = report(a=each), each.results["positions"]
    bands = [row for row in rows_of(page, "Positions") if row[0].startswith("recall@")]
    assert sum(int(row[2].removeprefix("few")) for row in bands) == positions["people"]
    assert "recall@" in score_tables(each.results)
    missed = page.xpath("//g[starts-with(title, 'Missed')]/path/@d")
    assert missed
    assert all(path.count(",") > 5 for path in missed)
