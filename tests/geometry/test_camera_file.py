from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from omni_d2.errors import InputError
from omni_d2.geometry import (
    DoubleSphere,
    Equirectangular,
    ExtendedUnified,
    KannalaBrandt,
    Mount,
    RadialPolynomial,
    Rational,
    Scaramuzza,
    Unified,
    load_camera,
    save_camera,
)

PLANE = {"focal": (300.0, 301.0), "centre": (320.5, 240.5)}
UNIFIED = Unified(640, 480, **PLANE, xi=1.2, distortion=(0.1, 0.2, 0.003, 0.004, 0))
FISHEYE = KannalaBrandt(640, 480, **PLANE, distortion=(0.1, 0.2, 0.003, 0.004))
SIZE = "image_width: 640\nimage_height: 480\n"
MEI = f"""%YAML:1.0
model_type: MEI
{SIZE}mirror_parameters: {{xi: 1.2}}
distortion_parameters: {{k1: 0.1, k2: 0.2, p1: 3e-3, p2: 4e-3}}
projection_parameters: {{gamma1: 300, gamma2: 301, u0: 320, v0: 240}}
"""
KANNALA_BRANDT = f"""model_type: KANNALA_BRANDT
{SIZE}projection_parameters: {{k2: 0.1, k3: 0.2, k4: 0.003, k5: 0.004,
  mu: 300, mv: 301, u0: 320, v0: 240}}
"""
CHAIN = """cam0:
  camera_model: omni
  intrinsics: [1.2, 300, 301, 320, 240]
  distortion_model: radtan
  distortion_coeffs: [0.1, 0.2, 0.003, 0.004]
  resolution: [640, 480]
cam1:
  camera_model: pinhole
  intrinsics: [300, 301, 320, 240]
  distortion_model: equidistant
  distortion_coeffs: [0.1, 0.2, 0.003, 0.004]
  resolution: [640, 480]
"""
OCAMCALIB = (
    "#direct\n\n3 -150 0 1e-3 \n#inverse\n2 200 100\n#centre\n240 320\n1.1 0.02 0.03\n480 640\n"
)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "chain.yaml").write_text(CHAIN)
    (tmp_path / "mei.yaml").write_text(MEI)

    def load(content):
        (tmp_path / "camera.yaml").write_bytes(content.encode())
        return load_camera(tmp_path / "camera.yaml")

    return load


@pytest.mark.parametrize("suffix", ["yaml", "xml"])
@pytest.mark.parametrize("expected", [UNIFIED, FISHEYE])
def test_files_that_opencv_writes(expected, suffix, tmp_path):
    storage = cv2.FileStorage(str(path := tmp_path / f"a.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.array([[300.0, 0, 320], [0, 301, 240], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([[0.1, 0.2, 0.003, 0.004]]))
    if expected is UNIFIED:
        storage.write("xi", np.array([[1.2]]))
    storage.release()
    assert load_camera(path) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (MEI, UNIFIED),
        (KANNALA_BRANDT, FISHEYE),
        (CHAIN, UNIFIED),
        ("%YAML:1.0\nimu: 1\ncam0_calib: mei.yaml", UNIFIED),
        ("calibration: chain.yaml\nname: cam1", FISHEYE),
        ("calibration: mei.yaml\nsize: [320, 240]", UNIFIED.resized(320, 240)),
    ],
)
def test_calibrations_as_people_save_them(content, expected, load):
    assert load(content) == expected
    assert load("\ufeff\n" + content.replace("\n", "\r\n")) == expected


def test_ocamcalib_has_rows_first_and_looks_along_minus_z(load):
    ray, valid = load(OCAMCALIB).unproject(torch.tensor([[420.5, 290.5]]))
    down, right = np.linalg.solve([[1.1, 0.02], [0.03, 1]], [50, 100])
    expected = torch.tensor([right, down, 150 - 1e-3 * (right**2 + down**2)]).float()
    assert valid
    torch.testing.assert_close(ray[0], expected / expected.norm())


