from collections import Counter

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from omni_d2.evaluation.thresholds import best_thresholds
from omni_d2.evaluation.verdicts import NOTHING, Verdict, judge


def box(x, width=40):
    return x, 160, x + width, 200


@pytest.mark.parametrize("overlap", ["wrapped", "spherical"])
def test_each_error_gets_its_cause(overlap, scored):
    labels = [
        (0, box(700), Verdict.HIT),
        (0, box(100), Verdict.WRONG_CLASS),
        (0, box(200), Verdict.POOR_BOX),
        (0, box(300), Verdict.LOW_SCORE),
        (1, box(400), Verdict.UNSEEN),
        (0, box(500), Verdict.LEFT_OUT),
    ]
    found = [
        (0, box(702), 0.9, Verdict.HIT),
        (0, box(700), 0.8, Verdict.DUPLICATE),
        (1, box(100), 0.75, Verdict.WRONG_CLASS),
        (2, box(100), 0.7, Verdict.DUPLICATE),
        (0, box(225), 0.65, Verdict.POOR_BOX),
        (0, box(500), 0.6, Verdict.LEFT_OUT),
        (1, box(600), 0.5, Verdict.BACKGROUND),
        (0, box(300), 0.4, Verdict.LEFT_OUT),
    ]
    given = [(i, xyxy, {"difficult": verdict == Verdict.LEFT_OUT}) for i, xyxy, verdict in labels]
    matches = scored([(given, found)], overlap=overlap).findings
    judged = judge(matches.batches[0], matches.overlap, 0.5)
    assert judged.label_verdicts.tolist() == [each[-1] for each in labels]
    assert judged.found_verdicts[np.argsort(-judged.found.scores)].tolist() == [
        each[-1] for each in found
    ]
    misses = {(0, NOTHING): 2, (1, NOTHING): 1}
    alarms = {(NOTHING, 0): 2, (NOTHING, 1): 1, (NOTHING, 2): 1}
    assert judged.confusions == {(0, 0): 1, (0, 1): 1} | misses | alarms


def coco_matches(images):
    """pycocotools' (class, score, is a hit) of the detections that count, and labels by class."""

    def entries(side):
        for number, image in enumerate(images):
            for index, (x1, y1, x2, y2), more in image[side]:
                more = {"score": more} if side else more
                bbox = [x1, y1, x2 - x1, y2 - y1]
                yield {"image_id": number, "category_id": index, "bbox": bbox, "area": 1} | more

    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": number} for number in range(len(images))],
        "categories": [{"id": index} for index in range(3)],
        "annotations": [entry | {"id": i} for i, entry in enumerate(entries(0), start=1)],
    }
    truth.createIndex()
    evaluation = COCOeval(truth, truth.loadRes(list(entries(1))), "bbox")
    evaluation.params.areaRng = evaluation.params.areaRng[:1]
    evaluation.evaluate()
    rows, labels = [], Counter()
    for x in filter(None, evaluation.evalImgs):
        labels[x["category_id"]] += int((x["gtIgnore"] == 0).sum())
        columns = zip(x["dtScores"], x["dtMatches"][0], x["dtIgnore"][0], strict=True)
        rows += [(x["category_id"], score, hit > 0) for score, hit, skip in columns if not skip]
    return np.array(rows), labels


def test_thresholds_and_confusions_follow_pycocotools_matches(scored):
    random, images = np.random.default_rng(0), []
    for _ in range(8):
        labels, found = [], []
        for _ in range(12):
            corner, index = random.uniform(30, 200, 2), int(random.integers(3))
            xyxy = np.concatenate([corner, corner + random.uniform(50, 120, 2)])
            labels.append((index, xyxy.tolist(), {"iscrowd": int(random.random() < 0.1)}))
            for _ in range(random.integers(4)):
                named = index if random.random() < 0.8 else int(random.integers(3))
                moved = (xyxy + random.uniform(-20, 20, 4)).tolist()
                found.append((named, moved, round(random.random(), 2)))
        images.append((labels, found))
    matches, (rows, labels) = scored(images).findings, coco_matches(images)
    overall, of_classes = best_thresholds(matches.batches, 3)
    confusions = judge(matches.batches[0], matches.overlap, overall.score).confusions

    def counted(indices, threshold):
        hits = rows[np.isin(rows[:, 0], indices) & (rows[:, 1] >= threshold), 2]
        return hits.sum(), len(hits), sum(labels[index] for index in indices)

    for indices, best in zip(([0, 1, 2], [0], [1], [2]), (overall, *of_classes), strict=True):
        hits, kept, wanted = counted(indices, best.score)
        assert (best.precision, best.recall) == pytest.approx((hits / kept, hits / wanted))
        others = [counted(indices, score) for score in rows[:, 1]]
        assert best.f1 == pytest.approx(max(2 * a / (b + c) for a, b, c in others))
    for index in range(3):
        column = sum(count for (_, named), count in confusions.items() if named == index)
        row = sum(count for (true, _), count in confusions.items() if true == index)
        assert (confusions[index, index], column, row) == counted([index], overall.score)
