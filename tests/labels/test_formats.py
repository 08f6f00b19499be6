"""YOLO, LabelMe and CVAT, laid out as their tools export them. Images are 100x50."""

import json
import unicodedata

import pytest

from omni_d2.errors import InputError
from omni_d2.labels import load_dataset

CAR = "1 0.3 0.5 0.2 0.4\n"
NAMES = "names: [person, car]\n"


def contents(dataset):
    return {
        split: {image.name: [(label.name, label.box) for label in image.labels] for image in images}
        for split, images in dataset.splits.items()
    }


def kinds(dataset):
    return [problem.kind for problem in dataset.problems]


@pytest.mark.parametrize(
    ("images", "labels", "more"),
    [
        ("images/{}", "labels/{}", {"data.yaml": NAMES + "train: images/train\nval: images/val"}),
        (
            "images/{}/day1",
            "labels/{}/day1",
            {"x.yml": NAMES + "train: images/train\nval: [images/val]"},
        ),
        (
            "images/{}",
            "labels/{}",
            {
                "dataset.yaml": "path: C:\\x\ntrain: images\\train\nval: /x/images/val\n"
                "test:\nnames:\n  1: car\n  0: person"
            },
        ),
        (
            "{}/images",
            "{}/labels",
            {"data.yaml": NAMES + "train: ../train/images\nval: ../val/images"},
        ),
        ("{}/images", "{}/labels", {"data.yaml": NAMES}),
        ("images/{}", "labels/{}", {"classes.txt": "\ufeffperson\r\ncar\r\n\r\n"}),
        ("{}", "{}", {"classes.txt": "person\ncar"}),
        ("obj_{}_data", "obj_{}_data", {"obj.names": "person\ncar"}),
        (
            "images",
            "labels",
            {
                "data.yaml": NAMES + "train: train.txt\nval: val.txt",
                "train.txt": "./images/a.JPG\n./images/empty.png",
                "val.txt": "data/images/b é.tif",
            },
        ),
    ],
)
def test_yolo_layouts(images, labels, more, load):
    files = {f"{images.format('train')}/{name}": None for name in ("a.JPG", "empty.png")}
    files |= {f"{images.format('val')}/b é.tif": None, f"{labels.format('train')}/a.txt": CAR}
    files[f"{labels.format('val')}/b é.txt"] = "\ufeff0.0\t.5  .5 1 1 0.93\r\n\r\n"
    dataset = load(files | more)
    assert contents(dataset) == {
        "train": {"a": [("car", (20, 15, 40, 35))], "empty": []},
        "val": {"b é": [("person", (0, 0, 100, 50))]},
    }
    assert (dataset.problems, dataset.category_ids) == ([], {"person": 0, "car": 1})


def yolo(line, description=NAMES):
    return {"images/a.jpg": None, "labels/a.txt": line, "data.yaml": description}


def test_yolo_polygons_and_poses(load):
    (label,) = load(yolo("0 .1 .2 .3 .2 .2 .8")).images[0].labels
    assert (label.box, label.polygon) == ((10, 10, 30, 40), (10, 10, 30, 10, 20, 40))
    (label,) = load(yolo(CAR.strip() + " .9 .9 2", NAMES + "kpt_shape: [1, 3]")).images[0].labels
    assert label.box == (20, 15, 40, 35)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 .5 .5 .1 .1", "no class number 2"),
        ("0 50 25 10 10", "shares"),
        ("0 0,5 0,5 1 1", "numbers"),
    ],
)
def test_a_bad_yolo_line_is_named(line, cause, load):
    assert cause in load(yolo(line)).problems[0].message


def test_yolo_without_class_names_has_numbers_as_names(load):
    dataset = load({"images/a.jpg": None, "labels/a.txt": CAR + "10 .5 .5 .1 .1\n2 .5 .5 .1 .1"})
    assert (dataset.classes, dataset.category_ids) == (["1", "2", "10"], {"1": 1, "2": 2, "10": 10})
    assert "classes.txt" in dataset.notes[0]


def test_a_val_split_that_repeats_train_is_held_out_anew(load):
    files = {f"images/{number}.jpg": None for number in range(20)}
    dataset = load(files | {"data.yaml": NAMES + "train: images\nval: images"})
    assert dataset.split_by_us
    assert len(dataset.splits["train"]) + len(dataset.splits["val"]) == 20


def labelme(*shapes):
    keys = "label", "shape_type", "points", "group_id"
    shapes = [dict(zip(keys, shape, strict=False)) for shape in shapes]
    document = {"shapes": shapes, "imagePath": "..\\old\\name.jpg"}
    return json.dumps(document | {"imageWidth": 100, "imageHeight": 50})


