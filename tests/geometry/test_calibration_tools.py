import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from omni_d2.errors import InputError
from omni_d2.geometry import (
    DoubleSphere,
    ExtendedUnified,
    KannalaBrandt,
    Mount,
    Rational,
    Unified,
    load_camera,
    load_rig,
)

MATRIX = [[500, 0, 319.5], [0, 501, 239.5], [0, 0, 1]]
PLANE = {"focal": (500.0, 501.0), "centre": (320.0, 240.0)}
TERMS = (0.5, 0.1, 0.002, -0.001, 0.01, 0.8, 0.05, 0.02, 0.003, -0.002, 0.001, 0.004)
SIZELESS = {"K": MATRIX, "D": [-0.1, 0.02, 0, 0, 0]}
ROS = SIZELESS | {"width": 640, "height": 480, "distortion_model": "plumb_bob"}
ROI = {"x_offset": 100, "y_offset": 40, "width": 400, "height": 300, "do_rectify": False}
KALIBR = {
    "camera_model": "ds",
    "intrinsics": [-0.2, 0.6, 500, 501, 319.5, 239.5],
    "distortion_model": "none",
    "distortion_coeffs": [],
    "resolution": [640, 480],
}
WOODSCAPE = {
    "intrinsic": {"model": "radial_poly", "poly_order": 4, "width": 640.0, "height": 480.0}
    | {"k1": 170, "k2": -16, "k3": 24, "k4": -3, "cx_offset": 4, "cy_offset": -3}
    | {"aspect_ratio": 1.1},
    # It looks along the car's y, which is left.
    "extrinsic": {"quaternion": [-(0.5**0.5), 0, 0, 0.5**0.5], "translation": [2, 1, 0.9]},
}
PYOCAMCALIB = {
    "taylor_coefficient": [170, 0, -2e-3, 1e-6],
    "distortion_center": [330, 235],
    "stretch_matrix": [[1.1, 0.02], [0.03, 1]],
}
CAMODOCAL = {
    "model_type": "PINHOLE_FULL",
    "image_width": 640,
    "image_height": 480,
    "projection_parameters": {"fx": 500, "fy": 501, "cx": 319.5, "cy": 239.5},
    "distortion_parameters": dict(
        zip(["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"], TERMS, strict=False)
    ),
}


def basalt(model, **values):
    """Two cameras 0.2 m apart. The second is turned 90 degrees to the right."""
    camera = {"camera_type": model, "intrinsics": CAMODOCAL["projection_parameters"] | values}
    still = dict.fromkeys(["px", "py", "pz", "qx", "qy", "qz"], 0) | {"qw": 1}
    poses = [still, still | {"px": 0.2, "qy": 0.5**0.5, "qw": 0.5**0.5}]
    lists = {"intrinsics": [camera] * 2, "T_imu_cam": poses, "resolution": [[640, 480]] * 2}
    return {"value0": lists}


def pose(yaw, position):
    matrix = np.eye(4)
    matrix[:3, :3] = cv2.Rodrigues(np.array([0, math.radians(yaw), 0]))[0]
    matrix[:3, 3] = position
    return matrix


POSES = [pose(0, (0, 0, 0.1)), pose(90, (0.1, 0, 0)), pose(-120, (-0.1, 0, -0.1))]


def chain(*keys):
    """The cameras at `POSES`, with an IMU that is turned and moved against all of them."""
    imu, cameras = np.eye(4)[[1, 2, 0, 3]] @ pose(30, (0.3, 0.2, 0.1)), {}
    for index, own in enumerate(POSES):
        known = {"T_cam_imu": np.linalg.inv(own) @ imu, "T_imu_cam": np.linalg.inv(imu) @ own}
        if index:
            known["T_cn_cnm1"] = np.linalg.inv(own) @ POSES[index - 1]
        stated = {key: known[key].round(6).tolist() for key in keys if key in known}
        cameras[f"cam{index}"] = KALIBR | stated
    return cameras


