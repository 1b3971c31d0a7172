"""Median distortion over whole data sets: python -m benchmarks.distortion DATA [--every N]"""

import argparse
import contextlib
from pathlib import Path

import numpy as np

import geometry
from geometry.figures.comparison import SIZES, round_trip_error
from hurwitz.errors import InputError
from hurwitz.files import files_under

SETS = ("human_seg", "human_test_fullres_DERIVED", "bcicp/FAUST", "shrec_16", "coseg_aliens", "zoo")
MAPS = {"harmonic": (None, "harmonic"), "balanced": (None, "balanced"), "auto": ("auto", "balanced")}


def figures(surface, cover, method):
    toric = geometry.flatten(surface, cover, method=method)
    distortion = toric.distortion()
    return [distortion.resolution, distortion.median_condition, *(round_trip_error(toric, n) for n in SIZES)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth mesh of a set of 100 or more")
    arguments = parser.parse_args()
    print(
        "| Set | Meshes | Map | Resolution | Condition | Round trip x 1000 at 128, 256, 512 |\n"
        + "|---" * 6
        + "|"
    )
    for name in SETS:
        paths, rows = files_under(arguments.data / name, geometry.io.MESH_SUFFIXES), []
        for path in paths[:: arguments.every if len(paths) >= 100 else 1]:
            with contextlib.suppress(InputError):  # The zoo holds signals, and meshes that must be refused.
                surface = geometry.repair.to_surface(geometry.read_mesh(path), min_vertices=200)
                rows.append([figures(surface, *options) for options in MAPS.values()])
        for label, (resolution, condition, *errors) in zip(MAPS, np.median(rows, axis=0), strict=True):
            trips = ", ".join(f"{1000 * error:.1f}" for error in errors)
            print(
                f"| {name} | {len(rows)} | {label} | {resolution:.3f} | {condition:.2f} | {trips} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
