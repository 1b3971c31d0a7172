"""From a mesh to its toric map: repair, branch points, cut, glue, flatten."""

from dataclasses import replace

import numpy as np

from geometry import repair
from geometry.arrays import Floats, Ints
from geometry.cover.branch_points import Landscape
from geometry.cover.branching import Branching, BranchPoints, branch, given_points, is_rule
from geometry.cover.candidates import Candidate, gluings_to_try, listed, reordered, twisted
from geometry.cover.gluings import (
    GluingLike,
    as_gluing,
    is_auto,
    parse_cover,
    printed_in_paper,
    type_for_limbs,
)
from geometry.distortion import image_areas
from geometry.flattening.balanced.balance import balance
from geometry.flattening.harmonic import harmonic
from geometry.io import MeshLike, as_mesh
from geometry.limits import check_nodes
from geometry.mesh import Mesh
from geometry.surface import Surface
from geometry.surface_map import ToricMap
from hurwitz import Gluing, Ramification
from hurwitz.errors import InputError

METHODS = ("balanced", "harmonic")

ALLOWED_LOSS = 0.05
"""The share of the input's area that the default map may starve."""

NEGLIGIBLE_LOSS = 0.001
MOST_RESCUES = 2
MOST_RESCUED_FACES = 25_000
"""A default map that starves more than is negligible is made again with its faces split in four. That takes
several times as long, so it is done only so often, and only for a mesh of so many faces."""

TRIALS = {"balanced": 6, "harmonic": 12}
"""How many covers are tried on a coarse copy. The harmonic map depends far more on the choice."""

AREA_TOLERANCE = 1e-8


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
    like: ToricMap | None = None,
) -> ToricMap:
    """Cover a surface by a torus, and lay the torus flat on the unit square.

    Args:
        mesh: A `Mesh`, a (vertices, faces) pair, a trimesh object, a path, or an already repaired `Surface`.
        gluing: A genus-1 gluing, as a `Gluing` or its text. It also takes all that `type` does.
        type: A genus-1 ramification type, as a `Ramification`, its text or lists. Its gluing is one that
            measures well, except that the harmonic map keeps the paper's where Table 4 has
            one. "auto" gives each of the shape's limbs a branch point. That is the default for the
            balanced map, and the paper's `[[1^5,5]^5]` is the default for the harmonic one.
        method: "balanced" gives every face one good copy; "harmonic" is the paper's map (Appendix G).
        branch_points: "extremities" (the default), "farthest", or a vertex index for each permutation.
        seed: None gives the one best map. Each number gives another good map, for augmentation.
        strict: Refuse a mesh that is not of sphere type, instead of repairing it.
        remesh: First replace the triangles by ones graded towards the branch points (needs Gmsh).
        allow_loss: The share of the input's area, from 0 to 1, that the default map may starve. A map
            whose type was given, or a harmonic map, is never refused; see its `starved_share`.
        like: The map of a similar mesh. The new map's pixels then show the same places as its pixels do.

    Returns:
        The map. Its `uv` (d, m, 3, 2) holds the corners of the d copies of the m faces of its `mesh`.

    Raises:
        InputError: The mesh or an option cannot be used, or the default map starves too much.

    Examples:
        >>> from geometry.shapes import sphere
        >>> toric = flatten(sphere(2), type="[[2]^4]")
        >>> toric.uv.shape, toric.to_image(toric.mesh.vertices, size=64).shape
        ((2, 320, 3, 2), (64, 64, 3))
    """
    _check_options(method, seed, allow_loss)
    if like is not None:
        from geometry.matching.aligned import flatten_like

        chosen = any(option is not None for option in (gluing, type, branch_points, seed))
        if chosen or strict or remesh or method != "balanced" or isinstance(mesh, Surface):
            raise InputError(
                "like settles the whole map: give it an input mesh, and no option but allow_loss"
            )
        return flatten_like(as_mesh(mesh), like, allow_loss)
    wanted = _wanted(gluing, type, method)
    source = mesh if isinstance(mesh, Surface) else as_mesh(mesh)
    branching = _branching(source, wanted, branch_points, strict)
    if remesh:
        if isinstance(source, Surface):
            raise InputError("remeshing needs the input mesh, not its Surface")
        surface, points = repair.remesh(source, branching.landscape.surface, branching.points)
        branching = replace(branching, landscape=Landscape(surface), points=points)
    toric = _lay_flat(branching, method, seed, free_order=is_rule(branch_points))
    if wanted is not None or method != "balanced":
        return toric
    if seed is None and is_rule(branch_points) and not (strict or remesh):
        toric = _rescued(toric, branch_points)
    if allow_loss < 1:
        _check_loss(toric, allow_loss)
    return toric


