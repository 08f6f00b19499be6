"""Says what a calibration found, and how sure that is."""

import math

from ..geometry import Camera
from .fitting import FEWEST_PLACES, STEEP_PITCH, Fit
from .footage import Footage
from .lenses import field_of_view
from .search import Known

_DISAGREEMENT = 1.5  # times the errors, from which the people contradict a given height


def report(footage: Footage, camera: Camera, fit: Fit | None, seen: int, known: Known) -> list[str]:
    """Sentences for the terminal and for the top of the camera file.

    Args:
        camera: what is written.
        seen: how many sightings there are.
    """
    if fit and not fit.doubt:
        lines = _of_fit(footage, camera, fit, known)
    else:
        mount = camera.mount
        origin = "as it was" if footage.is_tilt_known else "only assumed"
        height = f"{mount.height:g} m, as given" if mount.height else "not known"
        lines = [
            f"No mount is fitted, since {_why_unfitted(fit, seen)}.",
            "It takes frames of one fixed camera, in which people stand or walk, near and far.",
            f"The pitch of {mount.pitch:g} degrees is {origin}, and the height is {height}.",
        ]
    if camera.guessed:
        lines.append("The file says `guessed: true`, so results give no angles or metres.")
        if footage.camera.guessed:
            assumed = footage.rig.cameras[0].camera if footage.rig else camera
            fov = f"{field_of_view(assumed):.0f} degrees"
            lines.append(f"All of it rests on an assumed field of view of {fov}. Give --fov.")
        else:
            lines.append("If the mount is right, or once you have corrected it, delete that line.")
    return lines


def _why_unfitted(fit: Fit | None, seen: int) -> str:
    if fit:
        return fit.doubt
    if seen:
        return f"the {seen} sightings show people standing at fewer than {FEWEST_PLACES} places"
    return "no whole person was found"


def _of_fit(footage: Footage, camera: Camera, fit: Fit, known: Known) -> list[str]:
    mount, suggested = camera.mount, fit.camera.height_above_ground
    lines = [
        f"Fitted to {fit.used.sum()} of {len(fit.used)} sightings of people, at {fit.places} "
        "places. Ranges are 95% intervals."
    ]
    if footage.is_posed:
        lines.append("Tilt: as each file's tags say.")
    else:
        angles = f"pitch {mount.pitch:.1f} and roll {mount.roll:.1f}"
        if abs(mount.pitch) > STEEP_PITCH:
            vertical = "down" if mount.pitch < 0 else "up"
            angles = f"{90 - abs(mount.pitch):.1f} from straight {vertical}"
        lines.append(f"Tilt in degrees: {angles}, within {fit.tilt_error:.1f}.")
    if fit.lens_error and camera.grid:
        south, north = camera.grid.latitude
        error = math.degrees(fit.lens_error)
        lines.append(f"Latitudes: {south:.1f} to {north:.1f}, within {error:.1f}.")
    elif fit.lens_error:
        fov = field_of_view(camera)
        lines.append(f"Field of view in degrees: {fov:.1f}, within {fov * fit.lens_error:.1f}.")

    by_people = f"{suggested:.2f} m, within {suggested * fit.height_error:.2f}"
    if known.height is None:
        return [
            *lines,
            f"Height: {by_people}. Distances: within {fit.distance_error:.0%}.",
            f"All metres scale with the people's height, taken as {known.person_height:g} m. That "
            f"adds about {fit.scale_error:.0%}; --height removes it.",
        ]
    lines.append(f"Height: {known.height:g} m, as given. The people suggest {by_people}.")
    allowed = _DISAGREEMENT * math.hypot(fit.height_error, fit.scale_error)
    if abs(math.log(suggested / known.height)) > allowed:
        lines.append("These disagree. Check --height, --person-height and the field of view.")
    return lines
