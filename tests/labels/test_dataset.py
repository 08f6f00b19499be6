import json

import pytest

from omni_d2.errors import InputError


def voc(*objects, size=(100, 50)):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    body = "".join(
        f"<object><name>{name}</name><bndbox>{corners.format(*box)}</bndbox></object>"
        for name, *box in objects
    )
    size = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation><owner><name>x</name></owner>{size}{body}</annotation>"


def coco(*files, **annotation):
    images = [{"id": f"id{i}", "file_name": file} for i, file in enumerate(files)]
    label = {"id": 1, "image_id": "id0", "category_id": 42, "bbox": [1, 2, 3, 4]} | annotation
    categories = [{"id": 42, "name": "car"}, {"id": 7, "name": "unused"}]
    return json.dumps({"images": images, "categories": categories, "annotations": [label]})


def names(dataset):
    return {split: [image.name for image in images] for split, images in dataset.splits.items()}


CAR = voc(("car", 1, 1, 10, 20))
VOC = {f"Annotations/{name}.xml": CAR for name in ("a", "b é")}
VOC |= {"JPEGImages/a.JPG": None, "JPEGImages/b é.png": None}


@pytest.mark.parametrize("lists", ["Main", "ImageSets/Main"])
def test_voc_with_lists_as_people_save_them(lists, load):
    dataset = load(VOC | {f"{lists}/train.txt": "\ufeffa.jpg\r\n\r\n", f"{lists}/val.txt": " b é "})
    assert (names(dataset), dataset.problems) == ({"train": ["a"], "val": ["b é"]}, [])
    assert dataset.classes == ["car"]
    assert dataset.images[0].labels[0].box == (0, 0, 10, 20)


@pytest.mark.parametrize(
    "layout",
    [
        ("annotations/instances_{}2017.json", "{}2017/{}"),
        ("{}/_annotations.coco.json", "{}/{}"),
        ("{}.json", "images/{1}"),
    ],
)
def test_coco_layouts(layout, load):
    files = {}
    for split, image in (("train", "a.jpg"), ("val", "b.jpg")):
        files |= {layout[0].format(split): coco(image), layout[1].format(split, image): None}
    dataset = load(files)
    assert (names(dataset), dataset.problems) == ({"train": ["a"], "val": ["b"]}, [])
    assert (dataset.classes, dataset.splits["val"][0].labels[0].box) == (["car"], (1, 2, 4, 6))


def test_360_indoor(load):
    document = {"boxes": [[0, 0, -1.5707963268, 0.7853981634, 20, 30, "lamp"]]}
    (image,) = load({"annotations/a.json": json.dumps(document), "images/a.jpg": None}).images
    assert image.labels[0].spherical_box == pytest.approx((-90, 45, 20, 30, 0))


def test_a_description_gives_splits_classes_and_camera(load):
    description = """
        classes: [no, car]
        camera: {latitude: [-30, 40]}
        splits: {train: {exclude: b*}, test: {include: [b*]}}
    """
    dataset = load(VOC | {"dataset.yaml": description})
    assert names(dataset) == {"train": ["a"], "test": ["b é"]}
    assert (dataset.classes, dataset.description.latitude) == (["no", "car"], (-30, 40))


@pytest.mark.parametrize(
    "files",
    [
        {"Main/trainval.txt": "a\nb é", "Main/val.txt": "b é"},
        {"Main/train.txt": "a", "Main/car_train.txt": "a 1\nb é -1", "Main/test.txt": "b é"},
        {"train.txt": "a", "eval.txt": "b é", "training_notes.txt": "Went well."},
        {"dataset.yml": "splits: {Train: {exclude: b*.png}, valid: {include: b*.png}}"},
        {
            "Main/train.txt": "a",
            "Main/val.txt": "b é",
            "Main/test.txt": "c",
            "Annotations/c.xml": voc(),
        },
    ],
)
def test_training_and_scoring_get_the_right_images(files, load):
    dataset = load(VOC | files)
    chosen = [names(dataset)[split] for split in (dataset.train_split, dataset.test_split)]
    assert chosen == [["a"], ["b é"]]


