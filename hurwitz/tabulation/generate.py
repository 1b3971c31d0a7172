"""Generating the gluing tables: the paper's Table 4, checked and completed, and a larger one."""

import json
from pathlib import Path

from tqdm import tqdm

from hurwitz import permutations as perm
from hurwitz.counting.catalogue import uniform_types
from hurwitz.counting.counts import count_if_quick
from hurwitz.errors import InputError, TooLarge
from hurwitz.files import TABLES, PathLike, write_file
from hurwitz.finding import find
from hurwitz.gluing import Gluing
from hurwitz.groups.braids import BraidOrbits, braid_orbits
from hurwitz.ramification import Ramification
from hurwitz.tabulation.typeset import latex, markdown

FORMAT_VERSION = 1
PAPER_RANGE = (6, 10)
LARGE_RANGE = (12, 30)
MAX_RANGE = (40, 200)
MAX_ORBIT_CLASSES, MAX_ORBIT_DEGREE = 500_000, 15
"""Rows past either get no braid orbits or groups."""

MAX_COUNTED_DEGREE = 30


def table(max_points: int = 6, max_degree: int = 10, *, orbits: bool = True) -> list[dict]:
    """A row for each type [[1^(d-r),r]^k] of genus 1 in the range, as the JSON tables hold it."""
    if max_points > MAX_RANGE[0] or max_degree > MAX_RANGE[1]:
        raise TooLarge("tables are limited to {} points and degree {}".format(*MAX_RANGE))
    if not (kinds := uniform_types(max_points, max_degree)):
        raise InputError("no type of genus 1 has so few points and sheets; the least are [[3]^3] and [[2]^4]")
    return [_row(kind, orbits) for kind in tqdm(kinds, "rows", leave=False, delay=0.5, disable=None)]


def table_files(max_points: int = 6, max_degree: int = 10) -> dict[str, str]:
    """The text of each generated file, by name. The paper's range brings the large table with it."""
    tables = {"gluings": table(max_points, max_degree)}
    if (max_points, max_degree) == PAPER_RANGE:
        tables["large"] = table(*LARGE_RANGE, orbits=False)
    files = {}
    for name, rows in tables.items():
        lines = ",\n".join(f"    {json.dumps(row)}" for row in rows)
        files[f"{name}.json"] = f'{{\n  "format_version": {FORMAT_VERSION},\n  "rows": [\n{lines}\n  ]\n}}\n'
        files[f"{name}.md"], files[f"{name}.tex"] = markdown(rows), latex(rows)
    return files


def default_folder(max_points: int, max_degree: int) -> Path | None:
    """A checkout's own tables, if this is their range. An installed package is never written to."""
    in_checkout = (TABLES.parent / "pyproject.toml").exists()
    return TABLES if in_checkout and (max_points, max_degree) == PAPER_RANGE else None


def write_tables(files: dict[str, str], folder: PathLike) -> None:
    for name, text in files.items():
        write_file(Path(folder, name), text)


def stale_tables(files: dict[str, str], folder: PathLike | None = None) -> list[Path]:
    """The generated files that the folder (by default the shipped tables) lacks, or holds with other text."""
    paths = {Path(folder or TABLES, name): text.encode() for name, text in files.items()}
    return [
        path
        for path, text in paths.items()
        if not path.is_file() or path.read_bytes().replace(b"\r\n", b"\n") != text
    ]


def _row(kind: Ramification, with_orbits: bool) -> dict:
    found, counted = find(kind), count_if_quick(kind) if kind.degree <= MAX_COUNTED_DEGREE else None
    printed = {row["type"]: row["gluing"] for row in json.loads((TABLES / "paper.json").read_bytes())["rows"]}
    paper = Gluing.parse(printed[str(kind)], kind.degree) if str(kind) in printed else None
    row: dict = {
        "k": kind.points,
        "d": kind.degree,
        "r": kind.partitions[0][0],
        "type": str(kind),
        "gluing": str(paper if paper and paper.is_valid and paper.type == kind else found),
        "classes": counted and counted.classes,
        "hurwitz_number": counted and str(counted.hurwitz_number),
    }
    if with_orbits and counted and counted.classes <= MAX_ORBIT_CLASSES and kind.degree <= MAX_ORBIT_DEGREE:
        orbits = braid_orbits(kind)
        row |= {"found": str(found), **orbits.summary()}
        if kind.points <= PAPER_RANGE[0] and kind.degree <= PAPER_RANGE[1]:
            row["paper"] = _judge(paper, orbits) if paper else {"status": "missing"}
    return row


def _judge(printed: Gluing, orbits: BraidOrbits) -> dict:
    """Place a printed tuple among the classes. One that is a permutation short is completed first."""
    verdict: dict = {"status": "valid", "printed": str(printed)}
    if not printed.is_valid or printed.type != orbits.type:
        printed = Gluing([*printed.permutations, perm.inverse(perm.product(printed.permutations))])
        verdict |= {"status": "invalid", "repaired": str(printed)}
    index = orbits.index(printed)
    return verdict | {"class": index, "pure_braid_orbit_size": int((orbits.pure == orbits.pure[index]).sum())}
