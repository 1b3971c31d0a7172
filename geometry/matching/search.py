"""From two bodies to one warp: refine the likeliest toric maps a little, and the best of them in full."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geometry.arrays import Ints
from geometry.matching.body import EIGENPAIRS, Body
from geometry.matching.landmarks import NO_LANDMARKS
from geometry.matching.proposals import proposals
from geometry.matching.registration import NORMAL_WEIGHT, Warp, register
from geometry.matching.rigid import Motion, best_motion
from geometry.matching.spectral import Links, nearest_links, zoom_out

FINALISTS = 8
"""How many toric maps are refined. Distances alone cannot tell the right one from its mirror images."""

HOPELESS = 1.6
"""A toric map that distorts distances so many times as much as the best is dropped."""

FIRST_SIZES = range(20, 101, 16)
LAST_SIZES = range(100, EIGENPAIRS + 1, 20)
"""Eigenfunctions in the steps of ZoomOut, for a finalist and for the winner."""

FIRST_STIFFNESSES = np.geomspace(3e-3, 3e-4, 12).tolist()
LAST_STIFFNESSES = np.geomspace(3e-3, 3e-4, 22).tolist()
"""In the steps of the registration, likewise. A stiffer source twists its limbs, to bend its joints less."""

ROUNDS = 2
"""How often ZoomOut and the registration take turns on the winner. Each frees what the other left stuck."""

SETBACK = 1.1
"""A round that multiplies the cost by more is undone. ZoomOut misleads where handles were cut differently."""

AGREEMENT = 0.08
"""The warps of the two directions are averaged where they are nearer than this."""


@dataclass(frozen=True, eq=False, repr=False)
class Finalist:
    """A candidate's `warp`, and its `cost`: zero for a rigid copy, and lower for a likelier map."""

    warp: Warp
    cost: float


def finalists(source: Body, target: Body, landmarks: Ints = NO_LANDMARKS) -> list[Finalist]:
    """The refined candidates, best first: toric maps, and the best rigid motion for shapes without limbs."""
    rough = list(proposals(source, target, landmarks))
    changes = np.array([distortion(source, target, links) for links in rough])
    likely = [
        rough[index] for index in changes.argsort()[:FINALISTS] if changes[index] <= HOPELESS * changes.min()
    ]
    starts = [_zoomed(source, target, on_vertices(source, target, links), FIRST_SIZES) for links in likely]
    starts.append(rigid_links(source, target, best_motion(source.mesh, target.mesh, landmarks)[0]))
    found = [finalist_from(source, target, links, landmarks) for links in starts]
    return sorted(found, key=lambda finalist: finalist.cost)


def finalist_from(source: Body, target: Body, links: Links, landmarks: Ints) -> Finalist:
    """What a short registration makes of links between the vertices."""
    warp = register(source, target, links, landmarks, FIRST_STIFFNESSES)
    return Finalist(warp, cost(source, target, warp))


def polished(
    source: Body, target: Body, finalist: Finalist, landmarks: Ints = NO_LANDMARKS
) -> tuple[Warp, Warp]:
    """A finalist's warps there and back, refined in full."""
    links = finalist.warp.links
    best = None
    for _ in range(ROUNDS):
        warps = both_ways(source, target, _zoomed(source, target, links, LAST_SIZES), landmarks)
        if cost(source, target, warps[0]) > SETBACK * finalist.cost:
            break
        best = warps
        links = Links(warps[0].links.forward, warps[1].links.forward)
    return best or both_ways(source, target, links, landmarks)


def both_ways(
    source: Body, target: Body, links: Links, landmarks: Ints, stiffnesses: Sequence[float] = LAST_STIFFNESSES
) -> tuple[Warp, Warp]:
    """The warps there and back, from links between the vertices. Each is averaged with the other."""
    there = register(source, target, links, landmarks, stiffnesses)
    back = register(target, source, links.reversed(), landmarks[:, ::-1], stiffnesses)
    return _averaged(source, target, there, back), _averaged(target, source, back, there)


def distortion(source: Body, target: Body, links: Links) -> float:
    """The mean change of the distance between two samples, under links between samples, both ways."""
    total = 0.0
    for here, there, images in ((source, target, links.forward), (target, source, links.backward)):
        changes = np.abs(here.sampling.distances - there.sampling.distances[images][:, images])
        total += float(here.sampling.areas @ changes @ here.sampling.areas)
    return total / 2


def cost(source: Body, target: Body, warp: Warp) -> float:
    """A sum of the distortion of distances, the gap, the strain, and the surface that lands on caps."""
    on_caps = source.mesh.vertex_areas @ (target.on_caps[warp.links.forward] != source.on_caps)
    return (
        distortion(source, target, on_samples(source, target, warp.links)) + warp.gap + warp.strain + on_caps
    )


def on_vertices(source: Body, target: Body, links: Links) -> Links:
    """Links between samples, as links between vertices."""
    ours = source.sampling
    theirs = target.sampling
    return Links(theirs.vertices[links.forward][ours.cell], ours.vertices[links.backward][theirs.cell])


def on_samples(source: Body, target: Body, links: Links) -> Links:
    """Links between vertices, as links between samples."""
    ours = source.sampling
    theirs = target.sampling
    return Links(theirs.cell[links.forward[ours.vertices]], ours.cell[links.backward[theirs.vertices]])


def _zoomed(source: Body, target: Body, links: Links, sizes: range) -> Links:
    areas = (source.mesh.vertex_areas.astype(np.float32), target.mesh.vertex_areas.astype(np.float32))
    return zoom_out((source.functions, target.functions), areas, links, sizes)


def rigid_links(source: Body, target: Body, motion: Motion) -> Links:
    """The nearest vertices, by position and normal, once the source has been moved."""
    turn = motion.matrix / np.linalg.norm(motion.matrix[0])
    ours = np.hstack([motion(source.mesh.vertices), NORMAL_WEIGHT * source.normals @ turn])
    return nearest_links(ours, np.hstack([target.mesh.vertices, NORMAL_WEIGHT * target.normals]))


def _averaged(source: Body, target: Body, there: Warp, back: Warp) -> Warp:
    """`there`, with each vertex halfway to the point that `back` brings to it. Their errors differ."""
    nearest = back.links.backward
    offsets = source.mesh.vertices - back.moved[nearest]
    inverse = target.mesh.vertices[nearest] + np.einsum("nij,nj->ni", back.turns[nearest], offsets)
    agree = np.linalg.norm(inverse - there.moved, axis=1, keepdims=True) < AGREEMENT
    return replace(there, moved=np.where(agree, (there.moved + inverse) / 2, there.moved))
