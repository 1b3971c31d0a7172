"""Running Gmsh, and with it reading STEP, IGES and BREP solids.

Gmsh runs in a process of its own: it has global state, prints to standard output, and may crash or
never finish on a damaged file.
"""

import importlib.util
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


def read_solid(path: Path) -> Polygons:
    """The boundary of a solid, in about 5,000 vertices, or more where it curves tightly."""
    return run_gmsh(path=str(path.resolve()), format=SOLID_FORMATS[path.suffix.lower()])


def run_gmsh(**job: Any) -> Polygons:
    """The triangles that Gmsh makes for one of the jobs in `gmsh_jobs`."""
    if importlib.util.find_spec("gmsh") is None:
        require("gmsh", "gmsh")
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "job.npz"), Path(folder, "result.npz")
        np.savez(question, **job)
        command = [sys.executable, "-P", gmsh_jobs.__file__, str(question), str(answer)]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT
            )
        except subprocess.TimeoutExpired as error:
            raise TooLarge(f"Gmsh did not finish in {TIME_LIMIT} s") from error
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2].partition(": ")[2] or "it crashed"
            if "shared object" in cause:
                raise MissingExtra(f"Gmsh needs a system library: {cause}")
            raise InputError(f"Gmsh could not mesh this shape: {cause}")
        with np.load(answer) as result:
            return Polygons.from_rows(result["vertices"], result["faces"])
