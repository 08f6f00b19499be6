import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from omni_d2.cli import main
from omni_d2.geometry import Equirectangular, load_camera
from omni_d2.labels import load_dataset
from omni_d2.labels.placing import with_halves_joined

WIDTH, HEIGHT = 400, 200
IDS = [0, 7, 42]
names = st.text("ab07 é=<&:#'\"車", min_size=1, max_size=4).filter(
    lambda name: name == name.strip()
)
boxes = st.tuples(*(st.integers(40, most).map(lambda n: n / 10) for most in (3950, 900, 900, 900)))
clear_of_the_edge = boxes.filter(lambda box: abs(box[0] + box[2] - WIDTH) > 3)
images = st.lists(
    st.tuples(st.sampled_from(IDS), clear_of_the_edge), max_size=3, unique_by=lambda x: x[0]
)


def objects(dataset):
    camera = Equirectangular(WIDTH, HEIGHT)
    return {
        split: [
            sorted(
                (x.name, [round(v, 2) for v in x.box]) for x in with_halves_joined(i.labels, camera)
            )
            for i in images
        ]
        for split, images in dataset.splits.items()
    }


def write(folder, classes, splits):
    for split, labelled in splits.items():
        (folder / split).mkdir()
        document = {"categories": [{"id": i, "name": n} for i, n in zip(IDS, classes, strict=True)]}
        document["images"] = [
            {"id": f"#{i}", "file_name": f"é {i}.JPG"} for i in range(len(labelled))
        ]
        document["annotations"] = [
            {"image_id": f"#{i}", "category_id": category, "bbox": box}
            for i, labels in enumerate(labelled)
            for category, box in labels
        ]
        (folder / f"{split}.json").write_text(json.dumps(document))
        for image in document["images"]:
            Image.new("L", (WIDTH, HEIGHT)).save(folder / split / image["file_name"])


@pytest.mark.parametrize("kind", ["coco", "voc", "yolo"])
@settings(max_examples=20)
@given(
    classes=st.lists(names, min_size=3, max_size=3, unique=True),
    splits=st.fixed_dictionaries(
        {k: st.lists(images, min_size=1, max_size=3) for k in ("train", "val")}
    ),
)
def test_every_format_reads_back_what_was_written(kind, tmp_path_factory, classes, splits):
    write(source := tmp_path_factory.mktemp("source"), classes, splits)
    copy = source / "copy"
    assert main(["convert", str(source), str(copy), "--to", kind]) == 0
    before, after = load_dataset(source), load_dataset(copy)
    assert (objects(after), after.classes, after.problems) == (objects(before), before.classes, [])
    (copy / "dataset.yaml").unlink()  # the format's own files say it all too
    assert objects(bare := load_dataset(copy)) == objects(before)
    if kind == "coco":
        assert bare.category_ids == dict(zip(classes, IDS, strict=True))
        assert [image.id for image in bare.images] == [image.id for image in before.images]


def test_the_camera_goes_along(mirror_scenes, tmp_path):
    assert main(["convert", str(mirror_scenes), str(tmp_path), "--to", "yolo"]) == 0
    assert load_camera(tmp_path / "camera.yaml") == load_camera(mirror_scenes / "camera.yaml")
    assert load_dataset(tmp_path).object_counts == load_dataset(mirror_scenes).object_counts
