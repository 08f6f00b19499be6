"""Solve `environment.yml` and install it into a prefix. `./run` calls this when needed."""

from __future__ import annotations

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from rattler import VirtualPackage, install, solve


def has_nvidia_gpu() -> bool:
    if shutil.which("nvidia-smi") is None:
        return False
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    return "GPU" in listing.stdout


async def create(prefix: Path, channels: list[str], specs: list[str]) -> None:
    records = await solve(channels, specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


def main(environment_file: Path, prefix: Path) -> None:
    environment = yaml.safe_load(environment_file.read_bytes())
    channels, specs = environment["channels"], environment["dependencies"]
    if has_nvidia_gpu():
        try:
            cuda_specs = [spec.replace(" cpu*", " cuda*") for spec in specs]
            asyncio.run(create(prefix, channels, cuda_specs))
            return
        except Exception as error:  # rattler's errors share no base class
            print(f"The CUDA build did not install: {error}\nUsing the CPU build.", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(create(prefix, channels, specs))
    except Exception as error:
        sys.exit(f"The packages of {environment_file.name} did not install: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
    os._exit(0)  # rattler's threads sometimes abort an orderly exit, after all is installed
