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

SWEEPS = 3
"""Of the joint optimisation, over all edges."""

MOST_CYCLES = 12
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
        nearest = result.links.forward
        offsets = result.moved - bodies[edges[edge, int(sign < 0)]].mesh.vertices[nearest]
        turns = leg.turns[nearest]
        moved = leg.moved[nearest] + np.einsum("ni,nij->nj", offsets, turns)
        links = Links(leg.links.forward[nearest], result.links.backward[leg.links.backward])
        result = replace(result, moved=moved, turns=result.turns @ turns, links=links)
    return result


def optimise(choice: Choice, bodies: Sequence[Body], warps: Sequence[Warps]) -> list[Warps]:
    """Refit each edge in turn to its pair's own warp and to the other ways round its cycles."""
    edges = choice.graph.edges
    through = cycles_through(choice)
    current = list(warps)
    for _ in range(SWEEPS):
        for edge, (tail, head) in enumerate(edges):
            cycles = sorted(through[edge], key=lambda cycle: -cycle[0])[:MOST_CYCLES]
            if not cycles:
                continue
            weights = np.array([weight for weight, _ in cycles])
            weights = np.append(1, weights * sum(weight for weight, _ in through[edge]) / weights.sum())
            there = [composed(path, edges, bodies, current) for _, path in cycles]
            back = [composed(_backwards(path), edges, bodies, current) for _, path in cycles]
            current[edge] = (
                _consensus([warps[edge][0], *there], weights, bodies[head]),
                _consensus([warps[edge][1], *back], weights, bodies[tail]),
            )
    return current


def _consensus(opinions: list[Warp], weights: Floats, target: Body) -> Warp:
    """The weighted mean of the opinions that agree with the most central one. A wrong map gives way."""
    places = np.array([opinion.moved for opinion in opinions])
    some = places[:, ::8]
    apart = np.minimum(np.linalg.norm(some[:, None] - some, axis=3), BROKEN).mean(axis=2)
    central = opinions[(apart @ weights).argmin()]
    shares = weights[:, None] * (np.linalg.norm(places - central.moved, axis=2) < AGREEMENT)
    moved = np.einsum("kn,kni->ni", shares / shares.sum(axis=0), places)
    # Of the opinions' vertices, the one nearest the mean stands for it.
    offered = np.array([opinion.links.forward for opinion in opinions])
    gaps = np.where(shares > 0, np.linalg.norm(target.mesh.vertices[offered] - moved, axis=2), np.inf)
    forward = offered[gaps.argmin(axis=0), np.arange(len(moved))]
    return replace(central, moved=moved, links=Links(forward, central.links.backward))
