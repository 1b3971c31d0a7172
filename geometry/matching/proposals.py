"""Rough maps between the samples of two bodies: one for each likely way to pair four of their tips."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np
from scipy.optimize import linear_sum_assignment

from geometry.arrays import Floats, Ints
from geometry.matching.body import MOST_TIPS, Body
from geometry.matching.spectral import Links
from geometry.matching.tori import BRANCH_POINTS, DoubleCover, through_tori
from geometry.repair.nearest import TINY

SOURCE_TIPS = 6
TARGET_TIPS = 9
"""The branch points are among so many of the longest limbs. The target may rank its limbs otherwise."""

QUADRUPLES = 80
"""How many pairings are tried. Four limbs in two like pairs can be paired in four ways or more."""

RADII = np.linspace(0.05, 0.6, 12)
"""A tip is described by the root of the area within each of these distances."""

UNLIKE = 0.12
"""Two tips whose distances to the branch points differ by so much are not the same tip."""

TRUST_POWER = 0.25
"""A toric map is trusted at a pair of samples as this power of their two cells' areas on the tori."""

TORIC_WEIGHT = 1.0
"""Of the distance from where the toric map puts a point, beside the mismatch of its distances to the tips."""


@dataclass(frozen=True, eq=False, repr=False)
class Anchors:
    """k `vertices` of a body, landmarks first; their `distances` (k, n); and their `profiles` (k, radii)."""

    vertices: Ints
    distances: Floats
    profiles: Floats

    @classmethod
    def of(cls, body: Body, landmarks: Ints) -> Anchors:
        """The landmarks, and the tips that are not at one."""
        tips = body.tips
        if len(landmarks):
            tips = tips[body.distances_from(landmarks)[:, tips].min(axis=0) > UNLIKE]
        vertices = np.concatenate([landmarks, tips])
        distances = body.distances_from(vertices)
        return cls(
            vertices, distances, np.sqrt((distances[:, None] < RADII[:, None]) @ body.mesh.vertex_areas)
        )

    @property
    def between(self) -> Floats:
        """(k, k) their distances from each other."""
        return self.distances[:, self.vertices]


@dataclass(frozen=True, eq=False, repr=False)
class RoughMap:
    """A toric map, as two (s, s) tables over the pairs of a source's and a target's sample.

    `strays` is the mean squared distance of each from where the map puts the other. `trust` is small where
    the tori squeeze them, as they do all of a limb that has no branch point.
    """

    strays: Floats
    trust: Floats


def proposals(source: Body, target: Body, landmarks: Ints) -> Iterator[Links]:
    """Maps between samples that keep the (k, 2) landmarks, likeliest first."""
    ours = Anchors.of(source, landmarks[:, 0])
    theirs = Anchors.of(target, landmarks[:, 1])

    @cache
    def cover(body: Body, points: frozenset[int]) -> DoubleCover:
        return DoubleCover.of(body, np.array(sorted(points)))

    def toric_map(quadruple: Ints) -> RoughMap | None:
        pairs = np.column_stack([ours.vertices[quadruple[:, 0]], theirs.vertices[quadruple[:, 1]]])
        if not (_can_branch(source, pairs[:, 0]) and _can_branch(target, pairs[:, 1])):
            return None
        first = cover(source, frozenset(pairs[:, 0].tolist()))
        second = cover(target, frozenset(pairs[:, 1].tolist()))
        forward = target.sampling.cell[through_tori(first, second, pairs, source.sampling.vertices)]
        backward = source.sampling.cell[through_tori(second, first, pairs[:, ::-1], target.sampling.vertices)]
        strays = (target.sampling.distances[forward] ** 2 + source.sampling.distances[:, backward] ** 2) / 2
        return RoughMap(
            strays, np.outer((first.room + TINY) ** TRUST_POWER, (second.room + TINY) ** TRUST_POWER)
        )

    seen = set()
    cells = np.ix_(source.sampling.cell[ours.vertices], target.sampling.cell[theirs.vertices])
    for quadruple in _quadruples(ours, theirs, len(landmarks)):
        rough = toric_map(quadruple)
        if rough is None:
            continue
        paired = _all_pairs(ours, theirs, quadruple, rough.strays[cells], len(landmarks))
        if paired.tobytes() in seen:
            continue
        seen.add(paired.tobytes())
        others = filter(None, map(toric_map, _covering(paired, quadruple, ours)))
        strays = _blended([rough, *others])
        # Along a limb the toric map squeezes exponentially. Distances to the tips spread it out again.
        here = ours.distances[paired[:, 0]][:, source.sampling.vertices]
        there = theirs.distances[paired[:, 1]][:, target.sampling.vertices]
        mismatch = np.square(here).sum(axis=0)[:, None] + np.square(there).sum(axis=0) - 2 * here.T @ there
        costs = mismatch / len(paired) + TORIC_WEIGHT**2 * strays
        yield Links(costs.argmin(axis=1), costs.argmin(axis=0))


