"""Choose one candidate for each edge of a graph of bodies, and make the warps agree round cycles.

Both steps lower the objective of the cycle paper's Equation (1),

    sum over edges of (the map's misfit to its pair)  +  sum over cycles of w_c d(f_c, id),

first over the finitely many candidates, and then over the warps themselves.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.matching.body import Body
from geometry.matching.registration import Warp
from geometry.matching.search import AGREEMENT, Finalist, on_samples
from geometry.matching.spectral import Links
from learning.cycles.choice import Choice
from learning.cycles.cycleset import Step

Warps = tuple[Warp, Warp]
"""Those of an edge: along it, and against it."""

STRENGTH = 3.0
"""The cycles through an average edge weigh so many times as much as the edge's own evidence."""

BROKEN = 0.15
"""A cycle that brings points back this far away, on average, holds a wrong map. Worse counts no more."""

STRAY_SHARE = 0.05
"""Two warps are different maps if more than this share of the vertices land `BROKEN` apart."""

STRIDE = 8
"""Only every so many vertices are asked."""

MOST_CYCLES = 8
"""An edge's warp is refitted to so many of its heaviest cycles."""


def cycles_through(choice: Choice) -> list[list[tuple[float, list[Step]]]]:
    """For each edge, the weight of each cycle through it, and the cycle's other way from tail to head."""
    graph = choice.graph
    through: list[list[tuple[float, list[Step]]]] = [[] for _ in range(graph.size)]
    if not len(choice.cycles):
        return through
    scale = STRENGTH * graph.size / (choice.weights @ choice.cycles.lengths)
    for weight, steps in zip(choice.weights.tolist(), choice.cycles, strict=True):
        for place, (edge, sign) in enumerate(steps):
            rest = steps[place + 1 :] + steps[:place]
            through[edge].append((scale * weight, _backwards(rest) if sign > 0 else rest))
    return through


def _backwards(steps: list[Step]) -> list[Step]:
    return [(edge, -sign) for edge, sign in reversed(steps)]


def select(choice: Choice, bodies: Sequence[Body], candidates: Sequence[Sequence[Finalist]]) -> Ints:
    """(m,) the candidate of each edge. From each pair's own best, the best switch is made in turn."""
    ends = [(bodies[tail], bodies[head]) for tail, head in choice.graph.edges]
    links = [
        [on_samples(*pair, each.warp.links) for each in own]
        for pair, own in zip(ends, candidates, strict=True)
    ]
    through = cycles_through(choice)
    chosen = np.zeros(len(ends), int)

    def energies(edge: int) -> Floats:
        source, target = ends[edge]
        own = np.array([each.forward for each in links[edge]])
        total = np.array([each.cost for each in candidates[edge]])
        for weight, path in through[edge]:
            images = np.arange(len(source.sampling.vertices))
            for other, sign in path:
                step = links[other][chosen[other]]
                images = (step.forward if sign > 0 else step.backward)[images]
            total += weight * np.minimum(
                target.sampling.distances[own, images] @ source.sampling.areas, BROKEN
            )
        return total

    tables = [energies(edge) for edge in range(len(ends))]
    for _ in range(2 * len(ends)):
        gains = [table[index] - table.min() for table, index in zip(tables, chosen, strict=True)]
        edge = int(np.argmax(gains))
        if gains[edge] <= 0:
            break
        chosen[edge] = tables[edge].argmin()
        for other in {other for _, path in through[edge] for other, _ in path}:
            tables[other] = energies(other)
    return chosen


def composed(path: Sequence[Step], edges: Ints, bodies: Sequence[Body], warps: Sequence[Warps]) -> Warp:
    """The warp along a path. Between vertices, each warp is continued by its turns."""
    legs = [warps[edge][sign < 0] for edge, sign in path]
    result = legs[0]
    for (edge, sign), leg in zip(path[1:], legs[1:], strict=True):
        middle = bodies[edges[edge, int(sign < 0)]]
        nearest = middle.walk_towards(result.moved, result.links.forward)
        turns = leg.turns[nearest]
        offsets = result.moved - middle.mesh.vertices[nearest]
        moved = leg.moved[nearest] + np.einsum("ni,nij->nj", offsets, turns)
        links = Links(leg.links.forward[nearest], result.links.backward[leg.links.backward])
        result = replace(result, moved=moved, turns=result.turns @ turns, links=links)
    return result


def optimise(choice: Choice, bodies: Sequence[Body], warps: Sequence[Warps]) -> list[Warps]:
    """Replace the warps that their cycles contradict, and then average each with the other ways round.

    They are averaged once. Composing has a small bias, which further rounds would add up.
    """
    edges = choice.graph.edges
    through = cycles_through(choice)
    mended = list(warps)

    def opinions(edge: int) -> tuple[list[Warp], list[Warp], Floats]:
        """The edge's own warps and those round its cycles, there and back, and their weights."""
        cycles = sorted(through[edge], key=lambda cycle: -cycle[0])[:MOST_CYCLES]
        there = [composed(path, edges, bodies, mended) for _, path in cycles]
        back = [composed(_backwards(path), edges, bodies, mended) for _, path in cycles]
        # Errors add up along a path, so a long one counts for less.
        weights = np.array([1, *(weight / len(path) for weight, path in cycles)])
        return [mended[edge][0], *there], [mended[edge][1], *back], weights

    for edge in sorted(range(len(edges)), key=lambda edge: -warps[edge][0].strain):
        there, back, weights = opinions(edge)
        leader = _leader(there, weights)
        mended[edge] = (there[leader], back[leader])
    averaged = []
    for edge, (tail, head) in enumerate(edges):
        there, back, weights = opinions(edge)
        averaged.append((_mean(there, weights, bodies[head]), _mean(back, weights, bodies[tail])))
    return averaged


def _leader(opinions: list[Warp], weights: Floats) -> int:
    """0, the pair's own, unless two or more others that agree with each other outweigh its supporters."""
    places = np.array([opinion.moved[::STRIDE] for opinion in opinions])
    agree = (np.linalg.norm(places[:, None] - places, axis=3) > BROKEN).mean(axis=2) < STRAY_SHARE
    support = np.where(agree.sum(axis=1) > 1, agree @ weights, 0)
    best = int(support.argmax())
    return 0 if agree[0, best] else best


def _mean(opinions: list[Warp], weights: Floats, target: Body) -> Warp:
    """At each vertex, the weighted mean of the opinions that agree there with the first."""
    own = opinions[0]
    places = np.array([opinion.moved for opinion in opinions])
    shares = weights[:, None] * (np.linalg.norm(places - own.moved, axis=2) < AGREEMENT)
    moved = np.einsum("kn,kni->ni", shares / shares.sum(axis=0), places)
    links = Links(target.walk_towards(moved, own.links.forward), own.links.backward)
    return replace(own, moved=moved, links=links)