def test_a_coco_file_of_no_split_is_reported(load):
    dataset = load({"train.json": coco("a.jpg"), "more.json": coco("b.jpg"), "a.jpg": None})
    assert "unused labels" in [problem.kind for problem in dataset.problems]


def test_without_splits_a_fifth_is_held_out_for_good(load):
    few = names(load({f"{number}.xml": CAR for number in range(100)}))
    more = names(load({f"{number}.xml": CAR for number in range(200)}))
    assert 10 <= len(few["val"]) <= 30
    assert set(few["val"]) <= set(more["val"])
    assert set(few["train"]) <= set(more["train"])


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"Annotations/c.xml": CAR}, "missing image"),
        ({"JPEGImages/a.JPG": "text"}, "unreadable image"),
        ({"Annotations/c.xml": CAR[:60]}, "unreadable labels"),
        ({"Annotations/c.xml": voc(("car", 1, "x", 5, 5))}, "unreadable labels"),
        ({"Annotations/c.xml": '<!DOCTYPE a [<!ENTITY e "e">]>' + CAR}, "unreadable labels"),
        ({"Annotations/a.xml": voc(size=(200, 100))}, "wrong image size"),
        ({"Annotations/a.xml": voc(("car", 90, 1, 20, 9))}, "bad box"),
        ({"Annotations/a.xml": voc(("car", 1, 60, 20, 70))}, "bad box"),
        ({"Main/train.txt": "a", "Main/test.txt": "a"}, "overlapping splits"),
        ({"Main/train.txt": "a", "Main/test.txt": "z\nb é"}, "missing labels"),
        ({"Main/train.txt": "a", "Main/test.txt": ""}, "empty split"),
        ({"Annotations/a.xml": voc(("car", 10, 10, 450, 350))}, "bad box"),
        (
            {"Annotations/c.xml": CAR.replace("<own", "<filename>a.JPG</filename><own")},
            "missing image",
        ),
        ({"dataset.yaml": "classes: [Car]"}, "unknown class"),
    ],
)
def test_problems_are_listed(files, kind, load):
    lists = {"Main/train.txt": "a", "Main/test.txt": "b é"}
    problems = load(VOC | lists | files).problems
    assert [problem.kind for problem in problems if "in no split" not in problem.message] == [kind]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "Found no COCO, VOC, YOLO"),
        ({"a.json": coco("a.jpg", category_id=3)}, "category_id 3"),
        ({"a.json": coco("a.jpg", bbox=[1, 2])}, "bbox of annotation 1"),
        ({"a.json": "{"}, "a.json: it is not valid JSON"),
        ({"train_1.json": coco("a.jpg"), "train_2.json": coco("a.jpg")}, "could be the `train`"),
        (VOC | {"Main/train_1.txt": "a", "Main/train_2.txt": "b"}, "could be the `train` split"),
        ({"dataset.yaml": "splits:\r\n\ttrain: {}"}, "line 2 has a tab"),
        ({"dataset.yaml": "classes:\xa0[car]"}, "line 1 has a non-breaking"),
        ({"data.yaml": "train: .\nnames:\n\xa0\xa00: car"}, "line 3 has a non-breaking"),
        ({"dataset.yaml": "classes: [café]".encode("cp1252")}, "save it as UTF-8"),
        ({"dataset.yaml": ""}, "it is empty"),
        ({"dataset.yaml": "clases: [car]"}, "no key `clases`"),
        ({"dataset.yaml": "version: 2"}, "format version 1, not 2"),
        ({"dataset.yaml": "ignore: [a]\nignore: [b]"}, "`ignore` is given twice"),
        ({"dataset.yaml": "camera: {latitude: [0, 180]}"}, "within -90 to 90"),
    ],
)
def test_bad_input_is_named(files, message, load):
    with pytest.raises(InputError, match=message):
        load(files)


def test_real_360_indoor_centres_agree_with_their_pixels(real_data, load):
    for file in real_data.glob("labels/360indoor_*.json"):
        (image,) = load({"a.json": file.read_text()}).images
        rows = json.loads(file.read_text())["boxes"]
        for (x, y, *_), label in zip(rows, image.labels, strict=True):
            expected = x / 1920 * 360 - 180, 90 - y / 960 * 180
            assert label.spherical_box[:2] == pytest.approx(expected, abs=0.5)
