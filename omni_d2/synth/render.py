"""Casts a camera's rays into a street, and labels what they meet."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from ..geometry import Equirectangular, fit_spherical_boxes
from ..labels import Label
from ..views.augmentation import pixel_rays, random_rotation
from .props import CLASSES, pedestrian
from .solids import Solid, turn
from .street import Street

_NOTHING = -1
# An object is `difficult` if less of it shows, or if it spans fewer degrees one way.
_LEAST_VISIBLE, _LEAST_DEGREES = 0.5, 4.0


def render_scene(
    camera: Equirectangular,
    random: np.random.Generator,
    max_tilt: float = 0.0,
    pedestrians: bool = True,
) -> tuple[np.ndarray, list[Label]]:
    """Render a random street.

    Args:
        camera: the panorama to make.
        random: decides everything in it.
        max_tilt: the largest angle between the camera's vertical and the street's, in degrees.
        pedestrians: whether there are any.

    Returns:
        A uint8 [height, width, 3] BGR image, and its labels. Each has a wrapped box in pixels and a
            spherical box in degrees, both in the image's frame and tight around what is visible.
    """
    street = Street(random, polar=max_tilt > 0)
    street.props = [prop for prop in street.props if pedestrians or prop.name != "pedestrian"]
    to_camera = random_rotation(max_tilt, random).float()
    camera_rays = pixel_rays(camera).view(-1, 3)
    rays = camera_rays.numpy() @ to_camera.numpy()
    colours, depth = street.backdrop(rays)
    owners, unhidden = np.full(len(rays), _NOTHING), []
    for index, prop in enumerate(street.props):
        covered = np.zeros(len(rays), bool)
        for solid, pixels, distance, normals in _hits(prop.solids, rays):
            covered[pixels] = True
            front = distance < depth[pixels]
            pixels, distance = pixels[front], distance[front]
            x, y, z = 30 * distance * rays[pixels].T
            shade = street.brightness(normals[front]) * (1 + 0.05 * street.grain(x + y, z - y))
            colours[pixels] = shade[:, None] * np.asarray(solid.colour)
            depth[pixels], owners[pixels] = distance, index
        unhidden.append(covered.sum())

    labels = []
    for index, prop in enumerate(street.props):
        if prop.name not in CLASSES:
            continue
        pixels = np.flatnonzero(owners == index)
        if len(pixels):
            spherical = _spherical_box(camera_rays[pixels], to_camera, 360 / camera.width)
            hidden = len(pixels) < _LEAST_VISIBLE * unhidden[index]
            difficult = bool(hidden or min(spherical[2:4]) < _LEAST_DEGREES)
            labels.append(Label(prop.name, _wrapped_box(pixels, camera), spherical, difficult))
    return _photograph(colours.reshape(camera.height, camera.width, 3), random), labels


def render_figure(random: np.random.Generator, rows: int = 256) -> np.ndarray:
    """A random pedestrian from a random side, as uint8 [rows, rows, 4] BGRA."""
    distance, sun = 6.0, random.normal((0, -0.5, -1), 0.4)
    pose = turn(1, random.uniform(0, 7)), (0, 1, distance)
    solids = [solid.moved(*pose) for solid in pedestrian(random)]
    x, y = np.meshgrid(*[np.linspace(-1.2, 1.2, rows, dtype=np.float32)] * 2)
    rays = np.stack([x, y, np.full_like(x, distance)], axis=-1).reshape(-1, 3)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    colours, depth = np.zeros((len(rays), 4)), np.full(len(rays), np.inf)
    for solid, pixels, reach, normals in _hits(solids, rays):
        front = reach < depth[pixels]
        shade = 0.65 + 0.4 * np.maximum(normals[front] @ sun / np.linalg.norm(sun), 0)
        colours[pixels[front], :3] = shade[:, None] * np.asarray(solid.colour)
        depth[pixels[front]] = reach[front]
    colours[:, 3] = np.isfinite(depth)
    return (255 * colours.clip(0, 1)).astype(np.uint8).reshape(rows, rows, 4)


def _within(rays: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    """Indices of the rays that can meet a ball."""
    tangent_squared = float(centre @ centre) - radius**2
    least = tangent_squared**0.5 if tangent_squared > 0 else -np.inf
    return np.flatnonzero(rays @ centre.astype(np.float32) > least)


def _hits(
    solids: list[Solid], rays: np.ndarray
) -> Iterator[tuple[Solid, np.ndarray, np.ndarray, np.ndarray]]:
    centres = np.array([solid.centre for solid in solids])
    middle = centres.mean(axis=0)
    reach = np.linalg.norm(centres - middle, axis=1) + [solid.radius for solid in solids]
    near = _within(rays, middle, reach.max())
    rays = rays.take(near, axis=0)
    for solid, centre in zip(solids, centres, strict=True):
        nearer = _within(rays, centre, solid.radius)
        hits, distance, normals = solid.hit(rays.take(nearer, axis=0))
        yield solid, near[nearer[hits]], distance, normals


def _wrapped_box(pixels: np.ndarray, camera: Equirectangular) -> tuple[float, ...]:
    """It spans all columns but the widest run of empty ones."""
    rows, columns = np.divmod(pixels, camera.width)
    columns = np.unique(columns)
    steps = np.diff(columns, prepend=columns[-1] - camera.width)
    start, width = columns[steps.argmax()], camera.width - steps.max() + 1
    return tuple(map(float, (start, rows.min(), start + width, rows.max() + 1)))


def _spherical_box(rays: torch.Tensor, to_camera: torch.Tensor, pixel: float) -> tuple[float, ...]:
    """Upright in the street. Under and over the camera, where no box is, it follows the street."""
    _, down, along = to_camera.T
    steep = abs(torch.cosine_similarity(rays.mean(dim=0), down, dim=0)) > 0.85
    box = fit_spherical_boxes(rays[None], along if steep else -down)[0]
    box[2:4] = (box[2:4] + pixel).clamp(max=180)  # the rays are those of pixel centres
    return tuple(round(value, 3) for value in box.tolist())


def _photograph(colours: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Exposure, colour cast, blur and sensor noise."""
    colours *= 255 * random.uniform(0.65, 1.15) * random.uniform(0.92, 1.08, 3).astype(np.float32)
    wrapped = cv2.copyMakeBorder(colours, 0, 0, 1, 1, cv2.BORDER_WRAP)
    colours = cv2.GaussianBlur(wrapped, (3, 3), random.uniform(0.4, 0.8))[:, 1:-1]
    noise = random.standard_normal((*colours.shape[:2], 1), np.float32) * random.uniform(0.5, 4)
    return (colours + noise).clip(0, 255).astype(np.uint8)
