"""The order of the repairs."""

from geometry.mesh import Mesh
from geometry.surface import Surface
from hurwitz.errors import InputError


def to_surface(mesh: Mesh, *, strict: bool = False, min_vertices: int = 0) -> Surface:
    if mesh.twins.min() < 0 or 2 * len(mesh.vertices) - len(mesh.faces) != 4:
        raise InputError("the mesh is not a closed surface of genus 0")
    return Surface.unchanged(mesh)
