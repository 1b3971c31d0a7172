"""A coarser mesh in place of one that is far finer than its image."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from geometry.arrays import Ints
from geometry.cover.proxy import collapse
from geometry.image.mixing import mixture
from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.nearest import nearest_points
from geometry.repair.slivers import mend_slivers
from geometry.surface import Surface


@dataclass(frozen=True, eq=False)
class Simplified:
    """A sphere-type mesh of n vertices and m faces that stands for an input of M triangles.

    Attributes:
        donor_face: (m,) the input triangle that gives each face its value.
        to_input: (M, n) interpolates values on the vertices at the input's triangles.
    """

    mesh: Mesh
    donor_face: Ints
    to_input: csr_array


def simplify(given: Mesh, surface: Surface, vertices: int) -> Simplified:
    """The surface of a given mesh, with its shortest edges collapsed until about so many vertices remain."""
    count = len(surface.mesh.vertices)
    coarse = collapse(surface.mesh, np.zeros(count, bool), np.full(count, -1), vertices)[0]
    draft = mend_slivers(mend_slivers(Draft.of(coarse), Findings()).delaunay(), Findings())
    mesh = Mesh(draft.vertices, draft.faces)
    under = nearest_points(surface.mesh, mesh.centres)[0]
    face, weights = nearest_points(mesh, given.centres)
    return Simplified(mesh, surface.donor_face[under], mixture(mesh.faces[face], weights, len(mesh.vertices)))
