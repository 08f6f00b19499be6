import numpy as np
import pytest
from PIL import Image, ImageOps

from omni_d2.data import read_image
from omni_d2.errors import InputError
from omni_d2.io.images import image_header
from omni_d2.views.resampling import Pyramid

PIXELS = (
    np.random.default_rng(0)
    .integers(256, size=(2, 3, 3), dtype=np.uint8)
    .repeat(16, 0)
    .repeat(16, 1)
)


@pytest.mark.parametrize(
    "kind", ["RGB jpg", "RGB png", "RGB tif", "RGB webp", "RGBA png", "RGBA tif"]
)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_and_size_follow_the_exif_orientation(kind, orientation, tmp_path):
    mode, suffix = kind.split()
    image, path = Image.fromarray(PIXELS).convert(mode), tmp_path / f"a.{suffix}"
    image.getexif()[0x112] = orientation
    image.save(path, exif=image.getexif(), lossless=True, subsampling=0)
    expected = ImageOps.exif_transpose(image).convert("RGB")
    assert image_header(path).size == expected.size
    np.testing.assert_allclose(read_image(path)[..., ::-1], np.asarray(expected), atol=4)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(
    ("pixel", "dtype", "bgr"),
    [
        (77, np.uint8, [77] * 3),
        (100 * 257, np.uint16, [100] * 3),
        ([200, 100, 50, 255], np.uint8, [50, 100, 200]),
        ([200, 100, 50, 0], np.uint8, [0] * 3),
        ([200, 128], np.uint8, [100] * 3),
    ],
)
def test_grey_deep_and_transparent_images(pixel, dtype, bgr, suffix, tmp_path):
    Image.fromarray(np.array([[pixel] * 2], dtype)).save(path := tmp_path / f"a.{suffix}")
    assert read_image(path).tolist() == [[bgr] * 2]


def test_a_jpeg_shrinks_only_by_a_divisor_of_its_size(tmp_path):
    Image.new("RGB", (72, 36)).save(path := tmp_path / "a.jpg")
    assert [read_image(path, shrink=k).shape[1] for k in (1.9, 2, 8)] == [72, 36, 18]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
def test_a_truncated_image_is_refused(share, suffix, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    Image.fromarray(noise).save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="Cannot read the image"):
        read_image(path)


def test_an_image_past_the_limit_is_refused(tmp_path):
    Image.new("1", (20_000, 10_000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="178 megapixels"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize(
    "form", ['GPano:{0}Pixels="{1}" ', "<GPano:{0}Pixels>{1}</GPano:{0}Pixels>"]
)
def test_gpano_tags_give_the_coverage_at_any_scale(form, tmp_path):
    tags = {"FullPanoWidth": 3600, "FullPanoHeight": 1800, "CroppedAreaLeft": 3000}
    tags |= {"CroppedAreaTop": 600, "CroppedAreaImageWidth": 1000, "CroppedAreaImageHeight": 500}
    xmp = "".join(form.format(*tag) for tag in tags.items()).encode()
    Image.new("RGB", (100, 50)).save(path := tmp_path / "a.jpg", xmp=xmp)
    assert image_header(path).coverage == ((120, 220), (-20, 30))
    Image.new("RGB", (100, 70)).save(path, xmp=xmp)
    with pytest.raises(InputError, match="GPano"):
        image_header(path)


@pytest.mark.parametrize("rectangle", [(10.3, 5.1, 30.9, 40), (-20, 0, 150, 120)])
def test_cutting_a_rectangle_equals_sampling_its_grid(rectangle):
    noise = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8)
    pyramid = Pyramid(np.asarray(Image.fromarray(noise).resize((160, 120))), wraps=False)
    x1, y1, x2, y2 = rectangle
    x, y = x1 + (np.arange(24) + 0.5) / 24 * (x2 - x1), y1 + (np.arange(16) + 0.5) / 16 * (y2 - y1)
    grid = np.stack(np.meshgrid(x, y), axis=-1).astype(np.float32)
    spacing = np.sqrt((x[1] - x[0]) * (y[1] - y[0]))
    expected = pyramid.sample(grid, np.ones((16, 24), bool), spacing)
    np.testing.assert_allclose(pyramid.cut(rectangle, 16, 24), expected, atol=8)  # 1/32 pixel
