"""Angles and rotated boxes, as each format states them. Images are 128x128 unless they say."""

import json
import math

import cv2
import numpy as np
import pytest

from omni_d2.errors import InputError
from omni_d2.labels.cameras import stated_camera
from omni_d2.labels.placing import add_implied_boxes, place_labels

CAMERA = "model: fisheye\nsize: [128, 128]\nradius: 64\nfov: 180\nmount: {height: 3, pitch: -90}"
OVERHEAD = {"a.jpg": (128, 128), "camera.yaml": CAMERA}
BOX = "0 0.6875 0.3125 0.125 0.1875"  # (88, 40), 16 wide and 24 high
UPRIGHT = "<bndbox><xmin>81</xmin><ymin>29</ymin><xmax>96</xmax><ymax>52</ymax>{}</bndbox>"
ROTATED = "<robndbox><cx>88</cx><cy>40</cy><w>16</w><h>24</h><angle>{}</angle></robndbox>"


def voc(shape):
    return {"a.xml": f"<annotation><object><name>p</name>{shape}</object></annotation>"}


def coco(**annotation):
    label = {"image_id": 1, "category_id": 1, "bbox": [80, 28, 16, 24]} | annotation
    document = {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": [label]}
    return {"x.json": json.dumps(document | {"categories": [{"id": 1, "name": "p"}]})}


def described(text):
    return {"dataset.yaml": text}


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": f"{BOX} 45.0"},
        {"a.txt": f"{BOX} {math.pi * 5 / 4}"},
        {"a.txt": f"{BOX} -135"},
        {"a.txt": f"{BOX} 45 0.9"},
        {"a.txt": f"{BOX} 0.785398"} | described("columns: [angle]"),
        {"a.txt": f"{BOX} 45"} | described("angles: degrees"),
        {"a.txt": f"{BOX} .9 -45 7"}
        | described("columns: score, angle, track\nangles: degrees anticlockwise"),
        {"a.txt": BOX} | described("boxes: radial"),
        voc(UPRIGHT.format("")) | described("boxes: radial"),
        voc(UPRIGHT.format("<angle>45</angle>")) | described("angles: degrees"),
        voc(ROTATED.format(math.pi / 4)),
        voc(ROTATED.format(45)) | described("angles: degrees"),
        coco(rotated_box=[88, 40, 16, 24, -45]),
        coco(bbox=[88, 40, 16, 24, 45]),
        coco(bbox=[88, 40, 16, 24, -45], bbox_mode=4),
        coco(bbox=[88, 40, 16, 24, 0.785398]) | described("angles: radians"),
        coco(attributes={"theta": -0.785398}) | described("angles: [radians, counterclockwise]"),
    ],
)
def test_one_person_is_at_one_place_in_every_format(files, load):
    dataset = load(OVERHEAD | files)
    placed = place_labels(dataset.images, stated_camera(dataset.description))
    add_implied_boxes(placed)
    ((_, (label,)),) = placed
    *upright, degrees = label.rotated_box
    assert (*upright, degrees % 180) == pytest.approx((88, 40, 16, 24, 45), abs=1e-3)
    corners = cv2.boxPoints(((88, 40), (16, 24), 45))
    assert label.box == pytest.approx((*corners.min(0), *corners.max(0)), abs=1e-2)
    feet = math.hypot(24, 24) - 12  # pixels from the centre, of which 64 are 90 degrees
    assert label.ground_box[0] == pytest.approx(3 * math.tan(feet / 64 * math.pi / 2), abs=0.01)


@pytest.mark.parametrize(
    ("files", "statement"),
    [
        ({"a.txt": f"{BOX} 0.785"}, "`columns: [score]`"),
        ({"a.txt": f"{BOX} 45"}, "`columns: [track]`"),
        ({"a.txt": f"{BOX} 3.0"}, "`angles: radians`"),
        ({"a.txt": f"{BOX} 0.785 0.9"}, "`columns: [angle, score]`"),
        (voc(UPRIGHT.format("") + "<rotation>45</rotation>"), "`angles: unused`"),
        (voc(ROTATED.format(45)), "`angles: degrees`"),
        (coco(angle=45), "`angles: unused`"),
        (coco(bbox=[88, 40, 16, 24, 0.785]), "`angles: radians`"),
    ],
)
def test_what_is_in_doubt_stops_with_the_line_that_settles_it(files, statement, load):
    with pytest.raises(InputError) as error:
        load(OVERHEAD | files)
    assert statement in str(error.value)


