"""A coarser mesh in place of one that is far finer than its image."""

from dataclasses import fields, replace

import numpy as np

from geometry.arrays import Bools, Ints
from geometry.flattening.progressive.hierarchy import decimated
from geometry.mesh import Mesh
from geometry.repair.check import is_sphere
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.graphs import components
from geometry.repair.index_maps import attach, input_pieces
from geometry.repair.nearest import faces_under, nearest_in_faces, nearest_points
from geometry.repair.pieces.joins import join_pieces
from geometry.repair.pipeline import to_spheres, to_surface
from geometry.repair.slivers import mend_slivers
from geometry.surface import CoarseSurface, Surface

LEAST_VERTICES = 8
"""So many vertices of each piece stay, which is enough for a box."""


def simplified(mesh: Mesh, vertices: int) -> Surface:
    """A coarser surface that stands for a mesh, for one that is far finer than its image.

    The mesh is repaired, and its shortest edges are collapsed. `flatten` takes the result, and the map's
    signals are still indexed as in the mesh.

    Args:
        mesh: Any triangles.
        vertices: About how many vertices to keep. Of several pieces, each keeps eight besides.

    Returns:
        The surface. If the mesh has no more vertices than that, it is the one from `to_surface`.

    Examples:
        >>> from geometry.shapes import sphere
        >>> surface = simplified(sphere(3), 200)
        >>> len(surface.mesh.vertices), surface.count("vertices")
        (200, 642)
    """
    if len(mesh.vertices) <= vertices:
        return to_surface(mesh)
    found = Findings()
    spheres = Draft.of(mesh) if is_sphere(mesh) else to_spheres(mesh, found)
    piece = components(len(spheres.vertices), spheres.tails, spheres.heads)
    fixed = _fixed(piece)
    coarse, kept = decimated(spheres, max(vertices, LEAST_VERTICES) + int(fixed.sum()), fixed)

    draft = replace(Draft.of(coarse), origin=spheres.origin[kept])
    # Flips mend the obtuse faces that collapses leave. They need faces with area, and may flatten some.
    draft = mend_slivers(mend_slivers(draft, Findings()).delaunay(), Findings())
    under = faces_under(spheres, draft, (piece[spheres.faces[:, 0]], piece[kept[draft.faces[:, 0]]]))
    draft = replace(draft, source=spheres.source[under])
    repairs = (*found.repairs(), f"simplified to {len(kept):,} vertices")
    pieces = input_pieces(mesh, spheres)
    return _with_places(mesh, attach(mesh, *join_pieces(draft), repairs, pieces), pieces)


def _fixed(piece: Ints) -> Bools:
    """(n,) the vertices that stay, so that no piece among several shrinks to nothing."""
    fixed = np.zeros(len(piece), bool)
    if piece.any():
        order = np.argsort(piece, kind="stable")
        rank_in_piece = np.arange(len(order)) - np.searchsorted(piece[order], piece[order])
        fixed[order] = rank_in_piece < LEAST_VERTICES
    return fixed


def _with_places(mesh: Mesh, surface: Surface, pieces: Ints) -> CoarseSurface:
    """The surface, knowing its points nearest to the mesh's vertices and to the centres of its faces."""
    real = np.flatnonzero(~surface.added)
    shown = Mesh(surface.mesh.vertices, surface.mesh.faces[real])
    vertex_pieces = np.zeros(len(mesh.vertices), int)
    vertex_pieces[mesh.faces] = pieces[:, None]
    faces, shares = nearest_points(shown, mesh.vertices, (pieces[surface.source_face[real]], vertex_pieces))
    centres = nearest_in_faces(surface.mesh.vertices[surface.mesh.faces[surface.face_of]], mesh.centres)[1]
    arrays = {field.name: getattr(surface, field.name) for field in fields(Surface)}
    return CoarseSurface(
        **arrays, centre_shares=centres, vertex_faces=real[faces], vertex_shares=shares, fine=mesh
    )
