"""The text of the report: each of the paper's results beside ours, and whether the two compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hurwitz.tabulation.typeset import markdown
from learning.benchmarks import humans, modelnet, shrec17
from learning.benchmarks.paper.plates import Plate
from learning.benchmarks.retrieval import MEASURES
from learning.training.runs import markdown_table

_INTRODUCTION = """\
# Surface Networks via General Covers, repeated

Haim, Segol, Ben-Hamu, Maron and Lipman, ICCV 2019.
Our runs use the `{preset}` preset and seed {seed}{changes}.
Only the `paper` preset has the paper's networks and schedules. Each of the paper's results is marked:

- **repeated**: ours is on the paper's data, by its protocol.
- **stand-in**: ours is on other data, which the row names, so the two do not compare.
- **missing**: we have none, for the reason that the row gives."""

_PEAK = (
    "The paper's figures are the peak over epochs on the test set. Our checkpoints were chosen on "
    "validation shapes. One seed cannot tell small differences between the rows from chance."
)


@dataclass(frozen=True)
class RowRun:
    """A run that repeats one row of a table.

    Attributes:
        name: The start of its folder's name.
        benchmark: What `covers reproduce` calls it.
        settings: What makes it that row.
        row: The row's title in its benchmark's copy of the paper's table.
        title: Its title in the report.
    """

    name: str
    benchmark: str
    settings: Mapping[str, Any]
    row: str
    title: str


_ABOUT_Z = {"rotation": "z"}

TRIALS = (
    RowRun("humans", "humans", {}, "General covers (the paper)", "Toric images"),
    RowRun("aligned", "modelnet", {"projection": "toric", "rotation": "none"}, "The paper", "Toric, aligned"),
    RowRun("about-z", "modelnet", _ABOUT_Z | {"projection": "toric"}, "The paper (rot z)", "Toric, about z"),
    RowRun("retrieval", "shrec17", {}, "The paper", "Ours, micro means"),
    RowRun(
        "equirectangular",
        "modelnet",
        _ABOUT_Z | {"projection": "equirectangular"},
        "Equirectangular projection (rot z)",
        "Equirectangular, about z",
    ),
    RowRun(
        "octahedral",
        "modelnet",
        _ABOUT_Z | {"projection": "octahedral"},
        "Octahedron unfolding (rot z)",
        "Octahedral, about z",
    ),
)
"""In the order in which they run, so that an interrupted report has the main results."""


@dataclass(frozen=True)
class Finding:
    """What became of a trial: its folder and metrics, or else the `reason` that it has none."""

    trial: RowRun
    folder: str = ""
    metrics: Mapping[str, Any] | None = None
    reason: str = "not run yet; the same command goes on"

    @property
    def status(self) -> str:
        if self.metrics is None:
            return "missing"
        return "repeated" if self.metrics["paper_data"] else "stand-in"

    @property
    def remark(self) -> str:
        """The data of our figure, or why there is none."""
        if self.metrics is None:
            return self.reason
        return f"{self.metrics['data_description']}; in {self.folder}/"

    def cell(self, name: str, style: str) -> str:
        return "" if self.metrics is None else format(self.metrics[name], style)


def report_text(
    heading: Mapping[str, Any], findings: Sequence[Finding], gluings: list[dict], plates: Sequence[Plate]
) -> str:
    """The whole report, as Markdown. `heading` has the runs' preset, seed and settings."""
    changes = "".join(f", `{name}={value}`" for name, value in heading["settings"].items())
    by_benchmark = {
        name: [finding for finding in findings if finding.trial.benchmark == name]
        for name in ("shrec17", "modelnet", "humans")
    }
    parts = [
        _INTRODUCTION.format(preset=heading["preset"], seed=heading["seed"], changes=changes),
        "## Table 1: retrieval on SHREC17",
        *_retrieval(by_benchmark["shrec17"][0]),
        "## Table 2: classification on ModelNet40",
        *_accuracies(by_benchmark["modelnet"], modelnet.TABLE_2, "accuracy"),
        _PEAK,
        "## Table 3: segmentation of humans, by area",
        *_accuracies(by_benchmark["humans"], humans.TABLE_3, "area_accuracy"),
        "## Table 4: gluings",
        "Every row is **repeated**: it was computed for this report. The last column judges the paper's.",
        markdown(gluings).strip(),
        *_figures([*plates, _segmentations(by_benchmark["humans"][0])]),
    ]
    return "\n\n".join(parts) + "\n"


def _retrieval(finding: Finding) -> list[str]:
    *others, paper = shrec17.TABLE_1
    ours = [finding.cell(measure, ".3f") for measure in MEASURES]
    rows = [(*paper, "", ""), (finding.trial.title, *ours, finding.status, finding.remark)]
    return [
        markdown_table(("Result", *MEASURES, "Status", "Our data"), rows),
        *_reported(("Method", *MEASURES), others),
    ]


def _accuracies(
    findings: Sequence[Finding], table: Sequence[tuple[str, str, str]], measure: str
) -> list[str]:
    """The rows of a table that trials repeat, and then the others."""
    printed = {method: accuracy for method, _, accuracy in table}
    rows = [
        (found.trial.title, printed[found.trial.row], found.cell(measure, ".1%"), found.status, found.remark)
        for found in findings
    ]
    repeated = {finding.trial.row for finding in findings}
    return [
        markdown_table(("Result", "The paper", "Ours", "Status", "Our data"), rows),
        *_reported(("Method", "Inputs", "Accuracy"), [row for row in table if row[0] not in repeated]),
    ]


def _reported(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return ["Other methods, as the paper reports them:", markdown_table(header, rows)]


def _segmentations(finding: Finding) -> Plate:
    file = f"{finding.folder}/segmentations.png" if finding.metrics else None
    return Plate(
        9, "Segmented test humans, each beside its true labels.", finding.status, finding.remark, file
    )


def _figures(plates: Sequence[Plate]) -> list[str]:
    parts = []
    for plate in sorted(plates, key=lambda plate: plate.number):
        parts.append(f"## Figure {plate.number}")
        parts.append(
            markdown_table(("The paper", "Ours", "Status"), [(plate.paper, plate.ours, plate.status)])
        )
        if plate.file:
            parts.append(f"![Figure {plate.number}]({plate.file})")
    return parts
