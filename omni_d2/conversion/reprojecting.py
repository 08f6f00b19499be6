"""Reprojects a data set, or images and videos without labels, into a new folder."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ..errors import InputError
from ..geometry import Camera, RigCamera, save_camera
from ..io.media import is_media, media_under
from ..io.output_folder import new_data_set
from ..labels import Description, LabelledImage, read_description
from ..labels.cameras import description_around, stated_camera, stated_camera_or_rig
from ..labels.carrying import LabelCarrier
from ..labels.export import Place, export
from ..labels.placing import usable_labels, with_halves_joined
from ..labels.survey import Survey
from ..threads import in_threads
from ..views.reprojection import at_height_of
from ..views.rigs import USUAL_RADIUS, SharedRig
from .formats import load_for_copying
from .outcome import Outcome
from .rendering import Recording, Renderer, write_recordings


def reproject_files(
    given: Path,
    output: Path,
    targets: Mapping[str, Camera],
    source_file: Path | None = None,
    radius: float = USUAL_RADIUS,
) -> Outcome:
    """Render images and videos as other cameras at the same place would see them, with labels.

    Args:
        given: a data set, a folder without labels, or one image or video.
        output: a new or empty folder.
        targets: the cameras to render, by the name of their subfolder. "" is the folder itself.
        source_file: the camera file of `given`, in place of that of the data set around it.
        radius: the distance at which lenses that share an image line up, in metres.
    """
    if odd := [name for name in targets if Path(name).name != name or name == ".."]:
        raise InputError(f"The camera `{odd[0]}` needs a name that a folder can have")
    if not given.exists():
        raise InputError(f"There is no image, no video and no data set at {given}")
    one_file = is_media(given) and not given.is_dir()
    description = Description(given.parent) if one_file else read_description(given)
    root = description.root
    if source_file:
        description = replace(description, camera_file=source_file)

    outcome = Outcome()
    if not one_file and (description.splits or Survey(root).has_labels()):
        with new_data_set(output, root) as draft:
            _write_labelled(description, draft, targets, outcome)
        return outcome

    files = [given] if one_file else media_under(root)
    if not files:
        raise InputError(f"Found no images, videos or labels in {given}")
    is_named = bool(source_file) or (not given.is_dir() and description.states_camera)
    named = stated_camera_or_rig(description) if is_named else None
    recordings = list(_recordings(files, root, named, outcome))
    with new_data_set(output, given if one_file else root) as draft:
        write_recordings(recordings, draft, targets, radius, outcome)
    return outcome


def _recordings(
    files: Sequence[Path], root: Path, named: Camera | SharedRig | None, outcome: Outcome
) -> Iterator[Recording]:
    """Each of the `files` with the `named` camera, or else with the one around it."""
    for folder, group in groupby(files, lambda file: file.parent):
        own = list(group)
        try:
            around = None if named else description_around(folder, root, own)
        except InputError as error:
            if len(own) == len(files):
                raise
            for file in own:
                outcome.fail(f"Cannot place {file}: {error}")
            continue
        rig = _as_rig(around.camera if around else named)
        for file in own:
            yield Recording(file.relative_to(root), (file,) * max(1, len(rig)), rig)


def _as_rig(camera: Camera | SharedRig | None) -> tuple[RigCamera, ...]:
    if isinstance(camera, SharedRig):
        return camera.cameras
    return (RigCamera("", camera),) if camera else ()


def _write_labelled(
    description: Description, draft: Path, targets: Mapping[str, Camera], outcome: Outcome
) -> None:
    stated, dataset = stated_camera(description), load_for_copying(description, outcome)
    renderer, label_carrier = Renderer(1, USUAL_RADIUS), functools.lru_cache(4)(LabelCarrier)

    def carry_one(target: Camera, place: Place) -> LabelledImage | None:
        image, path = place
        with outcome.trying():
            recording = Recording(path, (image.path,), _as_rig(stated))
            camera = renderer.write_image(recording, {path: target})
            whole = with_halves_joined(usable_labels(image, camera), camera)
            labels = list(filter(None, map(label_carrier(camera, target), whole)))
            return replace(image, path=path, size=(target.width, target.height), labels=labels)
        path.unlink(missing_ok=True)
        return None

    def carry(target: Camera, places: Sequence[Place]) -> list[LabelledImage]:
        carried = in_threads(functools.partial(carry_one, target), places, "Writing")
        return list(filter(None, carried))

    for name, view in targets.items():
        target = at_height_of(stated, view) if stated else view
        (draft / name).mkdir(exist_ok=True)
        save_camera(target, draft / name / "camera.yaml")
        outcome.images += export(dataset, draft / name, "coco", functools.partial(carry, target))
    outcome.check_written()
