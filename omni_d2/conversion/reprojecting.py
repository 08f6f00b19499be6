"""Reprojects a data set, or images without labels, into a new folder."""

import functools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..geometry import Camera, image_camera, save_camera
from ..io.images import image_header, read_image, write_image
from ..io.listing import IMAGE_SUFFIXES, files_in
from ..io.output_folder import new_data_set
from ..labels import Description, LabelledImage, read_description
from ..labels.cameras import description_around, stated_camera
from ..labels.carrying import LabelCarrier
from ..labels.dataset import load_and_report
from ..labels.export import Place, export
from ..labels.placing import usable_labels, with_halves_joined
from ..labels.survey import Survey
from ..threads import in_threads
from ..views.reprojection import Reprojection, at_height_of


def reproject_files(
    given: Path, output: Path, targets: Mapping[str, Camera], source_file: Path | None = None
) -> int:
    """Render images as other cameras at the same place would see them, with their labels.

    Args:
        given: a data set, a folder of images without labels, or one image.
        output: a new or empty folder.
        targets: the cameras to render, by the name of their subfolder. "" is the folder itself.
        source_file: the images' camera file, in place of that of the data set around them.

    Returns:
        The number of images written.
    """
    if odd := [name for name in targets if Path(name).name != name or name == ".."]:
        raise InputError(f"The camera `{odd[0]}` needs a name that a folder can have")
    one_image = given.suffix.lower() in IMAGE_SUFFIXES and not given.is_dir()
    description = Description(given.parent) if one_image else read_description(given)
    root = description.root
    labelled = not one_image and bool(description.splits or Survey(root).has_labels())
    if source_file:
        description = replace(description, camera_file=source_file)
    elif not labelled and not description.states_camera:
        description = description_around(root) or description
    carrier = _Carrier(stated_camera(description), len(targets))

    with new_data_set(output, given if one_image else root) as draft:
        views = {draft / name: carrier.at_own_height(camera) for name, camera in targets.items()}
        for folder, camera in views.items():
            folder.mkdir(exist_ok=True)
            save_camera(camera, folder / "camera.yaml")
        if labelled:
            dataset = load_and_report(description)
            return sum(
                export(dataset, folder, "coco", functools.partial(carrier.carry_labelled, camera))
                for folder, camera in views.items()
            )
        files = [given] if one_image else files_in(root, IMAGE_SUFFIXES)
        if not files:
            raise InputError(f"Found no images and no labels in {given}")

        def write(file: Path) -> None:
            carrier.write(file, {folder / file.name: camera for folder, camera in views.items()})

        return len(in_threads(write, files, "Writing")) * len(views)


class _Carrier:
    def __init__(self, stated: Camera | None, targets: int) -> None:
        self._stated, self._lock = stated, threading.Lock()
        self._reprojection = functools.lru_cache(4 * targets)(Reprojection)
        self._label_carrier = functools.lru_cache(4)(LabelCarrier)

    def at_own_height(self, target: Camera) -> Camera:
        return at_height_of(self._stated, target) if self._stated else target

    def write(self, file: Path, views: Mapping[Path, Camera]) -> Camera:
        """Decodes the file once, and no larger than the views need. Returns its camera."""
        header = image_header(file)
        camera = image_camera(self._stated, header.size, header.coverage, str(file))
        with self._lock:
            reprojections = [self._reprojection(camera, view) for view in views.values()]
        image = read_image(file, shrink=min(each.shrink for each in reprojections))
        for path, reprojection in zip(views, reprojections, strict=True):
            write_image(path, reprojection.image(image))
        return camera

    def carry_labelled(self, target: Camera, places: Sequence[Place]) -> list[LabelledImage]:
        def carry(place: Place) -> LabelledImage:
            image, path = place
            camera = self.write(image.path, {path: target})
            whole = with_halves_joined(usable_labels(image, camera), camera)
            labels = list(filter(None, map(self._label_carrier(camera, target), whole)))
            return replace(image, path=path, size=(target.width, target.height), labels=labels)

        return in_threads(carry, places, "Writing")
