import os
import shutil
import subprocess
import sys

import pytest

from omni_d2.errors import InputError
from omni_d2.io.ledger import LEDGER
from omni_d2.io.listing import files_under, is_output
from omni_d2.io.output_folder import OutputFolder, new_data_set


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".omni_d2" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def write(folder, name, text):
    with OutputFolder(folder) as output:
        return output.write(name, text.encode(), "test")


def test_our_file_is_replaced_and_the_users_is_not(tmp_path):
    (tmp_path / "b.txt").write_text("theirs")
    for text in ("first", "second"):
        for name in ("a.txt", "b.txt"):
            write(tmp_path, name, text)
    assert contents(tmp_path) == {"a.txt": "second", "b.txt": "theirs", "b_2.txt": "second"}


@pytest.mark.parametrize("change", ["write", "move", "remove"])
def test_an_edited_file_is_the_users_even_with_its_old_size_and_time(change, tmp_path):
    status = (path := write(tmp_path, "a.txt", "ours")).stat()
    path.write_text("mine")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with OutputFolder(tmp_path) as output:
        arguments = {"write": (b"new", "test"), "move": ("b.txt",), "remove": ()}[change]
        getattr(output, change)("a.txt", *arguments)
    assert path.read_text() == "mine"


def test_a_link_is_never_written_through_and_a_file_may_have_a_folders_name(tmp_path):
    (tmp_path / "target.txt").write_text("theirs")
    (tmp_path / "a.txt").symlink_to("target.txt")
    (tmp_path / "dangling.txt").symlink_to("nowhere.txt")
    (tmp_path / "pictures").write_text("a file")
    names = [write(tmp_path, name, "ours") for name in ("a.txt", "dangling.txt", "pictures/a.txt")]
    assert names == [tmp_path / name for name in ("a_2.txt", "dangling_2.txt", "pictures_2/a.txt")]
    assert (tmp_path / "target.txt").read_text() == "theirs"


def test_a_copied_folder_knows_its_files(tmp_path):
    write(tmp_path / "first", "a.txt", "old")
    shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copyfile)
    assert is_output(tmp_path / "copy/a.txt")
    assert write(tmp_path / "copy", "a.txt", "new") == tmp_path / "copy/a.txt"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fail():
        with OutputFolder(tmp_path) as output, output.writing("a.txt", "test") as partial:
            partial.write_text("half")
            raise OSError("disk full")

    write(tmp_path, "a.txt", "old")
    with pytest.raises(OSError, match=r"a\.txt: disk full"):
        fail()
    assert contents(tmp_path) == {"a.txt": "old"}


def test_a_ledger_cannot_name_files_outside_its_folder(tmp_path):
    write(tmp_path / "out", "a.txt", "same")
    (tmp_path / "b.txt").write_text("same")
    ledger = tmp_path / "out" / LEDGER
    ledger.write_text(ledger.read_text().replace('"file": "a.txt"', '"file": "../b.txt"') + '{"na')
    with OutputFolder(tmp_path / "out") as output:
        output.remove("a.txt")
    assert (tmp_path / "b.txt").exists()


def test_a_later_ledger_is_refused(tmp_path):
    write(tmp_path, "a.txt", "ours")
    (tmp_path / LEDGER).write_text('{"format_version": 2, "source": null}\n')
    with pytest.raises(InputError, match="Upgrade"):
        write(tmp_path, "a.txt", "new")


def test_outputs_are_no_inputs_but_the_users_files_among_them_are(tmp_path):
    write(tmp_path / "out", "deep/down/a.jpg", "ours")
    write(tmp_path / "out", "deep/down/b.jpg", "ours")
    for name in ("b.jpg", "c.jpg"):
        (tmp_path / "out/deep/down" / name).write_text("the user's")
    for start in (tmp_path, tmp_path / "out/deep/down"):
        assert [path.name for path in files_under(start, (".jpg",))] == ["b.jpg", "c.jpg"]


def test_a_converted_copy_is_read_unless_its_original_is_too(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.jpg").touch()
    with new_data_set(tmp_path / "made/copy", source=tmp_path / "photos") as draft:
        (draft / "b.jpg").touch()
        (draft / "camera.yaml").touch()
    assert [path.name for path in files_under(tmp_path, (".jpg",))] == ["a.jpg"]
    assert [path.name for path in files_under(tmp_path / "made", (".jpg",))] == ["b.jpg"]


KILLED = """
import os, sys
from pathlib import Path
from omni_d2.io.output_folder import OutputFolder, new_data_set

with OutputFolder(Path(sys.argv[1], "run")) as run, new_data_set(Path(sys.argv[1], "set")) as draft:
    run.log("log.txt", "test").write_text("begun")
    run.note_growth()
    (draft / "half.jpg").touch()
    os._exit(9)
"""


def test_what_a_kill_leaves_is_still_ours(tmp_path):
    (tmp_path / "set/.draft1a2b3c4d").mkdir(parents=True)  # as a kill of 0.2.0 left it
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False).returncode == 9
    with OutputFolder(tmp_path / "run") as run:
        assert run.log("log.txt", "test") == tmp_path / "run/log.txt"
    with new_data_set(tmp_path / "set") as draft:
        (draft / "whole.jpg").touch()
    assert contents(tmp_path) == {"run/log.txt": "begun", "set/whole.jpg": ""}
