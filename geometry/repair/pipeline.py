"""The order of the repairs."""

import numpy as np

from geometry.mesh import Mesh
from geometry.repair.check import is_inside_out, is_sphere
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.handles import genus, remove_handles
from geometry.repair.holes import close_holes
from geometry.repair.index_maps import attach
from geometry.repair.manifold import to_manifold
from geometry.repair.slivers import mend_slivers
from geometry.repair.weld import weld
from geometry.surface import Surface
from hurwitz.errors import InputError


def to_surface(
    mesh: Mesh, *, strict: bool = False, min_vertices: int = 0, found: Findings | None = None
) -> Surface:
    """A closed, connected, outward genus-0 manifold that stands for the mesh, which is left as it is.

    A mesh with fewer than `min_vertices` is refined. With `strict` nothing is changed: a mesh that
    has a defect, or under a quarter of that many vertices, is refused. `found` receives the counts.

    Raises:
        InputError: The mesh has no area, no piece holds most of it, or `strict` forbids a repair.

    >>> corners = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    >>> to_surface(Mesh(corners, np.array([[0, 2, 1], [0, 1, 3], [1, 3, 2]]))).repairs
    ('oriented 1 inward face', 'closed 1 hole')
    """
    found, clean = found or Findings(), is_sphere(mesh)
    if clean and len(mesh.vertices) >= (min_vertices // 4 if strict else min_vertices):
        return Surface.unchanged(mesh)
    draft = Draft.of(mesh) if clean else repair(mesh, found)
    if strict:
        defects = ", ".join(found.defects().values()) or f"only {len(mesh.vertices)} vertices"
        raise InputError(
            f"the mesh has {defects}; strict mode needs a closed genus-0 surface and repairs nothing"
        )
    repairs, coarse = found.repairs(), len(draft.vertices)
    while len(draft.vertices) < min_vertices:
        draft = mend_slivers(draft.bisect(np.ones(len(draft.tails), bool)), Findings())
    if len(draft.vertices) > coarse:
        repairs += (f"refined from {coarse} to {len(draft.vertices)} vertices",)
    return attach(mesh, draft, repairs)


def repair(mesh: Mesh, found: Findings) -> Draft:
    """The mesh as a sphere-type draft, with what was wrong added to `found`."""
    draft = Draft.of(mesh)
    found.add("unused", (~draft.used).sum())
    draft, holes, rejoined = close_holes(to_manifold(weld(draft, found), found))
    found.add("holes", holes)
    found.add("pinched", -rejoined)
    found.add("handles", genus(draft))
    draft = mend_slivers(remove_handles(draft), found).compact()
    if is_inside_out(draft):
        draft = draft.reversed(np.ones(len(draft.faces), bool))
    real = draft.source >= 0
    turned = np.einsum("ij,ij->i", draft.area_vectors[real], mesh.area_vectors[draft.source[real]]) < 0
    found.add("reversed", np.count_nonzero(np.bincount(draft.source[real][turned])))
    return draft