def _lay_flat(branching: Branching, method: str, seed: int | None, *, free_order: bool) -> ToricMap:
    """Cut the surface, choose a gluing, and flatten its cover."""
    surface = branching.landscape.surface
    cut = branching.landscape.cut(branching.points)

    walk = cut.disk.branch_points
    candidates = _candidates(branching, walk, method, seed, free_order=free_order)
    if method == "balanced":
        index, positions = balance(cut, surface.added, candidates, prefer_first=seed is None)
    else:
        index, positions = harmonic(cut, [candidate.in_walk_order(walk) for candidate in candidates])
    if seed is not None:
        positions += complex(*np.random.default_rng(seed).random(2))
    uv = cut.disk.corners(positions)
    _check_bijective(uv)
    return ToricMap(surface, uv, True, candidates[index].gluing, candidates[index].points, method)


def _rescued(first: ToricMap, rule: BranchPoints) -> ToricMap:
    """The default map, on a finer surface if that starves less.

    A face cannot bend in the image. So the long thin faces of rods and bars, as CAD programs make them,
    can starve where their quarters do not.
    """
    best = first
    surface = first.surface
    for _ in range(MOST_RESCUES):
        if best.starved_share <= NEGLIGIBLE_LOSS or len(surface.mesh.faces) > MOST_RESCUED_FACES:
            break
        finer = repair.refine(first.surface, len(surface.mesh.vertices) + 1)
        branching = _branching(finer, None, rule, strict=False)
        toric = _lay_flat(branching, "balanced", None, free_order=True)
        surface = toric.surface
        if toric.starved_share < best.starved_share:
            best = toric
    return best


def _check_options(method: str, seed: int | None, allow_loss: float) -> None:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose balanced or harmonic")
    if seed is not None and seed < 0:
        raise InputError(f"a seed cannot be negative, as {seed} is")
    if not 0 <= allow_loss <= 1:
        raise InputError(f"the allowed loss is a share of the area, from 0 to 1, not {allow_loss}")


def _wanted(gluing: GluingLike, ramification: GluingLike, method: str) -> Gluing | Ramification | None:
    """The gluing or type that the options name, or None if it is to be chosen from the shape."""
    if gluing is not None and ramification is not None:
        raise InputError("give a type or a gluing, not both: a gluing has its own type")
    given = ramification if gluing is None else gluing
    if is_auto(given) or (given is None and method == "balanced"):
        return None
    return parse_cover(given)


def _branching(
    source: Mesh | Surface, wanted: Gluing | Ramification | None, branch_points: BranchPoints, strict: bool
) -> Branching:
    """Repair a mesh, and place the branch points. Given ones are vertices of whichever was passed."""
    by_rule = is_rule(branch_points)
    if isinstance(source, Surface):
        surface = source
        vertex_of: Ints = np.arange(len(surface.mesh.vertices))
    else:
        check_nodes(len(source.faces) // 2, (type_for_limbs(0) if wanted is None else wanted).degree)
        surface = repair.to_surface(source, strict=strict)
        vertex_of = surface.vertex_of
    if by_rule:
        return branch(surface, wanted, None, extremities=branch_points != "farthest", strict=strict)
    return branch(surface, wanted, given_points(branch_points, vertex_of), strict=strict)


def _candidates(
    branching: Branching, walk: Ints, method: str, seed: int | None, *, free_order: bool
) -> list[Candidate]:
    """The covers to try. Unless the order of the points is free, permutation i belongs to point i."""
    wanted = branching.wanted
    if method == "harmonic" and (isinstance(wanted, Gluing) or printed_in_paper(wanted)):
        gluings = [as_gluing(wanted)]
        count = 1
    else:
        gluings = gluings_to_try(wanted)
        count = TRIALS[method]
    points = walk if free_order else branching.points
    if free_order and method == "balanced":
        # Where the walk begins is an accident of numbering; the longest limb is not.
        points = np.roll(walk, -walk.tolist().index(branching.points[0]))
    if seed is not None:
        return (reordered if free_order else twisted)(gluings, points, count, seed)
    candidates = listed(gluings[:count], points)
    if free_order and len(gluings) == 1 and gluings[0].degree > 2:
        candidates += reordered(gluings, points, count - 1, 0)
    return candidates


def _check_bijective(uv: Floats) -> None:
    """The signed areas always sum to one, so if the unsigned ones do, the triangles tile the torus once."""
    if not abs(np.abs(image_areas(uv)).sum() - 1) < AREA_TOLERANCE:
        raise InputError("the triangles are too thin for an accurate map; remesh the surface")


def _check_loss(toric: ToricMap, allowed: float) -> None:
    """Refuse a map that starves more than is allowed, and say why it does."""
    starved = toric.starved_share
    if starved <= allowed:
        return
    surface = toric.surface
    if 2 * surface.lost_share > starved:
        cause = f"repair dropped {surface.lost_share:.1%}"
    elif surface.joins.any():
        cause = "its pieces are too many, or too long and thin, to share one image"
    else:
        cause = "its limbs or handles are too long and thin for one image"
    raise InputError(
        f"the map starves {starved:.1%} of the surface, past the {allowed:.1%} allowed: {cause}; "
        f"--allow-loss {np.ceil(starved * 100) / 100:g} (allow_loss in Python) accepts it"
    )
