"""Imports point up the list of layers only, and the lower layers load no heavy library."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "omni_d2"
LAYERS = """
    errors lazy threads conventions io limits geometry spherical detections views recognition labels
    synth conversion data modeling evaluation vis report methods config checkpoints detectors
    engine predict teaching calibrate reproduce benchmarks cli
""".split()  # noqa: SIM905


def imports_of(layer):
    """The full name of everything that the layer's files import, anywhere in them."""
    for file in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        package = ".".join(file.relative_to(PACKAGE.parent).parent.parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def test_every_part_of_the_package_has_its_place():
    modules = [*PACKAGE.glob("[!_]*.py"), *(file.parent for file in PACKAGE.glob("*/__init__.py"))]
    assert {path.stem for path in modules} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_up(layer):
    used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("omni_d2.")}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize(("library", "first"), [("torch", "limits"), ("detectron2", "data")])
def test_the_layers_before_its_first_user_do_without_a_library(library, first):
    for layer in LAYERS[: LAYERS.index(first)]:
        assert library not in {name.split(".")[0] for name in imports_of(layer)}, layer


def test_no_model_resamples_tiles_or_carries_back_whole_images():
    outside = ("omni_d2.views.tiles", "omni_d2.views.unwrapping", "omni_d2.views.viewer")
    assert not [name for name in imports_of("modeling") if name.startswith(outside)]
