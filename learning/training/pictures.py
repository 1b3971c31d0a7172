"""Pictures of predictions, like Figure 9, and of confusion matrices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from geometry.arrays import Floats, Ints
from geometry.figures.pictures import draw_surface
from geometry.mesh import Mesh
from learning.training.prediction import Prediction

PAIRS_SHOWN = 18
_PAIRS_A_ROW = 6
_CLASSES_NAMED = 20
_LONGEST_TITLE = 24
_GOLDEN = 0.618
"""Steps of this share round a colour map keep neighbouring labels apart."""


class Pair(NamedTuple):
    """A mesh with its predicted and true values on triangles, a name, and a score as text."""

    name: str
    score: str
    mesh: Mesh
    predicted: np.ndarray
    true: np.ndarray


def label_colours(values: Ints, labels: Sequence[int]) -> Floats:
    """An RGB row for each value; black for one that is not among the labels."""
    count = len(labels)
    if count <= _CLASSES_NAMED:
        table = colormaps["tab10" if count <= 10 else "tab20"](np.arange(count))
    else:
        table = colormaps["turbo"](np.arange(count) * _GOLDEN % 1)
    return table[np.searchsorted(labels, values) % count, :3] * np.isin(values, labels)[:, None]


def value_scale(values: Floats) -> ScalarMappable:
    """A colour scale for the first channel of values (count,) or (count, C)."""
    first = _first_channel(values)
    known = first[np.isfinite(first)]
    return ScalarMappable(
        Normalize(float(known.min()), float(known.max())) if len(known) else None, "viridis"
    )


def colours_of(prediction: Prediction, on: str = "faces") -> Floats:
    """(count, 3) the colour of the label, or of the first value, at each face or vertex."""
    values = prediction.values(on)
    if prediction.labels:
        return label_colours(values, prediction.labels)
    return value_scale(values).to_rgba(_first_channel(values))[:, :3]


def draw_prediction(prediction: Prediction) -> Figure:
    """The mesh in its colours, with a key; or a classifier's likeliest classes."""
    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    if prediction.mesh is None:
        chances = np.asarray(prediction.probabilities)
        likeliest = np.argsort(chances)[-_CLASSES_NAMED:]
        axes.barh(range(len(likeliest)), chances[likeliest])
        axes.set_yticks(range(len(likeliest)), [prediction.classes[n] for n in likeliest], parse_math=False)
        axes.set(xlabel="probability", xlim=(0, 1))
        return figure
    draw_surface(axes, prediction.mesh, colours_of(prediction))
    if prediction.labels:
        _legend(figure, prediction.labels, prediction.classes, columns=4)
    else:
        figure.colorbar(value_scale(prediction.values()), ax=axes)
    return figure


def draw_pairs(pairs: Sequence[Pair], labels: Sequence[int] = (), names: Sequence[str] = ()) -> Figure:
    """Meshes in pairs, predicted on the left and true on the right. Without `labels` they show values."""
    rows = math.ceil(len(pairs) / _PAIRS_A_ROW)
    columns = min(len(pairs), _PAIRS_A_ROW)
    figure = Figure(figsize=(max(3 * columns, 6), 2.6 * rows + 0.8), layout="constrained")
    cells = figure.subfigures(rows, columns, squeeze=False).ravel()
    for pair, cell in zip(pairs, cells, strict=False):
        cell.suptitle(f"{pair.name[-_LONGEST_TITLE:]}: {pair.score}", parse_math=False)
        for axes, values in zip(cell.subplots(1, 2), (pair.predicted, pair.true), strict=True):
            if labels:
                draw_surface(axes, pair.mesh, label_colours(values, labels))
            else:
                draw_surface(axes, pair.mesh, value_scale(pair.true).to_rgba(_first_channel(values)))
    caption = "left: predicted; right: true"
    if labels:
        _legend(figure, labels, names, 2 * columns + 2, caption)
    else:
        figure.supxlabel(caption)
    return figure


def draw_confusion(counts: Ints, names: Sequence[str]) -> Figure:
    """A confusion matrix, with each true class's row as shares."""
    side = min(3 + 0.15 * len(names), 12)
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure.colorbar(axes.imshow(shares, "Blues", vmin=0, vmax=1), ax=axes)
    axes.set(xlabel="predicted", ylabel="true")
    if len(names) <= 3 * _CLASSES_NAMED:
        short = [name[:_LONGEST_TITLE] for name in names]
        axes.set_xticks(range(len(names)), short, rotation=90, fontsize=8, parse_math=False)
        axes.set_yticks(range(len(names)), short, fontsize=8, parse_math=False)
    return figure


def _first_channel(values: Floats) -> Floats:
    return values.reshape(len(values), -1)[:, 0]


def _legend(
    figure: Figure, labels: Sequence[int], names: Sequence[str], columns: int, title: str = ""
) -> None:
    keys = [Patch(color=colour) for colour in label_colours(np.array(labels[:_CLASSES_NAMED]), labels)]
    legend = figure.legend(
        keys, names[:_CLASSES_NAMED], loc="outside lower center", ncols=columns, title=title
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
