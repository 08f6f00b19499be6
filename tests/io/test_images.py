import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from omni_d2.data import read_image
from omni_d2.errors import InputError
from omni_d2.io.images import from_pillow, image_header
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


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def png_that_claims(width, height):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b"") + png_chunk(b"IEND", b"")


@pytest.mark.parametrize("size", [(20_000, 20_000), (30_000, 30_000), (40_000, 10), (2**30, 2**30)])
def test_an_image_past_the_limit_is_refused_by_its_header(size, tmp_path):
    (tmp_path / "a.png").write_bytes(png_that_claims(*size))
    with pytest.raises(InputError, match="over the limit"):
        read_image(tmp_path / "a.png")


def test_a_panorama_of_206_megapixels_is_read(tmp_path):
    limit = Image.MAX_IMAGE_PIXELS
    Image.new("L", (20_288, 10_144), 90).save(path := tmp_path / "a.jpg")
    image = read_image(path, shrink=8)
    assert (image_header(path).size, image.shape) == ((20_288, 10_144), (1268, 2536, 3))
    assert (image.max(), Image.MAX_IMAGE_PIXELS) == (90, limit)


def shown(orientation):
    image = Image.fromarray(PIXELS)
    image.getexif()[0x112] = orientation
    return np.asarray(ImageOps.exif_transpose(image))[..., ::-1]


def save_with_xmp(image, path, xmp):
    text = PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp)
    packet = xmp.encode()
    image.save(path, xmp=packet, pnginfo=text, tiffinfo={700: packet}, lossless=True, subsampling=0)


@pytest.mark.parametrize(
    "kind", ["RGB jpg", "RGB png", "RGB tif", "RGB webp", "RGBA png", "RGBA tif"]
)
@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_pixels_and_size_follow_the_xmp_orientation(kind, orientation, tmp_path):
    mode, suffix = kind.split()
    path, expected = tmp_path / f"a.{suffix}", shown(orientation)
    xmp = f'<rdf:Description tiff:Orientation="{orientation}"/>'
    save_with_xmp(Image.fromarray(PIXELS).convert(mode), path, xmp)
    assert image_header(path).size == expected.shape[1::-1]
    np.testing.assert_allclose(read_image(path), expected, atol=4)
    with Image.open(path) as image:
        np.testing.assert_allclose(from_pillow(image)[0], expected, atol=4)


def test_exif_outranks_xmp_and_may_follow_a_pngs_pixels(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 8
    save_with_xmp(Image.fromarray(PIXELS), path := tmp_path / "a.png", 'tiff:Orientation="3"')
    content = path.read_bytes()
    path.write_bytes(content[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + content[-12:])
    assert image_header(path).size == (32, 48)
    np.testing.assert_array_equal(read_image(path), shown(8))


@pytest.mark.parametrize(
    "mode", ["1", "L", "P", "PA", "LA", "La", "RGB", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV"]
)
def test_a_pil_image_of_any_mode_becomes_bgr(mode):
    is_grey = mode in ("1", "L", "LA", "La")
    rgb = (255, 255, 255) if is_grey else (255, 102, 0)
    by_way_of = {"La": "LA", "RGBa": "RGBA", "PA": "P"}.get(mode, mode)
    image = Image.new("RGB", (3, 2), rgb).convert(by_way_of).convert(mode)
    np.testing.assert_allclose(from_pillow(image)[0], np.full((2, 3, 3), rgb[::-1]), atol=6)


def test_a_pil_image_is_turned_once_and_keeps_its_depth(tmp_path):
    image = Image.fromarray(PIXELS)
    image.getexif()[0x112] = 6
    image.save(path := tmp_path / "a.png", exif=image.getexif())
    with Image.open(path) as opened:
        for each in (image, opened, opened.convert("RGBA"), ImageOps.exif_transpose(opened)):
            np.testing.assert_array_equal(from_pillow(each)[0], shown(6))
    assert from_pillow(Image.new("I;16", (1, 1), 100 * 257))[0].tolist() == [[[100] * 3]]


@pytest.mark.parametrize(
    "form", ['GPano:{0}Pixels="{1}" ', "<GPano:{0}Pixels>{1}</GPano:{0}Pixels>"]
)
def test_gpano_tags_give_the_coverage_at_any_scale(form, tmp_path):
    tags = {"FullPanoWidth": 3600, "FullPanoHeight": 1800, "CroppedAreaLeft": 3000}
    tags |= {"CroppedAreaTop": 600, "CroppedAreaImageWidth": 1000, "CroppedAreaImageHeight": 500}
    xmp = "".join(form.format(*tag) for tag in tags.items()).encode()
    Image.new("RGB", (100, 50)).save(path := tmp_path / "a.jpg", xmp=xmp)
    assert image_header(path).coverage[:2] == ((120, 220), (-20, 30))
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
