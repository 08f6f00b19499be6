"""The papers' figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from torch import Tensor

_MOST_CLASSES, _MOST_COLUMNS = 20, 5
_PERIODS = 20
_GAMMAS = 6


def _panels(count: int, columns: int = _MOST_COLUMNS, size: float = 3.2) -> tuple[Figure, Any]:
    columns = max(1, min(count, columns))
    rows = max(1, -(-count // columns))
    figure = Figure((size * columns + 1, size * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def precision_recall(curves: Mapping[str, Mapping[str, Sequence[float]]], path: Path) -> None:
    """Plot a panel for each class into the file `path`.

    Args:
        curves: by method and then by class, the precisions at even recalls from 0 to 1.
    """
    classes = list(dict.fromkeys(name for each in curves.values() for name in each))[:_MOST_CLASSES]
    figure, panels = _panels(len(classes))
    for name, panel in zip(classes, panels, strict=True):
        for method, each in curves.items():
            precisions = each.get(name, [])
            panel.plot(np.linspace(0, 1, len(precisions)), precisions, label=method)
        panel.set(xlabel="recall", ylabel="precision at IoU 0.5", xlim=(0, 1), ylim=(0, 1.02))
        panel.set_title(name, parse_math=False)
    if panels:
        figure.legend(handles=panels[0].lines, loc="outside right upper")
    figure.savefig(path)


def reward_histograms(returns: Mapping[str, np.ndarray], path: Path) -> None:
    """Plot into `path` how each method's [episodes] `returns` spread over its training."""
    figure, panels = _panels(len(returns))
    for (method, rewards), panel in zip(returns.items(), panels, strict=True):
        panel.set(title=method, xlabel="episodes so far", ylabel="reward of an episode")
        if len(rewards):
            low, high = np.quantile(rewards, [0.005, 0.995])
            levels = np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
            panel.hist2d(np.arange(len(rewards)), rewards, [_PERIODS, levels], cmap="Blues")
            panel.locator_params(axis="x", nbins=4)
    figure.savefig(path)


def feature_maps(
    image: np.ndarray, box: Sequence[float], planar: Tensor, spherical: Tensor, path: Path
) -> None:
    """Plot one object and the most varied feature map of each network into the file `path`.

    Args:
        image: [height, width, 3] RGB.
        box: the object's XYXY, in shares of the image's size.
        planar: [C, rows, columns].
        spherical: [C, gamma, beta, alpha].
    """
    figure, panels = _panels(2 + _GAMMAS, columns=4, size=2.6)
    planar, spherical = (maps[maps.flatten(1).std(dim=1).argmax()] for maps in (planar, spherical))
    for panel in panels:
        panel.set(xticks=[], yticks=[])
    panels[0].imshow(image, extent=(0, 1, 1, 0))
    panels[0].add_patch(
        Rectangle((box[0], box[1]), box[2] - box[0], box[3] - box[1], fill=False, color="red")
    )
    panels[0].set(title="the object; all else is blank", xlim=(0, 1))
    panels[1].imshow(planar)
    panels[1].set_title("planar")
    for step, panel in enumerate(panels[2:]):
        index = step * len(spherical) // _GAMMAS
        panel.imshow(spherical[index], vmin=spherical.min(), vmax=spherical.max())
        panel.set_title(f"SO(3), gamma {360 * index / len(spherical):.0f}°")
    figure.savefig(path)
