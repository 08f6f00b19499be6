import numpy as np
import pytest
import torch

from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, spherical_to_wrapped
from omni_d2.labels import load_dataset
from omni_d2.synth import CLASSES, render, render_scene, write_scenes
from omni_d2.synth.solids import Block, Ellipsoid
from omni_d2.synth.street import Prop

CAMERA = Equirectangular(360, 180)


def test_solids_are_hit_where_they_are():
    rays = np.array([[0, 0, 1], [0, 0, -1], [1, 0, 0]], np.float32)
    for shape in (Block, Ellipsoid):
        hits, distance, normals = shape((0, 0, 5), (1, 1, 2), (1, 1, 1)).hit(rays)
        assert (hits.tolist(), distance[0]) == ([0], pytest.approx(3))
        assert normals[0] == pytest.approx([0, 0, -1])


@pytest.mark.parametrize("seed", range(4))
def test_labels_are_exact_at_any_tilt(seed, monkeypatch):
    def one_red_ball(street, polar):
        street.props.append(Prop("car", [Ellipsoid((0, 0, 4), (1, 1, 1), (0, 0, 9))]))

    monkeypatch.setattr(render.Street, "_furnish", one_red_ball)
    monkeypatch.setattr(render, "_photograph", lambda colours, random: colours)
    image, (label,) = render_scene(CAMERA, np.random.default_rng(seed), max_tilt=180)
    assert label.spherical_box[2:4] == pytest.approx(
        [2 * np.degrees(np.arcsin(1 / 4))] * 2, abs=1.1
    )
    x1, y1, x2, y2 = map(int, label.box)
    red = (image[..., 2] > 1) & (image[..., 0] == 0)
    inside = red[y1:y2, np.arange(x1, x2) % 360]
    assert inside.sum() == red.sum() > 0.6 * inside.size
    around = spherical_to_wrapped(torch.tensor([label.spherical_box]), CAMERA)[0]
    assert around[1] - 1 <= y1 < y2 <= around[3] + 1


def test_scenes_are_a_clean_data_set_that_repeats(scenes, tmp_path):
    dataset = load_dataset(scenes)
    assert (dataset.classes, dataset.problems) == (list(CLASSES), [])
    write_scenes(tmp_path, train=1, test=0, width=256)
    again = (tmp_path / "train/00000.jpg").read_bytes()
    assert again == (scenes / "train/00000.jpg").read_bytes()
    assert again != (scenes / "test/00000.jpg").read_bytes()


def test_a_used_folder_is_left_alone(scenes):
    with pytest.raises(InputError, match="not empty"):
        write_scenes(scenes, train=1, test=1, width=256)