@pytest.fixture
def write(tmp_path):
    def write(document, name="a.json"):
        text = document if isinstance(document, str) else json.dumps(document, indent="\t")
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


DS = DoubleSphere(640, 480, **PLANE, xi=-0.2, alpha=0.6)
EUCM = ExtendedUnified(640, 480, **PLANE, alpha=0.6, beta=1.1)
RATIONAL = Rational(640, 480, **PLANE, distortion=(*TERMS[:8], 0, 0, 0, 0))
FISHEYE = KannalaBrandt(640, 480, **PLANE, distortion=TERMS[:4])
PINHOLE = Unified(640, 480, **PLANE, xi=0, distortion=(*TERMS[:4], 0))
FOUR = {"K": MATRIX, "D": TERMS[:4], "image_size": [640, 480]}
EUROC = {
    "camera_model": "pinhole",
    "intrinsics": KALIBR["intrinsics"][2:],
    "distortion_model": "radial-tangential",
    "distortion_coefficients": TERMS[:4],
    "resolution": [640, 480],
}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"cam0": KALIBR}, DS),
        (KALIBR | {"camera_model": "eucm", "intrinsics": [0.6, 1.1, *EUROC["intrinsics"]]}, EUCM),
        (EUROC, PINHOLE),
        (basalt("ds", xi=-0.2, alpha=0.6), DS),
        (basalt("eucm", alpha=0.6, beta=1.1), EUCM),
        (basalt("ucm", alpha=0.6), replace(EUCM, beta=1)),
        (basalt("kb4", k1=0.5, k2=0.1, k3=0.002, k4=-0.001), FISHEYE),
        (basalt("pinhole"), Unified(640, 480, **PLANE, xi=0)),
        (basalt("pinhole-radtan8", **CAMODOCAL["distortion_parameters"]), RATIONAL),
        (CAMODOCAL, RATIONAL),
        (ROS | {"distortion_model": "rational_polynomial", "D": TERMS[:8]}, RATIONAL),
        (ROS | {"D": [*TERMS[:4], 0, 0, 0, 0]}, PINHOLE),
        (ROS | {"D": []}, Unified(640, 480, **PLANE, xi=0)),
        (ROS | {"distortion_model": "equidistant", "D": [*TERMS[:4], 0]}, FISHEYE),
        (FOUR | {"distortion_model": "plumb_bob"}, PINHOLE),
        (FOUR | {"fisheye_model": 0}, PINHOLE),
        (FOUR | {"camera_model": "plumb_bob"}, PINHOLE),
        (FOUR | {"model": "fisheye"}, FISHEYE),
        (FOUR | {"model_type": "fisheye"}, FISHEYE),
    ],
)
def test_each_tool_gives_its_lens(document, expected, write):
    assert load_camera(write(document)) == expected


