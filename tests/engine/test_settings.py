import pytest
import yaml

from omni_d2.config.checks import changed_from_stock
from omni_d2.config.loading import restore_config
from omni_d2.engine import load_config
from omni_d2.errors import InputError

FAST = "configs/gscnn/r18_fast.yaml"


def test_a_stored_config_comes_back():
    cfg = load_config(FAST, ["OUTPUT_DIR", "2024", "SOLVER.BASE_LR", "1e-5", "INPUT.MAX_TILT", "9"])
    assert (cfg.OUTPUT_DIR, cfg.SOLVER.BASE_LR, cfg.INPUT.MAX_TILT) == ("2024", 1e-5, 9)
    assert (
        restore_config(yaml.safe_load(yaml.safe_dump(changed_from_stock(cfg)))).dump() == cfg.dump()
    )


def test_shipped_configs_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_config(FAST).MODEL.META_ARCHITECTURE == "GSCNN"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["SOLVER.MAX_ITERS", "5"], "Did you mean SOLVER.MAX_ITER?"),
        (["SOLVER.MAX_ITER"], "KEY VALUE pairs"),
        (["SOLVER.MAX_ITER", "0"], "should be positive"),
        (["SOLVER.BASE_LR", "fast"], "fast"),
        (["MODEL.DEVICE", "gpu"], "auto, cpu or cuda"),
        (["INPUT.HEIGHT", "-1"], "0 or more"),
        (["INPUT.MIN_SIZE_TEST", "1000"], "INPUT.WIDTH sets the size"),
        (["INPUT.ROTATION", "some"], "none or eight or any or full"),
        (["TEST.OVERLAPS", "['round']"], "TEST.OVERLAPS"),
    ],
)
def test_bad_overrides_are_named(options, message):
    with pytest.raises(InputError, match=message):
        load_config(FAST, options)


def test_a_config_cannot_run_code(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"SEED: !!python/object/apply:os.mkdir [{tmp_path / 'ran'}]")
    with pytest.raises(InputError):
        load_config(config)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", ["", "# nothing yet\n"])
def test_an_empty_config_is_called_so(content, tmp_path):
    (tmp_path / "config.yaml").write_text(content)
    with pytest.raises(InputError, match=r"config\.yaml is empty"):
        load_config(tmp_path / "config.yaml")


def test_a_retinanet_is_refused_by_name(tmp_path):
    (tmp_path / "plain.yaml").write_text("MODEL: {META_ARCHITECTURE: RetinaNet}")
    for config in ("COCO-Detection/retinanet_R_50_FPN_3x.yaml", tmp_path / "plain.yaml"):
        with pytest.raises(InputError, match="RetinaNet, which has no seam-free form"):
            load_config(config)
