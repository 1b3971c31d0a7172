"""From a mesh to its toric map: repair, branch points, cut, glue, solve."""

from collections.abc import Sequence

import numpy as np

from geometry.arrays import Complexes, Floats, Ints
from geometry.balance import balance
from geometry.branch_points import Landscape
from geometry.cut import cut
from geometry.dissect import leaf_patches
from geometry.distortion import image_areas
from geometry.glue import glue
from geometry.gluings import GluingLike, as_gluing, in_walk_order
from geometry.io import MeshLike, as_mesh
from geometry.repair import to_surface
from geometry.surface import Surface
from geometry.surface_map import ToricMap
from geometry.tutte import harmonic_weights, tutte_system
from hurwitz.errors import InputError, TooLarge


def flatten(mesh, gluing=None, *, method="balanced", branch_points=None, seed=None, strict=False):
    gluing = as_gluing(gluing)
    surface = mesh if isinstance(mesh, Surface) else to_surface(as_mesh(mesh), strict=strict, min_vertices=4 * gluing.points)
    landscape = Landscape(surface)
    if branch_points is None or isinstance(branch_points, str):
        points = landscape.choose(gluing.points, extremities=branch_points != "farthest")
        disk = cut(surface.mesh, points, landscape.tree(points))
        points = disk.branch_points
    else:
        points = np.array(branch_points)
        disk = cut(surface.mesh, points, landscape.tree(points))
    if seed is not None:
        points = np.random.default_rng(seed).permutation(points)
    cover = glue(surface.mesh, disk, in_walk_order(gluing, points, disk.branch_points))
    system = tutte_system(cover, leaf_patches(surface.mesh, disk))
    z = system.solve(harmonic_weights(surface.mesh, system.sides))
    return ToricMap(surface, z.take(disk.faces, axis=1)[..., None].view(float), True, gluing, points, method)
