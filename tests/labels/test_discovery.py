"""Data sets under any folder names, and this field's formats. Images are 100x50."""

import json

import pytest

from omni_d2.errors import InputError
from omni_d2.labels import load_dataset
from omni_d2.labels.identifiers import identifiers_in


def yolo(left):
    return f"0 {(left + 5) / 100} 0.5 0.1 0.4\n"


def voc(left, name="car"):
    box = f"<xmin>{left + 1}</xmin><ymin>16</ymin><xmax>{left + 10}</xmax><ymax>35</ymax>"
    return f"<annotation><object><name>{name}</name><bndbox>{box}</bndbox></object></annotation>"


def coco(left, *files, category=1):
    images = [{"id": 1000 * left + i, "file_name": file} for i, file in enumerate(files)]
    labels = [
        {"image_id": x["id"], "category_id": category, "bbox": [left, 15, 10, 20]} for x in images
    ]
    categories = [{"id": category, "name": f"class{category}"}]
    return json.dumps({"images": images, "annotations": labels, "categories": categories})


def lefts(dataset, split=None):
    """Where each usable image's boxes start, by its path."""
    images = dataset.splits[split] if split else dataset.images
    return {
        image.path.relative_to(dataset.description.root).as_posix(): [
            x.box[0] for x in image.labels
        ]
        for image in images
        if image.usable
    }


def kinds(dataset):
    return [problem.kind for problem in dataset.problems if problem.kind != "empty split"]


@pytest.mark.parametrize(
    ("labels", "images"),
    [
        ("annotations/{}.json", "{}"),
        ("annotations/instances_{}.json", "frames/{}"),
        ("{}.json", "{}"),
        ("site/{}/gt.json", "site/{}/img1"),
        ("{}/Annotations/0.xml", "{}/JPEGImages"),
        ("x/y/z/{}/0.xml", "x/y/z/{}"),
        ("boxes/{}/0.txt", "shots/{}"),
        ("{}/annotations/0.txt", "{}/pics"),
    ],
)
def test_recordings_whose_frames_share_names(labels, images, load):
    writer = {"json": lambda x: coco(x, "0.jpg"), "xml": voc, "txt": yolo}[labels.split(".")[1]]
    recordings = {"clip": 5, "clip_1": 10, "clip_10": 20, "Hall 2": 30}
    files = {labels.format(name): writer(left) for name, left in recordings.items()}
    expected = {f"{images.format(name)}/0.jpg": [left] for name, left in recordings.items()}
    dataset = load(files | dict.fromkeys(expected))
    assert (lefts(dataset), kinds(dataset)) == (expected, [])


def test_a_missing_frame_is_not_taken_from_another_recording_or_a_mask(load):
    files = {f"day{day}/{n}.jpg": None for day in (1, 2) for n in range(3) if (day, n) != (1, 2)}
    files |= {f"masks/{n}.png": None for n in range(3)}
    dataset = load(files | {"day1.json": coco(10, "0.jpg", "1.jpg", "2.jpg")})
    assert (set(lefts(dataset)), kinds(dataset)) == (
        {"day1/0.jpg", "day1/1.jpg"},
        ["missing image"],
    )


def test_labels_whose_recording_is_absent_take_no_other_ones_images(load):
    dataset = load({"gt/day0/a.xml": voc(10), "gt/day1/a.xml": voc(20), "day1/a.jpg": None})
    assert (lefts(dataset), kinds(dataset)) == ({"day1/a.jpg": [20]}, ["unused labels"])


def test_two_equally_likely_images_are_named(load):
    dataset = load({"x.json": coco(10, "a.jpg"), "left/a.jpg": None, "right/a.jpg": None})
    assert (lefts(dataset), kinds(dataset)) == ({}, ["ambiguous image"])


def test_stale_paths(load):
    stated = "D:\\old\\day1\\a.jpg", "/home/me/day2/a.jpg", "/home/me/day3/a.jpg", "old/b.jpeg"
    images = dict.fromkeys(["new/day1/a.jpg", "new/day2/a.jpg", "other/b.png"])
    dataset = load(images | {"x.json": coco(10, *stated)})
    assert (list(lefts(dataset)), kinds(dataset)) == (list(images), ["missing image"])