def test_on_a_panorama_the_doubt_is_a_note(load):
    dataset = load({"a.jpg": (128, 128), "a.txt": f"{BOX} 0.785", "classes.txt": "p"})
    assert dataset.images[0].labels[0].box == (80, 28, 96, 52)
    assert "taken for a score" in dataset.notes[0]


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": f"{BOX} .9 1"},
        {"a.txt": f"{BOX} 731"},
        {"a.txt": f"{BOX} .7 .3 2 0 0 0"},
        {"a.txt": f"{BOX} .9"} | described("columns: [box, score]"),
        {"a.txt": "0 .625 .21875 .75 .21875 .75 .40625 .625 .40625 .95"},
        {"a.txt": "0 .625 .21875 .75 .21875 .75 .40625 .625 .40625 .95 12"},
        coco(angle=45) | described("angles: unused"),
        coco(angle=0),
        coco(bbox=[80, 28, 96, 52], bbox_mode=0),
    ],
)
def test_scores_ids_and_keypoints_move_no_box(files, load):
    assert load(OVERHEAD | files).images[0].labels[0].box == (80, 28, 96, 52)


def test_one_split_settles_the_columns_of_another(load):
    files = {"train/a.txt": f"{BOX} 2.5", "val/a.txt": f"{BOX} 0.5", "camera.yaml": CAMERA}
    dataset = load(files | dict.fromkeys(("train/a.jpg", "val/a.jpg"), (128, 128)))
    assert dataset.splits["val"][0].labels[0].rotated_box[4] == pytest.approx(math.degrees(0.5))


def test_a_yolo_box_turns_in_pixels_not_in_shares(load):
    (label,) = load({"a.jpg": (200, 100), "a.txt": "0 .5 .5 .1 .4 90.0"}).images[0].labels
    assert label.box == (80, 40, 120, 60)


def test_radial_boxes_point_away_from_the_lens_not_the_middle_of_the_image(load):
    camera = {"camera.yaml": CAMERA + "\ncentre: [60, 40]"}
    dataset = load(OVERHEAD | camera | {"a.txt": BOX} | described("boxes: radial"))
    centre_x, centre_y = stated_camera(dataset.description).centre
    expected = 90 + math.degrees(math.atan2(40 - centre_y, 88 - centre_x))
    assert dataset.images[0].labels[0].rotated_box[4] == pytest.approx(expected)
    assert expected == pytest.approx(90, abs=2)


def test_what_is_not_used_is_named(load):
    assert "`rbox`" in load(OVERHEAD | coco(rbox=[88, 40, 16, 24, 45])).problems[0].message
    loaf = coco(rotated_box=[88, 40, 16, 24, -45], camera_height=350, ignore=1)
    dataset = load(OVERHEAD | loaf)
    assert "`camera_height`" in dataset.notes[0]
    assert dataset.images[0].labels[0].difficult


def test_a_polygon_in_voc_is_kept(load):
    polygon = (
        "<polygon><x1>80</x1><y1>28</y1><x2>96</x2><y2>30</y2><x3>90</x3><y3>52</y3></polygon>"
    )
    (label,) = load(OVERHEAD | voc(UPRIGHT.format("") + polygon)).images[0].labels
    assert label.polygon == (80, 28, 96, 30, 90, 52)


@pytest.mark.parametrize("degrees", [30, 135, 300])
def test_label_studio_turns_a_box_about_its_corner(degrees, load):
    value = {"x": 50, "y": 40, "width": 10, "height": 30, "rotation": degrees, "labels": ["p"]}
    result = {"original_width": 200, "original_height": 100, "value": value}
    tasks = [{"data": {"image": "a.jpg"}, "annotations": [{"result": [result]}]}]
    (label,) = load({"a.jpg": (200, 100), "x.json": json.dumps(tasks)}).images[0].labels
    upright = np.array([[100, 40, 1], [120, 40, 1], [120, 70, 1], [100, 70, 1]])
    corners = upright @ cv2.getRotationMatrix2D((100, 40), -degrees, 1).T
    assert label.box == pytest.approx((*corners.min(0), *corners.max(0)))


@pytest.mark.parametrize(
    "line", ["columns: [width]", "angles: degrees radians", "boxes: turned", "crowds: 1"]
)
def test_a_wrong_statement_is_refused(line, load):
    with pytest.raises(InputError, match=f"`{line.partition(':')[0]}` should be"):
        load(described(line))