def test_a_circle_and_a_field_of_view_are_enough(load):
    camera = load("model: fisheye\nsize: [800, 600]\nradius: 280\nfov: 180")
    rays, valid = camera.unproject(torch.tensor([[679.99, 300], [400, 160], [690, 300]]))
    assert valid.tolist() == [True, True, False]
    expected = torch.tensor([[1, 0, 0], [0, -(0.5**0.5), 0.5**0.5]])
    torch.testing.assert_close(rays[:2], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "camera",
    [
        UNIFIED,
        KannalaBrandt(0, 0, **PLANE, view=(5, 95), mount=Mount(2.5, -80, 3, 40, mirrored=True)),
        Scaramuzza(64, 48, **PLANE, skew=(1e-5, 2e-4), polynomial=(-1.5, 0, 1e-9)),
        DoubleSphere(640, 480, **PLANE, xi=-0.2, alpha=0.6, view=(0, 97), mount=Mount(3, -90)),
        ExtendedUnified(640, 480, **PLANE, alpha=0.6, beta=1.1),
        Rational(640, 480, **PLANE, distortion=tuple(k / 1000 for k in range(12))),
        Rational(640, 480, **PLANE),
        RadialPolynomial(640, 480, **PLANE, polynomial=(1, -0.1, 0.15, -0.02)),
        Equirectangular(1500, 266, (-32, 30), mount=Mount(1.2)),
    ],
)
def test_a_saved_camera_returns(camera, tmp_path):
    save_camera(camera, tmp_path / "camera.yaml")
    assert load_camera(tmp_path / "camera.yaml") == camera


def test_the_repr_that_stored_fingerprints_hash_stays(load):
    assert repr(load(MEI)) == (
        "Unified(width=640, height=480, mount=Mount(height=None, pitch=0.0, roll=0.0, yaw=0.0, "
        "mirrored=False), focal=(300.0, 301.0), centre=(320.5, 240.5), skew=(0.0, 0.0), "
        "view=(0.0, 180.0), xi=1.2, distortion=(0.1, 0.2, 0.003, 0.004, 0.0))"
    )


def test_format_version_1_opens(load):
    camera = load(
        "version: 1\nmodel: unified\nsize: [640, 480]\nfocal: [300, 301]\ncentre: [320.5, 240.5]\n"
        "xi: 1.2\ndistortion: [0.1, 0.2, 0.003, 0.004]\nmount: {height: 2, pitch: -90}"
    )
    assert camera == replace(UNIFIED, mount=Mount(2, -90))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no calibration"),
        ("colour: red", "no calibration of OpenCV"),
        ("model: fov", "fov is unknown"),
        ("model: double_sphere", "needs `size`"),
        (CHAIN.replace("omni", "ds"), "ds with radtan is unknown"),
        (MEI.replace("MEI", "EUCM"), "EUCM is unknown"),
        (MEI.replace("gamma2", "gamma"), "gamma2"),
        (MEI.replace("xi: 1.2", "xi: .nan"), "`xi` should be a number"),
        (MEI.replace("gamma1: 300", "gamma1: 0"), "focal lengths"),
        (OCAMCALIB[:-8], "7 numbers"),
        ("calibration: chain.yaml", "pick one by `name`"),
        ("calibration: chain.yaml\nname: cam7", "no camera cam7"),
        (MEI.replace("k2: 0.2", "k2: 1e300"), "too large for any lens"),
        ("imu: 1\ncam0_calib: gone.yaml", "no calibration at"),
        ("calibration: gone.yaml", "no calibration at"),
        ("calibration: mei.yaml\nsize: [500, 500]", "does not fit"),
        ("calibration: mei.yaml\nheight: 2", "no key `height`"),
        ("calibration: mei.yaml\nmount: {height: 2}", "needs `pitch`"),
        ("calibration: mei.yaml\nmount: {height: 250, pitch: -90}", "metres"),
        ("calibration: mei.yaml\nmount:\n  height: 2,5\n  pitch: -90", "'2,5'"),
        ("version: 2\nmodel: fisheye", "format version 1, not 2"),
        ("model: fisheye\nsize: [800, 600]\nfov: 180", "`radius` should be a number"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities are not allowed"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, message, load):
    with pytest.raises(InputError, match=message):
        load(content)
