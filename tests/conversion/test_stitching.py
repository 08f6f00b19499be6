from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
import torch.nn.functional as F
import yaml

from omni_d2.cli import main
from omni_d2.data import read_image, write_image
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, KannalaBrandt, Mount, RigCamera, load_rig
from omni_d2.views.resampling import sample
from omni_d2.views.stitching import Stitcher

PANORAMA = Equirectangular(1024, 512)
SMOOTH = 100  # the row above which the painted blobs are too narrow for a lens
LENS = KannalaBrandt(616, 808, focal=(340, 340), centre=(305, 407), distortion=(-0.02, 0.003, 0, 0))


def ladybug(offset):
    """Five lenses around, and one on top."""
    mounts = [*(Mount(yaw=72 * step) for step in range(5)), Mount(pitch=90)]
    return [
        RigCamera(
            f"cam{i}", replace(LENS, mount=mount), tuple((offset * mount.to_level[:, 2]).tolist())
        )
        for i, mount in enumerate(mounts)
    ]


def view(panorama, each, radius):
    """What the lens sees of a sphere that is painted with the panorama."""
    rays, valid = each.camera.unproject_level(each.camera.pixel_centres())
    origin = torch.tensor(each.position).float()
    along = rays @ origin
    points = origin + rays * (-along + (along**2 + radius**2 - origin @ origin).sqrt())[..., None]
    return (
        sample(panorama, PANORAMA.project(points)[0].numpy(), wraps=True) * valid.numpy()[..., None]
    )


@pytest.fixture(scope="module")
def painted():
    blobs = F.interpolate(torch.rand(1, 3, 48, 96), (512, 1024), mode="bicubic")[0]
    return (255 * blobs.clamp(0, 1)).byte().permute(1, 2, 0).contiguous().numpy()


def psnr(stitched, panorama, top=0):
    """Down to 40 degrees south. The layout has no lens that looks down."""
    return cv2.PSNR(stitched[top:370], panorama[top:370])


def test_six_views_of_a_real_panorama_stitch_back(real_data):
    panorama, rig = read_image(real_data / "backgrounds/leadenhall_market_1k.jpg"), ladybug(0)
    rig = [replace(each, camera=each.camera.resized(1232, 1616)) for each in rig]
    assert (
        psnr(Stitcher(rig, PANORAMA, 20)([view(panorama, each, 20) for each in rig]), panorama) > 30
    )


def test_offset_lenses_line_up_at_the_radius_alone(painted):
    rig = ladybug(0.1)
    images = [view(painted, each, 2) for each in rig]
    assert psnr(Stitcher(rig, PANORAMA, 2)(images), painted, SMOOTH) > 38
    assert psnr(Stitcher(rig, PANORAMA, 20)(images), painted, SMOOTH) < 25
    with pytest.raises(InputError, match="must hold all cameras"):
        Stitcher(rig, PANORAMA, 0.05)


def test_lenses_of_unequal_exposure_leave_no_step():
    images = [np.full((808, 616, 3), 100 + 30 * (i % 2), np.uint8) for i in range(6)]
    blend = Stitcher(ladybug(0), PANORAMA, 20)(images)[:370, :, 0].astype(int)
    assert (blend.min(), blend.max()) == (100, 130)
    assert max(abs(np.diff(blend, axis=axis)).max() for axis in (0, 1)) <= 3


def test_a_camchain_and_a_folder_for_each_camera(painted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rig, chain, poses = ladybug(0.1), {}, []
    centre = torch.tensor([each.position for each in rig]).mean(dim=0)
    for each in (
        replace(each, position=tuple((torch.tensor(each.position) - centre).tolist()))
        for each in rig
    ):
        poses.append(torch.block_diag(each.camera.mount.to_level, torch.ones(1, 1)))
        poses[-1][:3, 3] = torch.tensor(each.position)
        chain[each.name] = {
            "camera_model": "pinhole",
            "intrinsics": [340, 340, 304.5, 406.5],
            "distortion_model": "equidistant",
            "distortion_coeffs": list(LENS.distortion),
            "resolution": [616, 808],
        } | (
            {"T_cn_cnm1": (poses[-1].inverse() @ poses[-2]).round(decimals=12).tolist()}
            if poses[1:]
            else {}
        )
        write_image(tmp_path / "in" / each.name / "a.png", view(painted, each, 2))
    (tmp_path / "chain.yaml").write_text(yaml.safe_dump(chain))
    command = "reproject in out --from chain.yaml --to 1024x512 --radius 2"
    assert main(command.split()) == 0
    assert psnr(read_image(tmp_path / "out/a.png"), painted, SMOOTH) > 38

    (tmp_path / "rig.yaml").write_text("camchain: chain.yaml\nmount: {pitch: 0, yaw: 10}")
    assert load_rig(tmp_path / "rig.yaml")[1].camera.mount.yaw == pytest.approx(82)
    assert main(command.replace("in out", "in/cam0 flat").split()) == 2
    write_image(tmp_path / "in/cam2/b.png", painted)
    assert main(command.replace(" out", " other").split()) == 1
    assert [path.name for path in (tmp_path / "other").glob("*.png")] == ["a.png"]


def test_two_lenses_in_one_image_give_a_driscoll_healy_grid(painted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lens = "model: fisheye, size: [1600, 800], radius: 398, fov: 200"
    (tmp_path / "rig.yaml").write_text(
        "version: 1\ncameras:\n"
        f"  front: {{{lens}, centre: [400, 400], mount: {{pitch: 0}}, position: [0, 0, 0.02]}}\n"
        f"  back: {{{lens}, centre: [1200, 400], mount: {{pitch: 0, yaw: 180}},"
        " position: [0, 0, -0.02]}"
    )
    write_image(
        tmp_path / "a.png", sum(view(painted, each, 3) for each in load_rig(tmp_path / "rig.yaml"))
    )
    command = "reproject a.png out --from rig.yaml --to 512x512 --radius 3"
    assert main(command.split()) == 0
    expected = cv2.resize(painted, (512, 512), interpolation=cv2.INTER_AREA)
    assert cv2.PSNR(read_image(tmp_path / "out/a.png")[20:-20], expected[20:-20]) > 35


def test_a_real_camchain_is_a_rig(real_data):
    left, right = load_rig(real_data / "calibration/kalibr_camchain.yaml")
    assert (left.position[0], right.position[0]) == pytest.approx((-0.0505, 0.0505), abs=1e-3)
