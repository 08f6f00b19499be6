"""Renders images and videos as other cameras would see them, and writes the results."""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..conventions import Coverage
from ..geometry import Camera, RigCamera, image_camera, save_camera
from ..io.images import image_header, read_image, write_image
from ..io.listing import IMAGE_SUFFIXES
from ..io.media import check_readable, is_video
from ..threads import in_threads
from ..views.reprojection import Reprojection, at_height_of
from ..views.rigs import fit_rig
from ..views.stitching import Stitcher
from .outcome import Outcome


@dataclass(frozen=True)
class Recording:
    """What the cameras at one place took: an image or a video for each.

    Attributes:
        name: the path of its result, below the output folder.
        files: one for each camera. Lenses that share an image have the same.
        rig: the cameras, as they are stated. It is empty for one that is not.
    """

    name: Path
    files: tuple[Path, ...]
    rig: tuple[RigCamera, ...] = ()


class _Rendering(NamedTuple):
    render: Callable[[Sequence[np.ndarray]], np.ndarray]  # from an image for each camera
    shrink: float  # how many times smaller those may be, with no loss


class Renderer:
    """Keeps the maps of the cameras that it has seen last. Any thread may use it.

    Args:
        targets: how many cameras each recording is rendered for.
        radius: the distance at which a rig's images line up, in metres.
    """

    def __init__(self, targets: int, radius: float) -> None:
        self._radius, self._lock = radius, threading.Lock()
        self._rendering = functools.lru_cache(4 * targets)(self._new_rendering)

    def write_image(self, recording: Recording, views: Mapping[Path, Camera]) -> Camera:
        """Render a `recording` of images for each of the `views`, which are by their paths.

        Each file is decoded once, and no larger than they need.

        Returns:
            The first file's own camera.
        """
        headers = [image_header(file) for file in recording.files]
        rig = _fitted(recording, [x.size for x in headers], [x.coverage for x in headers])
        renderings = self._renderings(rig, views)
        shrink = min(each.shrink for each in renderings)
        images = {file: read_image(file, shrink=shrink) for file in dict.fromkeys(recording.files)}
        for path, each in zip(views, renderings, strict=True):
            write_image(path, each.render([images[file] for file in recording.files]))
        return rig[0].camera

    def write_video(self, recording: Recording, views: Mapping[Path, Camera]) -> None:
        """As `write_image`, for videos. It raises what `write_videos` does."""
        from .videos import write_videos  # FFmpeg loads only where it is needed

        def render(images: list[np.ndarray], tags: list[Coverage]) -> list[np.ndarray]:
            rig = _fitted(recording, [(image.shape[1], len(image)) for image in images], tags)
            return [each.render(images) for each in self._renderings(rig, views)]

        write_videos(recording.files, list(views), render)

    def _renderings(
        self, rig: tuple[RigCamera, ...], views: Mapping[Path, Camera]
    ) -> list[_Rendering]:
        with self._lock:
            return [self._rendering(rig, view) for view in views.values()]

    def _new_rendering(self, rig: tuple[RigCamera, ...], view: Camera) -> _Rendering:
        if len(rig) > 1:
            return _Rendering(Stitcher(rig, view, self._radius), 1)
        reprojection = Reprojection(rig[0].camera, view)
        return _Rendering(lambda images: reprojection.image(images[0]), reprojection.shrink)


def write_recordings(
    recordings: Sequence[Recording],
    folder: Path,
    targets: Mapping[str, Camera],
    radius: float,
    outcome: Outcome,
) -> None:
    """Render `recordings` into `folder`, with a camera file beside them.

    Args:
        targets: the cameras to render, by the name of their subfolder. "" is the folder itself.
        radius: the distance at which a rig's images line up, in metres.
        outcome: gets what is written, and what could not be read.
    """
    renderer = Renderer(len(targets), radius)

    def write(job: tuple[Recording, Path]) -> dict[Path, Camera]:
        recording, name = job
        views = {folder / k / name: _as_seen_by(recording, view) for k, view in targets.items()}
        with outcome.trying():
            for file in recording.files:
                check_readable(file, with_rig=bool(recording.rig))
            if is_video(name):
                renderer.write_video(recording, views)
            else:
                renderer.write_image(recording, views)
        return {path: view for path, view in views.items() if path.exists()}

    jobs = list(zip(recordings, _result_names(recordings), strict=True))
    written = in_threads(write, [job for job in jobs if not is_video(job[1])], "Writing")
    outcome.images += sum(map(len, written))
    videos = [write(job) for job in jobs if is_video(job[1])]
    outcome.videos += sum(map(len, videos))
    outcome.check_written()

    cameras = {folder / k: _as_seen_by(recordings[0], view) for k, view in targets.items()}
    cameras |= {path.parent: view for views in written + videos for path, view in views.items()}
    for home, camera in cameras.items():
        save_camera(camera, home / "camera.yaml")


def _as_seen_by(recording: Recording, view: Camera) -> Camera:
    return at_height_of(recording.rig[0].camera, view) if recording.rig else view


def _fitted(
    recording: Recording, sizes: Sequence[tuple[int, int]], tags: Sequence[Coverage]
) -> tuple[RigCamera, ...]:
    names = list(map(str, recording.files))
    if recording.rig:
        return fit_rig(recording.rig, sizes, tags, names)
    return (RigCamera("", image_camera(None, sizes[0], tags[0], names[0])),)


def _result_names(recordings: Sequence[Recording]) -> list[Path]:
    """A video becomes an MP4, and a rare kind of image a JPEG. No two get the same name."""
    taken = {str(each.name).casefold() for each in recordings}
    names = []
    for each in recordings:
        name, suffixes = each.name, (".mp4",) if is_video(each.name) else IMAGE_SUFFIXES
        if name.suffix.lower() not in suffixes:
            name = name.with_suffix(suffixes[0])
            while str(name).casefold() in taken:
                name = name.with_stem(f"{name.stem}_{each.name.suffix[1:]}")
            taken.add(str(name).casefold())
        names.append(name)
    return names
