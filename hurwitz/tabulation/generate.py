"""Generating the gluing tables: the paper's Table 4, checked and completed, and a larger one."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

from tqdm import tqdm

from hurwitz import guard
from hurwitz.counting.catalogue import uniform_types
from hurwitz.counting.counts import count_if_quick
from hurwitz.errors import InputError, TooLarge
from hurwitz.files import TABLES, PathLike, write_file
from hurwitz.finding import find
from hurwitz.gluing import Gluing
from hurwitz.groups.braids import braid_orbits
from hurwitz.groups.orbits import BraidOrbits
from hurwitz.ramification import Ramification
from hurwitz.tabulation.shipped import shipped_rows
from hurwitz.tabulation.typeset import TAU_DECIMALS, latex, markdown

Tau = Callable[[Gluing], complex]
"""A gluing's modulus. It comes from `geometry`, which this package does not import."""

FORMAT_VERSION = 1

PAPER_RANGE = (6, 10)
"""The most points and the greatest degree, as are the next two."""
LARGE_RANGE = (12, 30)
MAX_RANGE = (40, 200)

MAX_COUNTED_DEGREE = 30
"""Rows past this get no counts and no tau."""

MAX_ORBIT_CLASSES = 500_000
MAX_ORBIT_DEGREE = 15
"""Rows past either get no braid orbits or groups."""

_ROUNDING_SLACK = 0.6 * 10**-TAU_DECIMALS
"""A shipped digit stands while it is this near, so that no machine's rounding changes a table."""


def table(
    max_points: int = 6, max_degree: int = 10, *, orbits: bool = True, tau: Tau | None = None
) -> list[dict]:
    """The gluing table of a range: a row for each type `[[1^(d-r),r]^k]` of genus 1.

    Args:
        max_points: The greatest k.
        max_degree: The greatest d.
        orbits: Find the braid orbits and groups of the smaller rows.
        tau: A function that gives a gluing's modulus, which the rows then hold as [real, imaginary].

    Returns:
        The rows, as the JSON tables hold them.

    Examples:
        >>> [(row["type"], row["classes"]) for row in table(4, 4)]
        [('[[3]^3]', 1), ('[[2]^4]', 1), ('[[1,3]^4]', 15)]
    """
    most_points, greatest_degree = MAX_RANGE
    if max_points > most_points or max_degree > greatest_degree:
        raise TooLarge(f"tables are limited to {most_points} points and degree {greatest_degree}")
    types = uniform_types(max_points, max_degree)
    if not types:
        raise InputError("no type of genus 1 has so few points and sheets; the least are [[3]^3] and [[2]^4]")
    progress = tqdm(types, "rows", leave=False, delay=0.5, disable=None)
    return [_row(ramification, orbits, tau) for ramification in progress]


def table_files(max_points: int = 6, max_degree: int = 10, tau: Tau | None = None) -> dict[str, str]:
    """The text of each generated file, by name. The paper's range brings the large table with it."""
    tau = tau and cache(tau)
    tables = {"gluings": table(max_points, max_degree, tau=tau)}
    if (max_points, max_degree) == PAPER_RANGE:
        tables["large"] = table(*LARGE_RANGE, orbits=False, tau=tau)
    files = {}
    for name, rows in tables.items():
        lines = ",\n".join(f"    {json.dumps(row)}" for row in rows)
        files[f"{name}.json"] = f'{{\n  "format_version": {FORMAT_VERSION},\n  "rows": [\n{lines}\n  ]\n}}\n'
        files[f"{name}.md"] = markdown(rows)
        files[f"{name}.tex"] = latex(rows)
    return files


def default_folder(max_points: int, max_degree: int) -> Path | None:
    """A checkout's own tables, if this is their range. An installed package is never written to."""
    in_checkout = (TABLES.parent / "pyproject.toml").exists()
    return TABLES if in_checkout and (max_points, max_degree) == PAPER_RANGE else None


def write_tables(files: dict[str, str], folder: PathLike) -> None:
    """Write the files that have changed. Outside the shipped tables, only this package's own are replaced."""
    changed = stale_tables(files, folder)
    is_shipped = Path(folder).resolve() == TABLES.resolve()
    with guard.guarded(*([] if is_shipped else changed)):
        for path in changed:
            write_file(path, files[path.name])


def stale_tables(files: dict[str, str], folder: PathLike | None = None) -> list[Path]:
    """The generated files that the folder (by default the shipped tables) lacks, or holds with other text."""
    paths = {Path(folder or TABLES, name): text.encode() for name, text in files.items()}
    return [
        path
        for path, text in paths.items()
        if not path.is_file() or path.read_bytes().replace(b"\r\n", b"\n") != text
    ]


def _row(ramification: Ramification, with_orbits: bool, tau: Tau | None) -> dict:
    found = find(ramification)
    printed = _printed(ramification)
    gluing = printed if printed and printed.is_valid and printed.type == ramification else found
    is_small = ramification.degree <= MAX_COUNTED_DEGREE
    counted = count_if_quick(ramification) if is_small else None
    row: dict = {
        "k": ramification.points,
        "d": ramification.degree,
        "r": ramification.partitions[0][0],
        "type": str(ramification),
        "gluing": str(gluing),
        "classes": counted and counted.classes,
        "hurwitz_number": counted and str(counted.hurwitz_number),
    }
    if tau:
        row["tau"] = _rounded(tau(gluing), ramification) if is_small else None
    has_orbits = counted and counted.classes <= MAX_ORBIT_CLASSES and ramification.degree <= MAX_ORBIT_DEGREE
    if with_orbits and has_orbits:
        orbits = braid_orbits(ramification)
        row |= {"found": str(found), **orbits.summary()}
        if ramification in uniform_types(*PAPER_RANGE):
            row["paper"] = _judge(printed, orbits) if printed else {"status": "missing"}
    return row


def _printed(ramification: Ramification) -> Gluing | None:
    """The tuple that the paper prints for a type, valid or not."""
    rows = json.loads((TABLES / "paper.json").read_bytes())["rows"]
    texts = [row["gluing"] for row in rows if row["type"] == str(ramification)]
    return Gluing.parse(texts[0], ramification.degree) if texts else None


def _rounded(tau: complex, ramification: Ramification) -> list[float]:
    parts = [tau.real, tau.imag]
    shipped = shipped_rows().get(ramification, {}).get("tau")
    if shipped and all(abs(new - old) <= _ROUNDING_SLACK for new, old in zip(parts, shipped, strict=True)):
        return shipped
    return [round(part, TAU_DECIMALS) + 0.0 for part in parts]  # Adding zero drops the sign of -0.0.


def _judge(printed: Gluing, orbits: BraidOrbits) -> dict:
    """Place a printed tuple among the classes. One that is a permutation short is completed first."""
    verdict: dict = {"status": "valid", "printed": str(printed)}
    if not printed.is_valid or printed.type != orbits.type:
        printed = printed.completed()
        verdict |= {"status": "invalid", "repaired": str(printed)}
    index = orbits.index(printed)
    return verdict | {"class": index, "pure_braid_orbit_size": int((orbits.pure == orbits.pure[index]).sum())}
