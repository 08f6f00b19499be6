import math

import cv2
import pytest
import torch

from omni_d2 import geometry
from omni_d2.errors import InputError
from omni_d2.geometry import Equirectangular, KannalaBrandt, Mount, Unified, ground_iou
from omni_d2.geometry.ground_boxes import box_deltas, shift_boxes


def mirror(mount, distortion=(-0.06, 0.01, 0.02, -0.003, 0)):
    return Unified(
        960, 720, focal=(290, 291), centre=(470, 330), xi=0.94, distortion=distortion, mount=mount
    )


CAMERAS = {
    "mirror": mirror(Mount(2, -90)),
    "low mirror": mirror(Mount(0.9, -90, yaw=40, mirrored=True)),
    "tilted": mirror(Mount(2.5, -55, 25, 170)),
    "wall fisheye": KannalaBrandt(
        800, 800, focal=(240, 240), centre=(400, 400), view=(0, 95), mount=Mount(1.5, -10, 5)
    ),
    "strip": Equirectangular(1500, 266, (-32, 32), mount=Mount(1.2)),
    "tilted panorama": Equirectangular(1200, 600, mount=Mount(1.6, 15, -10)),
}


def people(count):
    low, high = torch.tensor([0.7, -180, 0.4, 1.4]), torch.tensor([5, 180, 1.0, 2.0])
    return low.lerp(high, torch.rand(count, 4))


def mask(box, rays, height):
    """The pixels whose rays meet the rectangle."""
    rho, beta, width, tall = box.tolist()
    sin, cos = math.sin(math.radians(beta)), math.cos(math.radians(beta))
    x, y, z = rays
    depth = (x * sin + z * cos) / rho
    inside = (abs(x * cos - z * sin) < depth * width / 2) & (y < depth * height)
    return inside & (y > depth * (height - tall))


@pytest.mark.parametrize("name", CAMERAS)
def test_iou_is_within_a_hundredth_of_masks(name):
    camera = CAMERAS[name]
    fine = camera.resized(2 * camera.width, 2 * camera.height)
    centres = fine.pixel_centres()  # jittered, or upright edges would round to whole columns
    rays, valid = fine.unproject_level(centres + torch.rand_like(centres) - 0.5)
    rays = rays[valid].T.contiguous().numpy()
    a = people(40)
    a[:4, 1] = torch.tensor([179.0, -179, 180, 0])
    b = shift_boxes(a, 0.25 * torch.randn(40, 4), camera)
    ious, areas = ground_iou(a, b, camera, aligned=True), geometry.ground_area(a, camera)
    errors = []
    for first, second, iou, area in zip(a, b, ious, areas, strict=True):
        first, second = (mask(box, rays, camera.mount.height) for box in (first, second))
        if min(first.sum(), second.sum()) > 4 * 300:
            errors.append(abs((first & second).sum() / (first | second).sum() - iou))
            assert area == pytest.approx(first.sum() / 4, rel=0.03)
    assert len(errors) > 12
    assert max(errors) < 0.01


def test_iou_matrix_and_its_edge_cases():
    camera, boxes = CAMERAS["mirror"], people(6)
    boxes[5] = torch.nan
    matrix = ground_iou(boxes, boxes + torch.tensor([0, 720, 0, 0]), camera)
    torch.testing.assert_close(matrix.diag(), torch.tensor([1.0] * 5 + [0]), atol=1e-3, rtol=0)
    torch.testing.assert_close(matrix, matrix.T, atol=1e-3, rtol=0)
    assert ground_iou(boxes[:0], boxes, camera).shape == (0, 6)
    with pytest.raises(InputError, match="height"):
        ground_iou(boxes, boxes, mirror(Mount(pitch=-90)))


def test_nms_works_across_the_back_of_the_camera():
    boxes = torch.tensor([[2, 179, 0.6, 1.7], [2, -179, 0.6, 1.7], [2, 0, 0.6, 1.7]])
    kept = geometry.ground_nms(boxes, torch.tensor([0.5, 0.9, 0.1]), 0.5, CAMERAS["mirror"])
    assert kept.tolist() == [1, 2]


