"""Errors and times of `geometry.match`.

    python benchmarks/matching.py faust DATA/bcicp/FAUST [--landmarks] [--pairs 40] [--shapes 0 80]
    python benchmarks/matching.py animals MESH...

An error is the mean distance along the target's edges, times 100, at unit area.
"""

import argparse
import time
from collections import Counter
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import geometry
from geometry import Mesh, Surface
from geometry.cover.branch_points import Landscape
from geometry.flattening.progressive.hierarchy import decimated
from geometry.matching.body import vertex_normals
from geometry.matching.errors import errors_on, is_swapped
from geometry.repair import refine, to_surface
from geometry.repair.nearest import nearest_points

POINTS = 500
"""Scored on each pair."""

SIDE = 0.05
"""A point this far from the first FAUST shape's plane of symmetry is on its left or its right."""

FACING = 0.7
"""A point whose normal there has this cosine with the z axis is on its front or its back."""

TURNED = 0.25
"""A pair swaps two sides if this share of their points changes side. A pair of limbs has more."""


def sides_of(upright, points):
    """For left and right, and for front and back: (P,) each point's side as 1 or -1, or else 0."""
    across = upright.vertices[points, 0] - np.average(upright.centres[:, 0], weights=upright.areas)
    forward = vertex_normals(upright)[points, 2]
    return {
        "left and right": np.sign(across) * (abs(across) > SIDE),
        "front and back": np.sign(forward) * (abs(forward) > FACING),
    }


def changes_side(side, landed):
    """`landed` (P,) is the point nearest to where each point went."""
    return np.mean((side * side[landed] < 0)[side != 0]) > TURNED


def timed(*arguments):
    start = time.process_time()
    found = geometry.match(*arguments)
    return found, time.process_time() - start


def summarise(means, swaps, seconds):
    print(
        f"{len(means)} pairs: mean {np.mean(means):.2f}, median {np.median(means):.2f}, "
        f"worst {max(means):.1f}, {np.sum(np.array(means) <= 3)} within 3, {sum(swaps)} swapped; "
        f"median {np.median(seconds):.1f} s of CPU, most {max(seconds):.1f}"
    )


def faust(options):
    """Random pairs of the shapes. The five landmarks are the true partners of shape 0's limb tips."""
    folder = options.data / "vtx_5k"

    def shape(number):
        points = np.loadtxt(folder / "corres" / f"tr_reg_{number:03}.vts", int) - 1
        return geometry.read_mesh(folder / f"tr_reg_{number:03}.off"), points

    first, points = shape(0)
    tips = KDTree(first.vertices[points]).query(first.vertices[Landscape(to_surface(first)).choose(5)])[1]
    generator = np.random.default_rng(0)
    pairs = generator.permutation(list(permutations(range(*options.shapes), 2)))[: options.pairs or None]
    sides = sides_of(first, points)
    turned = Counter()
    rows = []
    for one, other in pairs:
        source, ours = shape(one)
        target, theirs = shape(other)
        landmarks = np.column_stack([ours[tips], theirs[tips]]) if options.landmarks else None
        found, seconds = timed(source, target, landmarks)
        scored = generator.choice(len(ours), POINTS, replace=False)
        missed = errors_on(target, theirs[scored], found.vertices[ours[scored]])
        rows.append((100 * missed.mean(), is_swapped(missed), seconds))
        landed = KDTree(target.vertices[theirs]).query(found.points[ours])[1]
        turned.update(name for name, side in sides.items() if changes_side(side, landed))
        print(f"{one} to {other}: {100 * missed.mean():.2f}", flush=True)
    summarise(*zip(*rows, strict=True))
    print("; ".join(f"{name} swapped in {turned[name]}" for name in sides))


def posed(mesh, generator):
    """The mesh with each limb bent at two joints, by 20 to 50 degrees about random axes."""
    landscape = Landscape(Surface.unchanged(mesh))
    vertices = mesh.vertices.copy()
    for tip, length in zip(*landscape.limbs, strict=True):
        along = dijkstra(landscape.graph, indices=tip) / min(length, 0.5)
        for joint in (0.45, 0.9):
            weights = np.clip((joint - along) / 0.3 + 0.5, 0, 1)
            pivot = np.average(vertices, axis=0, weights=weights * (1 - weights) + 1e-12)
            axis = generator.normal(size=3)
            axis *= np.radians(generator.uniform(20, 50)) / np.linalg.norm(axis)
            vertices = pivot + Rotation.from_rotvec(weights[:, None] * axis).apply(vertices - pivot)
    return Mesh(Rotation.random(random_state=generator).apply(vertices), mesh.faces)


def animals(options):
    """Two random poses of each mesh, with different triangles."""
    generator = np.random.default_rng(0)
    rows = []
    for path in options.meshes:
        closed = refine(to_surface(geometry.read_mesh(path)), 12_000).mesh
        rest = Mesh(closed.vertices, closed.faces)
        free = np.zeros(len(rest.vertices), bool)
        source, kept = decimated(posed(rest, generator), 4000, free)
        other = posed(rest, generator)
        target, _ = decimated(other, 5000, free)
        found, seconds = timed(source, target)
        scored = generator.choice(len(kept), POINTS, replace=False)
        faces, shares = nearest_points(target, other.vertices[kept[scored]])
        missed = errors_on(target, target.faces[faces, shares.argmax(axis=1)], found.vertices[scored])
        rows.append((100 * missed.mean(), is_swapped(missed), seconds))
        print(f"{path}: {100 * missed.mean():.2f}", flush=True)
    summarise(*zip(*rows, strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("faust")
    command.add_argument("data", type=Path)
    command.add_argument("--landmarks", action="store_true")
    command.add_argument("--pairs", type=int, default=0, help="How many to draw; 0 is all.")
    command.add_argument("--shapes", type=int, nargs=2, default=(80, 100), metavar=("FIRST", "END"))
    command.set_defaults(run=faust)
    command = commands.add_parser("animals")
    command.add_argument("meshes", type=Path, nargs="+")
    command.set_defaults(run=animals)
    chosen = parser.parse_args()
    chosen.run(chosen)
