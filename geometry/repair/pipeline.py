"""The order of the repairs."""

import numpy as np

from geometry.mesh import Mesh
from geometry.repair.check import inside_out, is_sphere
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.graphs import face_components
from geometry.repair.handles import genus, remove_handles
from geometry.repair.holes import close_holes
from geometry.repair.index_maps import attach
from geometry.repair.manifold import to_manifold
from geometry.repair.pieces.joins import join_pieces
from geometry.repair.refinement import refine
from geometry.repair.slivers import mend_slivers
from geometry.repair.weld import weld
from geometry.surface import Surface
from hurwitz.errors import InputError


def to_surface(
    mesh: Mesh, *, strict: bool = False, min_vertices: int = 0, found: Findings | None = None
) -> Surface:
    """A closed, connected genus-0 manifold that holds every piece of a mesh, which is left as it is.

    Args:
        mesh: Any triangles.
        strict: Change nothing: refuse a mesh that has a defect, or under a quarter of `min_vertices`.
        min_vertices: A surface with fewer is refined.
        found: Receives the count of each defect.

    Returns:
        The surface, with the index maps that tie it to the mesh.

    Raises:
        InputError: The mesh has no area, or `strict` forbids a repair.

    Examples:
        >>> corners = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
        >>> to_surface(Mesh(corners, np.array([[0, 2, 1], [0, 1, 3], [1, 3, 2]]))).repairs
        ('oriented 1 inward face', 'closed 1 hole')
    """
    found = found or Findings()
    if is_sphere(mesh):
        if strict and len(mesh.vertices) < min_vertices // 4:
            raise _not_strict(f"only {len(mesh.vertices)} vertices")
        return refine(Surface.unchanged(mesh), 0 if strict else min_vertices)
    spheres = to_spheres(mesh, found)
    if strict:
        raise _not_strict(", ".join(found.defects().values()))
    return refine(attach(mesh, *join_pieces(spheres), found.repairs()), min_vertices)


def _not_strict(defects: str) -> InputError:
    return InputError(
        f"the mesh has {defects}; strict mode needs a closed genus-0 surface and repairs nothing"
    )


def to_spheres(mesh: Mesh, found: Findings) -> Draft:
    """Each piece of the mesh as a closed outward genus-0 manifold, with what was wrong added to `found`."""
    draft = Draft.of(mesh)
    found.add("unused", (~draft.used).sum())
    draft, holes, rejoined = close_holes(to_manifold(weld(draft, found), found))
    found.add("holes", holes)
    found.add("pinched", -rejoined)

    pieces = int(face_components(draft.twins).max()) + 1
    found.add("pieces", pieces if pieces > 1 else 0)
    found.add("handles", genus(draft, pieces))
    draft = mend_slivers(remove_handles(draft, pieces), found).compact()

    piece = face_components(draft.twins)
    draft = draft.reversed(inside_out(draft, piece)[piece])
    real = draft.source >= 0
    turned = np.einsum("ij,ij->i", draft.area_vectors[real], mesh.area_vectors[draft.source[real]]) < 0
    found.add("reversed", np.count_nonzero(np.bincount(draft.source[real][turned])))
    return draft