def test_a_box_larger_than_the_view_has_a_rectangle():
    pinhole = Unified(640, 480, focal=(550, 550), centre=(320, 240), xi=0, mount=Mount(1.2))
    rectangle = geometry.enclose_ground_boxes(torch.tensor([[1, 20, 0.6, 1.8]]), pinhole)[0]
    assert rectangle.tolist() == pytest.approx([352, 0, 640, 480], abs=12)


def test_corners():
    corners = geometry.ground_corners(torch.tensor([[3, 90, 1, 1.5]]), CAMERAS["mirror"])
    expected = torch.tensor([[3, 0.5, 0.5], [3, 0.5, -0.5], [3, 2, -0.5], [3, 2, 0.5]])
    torch.testing.assert_close(corners[0], expected)


def test_outlines_lie_on_the_conics_of_equation_5():
    camera = mirror(Mount(2.5, -65, 25, 170), distortion=(0,) * 5)
    boxes, xi = people(20).double(), camera.xi
    pixels = camera.project_level(geometry.ground_outlines(boxes, camera, 8))[0].view(20, 4, 8, 2)
    x, y = ((pixels - torch.tensor(camera.centre)) / torch.tensor(camera.focal)).unbind(-1)
    corners = geometry.ground_corners(boxes, camera) @ camera.mount.to_level
    lines = torch.linalg.cross(corners, corners.roll(-1, dims=1))
    l1, l2, l3 = (lines / lines.norm(dim=-1, keepdim=True))[..., None].unbind(-2)
    conic = (
        (l1**2 * (1 - xi**2) - l3**2 * xi**2) * x**2
        + (l2**2 * (1 - xi**2) - l3**2 * xi**2) * y**2
        + 2 * (l1 * l2 * (1 - xi**2) * x * y + l1 * l3 * x + l2 * l3 * y)
        + l3**2
    )
    assert conic.abs().max() < 1e-10


def test_deltas_invert_shifts():
    camera, a, b = CAMERAS["mirror"], people(50).double(), people(50).double()
    torch.testing.assert_close(shift_boxes(a, box_deltas(a, b, camera), camera), b)


def wholly_seen(camera, count=200):
    boxes = people(count)
    pixels, seen = camera.project_level(geometry.ground_outlines(boxes, camera))
    return boxes[seen.all(dim=1)], pixels[seen.all(dim=1)]


@pytest.mark.parametrize("name", ["mirror", "tilted", "wall fisheye"])
def test_a_box_returns_from_its_outline(name):
    boxes, pixels = wholly_seen(CAMERAS[name])
    fitted = geometry.fit_to_polygons(pixels, CAMERAS[name])
    torch.testing.assert_close(fitted, boxes, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["mirror", "tilted", "wall fisheye", "tilted panorama"])
def test_a_box_returns_from_its_rectangle(name):
    camera = CAMERAS[name]
    boxes, _ = wholly_seen(camera)
    rectangles = geometry.enclose_ground_boxes(boxes, camera)
    fitted = geometry.fit_to_rectangles(rectangles, camera)
    assert ground_iou(fitted, boxes, camera, aligned=True).mean() > 0.93
    errors = (geometry.enclose_ground_boxes(fitted, camera) - rectangles).abs().amax(dim=1)
    assert errors.quantile(0.95) < 3


def test_a_box_returns_from_the_rotated_box_around_a_figure():
    camera = CAMERAS["mirror"]
    boxes, _ = wholly_seen(camera, 40)
    boxes = boxes[boxes[:, 0] > 2]
    right, down, centre = geometry.ground_boxes.box_frames(boxes, camera)[:, None].unbind(-2)
    angles = torch.linspace(0, 2 * torch.pi, 60)[:, None]
    figures = camera.project_level(centre + angles.cos() * right + angles.sin() * down)[0]
    rotated = [cv2.minAreaRect(figure.numpy()) for figure in figures]
    rows = torch.tensor([[*middle, *size, angle] for middle, size, angle in rotated])
    fitted = geometry.fit_to_rotated_boxes(rows, camera)
    assert ground_iou(fitted, boxes, camera, aligned=True).mean() > 0.9


def test_labels_under_the_camera_or_over_the_horizon_have_no_box():
    rectangles = torch.tensor([[430.0, 290, 520, 380], [850, 300, 900, 340], [560, 300, 700, 360]])
    fitted = geometry.fit_to_rectangles(rectangles, CAMERAS["mirror"])
    assert fitted.isnan().all(dim=1).tolist() == [True, True, False]
