"""STEP, IGES and BREP solids, which Gmsh meshes."""

import importlib.util
import re
from pathlib import Path
from typing import Any

from geometry.io.isolated import run_program
from geometry.io.polygons import Polygons
from hurwitz.errors import InputError, require

SOLID_FORMATS = {".step": "step", ".stp": "step", ".iges": "iges", ".igs": "iges", ".brep": "brep"}

_ENDINGS = {"step": rb"END-ISO-10303-21", "iges": rb"T[ 0]{6}1\W*$", "brep": rb"\*\s+[-+ie]\d+ \d+[\s0]*$"}
"""How a whole file of each format ends. OpenCASCADE meshes a part of a truncated one without complaint."""

_TAIL_BYTES = 4096


def read_solid(path: Path) -> Polygons:
    """The boundary of a solid, in about 5,000 vertices, or more where it curves tightly."""
    form = SOLID_FORMATS[path.suffix.lower()]
    if not re.search(_ENDINGS[form], path.read_bytes()[-_TAIL_BYTES:]):
        raise InputError(f"the file is truncated, or is not {form.upper()}")
    return run_gmsh(path=str(path.resolve()), format=form)


def run_gmsh(**job: Any) -> Polygons:
    """The triangles that Gmsh makes for one of the jobs in `gmsh_jobs`."""
    if importlib.util.find_spec("gmsh") is None:
        require("gmsh", "gmsh")
    result = run_program("gmsh_jobs", "Gmsh could not mesh this shape", **job)
    return Polygons.from_rows(result["vertices"], result["faces"])
