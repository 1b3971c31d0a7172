"""The rows of a gluing table as Markdown and as LaTeX."""

import re

from hurwitz.notation import format_powers

_HEADINGS = ["k", "d", "Type", "Gluing", "Classes", "Hurwitz number"]
_ORBIT_HEADINGS = ["Pure braid orbits", "Full braid orbits", "Monodromy groups (classes)", "Paper"]


def orbit_cells(summary: dict) -> dict[str, str]:
    """`BraidOrbits.summary` as text, in which a power counts the orbits of one size."""
    cells = {key: format_powers(sizes)[1:-1] for key, sizes in summary.items() if key.endswith("orbit_sizes")}
    groups = (f"{group['name']} ({group['classes']})" for group in summary["monodromy_groups"])
    return cells | {"monodromy_groups": ", ".join(groups)}


def _cells(rows: list[dict]) -> list[list[str]]:
    detailed = any("monodromy_groups" in row for row in rows)
    lines = [_HEADINGS + _ORBIT_HEADINGS * detailed]
    for row in rows:
        line = [str(row[key] or "") for key in ("k", "d", "type", "gluing", "classes", "hurwitz_number")]
        if "monodromy_groups" in row:
            line += orbit_cells(row).values()
            paper = row.get("paper", {})
            line.append(
                f"class {paper['class']}" if paper.get("status") == "valid" else paper.get("status", "")
            )
        lines.append(line + [""] * (len(lines[0]) - len(line)))
    return lines


def _notes(rows: list[dict]) -> list[str]:
    notes = ["Products are left to right. The gluing is the paper's wherever it prints a valid one."]
    if any("monodromy_groups" in row for row in rows):
        notes.append(
            "A power counts orbits of one size. Classes are numbered from 0, as they are enumerated."
        )
    for row in rows:
        where, paper = f"The row k={row['k']}, d={row['d']}", row.get("paper", {})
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
    heading, *lines = _cells(rows)
    lines = [[f"`{cell}`" if re.search(r"\^|^[(\[]", cell) else cell for cell in line] for line in lines]
    table = [f"| {' | '.join(line)} |" for line in (heading, ["---"] * len(heading), *lines)]
    return "\n".join([*table, "", *(f"- {note}" for note in _notes(rows))]) + "\n"


def latex(rows: list[dict]) -> str:
    def typeset(cell: str) -> str:
        if not re.search(r"\^|^[(\[]", cell):
            return cell
        return "$" + re.sub(r"\^(\d+)", r"^{\1}", cell).replace("),(", ")$, $(") + "$"

    heading, *lines = (" & ".join(map(typeset, line)) + r" \\" for line in _cells(rows))
    columns = "rrlp{6cm}rr" + "p{2.2cm}p{1.8cm}p{3cm}l" * (_ORBIT_HEADINGS[0] in heading)
    table = [rf"\begin{{tabular}}{{{columns}}}", heading, r"\hline", *lines, r"\end{tabular}"]
    return "\n".join([*table, "", *_notes(rows)]) + "\n"
