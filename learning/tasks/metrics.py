"""Scores of labels and of values. Each ignores the places that have no truth."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from geometry.arrays import Floats, Ints


def confusion_matrix(true: Ints, predicted: Ints, classes: int) -> Ints:
    """(classes, classes) how often each true class, in rows, got each prediction. Negatives are skipped.

    >>> confusion_matrix(np.array([0, 0, 1, -1]), np.array([0, 1, 1, 0]), 2).tolist()
    [[1, 1], [0, 1]]
    """
    known = (true >= 0) & (predicted >= 0)
    return np.bincount(true[known] * classes + predicted[known], minlength=classes**2).reshape(classes, -1)


def overlaps(confusion: Ints) -> tuple[Floats, Floats]:
    """IoU = TP / (TP + FP + FN) and Dice = 2 TP / (2 TP + FP + FN), or NaN for a class that is absent."""
    hits = np.diag(confusion)
    both = confusion.sum(axis=0) + confusion.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return hits / (both - hits), 2 * hits / both


def class_scores(confusion: Ints, names: Sequence[str]) -> dict[str, Any]:
    """IoU and Dice of each class and their means over the classes that occur, with the matrix itself."""
    iou, dice = overlaps(confusion)
    return {
        "mean_iou": defined_mean(iou),
        "mean_dice": defined_mean(dice),
        "iou": dict(zip(names, iou.tolist(), strict=True)),
        "dice": dict(zip(names, dice.tolist(), strict=True)),
        "confusion": confusion.tolist(),
    }


def value_scores(true: Floats, predicted: Floats) -> dict[str, float]:
    """The errors of one channel (count,), Pearson's correlation, and R^2 = 1 - MSE / variance.

    >>> value_scores(np.array([0.0, 2.0, np.nan]), np.array([1.0, 3.0, 9.0]))
    {'rmse': 1.0, 'mae': 1.0, 'correlation': 1.0, 'r2': 0.0}
    """
    known = np.isfinite(true)
    if not known.any():
        return dict.fromkeys(("rmse", "mae", "correlation", "r2"), np.nan)
    true = true[known].astype(float)
    predicted = predicted[known].astype(float)
    errors = predicted - true
    squared_error = np.mean(errors**2)
    covariance = np.mean((true - true.mean()) * (predicted - predicted.mean()))
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "rmse": float(np.sqrt(squared_error)),
            "mae": float(np.abs(errors).mean()),
            "correlation": float(covariance / (true.std() * predicted.std())),
            "r2": float(1 - squared_error / true.var()),
        }


def defined_mean(values: Iterable[float]) -> float:
    """The mean of the values that are finite, or NaN if none is."""
    defined = [value for value in values if np.isfinite(value)]
    return float(np.mean(defined)) if defined else np.nan
