"""A toric map of one mesh whose pixels show the same places as those of another's.

Two flattenings, however alike their shapes, can differ in gluing, cut and lattice basis. So none is made:
the first map's triangles are laid on the new mesh by a match, and keep their places on the torus.
"""

from dataclasses import replace

import numpy as np

from geometry.arrays import Floats
from geometry.limits import MAX_NODES
from geometry.matching.pairing import match
from geometry.mesh import Mesh
from geometry.repair import refine, to_surface
from geometry.repair.draft import Draft
from geometry.repair.index_maps import attach
from geometry.repair.nearest import nearest_points
from geometry.repair.refinement import QUARTERS
from geometry.surface import Surface
from geometry.surface_map import ToricMap
from hurwitz.errors import InputError

FINENESS = 2
"""The laid triangles have at least so many times the new mesh's vertices, to keep its detail."""

KEPT_SHAPE = 1e-5
"""So much of the old shape is mixed in, lest a face whose corners land on one edge have no area."""

MISSED = 0.02
"""A face is not shown if the laid triangles pass no nearer than this, at unit area."""


def flatten_like(mesh: Mesh, like: ToricMap, allow_loss: float) -> ToricMap:
    """The map of a mesh that is aligned with `like`. One with the very same faces needs no match."""
    if not isinstance(like, ToricMap):
        raise InputError("like takes a toric map, from flatten or load_map")
    surface = to_surface(mesh)
    if len(surface.mesh.faces) <= len(like.mesh.faces):
        surface = refine(surface, len(like.mesh.vertices))
        if np.array_equal(surface.mesh.faces, like.mesh.faces):
            return ToricMap(surface, like.uv, True, like.gluing, like.branch_points, like.method)

    most = MAX_NODES // (4 * len(like.uv))
    fine = refine(like.surface, min(FINENESS * len(mesh.vertices), most))
    uv = like.uv
    while uv.shape[1] < len(fine.mesh.faces):
        uv = _quartered(uv)
    laid = _laid_on(fine, mesh)
    _check_missed(mesh, laid, allow_loss)
    return ToricMap(laid, uv, True, like.gluing, like.branch_points, like.method)


def _quartered(uv: Floats) -> Floats:
    """(d, 4m, 3, 2) the corners of the faces that `refine` makes."""
    middles = (uv + np.roll(uv, -1, axis=2)) / 2
    return np.concatenate([uv, middles], axis=2)[:, :, QUARTERS].reshape(len(uv), -1, 3, 2)


def _laid_on(surface: Surface, mesh: Mesh) -> Surface:
    """A surface that stands for the mesh, and has the faces of another."""
    old = surface.mesh.vertices
    real = ~surface.added
    found = match(Mesh(old, surface.mesh.faces[real]), mesh)
    scale = np.sqrt(mesh.areas.sum() / found.source.areas.sum())
    vertices = found.points + KEPT_SHAPE * scale * (old - old.mean(axis=0))
    source = np.full(len(real), -1)
    source[real] = found.centre_places[0]
    draft = replace(Draft.of(Mesh(vertices, surface.mesh.faces)), source=source, origin=np.full(len(old), -1))
    repairs = ("remeshed to follow another map",)
    return attach(mesh, draft, np.zeros((0, 3)), repairs, np.zeros(len(mesh.faces), int))


def _check_missed(mesh: Mesh, laid: Surface, allowed: float) -> None:
    shown = Mesh(laid.mesh.vertices, laid.mesh.faces[~laid.added])
    faces, shares = nearest_points(shown, mesh.centres)
    feet = np.einsum("pc,pci->pi", shares, shown.vertices[shown.faces[faces]])
    far = np.linalg.norm(feet - mesh.centres, axis=1) > MISSED * np.sqrt(mesh.areas.sum())
    missed = np.average(far, weights=mesh.areas)
    if missed > allowed:
        raise InputError(
            f"{missed:.1%} of the surface has no counterpart in the other map, past the {allowed:.1%} "
            f"allowed; allow_loss={np.ceil(missed * 100) / 100:g} accepts it"
        )
