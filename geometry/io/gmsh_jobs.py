"""Gmsh's jobs and the reading of its files, as a program: `python gmsh_jobs.py JOB.npz RESULT.npz`."""

import faulthandler
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

TRIANGLE = 2
"""Gmsh's number for this type of element."""


def solid(gmsh: Any, job: Mapping[str, Any]) -> None:
    """Load a solid, with edges for about 5,000 vertices, and shorter ones where it curves."""
    # OpenCASCADE never returns from some damaged files. Allow it ten seconds a megabyte.
    faulthandler.dump_traceback_later(10 + Path(str(job["path"])).stat().st_size / 1e5, exit=True)
    # Unlike gmsh.open, this never takes the file for a script.
    gmsh.model.occ.importShapes(str(job["path"]), highestDimOnly=False, format=str(job["format"]))
    faulthandler.cancel_dump_traceback_later()
    gmsh.model.occ.synchronize()
    area = sum(gmsh.model.occ.getMass(*face) for face in gmsh.model.getEntities(2))
    if not area > 0:
        raise ValueError("no surfaces")
    size = edge_for(area, 5000)
    _set(gmsh, MeshSizeMax=size, MeshSizeMin=size / 8, MeshSizeFromCurvature=16)


def remesh(gmsh: Any, job: Mapping[str, Any]) -> None:
    """Load discs, with edges that grow from `near` at the points to `far` at the distance `reach`."""
    patches = [gmsh.model.addDiscreteEntity(2) for _ in range(job["patch"].max() + 1)]
    gmsh.model.mesh.addNodes(2, patches[0], np.arange(len(job["vertices"])) + 1, job["vertices"].ravel())
    for index, patch in enumerate(patches):
        gmsh.model.mesh.addElementsByType(
            patch, TRIANGLE, [], job["faces"][job["patch"] == index].ravel() + 1
        )
    gmsh.model.mesh.createTopology(makeSimplyConnected=False)
    gmsh.model.mesh.createGeometry()
    near, far, reach = (float(job[name]) for name in ("near", "far", "reach"))
    field, cones = gmsh.model.mesh.field, []
    for point in job["points"]:
        squares = "+".join(f"({axis}-({value:.9f}))^2" for axis, value in zip("xyz", point, strict=True))
        cones.append(field.add("MathEval"))
        field.setString(cones[-1], "F", f"{near:.9f}+{(far - near) / reach:.9f}*Sqrt({squares})")
    if cones:
        field.setNumbers(least := field.add("Min"), "FieldsList", cones)
        field.setAsBackgroundMesh(least)
    _set(gmsh, MeshSizeMax=far, MeshSizeExtendFromBoundary=0, MeshSizeFromPoints=0)
    # Trying again can take for ever. A disc that fails leaves a hole, which repair closes.
    _set(gmsh, MaxRetries=0, AlgorithmSwitchOnFailure=0)
    gmsh.option.setNumber("General.AbortOnError", 0)


def edge_for(area: float, vertices: int) -> float:
    """The side of equilateral triangles that cover an area with that many vertices."""
    return float(np.sqrt(2 * area / (np.sqrt(3) * vertices)))


def _set(gmsh: Any, **options: float) -> None:
    for name, value in options.items():
        gmsh.option.setNumber(f"Mesh.{name}", value)


def generate(job: Mapping[str, Any]) -> list[np.ndarray]:
    """The vertices and triangles that Gmsh makes of a solid or of a surface."""
    import gmsh

    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    (solid if "path" in job else remesh)(gmsh, job)
    gmsh.model.mesh.generate(2)
    tags, coordinates, _ = gmsh.model.mesh.getNodes()
    used, faces = np.unique(gmsh.model.mesh.getElementsByType(TRIANGLE)[1], return_inverse=True)
    order = np.argsort(tags)
    return [coordinates.reshape(-1, 3)[order[np.searchsorted(tags[order], used)]], faces.reshape(-1, 3)]


def read_msh(path: Path, scratch: Path) -> list[np.ndarray]:
    """The vertices, then tables of triangles and quadrangles, or else the boundary of the tetrahedra."""
    import meshio

    if sys.platform == "linux":
        import resource

        # meshio fills an array as long as the largest node number, which damage can make huge.
        limit, hard = 2**30 + 50 * path.stat().st_size, resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))
    # It also refuses a file in which only some elements belong to a physical group.
    scratch.write_bytes(re.sub(rb"(?s)\$(Entities|PhysicalNames)\s.*?\$End\1\s+", b"", path.read_bytes()))
    mesh = meshio.gmsh.read(scratch)
    tables = [cells.data[:, : 3 if "triangle" in cells.type else 4] for cells in mesh.cells if cells.dim == 2]
    tetrahedra = [cells.data for cells in mesh.cells if cells.type.startswith("tetra")]
    if tetrahedra:
        sides = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]]
        faces = np.concatenate([cells[:, sides].reshape(-1, 3) for cells in tetrahedra])
        _, first, count = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
        # The file's own faces may be only those that carry a boundary condition.
        if sum(map(len, tables)) < (count == 1).sum():
            tables = [faces[np.sort(first[count == 1])]]
    return [mesh.points, *tables]


def main(job_path: Path, result_path: Path) -> None:
    job = dict(np.load(job_path))
    arrays = read_msh(Path(str(job["msh"])), job_path.with_suffix(".msh")) if "msh" in job else generate(job)
    np.savez(result_path, *arrays)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
