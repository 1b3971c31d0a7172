"""From a mesh to its toric map: repair, branch points, cut, glue, solve."""

from collections.abc import Iterator, Sequence

import numpy as np

from geometry import repair
from geometry.arrays import Floats, Ints
from geometry.cover.branch_points import Landscape
from geometry.cover.gluings import (
    GluingLike,
    as_gluing,
    kind_for_limbs,
    parse_cover,
    printed_in_paper,
    shortlist,
)
from geometry.cover.layout import Layout
from geometry.distortion import image_areas
from geometry.flattening.balance import balance
from geometry.io import MeshLike, as_mesh
from geometry.limits import MAX_NODES, check_nodes
from geometry.mesh import Mesh
from geometry.surface import Surface
from geometry.surface_map import ToricMap
from hurwitz import Gluing, Ramification
from hurwitz.errors import InputError

METHODS = ("balanced", "harmonic")

ALLOWED_LOSS = 0.05
"""The share of the input's area that the default map may starve."""

BranchPoints = str | Sequence[int] | Ints | None


def flatten(
    mesh: MeshLike | Surface,
    gluing: GluingLike = None,
    *,
    type: GluingLike = None,
    method: str = "balanced",
    branch_points: BranchPoints = None,
    seed: int | None = None,
    strict: bool = False,
    remesh: bool = False,
    allow_loss: float = ALLOWED_LOSS,
) -> ToricMap:
    """Cover a surface by a torus, and lay the torus flat on the unit square.

    Args:
        mesh: A Mesh, a (vertices, faces) pair, a trimesh object, a path, or an already repaired Surface.
        gluing: A genus-1 gluing or ramification type, or its text; "auto" picks a type from the shape's
            limbs. The default is the type [[1^5,5]^5]. For a type, the gluing is the one that measures
            best on this mesh, except that the harmonic map keeps the paper's where Table 4 has one.
        method: "balanced" gives every face one good copy; "harmonic" is the paper's map (Appendix G).
        branch_points: "extremities" (the default), "farthest", or a vertex index for each permutation.
        seed: None gives the one best map. Each number gives another good map, for augmentation.
        strict: Refuse a mesh that is not of sphere type, instead of repairing it.
        remesh: First replace the triangles by ones graded towards the branch points (needs Gmsh).

    >>> from geometry.shapes import sphere
    >>> toric = flatten(sphere(2), "[[2]^4]")
    >>> toric.uv.shape, toric.to_image(toric.mesh.vertices, size=64).shape
    ((2, 320, 3, 2), (64, 64, 3))
    """
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose balanced or harmonic")
    if seed is not None and seed < 0:
        raise InputError(f"a seed cannot be negative, as {seed} is")
    if not 0 <= allow_loss <= 1:
        raise InputError(f"the allowed loss is a share of the area, from 0 to 1, not {allow_loss}")
    if gluing is not None and type is not None:
        raise InputError("give a type or a gluing, not both: a gluing has its own type")
    gluing = type if gluing is None else gluing
    source = mesh if isinstance(mesh, Surface) else as_mesh(mesh)
    cover, landscape, points = _branch(source, gluing, branch_points, strict)
    if remesh:
        if isinstance(source, Surface):
            raise InputError("remeshing needs the input mesh, not its Surface")
        surface, points = repair.remesh(source, landscape.surface, points)
        landscape = Landscape(surface)
    layout = Layout(landscape.surface.mesh, points, landscape.tree(points))

    candidates = list(_candidates(layout, cover, method, seed, ordered=not _is_rule(branch_points)))
    gluing, order = max(candidates, key=lambda pair: layout.merit(*pair)) if candidates[1:] else candidates[0]
    system = layout.system(gluing, order)
    slots = system.harmonic()
    if method == "balanced":
        slots = balance(system, slots)
    if seed is not None:
        slots += complex(*np.random.default_rng(seed).random(2))
    uv = system.corners(slots)
    _check_bijective(uv)
    return ToricMap(landscape.surface, uv, True, gluing, points[order], method)


