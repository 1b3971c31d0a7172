"""Readers that run in a process of their own.

On a damaged file Gmsh, VTK and meshio may crash, exhaust memory or never finish, and the first two
have global state and print to standard output.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from geometry.io.polygons import Polygons, strip_triangles
from hurwitz.errors import InputError, MissingExtra, TooLarge, require

TIME_LIMIT = 600
"""Seconds that one such process may take."""


def read_msh(path: Path) -> Polygons:
    """The surface elements of a Gmsh mesh, or the boundary of its volume elements."""
    vertices, *tables = run_program(
        "msh_job", "damaged, or not a .msh file", path=str(path.resolve())
    ).values()
    return Polygons.from_tables(vertices, tables)


def read_vtk(path: Path) -> Polygons:
    """The surface of a .vtk, .vtp or .vtu file, with its point and cell arrays as fields."""
    if importlib.util.find_spec("vtkmodules") is None:
        require("vtk", "vtk")
    result = run_program("vtk_job", f"damaged, or not a {path.suffix} file", path=str(path.resolve()))
    triangles, strip = strip_triangles(result["strip_sizes"], result["strip_corners"])
    sizes = np.concatenate([result["sizes"], np.full(len(triangles), 3)])
    corners = np.concatenate([result["corners"], triangles.ravel()])
    cells = np.concatenate([result["cells"], result["strip_cells"][strip]])
    point_names = result["point_names"].tolist()
    cell_names = result["cell_names"].tolist()
    vertex_fields = {name: result[f"point_{i}"] for i, name in enumerate(point_names)}
    face_fields = {name: result[f"cell_{i}"][cells] for i, name in enumerate(cell_names)}
    return Polygons(result["vertices"], sizes, corners, vertex_fields, face_fields)


def run_program(module: str, failure: str, **job: Any) -> dict[str, np.ndarray]:
    """Run `python MODULE.py JOB.npz RESULT.npz` from this folder. `failure` leads the message if it fails."""
    with tempfile.TemporaryDirectory() as folder:
        question = Path(folder, "job.npz")
        answer = Path(folder, "result.npz")
        np.savez(question, **job)
        program = Path(__file__).with_name(f"{module}.py")
        command = [sys.executable, "-P", str(program), str(question), str(answer)]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        try:
            done = subprocess.run(command, capture_output=True, env=environment, timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired as error:
            raise TooLarge(f"{failure} (no result in {TIME_LIMIT} s)") from error
        if done.returncode:
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = last_line.partition(": ")[2][:160] or "the reader failed"
            if "shared object" in cause:
                raise MissingExtra(f"this needs a system library: {cause}")
            raise InputError(f"{failure} ({cause})")
        with np.load(answer) as result:
            return dict(result)
