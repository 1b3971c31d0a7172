"""STEP, IGES and BREP solids as surface meshes, through Gmsh."""

from pathlib import Path

from geometry.io.polygons import Polygons


def read_solid(path: Path) -> Polygons:
    raise NotImplementedError
