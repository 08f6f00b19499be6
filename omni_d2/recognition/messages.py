"""What the user is told of a camera that was recognised, or could not be."""

from ..geometry import Camera
from ..views.rigs import SharedRig
from .kinds import ONE_EYE, SIDE_BY_SIDE, Finding, Kind

_LOOKS = {-90: "straight down", -45: "obliquely down", 0: "at the horizon", 90: "straight up"}
_LEFT_EMPTY = (
    "Its field of view is a guess, so angles and metres are left empty: "
    "`omni-d2 calibrate` writes a camera file that gives them."
)


def recognised(finding: Finding, camera: Camera | SharedRig, advises: bool) -> str:
    """One line that says what was found and, if it `advises`, what a guess leaves out."""
    what = finding.kind.value
    lens = camera.cameras[0].camera if isinstance(camera, SharedRig) else camera
    if finding.kind is Kind.STRIP and lens.grid:
        what += f" of latitudes {lens.grid.latitude[0]:.0f} to {lens.grid.latitude[1]:.0f}"
    if finding.kind in (Kind.FISHEYE, Kind.MIRROR):
        x, y, radius = finding.circles[0]
        rim = f"a circle of radius {radius:.0f} at ({x:.0f}, {y:.0f})" if finding.rim else "no rim"
        what += f" that looks {_LOOKS[round(lens.mount.pitch)]}, with {rim}"
    if isinstance(camera, SharedRig):
        what += "" if lens.guessed else ", whose lenses are fitted to their overlap"
        what += ". Results are in the pixels of the stitched panorama"
    if finding.eyes != ONE_EYE:
        half = "left" if finding.eyes == SIDE_BY_SIDE else "upper"
        what = f"a stereo pair. Only its {half} half is searched, which is {what}"
    return f"Recognised {what}. {_LEFT_EMPTY if lens.guessed and advises else ''}".rstrip()


def question(finding: Finding, size: tuple[int, int], name: str) -> str:
    """Asks for the camera of the image `name`, of that (width, height)."""
    return (
        f"Cannot tell what camera took {name}: {finding.doubt}. Write a camera.yaml beside it, or "
        "give one by --camera. For a 360-degree panorama, it is the line `model: equirectangular`. "
        f"For a photo, it is `{{model: pinhole, size: [{size[0]}, {size[1]}], fov: 60, guessed: "
        "true}`. docs/cameras.md has the other kinds."
    )
