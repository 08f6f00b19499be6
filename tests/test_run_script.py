"""`./run`, in a copy of its own with a stand-in for Python that records each set-up."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PYTHON = """#!/bin/sh
case $1 in *install_environment.py)
  echo >>"$CHECKOUT/builds"
  mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && [ ! -e "$CHECKOUT/offline" ]
esac
"""


@pytest.fixture
def checkout(tmp_path):
    (folder := tmp_path / "a checkout").mkdir()
    for name in ("run", "environment.yml", "setup.py"):
        shutil.copy(Path(__file__).parents[1] / name, folder)
    stand_in(folder / "python3", PYTHON)
    stand_in(folder / "uname", "#!/bin/sh\necho Linux x86_64")
    return folder


def stand_in(path, script):
    path.write_text(script)
    path.chmod(0o755)


def run(checkout):
    variables = {"PATH": f"{checkout}:{os.defpath}", "CHECKOUT": str(checkout)}
    command = [checkout / "run", "pwd"]
    return subprocess.run(
        command, cwd=checkout.parent, env=variables, capture_output=True, text=True
    )


def builds(checkout):
    return (checkout / "builds").read_text().count("\n")


def test_sets_up_once_and_again_when_the_environment_changes(checkout):
    assert run(checkout).stdout == run(checkout).stdout == f"{checkout.parent}\n"
    assert builds(checkout) == 1
    (checkout / "environment.yml").write_text("changed")
    assert (run(checkout).returncode, builds(checkout)) == (0, 2)


def test_recovers_from_a_broken_install(checkout):
    (checkout / "offline").touch()
    assert "Set-up failed" in run(checkout).stderr
    (checkout / "offline").unlink()
    assert (run(checkout).returncode, builds(checkout)) == (0, 2)


def test_another_platform_gets_the_manual_route(checkout):
    stand_in(checkout / "uname", "#!/bin/sh\necho Darwin arm64")
    message = run(checkout).stderr
    assert "Darwin arm64" in message
    assert "pip install" in message
