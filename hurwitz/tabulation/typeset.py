"""The rows of a gluing table as Markdown and as LaTeX."""

import re

from hurwitz.notation import format_powers

TAU_DECIMALS = 3

_COLUMNS = {
    "k": ("k", "r"),
    "d": ("d", "r"),
    "type": ("Type", "l"),
    "gluing": ("Gluing", "p{6cm}"),
    "tau": ("tau", "r"),
    "classes": ("Classes", "r"),
    "hurwitz_number": ("Hurwitz number", "r"),
    "pure_braid_orbit_sizes": ("Pure braid orbits", "p{2.2cm}"),
    "full_braid_orbit_sizes": ("Full braid orbits", "p{1.8cm}"),
    "monodromy_groups": ("Monodromy groups (classes)", "p{3cm}"),
    "paper": ("Paper", "l"),
}
"""For each key of a row, its heading and its LaTeX column."""

_IS_NOTATION = r"^[(\[]|^[\d,]+\^"
"""A cell that is set as code or as mathematics."""


def orbit_cells(summary: dict) -> dict[str, str]:
    """`BraidOrbits.summary` as text, in which a power counts the orbits of one size."""
    cells = {key: format_powers(sizes)[1:-1] for key, sizes in summary.items() if key.endswith("orbit_sizes")}
    return cells | {"monodromy_groups": ", ".join(map(_group_text, summary["monodromy_groups"]))}


def _group_text(group: dict) -> str:
    label = "" if group["label"] in (None, group["name"]) else f" = {group['label']}"
    return f"{group['name']}{label} ({group['classes']})"


def _row_cells(row: dict) -> dict[str, str]:
    cells = {key: str(value or "") for key, value in row.items()}
    if row.get("tau"):
        real, imaginary = row["tau"]
        cells["tau"] = f"{real:.{TAU_DECIMALS}f} + {imaginary:.{TAU_DECIMALS}f}i"
    if "monodromy_groups" in row:
        cells |= orbit_cells(row)
    if paper := row.get("paper"):
        cells["paper"] = f"class {paper['class']}" if paper["status"] == "valid" else paper["status"]
    return cells


def _keys(rows: list[dict]) -> list[str]:
    return [key for key in _COLUMNS if any(key in row for row in rows)]


def _lines(rows: list[dict]) -> list[list[str]]:
    """The headings, and then each row's cells."""
    keys = _keys(rows)
    headings = [_COLUMNS[key][0] for key in keys]
    return [headings, *([cells.get(key, "") for key in keys] for cells in map(_row_cells, rows))]


def _notes(rows: list[dict]) -> list[str]:
    notes = ["Products are left to right. The gluing is the paper's wherever it prints a valid one."]
    if "tau" in _keys(rows):
        notes.append(
            "tau is the modulus of the gluing's torus, branched over the roots of unity; i is a square."
        )
    if "monodromy_groups" in _keys(rows):
        notes.append(
            "A power counts orbits of one size. Classes are numbered from 0, as they are enumerated."
        )
    for row in rows:
        where = f"The row k={row['k']}, d={row['d']}"
        paper = row.get("paper", {})
        if paper.get("status") == "missing":
            notes.append(f"{where} is missing from the paper.")
        elif paper.get("status") == "invalid":
            added = paper["repaired"].removeprefix(paper["printed"] + ",")
            notes.append(
                f"{where} is invalid in the paper: it is one permutation short. "
                f"Adding {added} gives class {paper['class']}."
            )
    return notes


def markdown(rows: list[dict]) -> str:
    """The table, with its notes as a list."""
    headings, *lines = _lines(rows)
    lines = [[f"`{cell}`" if re.search(_IS_NOTATION, cell) else cell for cell in line] for line in lines]
    table = [f"| {' | '.join(line)} |" for line in (headings, ["---"] * len(headings), *lines)]
    return "\n".join([*table, "", *(f"- {note}" for note in _notes(rows))]) + "\n"


def latex(rows: list[dict]) -> str:
    """A `tabular`, with its notes after it."""
    headings, *lines = (" & ".join(map(_latex_cell, line)) + r" \\" for line in _lines(rows))
    columns = "".join(_COLUMNS[key][1] for key in _keys(rows))
    table = [rf"\begin{{tabular}}{{{columns}}}", headings, r"\hline", *lines, r"\end{tabular}"]
    return "\n".join([*table, "", *_notes(rows)]) + "\n"


def _latex_cell(cell: str) -> str:
    if not re.search(_IS_NOTATION, cell):
        return re.sub(r"\^(\d+)", r"$^{\1}$", cell)
    return "$" + re.sub(r"\^(\d+)", r"^{\1}", cell).replace("),(", ")$, $(") + "$"
