"""Colours for parts, and pictures like Figure 9."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from geometry.arrays import Floats, Ints
from geometry.figures.pictures import draw_surface, save
from geometry.io import read_mesh
from learning.segmentation.layouts import Item, Truth

_SHOWN = 18
_PAIRS_A_ROW = 6


def colours(values: Ints, labels: Sequence[int]) -> Floats:
    """An RGB row for each value; black for one that is not among the labels."""
    count = len(labels)
    palette = colormaps["tab10" if count <= 10 else "tab20" if count <= 20 else "turbo"]
    table = palette(np.arange(count) if count <= 20 else np.arange(count) * 0.618 % 1)[:, :3]
    return table[np.searchsorted(labels, values) % count] * np.isin(values, labels)[:, None]


def compare(
    path: Path,
    predicted: dict[Item, Ints],
    truths: dict[Item, Truth],
    labels: Sequence[int],
    names: Sequence[str],
) -> None:
    """The first meshes in pairs: predicted on the left, true on the right."""
    items = list(predicted)[:_SHOWN]
    rows, columns = -(-len(items) // _PAIRS_A_ROW), min(len(items), _PAIRS_A_ROW)
    figure = Figure(figsize=(max(3 * columns, 6), 2.6 * rows + 0.8), layout="constrained")
    cells = figure.subfigures(rows, columns, squeeze=False).ravel()
    for item, cell in zip(items, cells, strict=False):
        mesh, truth = read_mesh(item.mesh), truths[item].labels
        cell.suptitle(f"{item.mesh.stem[-24:]}: {np.mean(predicted[item] == truth):.1%}", parse_math=False)
        for axes, values in zip(cell.subplots(1, 2), (predicted[item], truth), strict=True):
            draw_surface(axes, mesh, colours(values, labels))
    keys = [Patch(color=colour) for colour in colours(np.array(labels[:20]), labels)]
    title = "left: predicted; right: true"
    legend = figure.legend(keys, names[:20], loc="outside lower center", ncols=2 * columns + 2, title=title)
    for text in legend.get_texts():
        text.set_parse_math(False)
    save(figure, path)
