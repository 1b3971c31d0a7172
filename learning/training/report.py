"""The result of a run or of an evaluation."""

from collections.abc import Iterator
from html import escape
from typing import Any

_FIGURES_IN_REPR = 3


class Report(dict[str, Any]):
    """What `metrics.json` holds. It is a dict, and each entry is an attribute too.

    Every task has `scored_on`, `counts`, `repairs` and `starved_share`; a training run also has
    `training`, `recipe` and its times. The scores depend on the task:

    | Task | Scores |
    |---|---|
    | segmentation | `face_accuracy`, `area_accuracy`, `mean_iou`, `iou`, `dice`, `confusion`, `meshes` |
    | regression | `rmse`, `mae`, `correlation`, `r2`, `channels`, `meshes` |
    | classification | `accuracy`, `class_accuracy`, `mean_iou`, `iou`, `dice`, `confusion`, `mistakes` |
    | correspondence | `error`, `median_error`, `worst_error`, `swapped_pairs`, `pairs` |

    Examples:
        >>> report = Report(accuracy=0.9375, per_class={"cup": 1.0, "pot": 0.875})
        >>> report
        Report(accuracy=0.9375, and 1 more)
        >>> report.per_class["pot"], report["accuracy"]
        (0.875, 0.9375)
    """

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"this report has no {name!r}; it has {', '.join(self)}")
        return self[name]

    def figures(self) -> Iterator[tuple[str, str]]:
        """The name and text of each entry that is one number or word, with floats rounded."""
        for name, value in self.items():
            if not isinstance(value, dict | list | tuple):
                yield name, _rounded(value) if isinstance(value, float) else str(value)

    def __repr__(self) -> str:
        shown = [f"{name}={text}" for name, text in self.figures()][:_FIGURES_IN_REPR]
        return f"Report({', '.join(shown)}, and {len(self) - len(shown)} more)"

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in self.figures())
        return f"<table>{''.join(rows)}</table>"


def _rounded(value: float) -> str:
    """Four decimals, or four digits of a figure that would otherwise vanish."""
    return str(round(value, 4)) if abs(value) >= 0.1 else f"{value:.4g}"