@pytest.mark.parametrize(
    ("shapes", "boxes"),
    [
        ([("a", "rectangle", [[40.5, 30], [10, 5]])], [(10, 5, 40.5, 30)]),
        ([("a", "polygon", [[1, 9], [5, 2], [8, 7]]), ("a", "point", [[3, 3]])], [(1, 2, 8, 9)]),
        ([("a", "circle", [[20, 20], [23, 24]])], [(15, 15, 25, 25)]),
        ([("a", "polygon", [[x, 5], [x, 9], [x + 5, 9]], 0) for x in (10, 30)], [(10, 5, 35, 9)]),
        ([("a", "rectangle", [[x, 5], [9, 9]], 0) for x in (1, 3)], [(1, 5, 9, 9), (3, 5, 9, 9)]),
        ([("a", "polygon", [[x, 5], [x, 9], [x + 5, 9]], 3) for x in (0, 95)], [(95, 5, 105, 9)]),
        ([], []),
    ],
)
def test_labelme_shapes(shapes, boxes, load):
    (image,) = load({"x.json": labelme(*shapes), "x.png": None}).images
    assert image.usable
    assert [label.box for label in image.labels] == [pytest.approx(box) for box in boxes]


def test_one_broken_or_absent_labelme_file_costs_only_its_image(load):
    files = {"a.json": labelme(), "b.json": "{", "a.jpg": None, "b.jpg": None, "c.jpg": None}
    dataset = load(files)
    assert [image.name for image in dataset.images] == ["a"]
    assert kinds(dataset) == ["unreadable labels", "empty split", "unlabelled image"]


def cvat(*images):
    body = "".join(
        f'<image name="{name}" width="100" height="50" subset="{subset}">{shapes}</image>'
        for name, subset, shapes in images
    )
    return f"<annotations><version>1.1</version>{body}</annotations>"


BOX = '<box label="a" xtl="10" ytl="20" xbr="30.5" ybr="30" {}/>'


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (BOX.format(""), (10, 20, 30.5, 30)),
        (BOX.format('rotation="90.0"'), (15.25, 14.75, 25.25, 35.25)),
        ('<polygon label="a" points="1,9;5,2;8,7"/>', (1, 2, 8, 9)),
        ('<ellipse label="a" cx="20" cy="20" rx="8" ry="4"/>', (12, 16, 28, 24)),
        ('<mask label="a" rle="1, 5" left="2" top="3" width="3" height="2"/>', (2, 3, 5, 5)),
    ],
)
def test_cvat_shapes(shape, box, load):
    dataset = load({"annotations.xml": cvat(("d/a.jpg", "", shape)), "images/d/a.jpg": None})
    assert dataset.images[0].usable
    assert dataset.images[0].labels[0].box == pytest.approx(box)


def test_a_cvat_projects_subsets_are_splits(load):
    document = cvat(("frame_0", "Train", BOX.format("")), ("frame_0", "Validation", ""))
    files = {f"images/{subset}/frame_0.PNG": None for subset in ("Train", "Validation")}
    dataset = load(files | {"annotations.xml": document})
    expected = {"train": {"frame_0": [("a", (10, 20, 30.5, 30))]}, "val": {"frame_0": []}}
    assert (contents(dataset), dataset.problems) == (expected, [])


def test_real_cvat(real_data):
    dataset = load_dataset(real_data / "labels/cvat_images.xml")
    assert [[label.box for label in image.labels] for image in dataset.images] == [
        [(0, 2, 4, 4)],
        [],
    ]


def test_coco_finds_files_of_another_case_or_spelling_of_accents(load):
    images = [{"id": 1, "file_name": "é.jpg"}]
    document = json.dumps({"images": images, "categories": []})
    assert load({"x.json": document, unicodedata.normalize("NFD", "é.JPG"): None}).images[0].usable


def test_coco_parts_at_both_edges_are_one_box_across_the_seam(load):
    parts = [[0, 5, 8, 5, 8, 20], [90, 5, 100, 5, 100, 20]]
    label = {"image_id": 1, "category_id": 0, "bbox": [0, 5, 100, 15], "segmentation": parts}
    images = [{"id": 1, "file_name": "a.jpg", "width": 100, "height": 50}]
    document = {"images": images, "categories": [{"id": 0, "name": "a"}], "annotations": [label]}
    dataset = load({"x.json": json.dumps(document), "a.jpg": None})
    assert dataset.images[0].labels[0].box == (90, 5, 108, 20)


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(30))
ENTITIES = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 9}">' for i in range(30))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"dataset.yaml": ALIASES + "classes: *a30"}, "aliases"),
        ({"data.yaml": ALIASES + "names: *a30"}, "aliases"),
        ({"dataset.yaml": "[" * 10**5}, "nests"),
        (
            {"x.xml": f'<!DOCTYPE a [<!ENTITY e0 "x">{ENTITIES}]><annotations>&e30;</annotations>'},
            "entities",
        ),
        ({"x.xml": "<annotations><track/></annotations>"}, "CVAT for images"),
    ],
)
def test_bombs_and_other_formats_are_refused(files, message, load):
    with pytest.raises(InputError, match=message):
        load(files)


SHAPE = labelme(("car", "rectangle", [[20, 15], [40, 35]]))
VOC = "<annotation><object><name>car</name><bndbox><xmin>21</xmin><ymin>16</ymin>"
VOC += "<xmax>40</xmax><ymax>35</ymax></bndbox></object></annotation>"
CLASSES = {"classes.txt": "person\ncar"}
DATA = NAMES + "train: images/train\n"


