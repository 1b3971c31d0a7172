"""Gmsh's jobs, as a program: `python gmsh_jobs.py JOB.npz RESULT.npz`."""

import faulthandler
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

TRIANGLE = 2
"""Gmsh's number for this type of element."""

SOLID_VERTICES = 5000
"""How finely a solid is meshed where it is flat."""

EDGES_PER_TURN = 16
"""How finely it is meshed where it curves."""

SHORTEST_EDGE = 1 / 8
"""The least length of an edge on a tight curve, as a share of that on a flat part."""

LOADING_SECONDS = 10
"""OpenCASCADE never returns from some damaged files. It gets this long, and as long again a megabyte."""


def solid(gmsh: Any, job: Mapping[str, Any]) -> None:
    """Load a solid, and set the lengths of its edges."""
    megabytes = Path(str(job["path"])).stat().st_size / 1e6
    faulthandler.dump_traceback_later(LOADING_SECONDS * (1 + megabytes), exit=True)
    # Unlike gmsh.open, this never takes the file for a script.
    gmsh.model.occ.importShapes(str(job["path"]), highestDimOnly=False, format=str(job["format"]))
    faulthandler.cancel_dump_traceback_later()
    gmsh.model.occ.synchronize()
    area = sum(gmsh.model.occ.getMass(*face) for face in gmsh.model.getEntities(2))
    if not area > 0:
        raise ValueError("no surfaces")
    size = edge_for(area, SOLID_VERTICES)
    _set(gmsh, MeshSizeMax=size, MeshSizeMin=size * SHORTEST_EDGE, MeshSizeFromCurvature=EDGES_PER_TURN)


def remesh(gmsh: Any, job: Mapping[str, Any]) -> None:
    """Load discs, with edges that grow from `near` at the points to `far` at the distance `reach`."""
    patches = [gmsh.model.addDiscreteEntity(2) for _ in range(job["patch"].max() + 1)]
    gmsh.model.mesh.addNodes(2, patches[0], np.arange(len(job["vertices"])) + 1, job["vertices"].ravel())
    for index, patch in enumerate(patches):
        corners = job["faces"][job["patch"] == index].ravel() + 1
        gmsh.model.mesh.addElementsByType(patch, TRIANGLE, [], corners)
    gmsh.model.mesh.createTopology(makeSimplyConnected=False)
    gmsh.model.mesh.createGeometry()
    near, far, reach = (float(job[name]) for name in ("near", "far", "reach"))
    field = gmsh.model.mesh.field
    cones = []
    for point in job["points"]:
        squares = "+".join(f"({axis}-({value:.9f}))^2" for axis, value in zip("xyz", point, strict=True))
        cones.append(field.add("MathEval"))
        field.setString(cones[-1], "F", f"{near:.9f}+{(far - near) / reach:.9f}*Sqrt({squares})")
    if cones:
        least = field.add("Min")
        field.setNumbers(least, "FieldsList", cones)
        field.setAsBackgroundMesh(least)
    _set(gmsh, MeshSizeMax=far, MeshSizeExtendFromBoundary=0, MeshSizeFromPoints=0)
    # Trying again can take for ever. A disc that fails leaves a hole, which repair closes.
    _set(gmsh, MaxRetries=0, AlgorithmSwitchOnFailure=0)
    gmsh.option.setNumber("General.AbortOnError", 0)


def edge_for(area: float, vertices: int) -> float:
    """The side s of equilateral triangles that cover an area: area = 2 vertices * s^2 sqrt(3) / 4."""
    return float(np.sqrt(2 * area / (np.sqrt(3) * vertices)))


def _set(gmsh: Any, **options: float) -> None:
    for name, value in options.items():
        gmsh.option.setNumber(f"Mesh.{name}", value)


def generate(job: Mapping[str, Any]) -> dict[str, Any]:
    """The vertices and faces that Gmsh makes of a solid or of a surface."""
    import gmsh

    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    load = solid if "path" in job else remesh
    load(gmsh, job)
    gmsh.model.mesh.generate(2)
    tags, coordinates, _ = gmsh.model.mesh.getNodes()
    used, corners = np.unique(gmsh.model.mesh.getElementsByType(TRIANGLE)[1], return_inverse=True)
    order = np.argsort(tags)
    rows = order[np.searchsorted(tags[order], used)]
    return {"vertices": coordinates.reshape(-1, 3)[rows], "faces": corners.reshape(-1, 3)}


if __name__ == "__main__":
    question, answer = map(Path, sys.argv[1:])
    np.savez(answer, **generate(dict(np.load(question))))