@pytest.mark.parametrize("suffix", ["yaml", "xml", "json"])
@pytest.mark.parametrize("distortion", [TERMS[:8], TERMS, (*TERMS, 0, 0)])
def test_rational_files_that_opencv_writes_project_as_it_does(distortion, suffix, tmp_path):
    storage = cv2.FileStorage(str(path := tmp_path / f"a.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("cameraResolution", np.array([640, 480], np.int32)[None])
    storage.write("Camera_Matrix", np.array(MATRIX))
    storage.write("Distortion_Coefficients", np.array([distortion]))
    storage.release()
    point, zero = np.array([[0.5, -0.4, 1]]), np.zeros(3)
    expected = cv2.projectPoints(point, zero, zero, np.array(MATRIX), np.array(distortion))[0][0]
    camera = load_camera(path)
    assert camera.width == 640
    np.testing.assert_allclose(camera.project(torch.tensor(point))[0], expected + 0.5)


def test_woodscape_has_its_centre_from_the_middle_and_its_pose_as_the_mount(write):
    camera = load_camera(write(WOODSCAPE))
    rays = torch.tensor([[math.sin(1), 0, math.cos(1)], [0, math.sin(1), math.cos(1)]])
    expected = torch.tensor([[324.0 + 175, 237], [324, 237 + 1.1 * 175]])
    torch.testing.assert_close(camera.project(rays)[0], expected)
    mount = camera.mount
    assert (mount.height, mount.yaw, mount.pitch, mount.roll) == pytest.approx((0.9, -90, 0, 0))
    assert load_camera(write("calibration: a.json", "b.yaml")) == camera
    remounted = write("calibration: a.json\nmount: {pitch: -20}", "b.yaml")
    assert load_camera(remounted).mount == Mount(pitch=-20)


def test_pyocamcalib_has_columns_first_and_looks_along_plus_z(write):
    write(PYOCAMCALIB)
    camera = load_camera(write("calibration: a.json\nsize: [640, 480]", "b.yaml"))
    right, down = np.linalg.solve(PYOCAMCALIB["stretch_matrix"], [100, 50])
    depth = np.polyval(PYOCAMCALIB["taylor_coefficient"][::-1], np.hypot(right, down))
    expected = torch.tensor([right, down, depth]).float()
    ray = camera.unproject(torch.tensor([430.5, 285.5]))[0]
    torch.testing.assert_close(ray, expected / expected.norm())


@pytest.mark.parametrize(
    "size",
    [
        {"cameraResolution": [640, 480]},
        {"ImageWidth": 640, "ImageHeight": 480},
        {"image_Width": 640, "image_Height": 480, "board_width": 9, "board_height": 6},
        {"width": 640, "height": 480},
        {"Camera.width": 640, "Camera.height": 480},
        {"w": 640, "h": 480},
        {"frame_size": [640, 480]},
        {"dim": [640, 480]},
        {"calib_dimension": {"w": 640, "h": 480}},
        {"resolution": {"width": 640, "height": 480}},
        {"resolution_x": 640, "resolution_y": 480},
        {"resolution": "640x480"},
        {"img_shape": [480, 640, 3]},
        {"img_shape": [640, 480]},
        {"image_size": [480, 640]},
        {"img_size": [640, 480], "size": [9, 6], "resolution": "high"},
    ],
)
def test_the_size_is_found_under_its_usual_names(size, write):
    camera = load_camera(write(SIZELESS | size))
    assert camera.for_image(768, 576).focal[0] == pytest.approx(600)


@pytest.mark.parametrize("other", [{"size": [9, 6]}, {"width": 9, "height": 6}, {"height": 2.5}])
def test_other_sizes_are_not_the_images(other, write):
    assert load_camera(write(SIZELESS | other)).width == 0


def test_ros_crops_and_then_bins(write):
    message = yaml.safe_dump(ROS | {"roi": ROI, "binning_x": 2, "binning_y": 4}) + "---\n"
    camera, whole = load_camera(write(message, "a.yaml")), load_camera(write(ROS))
    point = torch.tensor([0.2, -0.1, 1])
    expected = (whole.project(point)[0] - torch.tensor([100, 40])) / torch.tensor([2, 4])
    assert (camera.width, camera.height) == (200, 75)
    torch.testing.assert_close(camera.project(point)[0], expected)
    unset = {"roi": dict.fromkeys(ROI, 0), "binning_x": 0, "binning_y": 1}
    assert load_camera(write(ROS | unset)) == whole


@pytest.mark.parametrize(
    ("document", "report"),
    [
        (ROS | {"P": [450, 0, 320, 0, 0, 450, 240, 0, 0, 0, 1, 0]}, "`P`"),
        (ROS | {"rectification_matrix": pose(2, 0)[:3, :3].tolist()}, "`rectification_matrix`"),
        (ROS | {"rvec": [0, 1, 0], "tvec": [0, 0, 2]}, "`rvec` and `tvec`"),
        (CAMODOCAL | {"model_type": "PINHOLE"}, "k3, k4, k5, k6"),
        (chain(), "cam0 is used"),
        (FOUR | {"K": [[260, 0, 320], [0, 260, 240], [0, 0, 1]]}, "may be a pinhole's"),
    ],
)
def test_what_is_unused_or_assumed_is_reported(document, report, write, caplog):
    load_camera(write(document))
    assert report in caplog.text


@pytest.mark.parametrize(
    "document",
    [
        ROS | {"R": np.eye(3).tolist(), "P": [[*row, 0] for row in MATRIX]},
        FOUR | {"K": [[180, 0, 320], [0, 180, 240], [0, 0, 1]]},
        FOUR | {"D": [0.1, -0.3, 0.8, -0.5]},
    ],
)
def test_a_plain_calibration_loads_without_a_word(document, write, caplog):
    load_camera(write(document))
    assert not caplog.text


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (FOUR, "a fisheye's or a pinhole's. Add `distortion_model"),
        (ROS | {"D": [*TERMS, 0.01, 0]}, "tauX and tauY"),
        (ROS | {"D": TERMS[:7]}, "4, 5, 8, 12 or 14"),
        (ROS | {"D": TERMS[:8], "xi": 1}, "no xi"),
        (ROS | {"roi": ROI | {"x_offset": 300}}, "`roi` and binning do not fit"),
        (ROS | {"binning_x": 1.5}, "`binning_x`"),
        (SIZELESS | {"binning_x": 2}, "whole `width`"),
        (FOUR | {"resolution": [1280, 960]}, "640x480 in `image_size` and 1280x960"),
        (SIZELESS | {"image_width": 640}, "`image_width`"),
        ({"cam0": KALIBR | {"distortion_coeffs": [0.1, 0, 0, 0]}}, "is none"),
        ({"cam0": KALIBR | {"intrinsics": [0, 1.5, 500, 500, 320, 240]}}, "alpha"),
        (basalt("fov"), "fov is unknown"),
        (PYOCAMCALIB | {"taylor_coefficient": [-170, 0]}, "above 0"),
        ({"intrinsic": WOODSCAPE["intrinsic"] | {"poly_order": 5}}, "only 4 coefficients"),
        (WOODSCAPE | {"extrinsic": {"quaternion": [1] * 4, "translation": [0, 0, 1]}}, "length"),
        ("<a><K>1 0 0 0 1 0 0 0 1</K><K>2 0 0 0 2 0 0 0 1</K></a>", "9 numbers"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(document, message, write):
    with pytest.raises(InputError, match=message):
        load_camera(write(document))


@pytest.mark.parametrize(
    "keys", [["T_cn_cnm1"], ["T_cam_imu"], ["T_imu_cam"], ["T_cam_imu", "T_cn_cnm1"]]
)
def test_any_of_a_chains_transforms_places_its_cameras(keys, write):
    rig = load_rig(write(chain(*keys)))
    assert [each.camera.mount.yaw for each in rig] == pytest.approx([0, 90, -120], abs=1e-3)
    places = [each[:3, 3] for each in POSES]
    np.testing.assert_allclose([each.position for each in rig], places, atol=1e-5)


@pytest.mark.parametrize(
    ("error", "message"), [(pose(5, 0), "5.0 degrees"), (pose(0, (0.05, 0, 0)), "0.050 metres")]
)
def test_a_chain_that_contradicts_itself_is_refused(error, message, write):
    cameras = chain("T_cam_imu", "T_cn_cnm1")
    cameras["cam2"]["T_cn_cnm1"] = (error @ cameras["cam2"]["T_cn_cnm1"]).tolist()
    with pytest.raises(InputError, match=f"T_cam_imu and T_cn_cnm1 of cam2 disagree.*{message}"):
        load_rig(write(cameras))


def test_no_link_is_taken_across_a_missing_camera(write):
    linked, placed = chain("T_cn_cnm1"), chain("T_cn_cnm1", "T_cam_imu")
    del linked["cam1"], placed["cam1"]
    assert load_rig(write(placed))[1].camera.mount.yaw == pytest.approx(-120, abs=1e-3)
    with pytest.raises(InputError, match="how cam2 stands to cam0"):
        load_rig(write(linked))


def test_basalts_calibration_is_a_rig(write):
    first, second = load_rig(write(basalt("ds", xi=-0.2, alpha=0.6)))
    assert second.camera.mount.yaw == pytest.approx(90)
    assert (*first.position, *second.position) == pytest.approx((-0.1, 0, 0, 0.1, 0, 0))


MOUNTED = {"size": [640, 480], "view": [0, 95], "mount": {"height": 2, "pitch": -90}}
CIRCLE = {"model": "fisheye", "size": [64, 48], "radius": 20, "fov": 190, "mount": {"pitch": 0}}
SEEDS = [
    ROS | {"D": TERMS, "roi": ROI, "binning_x": 2, "P": MATRIX},
    FOUR | {"xi": 1.2},
    CAMODOCAL,
    WOODSCAPE,
    PYOCAMCALIB,
    chain("T_cam_imu", "T_cn_cnm1"),
    basalt("eucm", alpha=0.6, beta=1.1),
    {"model": "double_sphere", **PLANE, "xi": 0.1, "alpha": 0.6, **MOUNTED},
    {"model": "scaramuzza", **PLANE, "polynomial": [-1, 0, 0.3], **MOUNTED},
    {"model": "pinhole", "size": [64, 48], "fov": 90},
    {"model": "panorama_part", "longitude": [-90, 60], "latitude": [-30, 40]},
    {"calibration": "chain.json", "name": "cam1", **MOUNTED},
    {"camchain": "chain.json", "mount": {"pitch": 10}},
    {"cameras": {"a": CIRCLE, "b": CIRCLE | {"position": [0, 0, 1]}}},
]
TEXTS = [
    *(yaml.safe_dump(json.loads(json.dumps(seed)), default_flow_style=None) for seed in SEEDS),
    "#direct\n3 -150 0 1e-3\n#inverse\n2 200 100\n240 320\n1.1 0.02 0.03\n480 640\n",
    "<s><DIM>64 48</DIM><K><data>9 0 32 0 9 24 0 0 1</data></K><D><_>0</_><_>0 0 0</_></D></s>",
]
ODD_VALUES = [0, -1, 1e-300, 1e14, -1e300, "nan", "", "x", None, [], {}, [[1]], [0, 0], {"a": 1}]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mutated")
    (folder / "chain.json").write_text(json.dumps(chain("T_cam_imu")))
    return folder


def assert_usable_or_refused(path):
    for read in (lambda: load_camera(path), lambda: load_rig(path)[-1].camera):
        try:
            camera = read()
        except InputError:
            continue
        pixels, _ = camera.project_level(torch.tensor([[0.1, 0.2, 1], [1, 0, -1]]))
        rays, _ = camera.unproject_level(torch.tensor([[30.0, 20], [300, 200]]))
        assert pixels.isfinite().all()
        assert rays.isfinite().all()


@settings(max_examples=200)
@given(st.sampled_from(SEEDS), st.data())
def test_no_changed_value_ends_in_a_traceback(folder, seed, data):
    document = parent = json.loads(json.dumps(seed))
    while True:
        keys = list(parent) if isinstance(parent, dict) else range(len(parent))
        key = data.draw(st.sampled_from(keys))
        has_parts = parent[key] and isinstance(parent[key], dict | list)
        if not (has_parts and data.draw(st.integers(0, 3))):
            break
        parent = parent[key]
    if data.draw(st.integers(0, 4)):
        parent[key] = data.draw(st.sampled_from(ODD_VALUES))
    else:
        del parent[key]
    (folder / "a.json").write_text(json.dumps(document))
    assert_usable_or_refused(folder / "a.json")


@settings(max_examples=150)
@given(
    st.sampled_from(TEXTS),
    st.floats(0, 1),
    st.integers(0, 9),
    st.text("09-.e,: \n[{<&é", max_size=4),
)
def test_no_damaged_text_ends_in_a_traceback(folder, text, share, removed, inserted):
    place = int(share * len(text))
    (folder / "a.txt").write_text(text[:place] + inserted + text[place + removed :], "utf-8")
    assert_usable_or_refused(folder / "a.txt")
