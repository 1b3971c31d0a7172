"""Gmsh and its files: MSH meshes, and STEP, IGES and BREP solids.

Each job runs in a process of its own. Gmsh has global state and prints to standard output, and on a
damaged file it and meshio may crash, exhaust memory or never finish.
"""

import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from geometry.io import gmsh_jobs
from geometry.io.polygons import Polygons
from hurwitz.errors import InputError, MissingExtra, TooLarge, require

TIME_LIMIT = 600
"""Seconds that one Gmsh job may take."""

SOLID_FORMATS = {".step": "step", ".stp": "step", ".iges": "iges", ".igs": "iges", ".brep": "brep"}
_ENDINGS = {"step": rb"END-ISO-10303-21", "iges": rb"T[ 0]{6}1\W*$", "brep": rb"\*\s+[-+ie]\d+ \d+[\s0]*$"}


def read_solid(path: Path) -> Polygons:
    """The boundary of a solid, in about 5,000 vertices, or more where it curves tightly."""
    form = SOLID_FORMATS[path.suffix.lower()]
    if not re.search(_ENDINGS[form], path.read_bytes()[-4096:]):
        raise InputError(f"the file is truncated, or is not {form.upper()}")
    return run_gmsh(path=str(path.resolve()), format=form)


def read_msh(path: Path) -> Polygons:
    return _run("damaged, or not a .msh file", msh=str(path.resolve()))


def run_gmsh(**job: Any) -> Polygons:
    """The triangles that Gmsh makes for one of the jobs in `gmsh_jobs`."""
    if importlib.util.find_spec("gmsh") is None:
        require("gmsh", "gmsh")
    return _run("Gmsh could not mesh this shape", **job)


def _run(failure: str, **job: Any) -> Polygons:
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "job.npz"), Path(folder, "result.npz")
        np.savez(question, **job)
        command = [sys.executable, "-P", gmsh_jobs.__file__, str(question), str(answer)]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        try:
            done = subprocess.run(command, capture_output=True, env=environment, timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired as error:
            raise TooLarge(f"{failure} (no result in {TIME_LIMIT} s)") from error
        if done.returncode:
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = last.partition(": ")[2][:160] or "the reader failed"
            if "shared object" in cause:
                raise MissingExtra(f"Gmsh needs a system library: {cause}")
            raise InputError(f"{failure} ({cause})")
        with np.load(answer) as result:
            vertices, *tables = result.values()
    return Polygons.from_tables(vertices, tables)
