"""How far slight noise on the vertices moves the default map: python -m benchmarks.stability DATA

Each mesh is flattened as it is, and with normal noise of 1e-4 at unit area. A face's move is the distance
in the image, whose side is one, from its largest copy to the nearest of its copies under noise.
"""

import sys
from pathlib import Path

import numpy as np

import geometry
from benchmarks.distortion import SETS, stored
from geometry.distortion import image_areas

NOISE = 1e-4
EVERY = 9
JUMP = 0.1
"""An image whose faces move farther than this, at the median, has another layout."""


def largest_copies(toric):
    """(m, 2) the centre of each face's largest copy."""
    largest = np.abs(image_areas(toric.uv)).argmax(axis=0)
    return toric.uv.mean(axis=2)[largest, np.arange(len(largest))]


def median_move(mesh, toric, generator):
    noise = NOISE * np.sqrt(mesh.areas.sum()) * generator.normal(size=mesh.vertices.shape)
    other = geometry.flatten(geometry.Mesh(mesh.vertices + noise, mesh.faces))
    steps = other.uv.mean(axis=2) - largest_copies(toric)
    return np.median(np.linalg.norm((steps + 0.5) % 1 - 0.5, axis=-1).min(axis=0))


def main(data):
    print("| Set | Meshes that need no repair | Median move | Jumps |\n|---|---|---|---|")
    generator = np.random.default_rng(0)
    for name in SETS:
        moves = []
        for _, mesh in stored(data / name, EVERY):
            toric = geometry.flatten(mesh)
            if np.array_equal(toric.mesh.faces, mesh.faces):
                moves.append(median_move(mesh, toric, generator))
        jumps = sum(move > JUMP for move in moves)
        print(f"| {name} | {len(moves)} | {np.median(moves):.3f} | {jumps} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