def _covering(paired: Ints, first: Ints, ours: Anchors) -> Iterator[Ints]:
    """Other quadruples of the pairs (k, 2): all if they are few, and else a well-spread one for each pair."""
    if len(paired) <= BRANCH_POINTS + 1:
        chosen = set(combinations(range(len(paired)), BRANCH_POINTS))
    else:
        between = ours.between[np.ix_(paired[:, 0], paired[:, 0])]
        starts = _spread(between, 0, MOST_TIPS)
        chosen = {tuple(sorted(_spread(between, start, BRANCH_POINTS))) for start in starts}
    for four in sorted(chosen):
        if set(paired[list(four), 0]) != set(first[:, 0]):
            yield paired[list(four)]


def _spread(between: Floats, start: int, count: int) -> list[int]:
    """Up to `count` farthest points, given the distances (k, k)."""
    chosen = [start]
    for _ in range(1, min(count, len(between))):
        chosen.append(int(between[chosen].min(axis=0).argmax()))
    return chosen


def _blended(maps: list[RoughMap]) -> Floats:
    """(s, s) the mean of the maps' strays, by trust: each limb follows the covers that branch at its tip."""
    return np.average([each.strays for each in maps], axis=0, weights=[each.trust for each in maps])


def _can_branch(body: Body, points: Ints) -> bool:
    return len(set(points.tolist())) == len(points) and body.landscape.apart(points)


def _quadruples(ours: Anchors, theirs: Anchors, given: int) -> Ints:
    """(q, 4, 2) indices of anchors: landmarks if there are four, and else the pairings that fit best."""
    if given >= BRANCH_POINTS:
        spread = _spread(ours.between[:given, :given], 0, SOURCE_TIPS)
        chosen = np.array(list(combinations(spread, BRANCH_POINTS)))
        return np.stack([chosen, chosen], axis=2)
    free = BRANCH_POINTS - given
    fixed = tuple(range(given))
    left = [fixed + rest for rest in combinations(range(given, len(ours.vertices))[:SOURCE_TIPS], free)]
    right = [fixed + rest for rest in permutations(range(given, len(theirs.vertices))[:TARGET_TIPS], free)]
    if not (left and right):
        return np.zeros((0, BRANCH_POINTS, 2), int)
    costs = np.array([_misfits(ours, theirs, np.array(four), np.array(right)) for four in left])
    rows, columns = np.unravel_index(np.argsort(costs, axis=None)[:QUADRUPLES], costs.shape)
    return np.stack([np.array(left)[rows], np.array(right)[columns]], axis=2)


def _tip_costs(ours: Anchors, theirs: Anchors, four: Ints, others: Ints) -> Floats:
    """(q, ours, theirs) the anchors' squared mismatch, if our `four` are their `others` (q, 4)."""
    gaps = ours.between[four][None, :, :, None] - theirs.between[others][:, :, None, :]
    profiles = np.square(ours.profiles[:, None] - theirs.profiles).mean(axis=2)
    return np.square(gaps).mean(axis=1) + profiles


def _misfits(ours: Anchors, theirs: Anchors, four: Ints, others: Ints) -> Floats:
    """(q,) the mismatch of the four pairs, and of every other anchor with the one most like it.

    It is taken relative to how far apart the four are: four neighbouring legs fit anywhere.
    """
    costs = np.sqrt(_tip_costs(ours, theirs, four, others))
    own = costs[np.arange(len(others))[:, None], four, others].mean(axis=1)
    capped = np.minimum(costs, UNLIKE)
    rest = (capped.min(axis=1).mean(axis=1) + capped.min(axis=2).mean(axis=1)) / 2
    return (own + rest) / (ours.between[np.ix_(four, four)].mean() + TINY)


def _all_pairs(ours: Anchors, theirs: Anchors, quadruple: Ints, strays: Floats, given: int) -> Ints:
    """(k, 2) the landmarks, the four pairs, and the other tips that have a partner under their toric map."""
    costs = _tip_costs(ours, theirs, quadruple[:, 0], quadruple[None, :, 1])[0]
    known = np.vstack([quadruple, np.column_stack([np.arange(given)] * 2)])
    unlike = costs > UNLIKE**2
    unlike[known[:, 0]] = True
    unlike[:, known[:, 1]] = True
    rows, columns = linear_sum_assignment(np.where(unlike, 1, costs + TORIC_WEIGHT**2 * strays))
    found = np.column_stack([rows, columns])[~unlike[rows, columns]]
    return np.unique(np.vstack([known, found]), axis=0)
