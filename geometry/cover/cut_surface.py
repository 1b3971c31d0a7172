"""A surface with its cut, ready to be glued in any way."""

from dataclasses import dataclass
from functools import cached_property

from geometry.arrays import Ints
from geometry.cover.cut import Disk
from geometry.cover.glue import glue
from geometry.flattening.solver.dissect import leaf_patches
from geometry.flattening.tutte import TutteSystem, tutte_system
from geometry.mesh import Mesh
from hurwitz import Gluing


@dataclass(frozen=True, eq=False)
class CutSurface:
    """A sphere-type `mesh`, and the `disk` that cutting it through its branch points gives."""

    mesh: Mesh
    disk: Disk

    @cached_property
    def _leaves(self) -> Ints:
        return leaf_patches(self.mesh, self.disk)

    def system(self, gluing: Gluing) -> TutteSystem:
        """The equations of the cover in which permutation i acts at `disk.branch_points[i]`."""
        return tutte_system(glue(self.mesh, self.disk, gluing), self._leaves)
