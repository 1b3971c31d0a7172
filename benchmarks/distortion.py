"""How much of each shape a map shows: python -m benchmarks.distortion [DATA] [--every N] [--method M]

A shape passes if at most 0.1% of it is starved and its worst round trip is at most 15. Without DATA, only
the generated shapes are measured. --verbose names the shapes that fail.
"""

import argparse
from pathlib import Path

import numpy as np

import geometry
from geometry import shapes
from geometry.flattening.pipeline import METHODS

SETS = (
    "zoo",
    "human_seg",
    "human_test_fullres_DERIVED",
    "bcicp/FAUST",
    "shrec_16",
    "coseg_aliens",
    "coseg_vases",
)
LARGE_SET = 100

MOST_STARVED = 0.001
MOST_ROUND_TRIP = 15

COLUMNS = (
    "Set",
    "Meshes",
    "Pass",
    "Most starved",
    "Worst round trip: median, 90th percentile, largest",
    "Resolution",
    "Condition",
)


def generated():
    """Shapes with 20 limbs, and with about 50 handles."""
    for length in (1, 1.5, 2, 2.5, 3, 4):
        yield f"urchin(20, {length})", shapes.urchin(20, length)
    for arguments in ((5, 10, 1), (5, 10, 2), (5, 10, 3), (7, 7, 2), (2, 25, 2), (1, 50, 2)):
        yield f"grille{arguments}", shapes.grille(*arguments)


def stored(folder, every):
    paths = geometry.io.mesh_files([folder])
    for path in paths[:: every if len(paths) >= LARGE_SET else 1]:
        if "sulc" not in path.name:  # A signal on the zoo's cortex, in a mesh's format.
            yield path.name, geometry.read_mesh(path)


def table_row(title, meshes, method, verbose):
    figures = []
    for name, mesh in meshes:
        toric = geometry.flatten(mesh, method=method, allow_loss=1)
        distortion = toric.distortion()
        starved = distortion.starved_share
        round_trip = toric.worst_round_trip()
        passed = starved <= MOST_STARVED and round_trip <= MOST_ROUND_TRIP
        figures.append((passed, starved, round_trip, distortion.resolution, distortion.median_condition))
        if verbose and not passed:
            print(f"{name}: {starved:.2%} starved, worst round trip {round_trip:.1f}")
    passes, starved_shares, round_trips, resolutions, conditions = np.transpose(figures)
    return (
        title,
        str(len(figures)),
        f"{passes.sum():.0f}",
        f"{starved_shares.max():.2%}",
        ", ".join(f"{trip:.1f}" for trip in np.percentile(round_trips, [50, 90, 100])),
        f"{np.median(resolutions):.3f}",
        f"{np.median(conditions):.2f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--every", type=int, default=1, help="take every Nth mesh of a set of 100 or more")
    parser.add_argument("--method", choices=METHODS, default="balanced")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    sets = {"generated": generated()}
    if arguments.data:
        sets |= {name: stored(arguments.data / name, arguments.every) for name in SETS}
    print("|", " | ".join(COLUMNS), "|")
    print("|---" * len(COLUMNS) + "|")
    for title, meshes in sets.items():
        print("|", " | ".join(table_row(title, meshes, arguments.method, arguments.verbose)), "|", flush=True)


if __name__ == "__main__":
    main()
