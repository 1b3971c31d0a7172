"""A surface with its branch points and its cut, ready to be glued in any way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Ints
from geometry.cover.cut import Disk, cut
from geometry.cover.glue import glue
from geometry.cover.gluings import in_walk_order
from geometry.cover.proxy import coarsen
from geometry.distortion import measure
from geometry.flattening.dissect import leaf_patches
from geometry.flattening.tutte import TutteSystem, tutte_system
from geometry.mesh import Mesh
from hurwitz import Gluing

PROXY_VERTICES_A_POINT = 25


@dataclass(frozen=True, eq=False)
class Layout:
    """A mesh, its branch `points` (k,), and the `parent` (n,) of each vertex in the tree to cut along."""

    mesh: Mesh
    points: Ints
    parent: Ints

    @cached_property
    def disk(self) -> Disk:
        return cut(self.mesh, self.points, self.parent)

    @cached_property
    def _leaves(self) -> Ints:
        return leaf_patches(self.mesh, self.disk)

    @cached_property
    def _proxy(self) -> "Layout":
        return Layout(
            *coarsen(self.mesh, self.points, self.parent, PROXY_VERTICES_A_POINT * len(self.points))
        )

    @cached_property
    def walk(self) -> Ints:
        """(k,) indices into `points`, in the order in which they lie round the cut."""
        return np.argmax(self.disk.branch_points[:, None] == self.points, axis=1)

    def system(self, gluing: Gluing, order: Ints) -> TutteSystem:
        """The cover in which permutation i acts at `points[order[i]]`."""
        return tutte_system(glue(self.mesh, self.disk, in_walk_order(gluing, order, self.walk)), self._leaves)

    def merit(self, gluing: Gluing, order: Ints) -> float:
        """Resolution over median condition number, for that cover's harmonic map on a coarse proxy.

        It ranks gluings much as their balanced maps of the whole mesh do, at a hundredth of the cost.
        """
        system = self._proxy.system(in_walk_order(gluing, order, self.walk), self.walk)
        distortion = measure(self._proxy.mesh, system.corners(system.harmonic()))
        return distortion.resolution / distortion.median_condition
