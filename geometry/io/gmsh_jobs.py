"""The jobs that Gmsh does, run as a program: `python gmsh_jobs.py JOB.npz RESULT.npz`."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

TRIANGLE = 2
"""Gmsh's number for this type of element."""


def solid(gmsh: Any, job: Mapping[str, Any]) -> None:
    """Load a solid, with edges for about 5,000 vertices, and shorter ones where it curves."""
    # Unlike gmsh.open, this never takes the file for a script.
    gmsh.model.occ.importShapes(str(job["path"]), highestDimOnly=False, format=str(job["format"]))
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


def main(job_path: str, result_path: str) -> None:
    import gmsh

    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    job = dict(np.load(job_path))
    (solid if "path" in job else remesh)(gmsh, job)
    gmsh.model.mesh.generate(2)
    tags, coordinates, _ = gmsh.model.mesh.getNodes()
    used, faces = np.unique(gmsh.model.mesh.getElementsByType(TRIANGLE)[1], return_inverse=True)
    order = np.argsort(tags)
    vertices = coordinates.reshape(-1, 3)[order[np.searchsorted(tags[order], used)]]
    np.savez(result_path, vertices=vertices, faces=faces.reshape(-1, 3))


if __name__ == "__main__":
    main(*sys.argv[1:])
