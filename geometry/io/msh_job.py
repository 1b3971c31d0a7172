"""The reading of Gmsh's meshes by meshio, as a program: `python msh_job.py JOB.npz RESULT.npz`."""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

_SIDES = {
    "tetra": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]],
    "pyramid": [[0, 3, 2, 1], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]],
    "wedge": [[0, 2, 1], [3, 4, 5], [0, 1, 4, 3], [1, 2, 5, 4], [2, 0, 3, 5]],
    "hexahedron": [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]],
}
"""The corners of each side of a volume element, anticlockwise from outside."""

_UNNEEDED = rb"(?s)\$(Entities|PhysicalNames|NodeData|ElementData|ElementNodeData)\s.*?\$End\1\s*"
"""Sections over which meshio refuses valid files: if only some elements are in a group, or types mix."""

_BASE_MEMORY = 2**30
_MEMORY_PER_BYTE = 50


def read_msh(path: Path, scratch: Path) -> list[np.ndarray]:
    """The vertices, then tables of triangles and quadrangles, or else the boundary of the volume."""
    import meshio

    _limit_memory(_BASE_MEMORY + _MEMORY_PER_BYTE * path.stat().st_size)
    scratch.write_bytes(re.sub(_UNNEEDED, b"", path.read_bytes()))
    mesh = meshio.gmsh.read(scratch)
    tables = [cells.data[:, : 3 if "triangle" in cells.type else 4] for cells in mesh.cells if cells.dim == 2]
    boundary = [_boundary(mesh.cells, corners) for corners in (3, 4)]
    # The file's own faces may be only those that carry a boundary condition.
    if sum(map(len, tables)) < sum(map(len, boundary)):
        tables = boundary
    return [mesh.points, *tables]


def _boundary(blocks: list[Any], corners: int) -> np.ndarray:
    """The sides with so many corners that belong to just one volume element, in the elements' order."""
    tables = [np.empty((0, corners), int)]
    for block in blocks:
        sides = [side for side in _SIDES.get(block.type.rstrip("0123456789"), []) if len(side) == corners]
        if sides:
            tables.append(block.data[:, sides].reshape(-1, corners))
    faces = np.concatenate(tables)
    _, first, count = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
    return faces[np.sort(first[count == 1])]


def _limit_memory(limit: int) -> None:
    """meshio fills an array as long as the largest node number, which damage can make huge."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))


if __name__ == "__main__":
    question, answer = map(Path, sys.argv[1:])
    np.savez(answer, *read_msh(Path(str(np.load(question)["path"])), question.with_suffix(".msh")))
