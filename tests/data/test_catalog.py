from collections import Counter

import pytest
from detectron2.data import DatasetCatalog, MetadataCatalog

from omni_d2.data import register_whu
from omni_d2.errors import InputError


def test_whu_has_four_classes_or_five(real_data, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(real_data))
    register_whu()
    assert MetadataCatalog.get("whu_val").thing_classes == [
        "light",
        "crosswalk",
        "warning_line",
        "car",
    ]

    def counts(name):
        records = DatasetCatalog.get(f"{name}_train") + DatasetCatalog.get(f"{name}_val")
        assert len(records) == 4
        classes = Counter(each["category_id"] for r in records for each in r["annotations"])
        return classes, sum(len(record["ignored"]) for record in records)

    (four, signs), (five, none) = counts("whu"), counts("whu_signs")
    assert (five, none) == (four + Counter({4: signs}), 0)


def test_a_missing_whu_names_the_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    register_whu()
    with pytest.raises(InputError, match="Set DETECTRON2_DATASETS"):
        DatasetCatalog.get("whu_train")
