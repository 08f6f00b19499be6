"""Stitches a folder of a rig's images into a new folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..errors import InputError
from ..geometry import Camera, save_camera
from ..geometry.calibration.rig import RigCamera
from ..io.images import read_image, write_image
from ..io.listing import IMAGE_SUFFIXES, files_in
from ..io.output_folder import new_data_set
from ..labels.locating import images_by_name
from ..threads import in_threads
from ..views.reprojection import at_height_of
from ..views.stitching import Stitcher


def stitch_files(
    given: Path, output: Path, rig: Sequence[RigCamera], target: Camera, radius: float
) -> int:
    """Stitch the images in `given` into the new or empty folder `output`.

    Args:
        given: a folder with a subfolder for each camera, or images that hold all lenses.
        rig: the cameras that took them.
        target: the camera to render.
        radius: the distance at which the images line up, in metres.

    Returns:
        The number of images written.
    """
    shots, target = _shots(given, rig), at_height_of(rig[0].camera, target)
    sizes = [(image.shape[1], len(image)) for image in _read(shots[0])]
    fitted = [
        replace(each, camera=each.camera.for_image(*size, str(file)))
        for each, size, file in zip(rig, sizes, shots[0], strict=True)
    ]
    with new_data_set(output, given) as draft:
        stitcher = Stitcher(fitted, target, radius)

        def write(files: list[Path]) -> None:
            images = _read(files)
            for file, image, size in zip(files, images, sizes, strict=True):
                if image.shape[1::-1] != size:
                    raise InputError(
                        f"{file} is not {size[0]}x{size[1]}, as that camera's first image is"
                    )
            write_image(draft / files[0].name, stitcher(images))

        save_camera(target, draft / "camera.yaml")
        return len(in_threads(write, shots, "Stitching"))


def _read(files: list[Path]) -> list[np.ndarray]:
    images = {file: read_image(file) for file in set(files)}
    return [images[file] for file in files]


def _share_an_image(rig: Sequence[RigCamera]) -> bool:
    """Whether their pictures lie side by side in it."""
    seen = [each.camera.resized(64, 64).pixel_rays()[1] for each in rig if each.camera.width]
    return len(seen) == len(rig) and bool((torch.stack(seen).sum(dim=0) > 1).float().mean() < 0.2)


def _shots(given: Path, rig: Sequence[RigCamera]) -> list[list[Path]]:
    """For each moment, each camera's file: from its own subfolder, or one file for all lenses."""
    names = [each.name for each in rig]
    if not any((given / name).is_dir() for name in names):
        if not _share_an_image(rig):
            raise InputError(f"{given} needs a subfolder for each camera: {', '.join(names)}")
        if not (files := [given] if given.is_file() else files_in(given, IMAGE_SUFFIXES)):
            raise InputError(f"{given} has no images, and no subfolders {', '.join(names)}")
        return [[file] * len(names) for file in files]
    folders = [images_by_name(given / name) for name in names]
    if not (moments := sorted({moment for folder in folders for moment in folder})):
        raise InputError(f"The subfolders {', '.join(names)} of {given} have no images")
    for name, folder in zip(names, folders, strict=True):
        if missing := set(moments) - folder.keys():
            raise InputError(
                f"{given / name} has no image {min(missing)}, which another camera has"
            )
    return [[folder[moment] for folder in folders] for moment in moments]
