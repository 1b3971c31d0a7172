"""Steps (ii) and (iii) of Section 4.1, Algorithm 1: glue d copies of the disk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Ints
from geometry.cover.cut import Disk
from geometry.mesh import Mesh
from hurwitz import Gluing


@dataclass(frozen=True, eq=False)
class Cover:
    """A branched cover of a mesh. Its vertices are called nodes; face s*m + f is face f on sheet s.

    Attributes:
        mesh: The surface that is covered.
        disk: That surface, cut open.
        gluing: The permutation of each of the disk's branch points.
        nodes: (d, slots) the node of each slot on each sheet.
    """

    mesh: Mesh
    disk: Disk
    gluing: Gluing
    nodes: Ints

    @cached_property
    def size(self) -> int:
        """The number of nodes."""
        return int(self.nodes.max()) + 1

    @cached_property
    def faces(self) -> Ints:
        """(d, m, 3) the nodes of every copy of every face."""
        return self.nodes.take(self.disk.faces, axis=1)

    @cached_property
    def twins(self) -> Ints:
        """(d, 3m) the opposite of each half-edge 3m*s + h; only a cut edge changes sheet."""
        base = self.mesh.twins
        rim = self.disk.rim_edges
        twins = np.arange(self.gluing.degree, dtype=np.int32)[:, None] * len(base) + base.astype(np.int32)
        copies = attachments(self.gluing)
        # Across the cut lies the sheet that is sewn to the same copy of the tree.
        here = self.disk.passed[self.disk.faces.flat[rim] - self.disk.inner]
        there = self.disk.passed[self.disk.faces.flat[base[rim]] - self.disk.inner]
        sheets = np.argsort(copies, axis=1)[there[:, None], copies[here]]
        twins[:, rim] = sheets.T * len(base) + base[rim]
        return twins


def attachments(gluing: Gluing) -> Ints:
    """(k + 1, d) the copy of the tree that each sheet is sewn to, once the walk has passed g branch points.

    Row g inverts the product of the first g permutations. So crossing a path that leads only to branch
    point g takes sheet j to sheet sigma_g(j), as in Algorithm 1, and shared paths act as products.
    """
    products = [np.arange(gluing.degree)]
    for permutation in np.array(gluing.permutations):
        products.append(permutation[products[-1]])
    return np.argsort(products, axis=1)


def meetings(copies: Ints) -> Ints:
    """(k + 1, d) the least copy of the tree that each copy meets at each branch point and the base point.

    Two copies meet where a sheet passes from one to the other; `copies` are the `attachments`.
    """
    rows = np.arange(len(copies))[:, None]
    leaders = np.tile(np.arange(copies.shape[1]), (len(copies), 1))
    successors = np.empty_like(copies)
    successors[rows, copies] = np.roll(copies, -1, axis=0)
    # Each round doubles the stretch of a cycle whose least copy is known.
    for _ in range(copies.shape[1].bit_length()):
        leaders = np.minimum(leaders, leaders[rows, successors])
        successors = successors[rows, successors]
    return leaders


def glue(mesh: Mesh, disk: Disk, gluing: Gluing) -> Cover:
    """Glue by any tuple of permutations. Unless their product is one, the base point branches too."""
    degree = gluing.degree
    attached = attachments(gluing)
    copies = attached[disk.passed]
    for vertex, leader in zip([*disk.branch_points, disk.rim[0]], meetings(attached), strict=True):
        wedges = disk.rim == vertex
        copies[wedges] = leader[copies[wedges]]
    rim = np.unique(disk.rim[:, None] * degree + copies, return_inverse=True)[1].reshape(-1, degree)
    inner = np.arange(degree * disk.inner).reshape(degree, -1)
    return Cover(mesh, disk, gluing, np.hstack([inner, inner.size + rim.T], dtype=np.int32))
