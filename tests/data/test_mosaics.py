import cv2
import numpy as np
import pytest
import torch
from detectron2.structures import BoxMode
from hypothesis import given
from hypothesis import strategies as st

from omni_d2.data import PanoramaMapper
from omni_d2.data.mosaics import Mosaics
from omni_d2.data.records import add_sureness, record_labels
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular
from omni_d2.views.squeezing import squeezed
from omni_d2.views.unwrapping import PanoramaViewer

CAMERA = Equirectangular(480, 240)
BOXES = [[200, 100, 230, 150], [465, 60, 495, 100], [40, 170, 90, 200]]  # one on the seam


def entry(box, category=0, **more):
    return {"bbox": box, "bbox_mode": BoxMode.XYXY_ABS, "category_id": category, **more}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Each black image has one box, in the colour channel of its class."""
    folder, made = tmp_path_factory.mktemp("boxes"), []
    for index, (x1, y1, x2, y2) in enumerate(BOXES):
        image = np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8)
        image[y1:y2, np.arange(x1, x2) % CAMERA.width, index] = 255
        cv2.imwrite(path := folder / f"{index}.png", image)
        labels = [entry(BOXES[index], index, sureness=(index + 1) / 4)]
        made.append({"file_name": str(path), "camera": CAMERA, "annotations": labels})
    return made


def mosaics_of(records, heights=(), **options):
    viewer = squeezed(PanoramaViewer(CAMERA), heights)
    return Mosaics(PanoramaMapper(True, viewer=viewer, zoom=0.35), records, 0.3, seed=0, **options)


@given(st.integers(0, 10_000), st.sampled_from([(), (20, 60, 60, 20)]))
def test_the_labels_cover_the_objects_and_nothing_else(records, seed, heights):
    given = mosaics_of(records, heights)(seed)
    image, objects = given["image"].int(), given["instances"]
    is_coloured = image - image.amin(dim=0) > 140
    unlabelled = is_coloured.clone()
    for labels in (objects, given["ignored"]):
        for box, channel in zip(labels.gt_boxes, labels.gt_classes, strict=True):
            x1, y1, x2, y2 = box.round().int().tolist()
            unlabelled[channel, max(y1 - 1, 0) : y2 + 1, max(x1 - 1, 0) : x2 + 1] = False
            assert is_coloured[channel, y1 + 1 : max(y2 - 1, 0), x1 + 1 : max(x2 - 1, 0)].all()
    assert not unlabelled.any()
    torch.testing.assert_close(objects.gt_scores, (objects.gt_classes + 1) / 4)


def test_a_rare_class_is_shown_more_than_its_share(records):
    mosaics = mosaics_of([records[0]] * 16 + [records[2]])
    classes = torch.cat([mosaics(position)["instances"].gt_classes for position in range(60)])
    assert len(classes) > 3 * 60
    assert (classes == 2).float().mean() == pytest.approx(1 / 5, abs=0.07)


def test_large_objects_are_shown_whole(records):
    large = Equirectangular(2400, 1200)
    labels = [entry([100, 30, 260, 190])]  # 800 pixels a side in the view
    mapper = PanoramaMapper(True, viewer=PanoramaViewer(large))
    mosaics = Mosaics(mapper, [records[0] | {"annotations": labels}], 0.0, seed=0, largest=800)
    boxes = torch.cat([mosaics(position)["instances"].gt_boxes.tensor for position in range(5)])
    assert (boxes[:, 2:] - boxes[:, :2]).amin(dim=1).max() == pytest.approx(800)


def test_a_damaged_image_is_reported_once(records, tmp_path, caplog):
    (broken := tmp_path / "broken.png").write_bytes(b"no image")
    damaged = records[1] | {"file_name": str(broken)}
    mosaics = mosaics_of([damaged, records[0]])
    classes = torch.cat([mosaics(position)["instances"].gt_classes for position in range(3)])
    assert set(classes.tolist()) == {0}
    assert caplog.text.count("It is left out") == 1
    with pytest.raises(InputError, match="None of the training images"):
        mosaics_of([damaged])


def test_a_set_too_large_to_keep_decodes_about_one_image_a_mosaic(records, monkeypatch):
    read, scene = [], PanoramaMapper.scene
    monkeypatch.setattr(PanoramaMapper, "scene", lambda *given: read.append(1) or scene(*given))
    mosaics = mosaics_of(records * 100, most_bytes=1)
    images = [mosaics(position)["image"] for position in range(40)]
    assert 20 < len(read) < 50
    assert mosaics_of(records * 100, most_bytes=1)(39)["image"].equal(images[39])


def test_sureness_follows_the_rank_of_a_score_within_its_class():
    scores = [(0, 0.999), (0, 0.95), (1, 0.4)]
    labels = [entry(BOXES[0], category, score=score, difficult=0) for category, score in scores]
    record = {"annotations": [*labels, entry(BOXES[0], difficult=0)]}
    add_sureness([record])
    assert record_labels(record, CAMERA).scores.tolist() == pytest.approx([1, 0.65, 1, 1])