@pytest.mark.parametrize(
    "lists",
    [
        {"train.txt": "2019/r2/a.jpg\n2019/r2/b.jpg", "validation.txt": "2022/r2/a.jpg"},
        {"cfg/robots_train.txt": "/x/2019/r2/a.jpg\nb.jpg", "cfg/val.txt": "C:\\2022\\r2\\a.jpg"},
        {
            "obj.data": "train = ~/x/most.txt\nvalid  = data/rest.txt",
            "most.txt": "2019/r2/a.jpg\n2019/r2/b.jpg",
            "rest.txt": "2022/r2/a.jpg",
        },
    ],
)
def test_darknet_lists(lists, load):
    files = {"2019/r2/a.txt": yolo(10), "2022/r2/a.txt": yolo(20), "cfg/robots.names": "ball"}
    images = dict.fromkeys(["2019/r2/a.jpg", "2019/r2/b.jpg", "2022/r2/a.jpg"])
    dataset = load(files | images | lists)
    assert lefts(dataset, "train") == {"2019/r2/a.jpg": [10], "2019/r2/b.jpg": []}
    assert lefts(dataset, "val") == {"2022/r2/a.jpg": [20]}
    assert (dataset.classes, dataset.problems) == (["ball"], [])


def test_each_recording_may_have_its_own_lists(load):
    files = {f"{day}/{n}.xml": voc(10) for day in "xy" for n in "ab"}
    files |= {f"{day}/{n}.jpg": None for day in "xy" for n in "ab"}
    files |= {"x/train.txt": "a", "x/val.txt": "b", "y/Main/train.txt": "b", "y/Main/val.txt": "a"}
    assert list(lefts(load(files), "val")) == ["x/b.jpg", "y/a.jpg"]


def test_a_data_yaml_with_labels_in_another_folder_inside_a_wrapper(load):
    files = {"data.yaml": "names: [car]\ntrain: images/a\nval: images/b"}
    files |= {"annotations/a/0.txt": yolo(10), "annotations/b/0.txt": yolo(20)}
    files |= {"images/a/0.jpg": None, "images/b/0.jpg": None}
    dataset = load({f"export/{name}": content for name, content in files.items()})
    assert (lefts(dataset, "val"), dataset.problems) == ({"export/images/b/0.jpg": [20]}, [])


@pytest.mark.parametrize("stray", ["runs/detect/predict/labels", "labels_old", "runs/val/labels"])
def test_predictions_and_drafts_are_reported_not_trained_on(stray, load):
    files = {"labels/a.txt": yolo(10), "images/a.jpg": None, "images/b.jpg": None}
    dataset = load(files | {f"{stray}/b.txt": yolo(20), "runs/detect/predict/b.jpg": None})
    assert lefts(dataset) == {"images/a.jpg": [10], "images/b.jpg": []}
    assert kinds(dataset) == ["unused labels"]


@pytest.mark.parametrize("stray", ["runs/detect/exp", "day1_predictions", "backup/day1"])
def test_by_products_are_no_recording(stray, load):
    files = {"day1/a.txt": yolo(10), f"{stray}/a.txt": yolo(20)}
    dataset = load(files | {"day1/a.jpg": None, f"{stray}/a.jpg": None})
    assert (lefts(dataset), kinds(dataset)) == ({"day1/a.jpg": [10]}, ["unused labels"])


def test_labels_that_are_named_like_predictions_count_if_there_are_no_others(load):
    assert lefts(load({"runs/1/a.txt": yolo(10), "runs/1/a.jpg": None})) == {"runs/1/a.jpg": [10]}


def test_predictions_beside_a_coco_file(load):
    files = {"labels.json": coco(10, "a.jpg"), "detections.json": coco(20, "a.jpg"), "a.jpg": None}
    assert lefts(load(files)) == {"a.jpg": [10]}


@pytest.mark.parametrize(
    "labels",
    [
        {"labels/day1/a.txt": yolo(10)},
        {"labels/day1/a.txt": yolo(10), "train.txt": "a"},
        {"Annotations/day1/a.xml": voc(10), "ImageSets/Main/train.txt": "a"},
        {"all.json": coco(10, "a.jpg")},
    ],
)
@pytest.mark.parametrize("copy", [{"copy/a.txt": yolo(20)}, {"copy/x.json": coco(20, "a.jpg")}])
def test_a_copy_inside_a_set_does_not_double_it(labels, copy, load):
    dataset = load(labels | copy | {"images/day1/a.jpg": None, "copy/a.jpg": None})
    assert (lefts(dataset), kinds(dataset)) == ({"images/day1/a.jpg": [10]}, ["unused labels"])