def _is_rule(branch_points: BranchPoints) -> bool:
    return branch_points is None or isinstance(branch_points, str)


def _branch(
    source: Mesh | Surface, gluing: GluingLike, wanted: BranchPoints, strict: bool
) -> tuple[Gluing | Ramification, Landscape, Ints]:
    """The cover, the repaired surface and the branch points. A mesh too coarse to hold them is refined."""
    if isinstance(wanted, str) and wanted not in ("extremities", "farthest"):
        raise InputError(f"unknown branch points {wanted!r}: choose extremities, farthest or vertex indices")
    automatic = isinstance(gluing, str) and gluing.strip().lower() == "auto"
    cover = parse_cover(None if automatic else gluing)
    given = None if _is_rule(wanted) else np.asarray(wanted)
    least = 4 * cover.points
    for _ in range(1 if isinstance(source, Surface) else 3):  # Only a mesh can be refined.
        if isinstance(source, Surface):
            surface = source
        else:
            check_nodes(len(source.faces) // 2, (kind_for_limbs(0) if automatic else cover).degree)
            surface = repair.to_surface(source, strict=strict, min_vertices=least)
        landscape, count = Landscape(surface), len(surface.mesh.vertices)
        if automatic:
            limbs = len(landscape.limbs[0]) if given is None else given.size
            cover = kind_for_limbs(min(limbs, MAX_NODES // (2 * count)))
        check_nodes(count, cover.degree)
        if given is None:
            points = landscape.choose(cover.points, extremities=wanted != "farthest")
        else:
            points = _given_points(given, cover, np.arange(count) if source is surface else surface.vertex_of)
        if len(points) == cover.points < count and landscape.apart(points):
            return cover, landscape, points
        least = count + 1
    raise InputError(
        f"the mesh is too coarse to hold these {cover.points} branch points with no two adjacent"
    )


def _given_points(given: Ints, cover: Gluing | Ramification, vertex_of: Ints) -> Ints:
    if given.shape != (cover.points,) or not np.issubdtype(given.dtype, np.integer):
        raise InputError(f"the cover {cover} needs {cover.points} vertex indices, not {given.tolist()}")
    if given.min() < 0 or given.max() >= len(vertex_of):
        raise InputError(
            f"branch points {given.tolist()} are not all among vertices 0 to {len(vertex_of) - 1}"
        )
    if len(np.unique(vertex_of[given])) < len(given):
        raise InputError(f"branch points {given.tolist()} name one point twice")
    return vertex_of[given]


def _candidates(
    layout: Layout, cover: Gluing | Ramification, method: str, seed: int | None, *, ordered: bool
) -> Iterator[tuple[Gluing, Ints]]:
    """Gluings, each with an order of the branch points. A small mesh is worth fewer trials."""
    as_given = method == "harmonic" and (isinstance(cover, Gluing) or printed_in_paper(cover))
    count = 1 if as_given else int(np.clip(len(layout.mesh.vertices) // 70, 8, 16))
    measured = [] if as_given or isinstance(cover, Gluing) else shortlist(cover)
    gluings = measured or [as_gluing(cover)]
    order = np.arange(len(layout.points)) if ordered else layout.walk
    generator = np.random.default_rng(seed or 0)
    if seed is None:
        yield from ((gluing, order) for gluing in gluings[:count])
        count = 0 if ordered or measured else count - 1
    for _ in range(count):
        gluing = gluings[generator.integers(len(gluings))]
        if ordered:
            # Twisting two neighbours twice gives another cover, and each point keeps its cycle type.
            for i in generator.integers(len(order) - 1, size=len(order)).tolist():
                gluing = gluing.braid(i).braid(i)
        yield gluing, order if ordered else generator.permutation(order)


def _check_bijective(uv: Floats) -> None:
    """Triangles whose areas are positive and sum to one tile the torus once. NaN fails too."""
    if not abs(np.abs(image_areas(uv)).sum() - 1) < 1e-8:
        raise InputError("the triangles are too thin for an accurate map; remesh the surface")
