"""Steps (ii) and (iii) of Section 4.1, Algorithm 1: glue d copies of the disk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Ints
from geometry.cut import Disk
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
        base, rim = self.mesh.twins, self.disk.rim_edges
        twins = np.arange(self.gluing.degree, dtype=np.int32)[:, None] * len(base) + base.astype(np.int32)
        products = running_products(self.gluing)
        here, there = (self.disk.passed[self.disk.faces.flat[h] - self.disk.inner] for h in (rim, base[rim]))
        sheets = np.argsort(products, axis=1)[there[:, None], products[here]]
        twins[:, rim] = sheets.T * len(base) + base[rim]
        return twins


def running_products(gluing: Gluing) -> Ints:
    """(k + 1, d) the product of the first 0, 1, ..., k permutations."""
    products = [np.arange(gluing.degree)]
    for permutation in np.array(gluing.permutations):
        products.append(permutation[products[-1]])
    return np.array(products)


def cycle_leaders(permutations: Ints) -> Ints:
    """(k, d) the least member of each point's cycle."""
    rows, points = np.indices(permutations.shape)
    for _ in range(permutations.shape[1].bit_length()):
        points = np.minimum(points, points[rows, permutations])
        permutations = permutations[rows, permutations]
    return points


def glue(mesh: Mesh, disk: Disk, gluing: Gluing) -> Cover:
    """Glue by any tuple of permutations. Unless their product is one, the base point branches too.

    The tree has d copies. Where the walk has passed g branch points, sheet s is attached to the copy
    that the product of the first g permutations sends s to. At a branch point, the copies in one cycle
    of its permutation meet.
    """
    degree, products = gluing.degree, running_products(gluing)
    copies = products[disk.passed]
    leaders = cycle_leaders(np.vstack([gluing.permutations, products[-1]]))
    for vertex, leader in zip([*disk.branch_points, disk.rim[0]], leaders, strict=True):
        wedges = disk.rim == vertex
        copies[wedges] = leader[copies[wedges]]
    rim = np.unique(disk.rim[:, None] * degree + copies, return_inverse=True)[1].reshape(-1, degree)
    inner = np.arange(degree * disk.inner).reshape(degree, -1)
    return Cover(mesh, disk, gluing, np.hstack([inner, inner.size + rim.T], dtype=np.int32))
