"""However a label file is damaged, reading it ends in labels, problems or an `InputError`."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from omni_d2.cli import main
from omni_d2.errors import InputError
from omni_d2.labels import load_dataset
from omni_d2.labels.identifiers import identifiers_in

ANNOTATION = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 40], "iscrowd": 0}
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 100, "height": 50}],
    "categories": [{"id": 1, "name": "car"}],
    "annotations": [
        ANNOTATION | {"area": 9, "attributes": {"rotation": 10}},
        ANNOTATION | {"rotated_box": [20, 20, 5, 9, 30], "spherical_box": [0, 0, 9, 9]},
        ANNOTATION | {"segmentation": [[1, 2, 9, 2, 5, 8]], "ground_box": [2, 0, 1, 2]},
    ],
}
REGION = {"x": 1, "y": 2, "width": 30, "height": 40, "rotation": 5, "rectanglelabels": ["car"]}
RESULT = {"id": "x", "original_width": 100, "original_height": 50, "value": REGION}
SHAPE = {"label": "car", "shape_type": "polygon", "points": [[1, 2], [9, 2], [5, 8]], "group_id": 1}
PERSON = {"label_id": "pedestrian:1", "box": [1, 2, 8, 30], "attributes": {"no_eval": False}}
VOC = """<annotation><filename>a.jpg</filename><size><width>100</width><height>50</height></size>
<object><name>car</name><difficult>0</difficult>
<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax></bndbox></object>
<object><name>car</name>
<robndbox><cx>20</cx><cy>20</cy><w>5</w><h>9</h><angle>0.5</angle></robndbox></object>
</annotation>"""
CVAT = """<annotations><image name="a.jpg" width="100" height="50" subset="Train">
<box label="car" xtl="1" ytl="2" xbr="30" ybr="40" rotation="5"/>
<polygon label="car" points="1,2;9,2;5,8" group_id="1"/></image></annotations>"""
DESCRIPTION = """version: 1\nroot: .\nclasses: [car]\ncolumns: [angle]\nangles: radians
boxes: radial\ncamera: {latitude: [-30, 30]}\nsplits: {train: {labels: ., include: [a]}}"""
YOLO = {"a.txt": "0 0.5 0.5 0.2 0.4 1.5\n0 0.3 0.5 0.2 0.4", "obj.names": "car\nbus"}
SAMPLES = {  # the first file of each is the one to damage
    "coco": {"x.json": json.dumps(COCO)},
    "label studio": {
        "x.json": json.dumps([{"data": {"image": "a.jpg"}, "annotations": [{"result": [RESULT]}]}])
    },
    "labelme": {"a.json": json.dumps({"shapes": [SHAPE], "imagePath": "a.jpg", "imageWidth": 100})},
    "360-indoor": {"a.json": json.dumps({"boxes": [[1, 2, 0.5, 0.2, 20, 30, "car"]]})},
    "jrdb": {"x.json": json.dumps({"labels": {"a.jpg": [PERSON]}})},
    "voc": {"a.xml": VOC},
    "cvat": {"x.xml": CVAT},
    "woodscape": {"a.txt": "car,0,1,2,30,40\nbus,1,5,6,30,40"},
    "yolo": YOLO,
    "class list": {"obj.names": ""} | YOLO,
    "split list": {"train.txt": "data/a.jpg\n/x/b.jpg"} | YOLO,
    "darknet": {"obj.data": "train = list.txt\nnames = obj.names", "list.txt": "a.jpg"} | YOLO,
    "data.yaml": {"data.yaml": "path: .\ntrain: [.]\nval: .\nnames: {0: car}"} | YOLO,
    "description": {"dataset.yaml": DESCRIPTION} | YOLO,
}
TOKEN = re.compile(rb'\[[^][]*\]|\{[^{}]*\}|"[^"]*"|[\w.]+|.', re.DOTALL)
ODD = b'null true [] {} [[]] [{}] "" "x" -1 0 1e308 1e999 NaN "\\u0000" "\\ud800" ~nobody \xff \0'
replacements = st.sampled_from([*ODD.split(), b"", b"9" * 400, b'"%s"' % (b"x" * 400)])


@pytest.mark.parametrize("sample", SAMPLES)
@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_no_reader_ends_in_a_traceback(sample, write, data):
    root = write(SAMPLES[sample] | {"a.jpg": None})
    file = root / next(iter(SAMPLES[sample]))
    assert load_dataset(root).object_counts
    tokens = TOKEN.findall(file.read_bytes())
    places = [index for index, token in enumerate(tokens) if len(token) > 1 or token.isalnum()]
    for index in data.draw(st.lists(st.sampled_from(places), min_size=1, max_size=2)):
        tokens[index] = data.draw(replacements | st.sampled_from(tokens))
    file.write_bytes(b"".join(tokens))
    with suppress(InputError):
        load_dataset(root)  # which, unlike the command, lets an OSError through
    assert main(["check", str(root)]) in (0, 1, 2)
    assert identifiers_in(root, [root / "a.jpg"]).keys() <= {root / "a.jpg"}