def test_lists_may_lead_out_of_the_usual_place(load):
    files = {"data/obj/a.txt": yolo(10), "more/b.txt": yolo(20), "train.txt": "data/obj/a.jpg"}
    dataset = load(files | {"data/obj/a.jpg": None, "more/b.jpg": None, "val.txt": "more/b.jpg"})
    assert (lefts(dataset, "val"), dataset.problems) == ({"more/b.jpg": [20]}, [])


def test_other_folders_beside_yolos_images_are_no_backgrounds(load):
    dataset = load({"labels/a.txt": yolo(10), "a.jpg": None, "b.jpg": None, "masks/a.png": None})
    assert lefts(dataset) == {"a.jpg": [10], "b.jpg": []}


def test_loafs_files_for_parts_of_a_split_give_way_to_the_whole(load):
    parts = {"train": (10, "a.jpg"), "val": (20, "b.jpg", "c.jpg")}
    parts |= {"val-seen": (30, "b.jpg"), "val-unseen": (40, "c.jpg")}
    files = {f"annotations/1k/instances_{name}.json": coco(*each) for name, each in parts.items()}
    dataset = load(files | dict.fromkeys(["1k/train/a.jpg", "1k/val/b.jpg", "1k/val/c.jpg"]))
    assert lefts(dataset, "val") == {"1k/val/b.jpg": [20], "1k/val/c.jpg": [20]}
    assert kinds(dataset) == ["unused labels"]


def test_yolo_splits_that_share_a_folder_of_images_take_none_of_each_other(load):
    files = {"labels/train/a.txt": yolo(10), "labels/test/b.txt": yolo(20)}
    dataset = load(files | {f"images/{name}.jpg": None for name in "abc"})
    assert lefts(dataset, "train") == {"images/a.jpg": [10], "images/c.jpg": []}
    assert lefts(dataset, "test") == {"images/b.jpg": [20]}


def test_a_split_may_lie_deeper_than_another(load):
    files = {"train/a.xml": voc(10), "val/r3/a.xml": voc(20)}
    dataset = load(files | {"train/a.jpg": None, "val/r3/a.jpg": None})
    assert (lefts(dataset, "val"), dataset.problems) == ({"val/r3/a.jpg": [20]}, [])


def test_of_several_formats_yolo_is_the_last_choice(load):
    dataset = load({"x.json": coco(10, "a.jpg"), "labels/a.txt": yolo(20), "images/a.jpg": None})
    assert (lefts(dataset), kinds(dataset)) == ({"images/a.jpg": [10]}, ["unused labels"])


def test_a_folder_of_backgrounds_counts_once(load):
    files = {"labels/x/a.txt": yolo(10), "labels/y/b.txt": yolo(20)}
    dataset = load(files | dict.fromkeys(["images/x/a.jpg", "images/y/b.jpg", "images/z/c.jpg"]))
    assert sorted(image.name for image in dataset.images) == ["a", "b", "c"]


def test_stale_paths_in_the_list_of_a_data_yaml(load):
    files = {"data.yaml": "names: [car]\ntrain: all.txt", "all.txt": "/old/frames/a.jpg"}
    dataset = load(files | {"images/day1/a.jpg": None, "labels/day1/a.txt": yolo(10)})
    assert (lefts(dataset), kinds(dataset)) == ({"images/day1/a.jpg": [10]}, [])


def test_labels_outside_the_root_and_one_label_file_in_a_subfolder(write):
    files = {"annotations/1k/x.json": coco(10, "a.jpg"), "images/1k/a.jpg": None}
    files |= {"images/2k/a.jpg": None}
    files |= {"images/1k/dataset.yml": "splits: {all: {labels: ../../annotations/1k/x.json}}"}
    root = write(files)
    assert lefts(load_dataset(root / "images/1k")) == {"a.jpg": [10]}
    (root / "images/1k/dataset.yml").unlink()
    assert lefts(load_dataset(root / "annotations/1k/x.json")) == {"images/1k/a.jpg": [10]}


