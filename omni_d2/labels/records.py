"""What every label format is read into."""

from dataclasses import dataclass, field
from pathlib import Path

from ..conventions import Coverage
from ..io.values import Identifier


@dataclass
class Label:
    """One object. It has a pixel box, a spherical box or a ground box, and may have several."""

    name: str
    box: tuple[float, ...] | None = None  # XYXY, where pixel i spans [i, i+1)
    spherical_box: tuple[float, ...] | None = None  # lon, lat, fov_x, fov_y, roll; level frame
    difficult: bool = False
    crowd: bool = False
    area: float | None = None  # COCO's, which decides between small, medium and large
    # Closer shapes, which place a person better than `box` does in a mirror or fisheye image.
    rotated_box: tuple[float, ...] | None = None  # cx, cy, w, h, degrees clockwise
    polygon: tuple[float, ...] | None = None  # x, y, x, y, ...
    ground_box: tuple[float, ...] | None = None  # rho, beta, w, h
    score: float | None = None  # of the model that made it

    @property
    def has_shape(self) -> bool:
        """Whether it says more of the object's shape than an upright pixel box does."""
        corners = self.polygon or ()
        is_outline = len({*corners[::2]}) > 2  # some tools write the box as a polygon too
        return bool(self.rotated_box or is_outline or self.spherical_box or self.ground_box)


@dataclass
class LabelledImage:
    """One image, with the labels that one file gives it.

    A format's reader sets `path` as the label file states it. `Sources` then finds the file.
    """

    name: str  # what split lists and patterns refer to: the file's name without its extension
    path: Path
    source: Path  # the label file
    size: tuple[int, int] | None = None  # width, height
    labels: list[Label] = field(default_factory=list)
    id: Identifier | None = None
    usable: bool = True
    coverage: Coverage | None = None
    in_shares: bool = False  # its labels are shares of a size that is not yet known
    subset: str | None = None  # the split that its label file, or that file's path, names

    @property
    def identifier(self) -> Identifier:
        """What results call it: its id if the labels give one, or else its name."""
        return self.name if self.id is None else self.id


@dataclass(frozen=True)
class Problem:
    """Something to tell the user about one file. `kind` groups those that are alike."""

    kind: str
    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


@dataclass
class LabelSet:
    """What one file, or one folder of files, holds, and what came up in reading it."""

    images: list[LabelledImage] = field(default_factory=list)
    categories: dict[str, Identifier | None] = field(default_factory=dict)  # in order, with ids
    problems: list[Problem] = field(default_factory=list)
    notes: dict[str, Path] = field(default_factory=dict)  # each with the first file it applies to
    doubts: dict[str, Path] = field(default_factory=dict)  # likewise
    needs_camera: dict[str, Path] = field(default_factory=dict)  # the reasons, likewise
    labelled_by: str = ""  # the model that made the labels, if their file says so
    camera_digest: str = ""  # of the camera file that the model's spherical boxes are for

    def report(self, kind: str, file: Path, message: object) -> None:
        """Add a problem. `message` may be an error that already starts with the file's path."""
        self.problems.append(Problem(kind, str(file), str(message).removeprefix(f"{file}: ")))

    def note(self, file: Path, message: str) -> None:
        """Say once how something was read, where that is no fault."""
        self.notes.setdefault(message, file)

    def doubt(self, file: Path, question: str, assumed: str, statement: str) -> None:
        """Record geometry that can be read in two ways.

        With a camera file, positions depend on the answer, so loading stops. Without one, this
        becomes a note.

        Args:
            question: what the two readings are.
            assumed: the one that the reader took, such as "a score".
            statement: the lines of a description file that would settle it.
        """
        advice = f"State it in dataset.yaml, as {statement}."
        self.doubts.setdefault(f"{question}. {advice}", file)
        self.note(file, f"{question}, and is taken for {assumed}. {advice}")