def coco(*files):
    images = [{"id": i, "file_name": file} for i, file in enumerate(files)]
    labels = [{"image_id": x["id"], "category_id": 1, "bbox": [20, 15, 20, 20]} for x in images]
    return json.dumps(
        {"images": images, "categories": [{"id": 1, "name": "car"}], "annotations": labels}
    )


@pytest.mark.parametrize(
    ("labels", "images"),
    [
        (
            {"Annotations/a.xml": VOC, "Annotations/d/b.xml": VOC},
            "JPEGImages/a.jpg JPEGImages/d/b.jpg",
        ),
        (
            {"Annotations/a.xml": VOC, "Annotations/b.xml": VOC},
            "images/train/a.jpg images/val/b.jpg",
        ),
        ({"day1/a.json": SHAPE, "day2/b.json": SHAPE}, "day1/a.jpg day2/b.jpg"),
        ({"a.json": SHAPE, "test/b.json": SHAPE}, "a.jpg test/b.jpg"),
        ({"a.json": SHAPE, "b.xml": VOC, "a.jpg.aux.xml": "<PAMDataset/>"}, "a.jpg b.jpg"),
        (CLASSES | {"labels/a.txt": CAR, "labels/d/b.txt": CAR}, "images/a.jpg images/d/b.jpg"),
        (
            CLASSES | {"data/a.txt": CAR, "data/b.txt": CAR, "results.json": "[]"},
            "data/a.jpg data/b.jpg",
        ),
        (
            CLASSES | {"labels/a.TXT": CAR, "labels/b.jpg.txt": CAR, "labels/README.txt": "Hi"},
            "images/a.jpg images/b.jpg",
        ),
        (
            {
                "data.yaml": NAMES + "train: Images/t\nValidation: Images/v",
                "Labels/t/a.txt": CAR,
                "Labels/v/b.txt": CAR,
            },
            "Images/t/a.jpg Images/v/b.jpg",
        ),
        (
            {"annotations/instances_default.json": coco("a.jpg", "b.jpg")},
            "images/default/a.jpg images/default/b.jpg",
        ),
        ({"x.json": coco("/home/x/1/a.jpg", "C:\\data\\b.jpg")}, "images/a.jpg images/b.jpg"),
        ({"instances_train.json": coco("a.jpg"), "val.json": coco("b.jpg")}, "a.jpg b.jpg"),
        (
            {
                "train.json": coco("a.jpg", "b.jpg"),
                "metrics.json": "{}\n{}",
                "eval/results.json": "[]",
            },
            "a.jpg b.jpg",
        ),
    ],
)
def test_no_label_is_lost_in_an_untidy_folder(labels, images, load):
    dataset = load(labels | dict.fromkeys(images.split()))
    found = {name: boxes for split in contents(dataset).values() for name, boxes in split.items()}
    assert found == {name: [("car", (20, 15, 40, 35))] for name in "ab"}
    assert set(kinds(dataset)) <= {"empty split"}


@pytest.mark.parametrize(
    "labels",
    [
        {"x.json": coco("a.jpg", "b.jpg"), "train.txt": "a", "test.txt": "b"},
        {"instances_default.json": coco("a.jpg"), "instances_Test.json": coco("b.jpg")},
        {"a.xml": VOC, "b.xml": VOC, "Main/default.txt": "a", "Main/Test.txt": "b"},
        {"x.xml": cvat(("a.jpg", "default", ""), ("b.jpg", "Test", ""))},
    ],
)
def test_a_named_test_split_is_never_trained_on(labels, load):
    splits = contents(load(labels | {"a.jpg": None, "b.jpg": None}))
    assert {name: list(images) for name, images in splits.items()} == {
        "train": ["a"],
        "test": ["b"],
    }


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        (
            {"data.yaml": DATA, "labels/train/a.txt": CAR, "labels/train/b.txt": CAR},
            "missing image",
        ),
        ({"data.yaml": DATA, "labels/training/b.txt": CAR}, "missing labels"),
        ({"data.yaml": DATA + "test: ../test/images", "labels/train/a.txt": CAR}, "missing image"),
        ({"train.json": coco("a.jpg"), "old/b.json": SHAPE}, "unused labels"),
        ({"images/train/a.json": labelme(("a", "line", [[1, 1], [9, 9]]))}, "unused shape"),
    ],
)
def test_what_is_left_out_is_reported(files, kind, load):
    assert kind in kinds(load(files | {"images/train/a.jpg": None}))


def test_cvats_rotation_counts_in_its_coco_export(load):
    document = json.loads(coco("a.jpg"))
    document["annotations"][0] |= {"bbox": [10, 20, 40, 10], "attributes": {"rotation": 90.0}}
    (image,) = load({"x.json": json.dumps(document), "a.jpg": None}).images
    assert image.labels[0].box == pytest.approx((25, 5, 35, 45))