def test_class_lists_that_disagree_are_reported(load):
    lists = {
        "data.yaml": "names: [car, bus]",
        "labels/classes.txt": "bus\ncar",
        "x.names": "car\nbus",
    }
    dataset = load(lists | {"labels/a.txt": yolo(10), "images/a.jpg": None})
    assert (dataset.classes, kinds(dataset)) == (["car"], ["class lists disagree"])
    assert "classes.txt: class 0 is `bus` in it, but `car` in" in str(dataset.problems[0])


def test_found_no_labels_says_what_was_passed_over_and_why(load):
    files = {"a.jpg": None, "a.txt": "Car 0 0 -1.5 10 20", "via.json": '{"_via_settings": 1}'}
    files |= {"b/gone.txt": yolo(10), "c.csv": "", "d/camera.yaml": "", "d/a.xml": voc(10)}
    with pytest.raises(InputError) as error:
        load(files)
    reasons = "a.txt: its lines are neither", "via.json: it has the keys _via_settings"
    for reason in (*reasons, "gone.txt: no image has its name", "c.csv", "its own camera file"):
        assert reason in str(error.value)


@pytest.mark.parametrize(("encoding", "name"), [("GBK", "行人"), ("Shift_JIS", "歩行者")])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, name, load):
    content = f'<?xml version="1.0" encoding="{encoding}"?>{voc(10, name)}'.encode(encoding)
    assert load({"a.xml": content, "a.jpg": None}).classes == [name]


def test_jrdb(load):
    def frame(box, **attributes):
        people = [{"label_id": "pedestrian:3", "box": box, "attributes": attributes}]
        return json.dumps({"labels": {"0.jpg": people}})

    files = {
        "labels/labels_2d_stitched/hall_0.json": frame([10, 5, 8, 30]),
        "labels/labels_2d_stitched/lane_0.json": frame([95, 5, 8, 30], no_eval=True),
        "labels/labels_2d_head_stitched/hall_0.json": frame([12, 5, 4, 4]),
        "labels/labels_2d/hall_0_image0.json": frame([1, 1, 8, 30]),
        "labels/labels_3d/hall_0.json": frame({"cx": 1}),
    }
    folders = "image_0/hall_0", "image_stitched/hall_0", "image_stitched/lane_0"
    dataset = load(files | {f"images/{folder}/0.jpg": None for folder in folders})
    labels = [(x.name, x.box, x.difficult) for image in dataset.images for x in image.labels]
    assert labels == [
        ("pedestrian", (10, 5, 18, 35), False),
        ("pedestrian", (95, 5, 103, 35), True),
    ]
    assert list(lefts(dataset)) == [f"images/{folder}/0.jpg" for folder in folders[1:]]


def test_jrdb_2022_is_read_for_its_people_and_not_for_their_heads(write):
    people = {"labels": {"0.jpg": [{"label_id": "pedestrian:3", "box": [10, 5, 8, 30]}]}}
    files = {"labels/labels_2d_activity_social_stitched/hall_0.json": json.dumps(people)}
    for task in ("head_stitched", "pose_stitched_coco", "panoptic_stitched_CW"):
        files[f"labels/labels_2d_{task}/hall_0.json"] = coco(20, "image_stitched/hall_0/0.jpg")
    root = write(files | {"images/image_stitched/hall_0/0.jpg": None})
    assert lefts(load_dataset(root)) == {"images/image_stitched/hall_0/0.jpg": [10]}


def test_woodscape(load):
    files = {"box_2d_annotations/1_FV.txt": "traffic_sign,4,10,20,30,40\r\n"}
    files |= {"rgb_images/1_FV.png": None, "semantic_annotations/gtLabels/1_FV.png": None}
    (image,) = load(files).images
    assert image.path.parent.name == "rgb_images"
    assert [(x.name, x.box) for x in image.labels] == [("traffic_sign", (10, 20, 30, 40))]


