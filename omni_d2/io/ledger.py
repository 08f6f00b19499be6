"""The ledger of an output folder: which of its files omni_d2 wrote.

It is `.omni_d2/ledger.jsonl`: a header, and then a JSON line for each change. A file is ours only
while it is as the ledger describes it. Once someone edits or replaces it, it is theirs.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from ..errors import InputError

FORMAT_VERSION = 1
STATE_FOLDER = ".omni_d2"
LEDGER = f"{STATE_FOLDER}/ledger.jsonl"
_HEAD_BYTES = 512


def file_digest(path: Path) -> str:
    """The SHA-256 of the content of the file at `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _head_digest(path: Path, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.sha256(file.read(size)).hexdigest()


@dataclass(frozen=True)
class Written:
    """One file, as omni_d2 left it.

    Attributes:
        file: its path below the folder.
        role: what it is for, so that a command can tell its own files from another command's.
        size: how many bytes `digest` covers.
        modified: its time of modification, in nanoseconds.
        digest: empty if there is no proof that we wrote it. Such a file is never replaced.
        grows: whether it is a log, which is known by its first bytes.
    """

    file: str
    role: str
    size: int
    modified: int
    digest: str
    grows: bool = False

    @classmethod
    def of(cls, path: Path, file: str, role: str, grows: bool = False) -> Self:
        """Describe `path` as the folder's `file` in that `role`, and as a log if it `grows`."""
        status = path.stat()
        if not grows:
            return cls(file, role, status.st_size, status.st_mtime_ns, file_digest(path))
        size = min(status.st_size, _HEAD_BYTES)
        return cls(file, role, size, status.st_mtime_ns, _head_digest(path, size), grows)

    @property
    def is_head_short(self) -> bool:
        """Whether it is a log that could be described better once it has grown."""
        return self.grows and self.size < _HEAD_BYTES

    def is_in(self, folder: Path, proven: bool = False) -> bool:
        """Whether the file is still in `folder`, unchanged.

        Args:
            proven: compare the content, even if the size and the time of modification agree.
        """
        path = folder / self.file
        if path.is_symlink() or not path.is_file():
            return False
        status = path.stat()
        if self.grows and self.size:
            return _head_digest(path, self.size) == self.digest
        if status.st_size != self.size:
            return False
        if not proven and (status.st_mtime_ns == self.modified or not self.digest):
            return True
        return file_digest(path) == self.digest


@dataclass
class Ledger:
    """What one folder's ledger says.

    Attributes:
        files: by the name that the command asked for, which a user's file may have had already.
        source: if the folder is a converted data set, the relative path of its original.
    """

    files: dict[str, Written] = field(default_factory=dict)
    source: str | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The ledger of `folder`, or an empty one. Lines that a kill cut short are passed over."""
        ledger, path = cls(), folder / LEDGER
        version = FORMAT_VERSION
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            try:
                change = json.loads(line)
                if "format_version" in change:
                    version, ledger.source = int(change["format_version"]), change["source"]
                else:
                    ledger._apply(change.pop("name"), Written(**change) if change else None)
            except (ValueError, TypeError, LookupError, AttributeError):
                continue
        if version > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a later release. Upgrade omni_d2.")
        return ledger

    def _apply(self, name: str, written: Written | None) -> None:
        self.files.pop(name, None)
        if written is not None:
            place = PurePosixPath(written.file)
            if not place.is_absolute() and ".." not in place.parts:
                self.files[name] = written

    def record(self, folder: Path, name: str, written: Written | None) -> None:
        """Note how the file `name` was `written`, or forget it for None, also in `folder`."""
        with (folder / LEDGER).open("a") as file:
            file.write(_change(name, written))
        self._apply(name, written)

    def rewrite(self, folder: Path) -> None:
        """Replace the ledger of `folder` by one with a single line for each file."""
        draft = (folder / LEDGER).with_suffix(".new")
        with draft.open("w") as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, "source": self.source}) + "\n")
            file.writelines(_change(name, written) for name, written in self.files.items())
        draft.replace(folder / LEDGER)


def _change(name: str, written: Written | None) -> str:
    return json.dumps({"name": name} | (asdict(written) if written else {})) + "\n"