def test_label_studio(load):
    size = {"original_width": 100, "original_height": 50}
    box = {"x": 10, "y": 20, "width": 30, "height": 40}
    results = [
        {"id": "1", "value": box},
        {"id": "1", "value": box | {"labels": ["car"]}},
        {"id": "2", "value": {"points": [[1, 2], [9, 2], [5, 8]], "polygonlabels": ["sign"]}},
        {
            "id": "3",
            "value": {"x": 50, "y": 50, "radiusX": 5, "radiusY": 8, "ellipselabels": ["o"]},
        },
        {"id": "4", "value": {"x": 50, "y": 50, "width": 1, "keypointlabels": ["nose"]}},
    ]
    done, skipped = {"result": [size | x for x in results]}, {"result": [], "was_cancelled": True}
    tasks = [
        {"data": {"image": "/data/upload/1/0a1b2c3d-a%20b.png"}, "annotations": [done, skipped]},
        {"data": {"img": "/data/local-files/?d=x/c.png"}, "annotations": [{"result": []}]},
        {"data": {"image": "s3://x/d.png"}, "annotations": []},
    ]
    dataset = load({"p.json": json.dumps(tasks), "a b.png": None, "c.png": None, "d.png": None})
    assert lefts(dataset) == {"a b.png": [10, 1, 45], "c.png": []}
    assert [x.box[1:] for x in dataset.images[0].labels] == [(10, 40, 30), (1, 9, 4), (21, 55, 29)]
    assert kinds(dataset) == ["unused shape", "unlabelled image"]
    short = [{"image": "c.png", "annotation_id": 1, "label": [size | box | {"labels": ["car"]}]}]
    assert lefts(load({"p.json": json.dumps(short)})) == {"c.png": [10]}


def test_label_studios_uploads_under_their_old_names_after_a_task_that_is_not_done(load):
    region = {"original_width": 100, "original_height": 50, "rectanglelabels": ["car"]}
    region |= {"x": 10, "y": 20, "width": 30, "height": 40}
    done = {"image": "/data/upload/1/0a1b2c3d-My_day_1.png", "annotation_id": 1, "label": [region]}
    tasks = [{"image": "/data/upload/1/0a1b2c3d-b.png", "id": 1}, done]
    dataset = load({"p.json": json.dumps(tasks), "My day (1).png": None, "b.png": None})
    assert (lefts(dataset), kinds(dataset)) == ({"My day (1).png": [10]}, ["unlabelled image"])


@pytest.mark.parametrize("folder", ["day1", "images", "images/day1"])
def test_an_unlabelled_recording_gets_no_other_ones_ids(folder, write):
    files = {"annotations/day1.json": coco(10, "0.jpg"), "day2/0.jpg": None}
    root = write(files | {f"{folder}/0.jpg": None})
    found = identifiers_in(root, list(root.rglob("0.jpg")))
    assert found == {root / folder / "0.jpg": (10000, {"class1": 1})}


@pytest.mark.parametrize("labels", ["annotations/instances_{}.json", "{}/_annotations.coco.json"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_the_ids_of_one_image_are_those_of_the_whole_set(labels, mark, write):
    files = {labels.format("train"): coco(10, "a.jpg", category=7), "train/a.jpg": None}
    files |= {labels.format("val"): mark + coco(20, "a.jpg", category=9), "val/a.jpg": None}
    root = write(files | {"other/a.jpg": None, "val/b.jpg": None})
    ids = {"class7": 7, "class9": 9}
    assert load_dataset(root).category_ids == ids
    assert identifiers_in(root, list(root.glob("*/*.jpg"))) == {
        root / "train/a.jpg": (10000, ids),
        root / "val/a.jpg": (20000, ids),
    }


def test_the_ids_of_yolo_come_from_its_list_alone(write):
    files = {"images/val/a.jpg": None, "images/val/b.jpg": None, "labels/val/a.txt": "broken"}
    root = write(files | {"data.yaml": "names: [bus, car]"})
    expected = {root / f"images/val/{name}.jpg": (name, {"bus": 0, "car": 1}) for name in "ab"}
    assert identifiers_in(root, list(expected)) == expected


def test_a_recording_leaves_its_ids_to_the_set_that_names_the_classes(write):
    root = write({"day/r2/a.jpg": None, "day/r2/a.txt": yolo(10)})
    image = root / "day/r2/a.jpg"
    assert identifiers_in(image.parent, [image]) == {image: ("a", {"0": 0})}
    write({"obj.names": "ball"})
    assert identifiers_in(image.parent, [image]) == {}
    assert identifiers_in(root, [image]) == {image: ("a", {"ball": 0})}


@pytest.mark.parametrize("broken", ["x.json", "dataset.yaml"])
def test_faulty_labels_give_no_ids_and_no_error(broken, write):
    root = write({"a.jpg": None, broken: '{"images": [{'})
    assert identifiers_in(root, [root / "a.jpg"]) == identifiers_in(root / "no", []) == {}
