"""The default segmenter on generated chairs with many legs and bars: python -m benchmarks.furniture OUT

Each chair is trained on in two ways: as an assembly of boxes, as CAD programs save it, and fused into one
surface with many handles, as a scan has it. The labels are those of the boxes.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import trimesh

import learning
from geometry import Mesh

SEAT, LEG, STRETCHER, POST, SLAT = range(5)
CELL = 0.03
"""Of the grid on which a chair is fused. Every box is a whole number of cells."""

TRAINING = 24
TEST = 8


def boxes(generator):
    """A random chair, as (label, lowest corner, highest corner) in cells, with z up."""
    width, depth, height, back = generator.integers([14, 11, 11, 10], [24, 16, 17, 18]).tolist()
    parts = [(SEAT, (0, 0, height), (width, depth, height + 2))]
    columns = [0, width // 2 - 1, width - 2] if width > 19 else [0, width - 2]
    parts += [(LEG, (x, y, 0), (x + 2, y + 2, height)) for x, y in product(columns, (0, depth - 2))]
    for level in range(2, height - 4, int(generator.integers(3, 7))):
        parts += [(STRETCHER, (x, 2, level), (x + 1, depth - 2, level + 1)) for x in columns]
    top = height + back
    parts += [(POST, (x, 0, height + 2), (x + 2, 2, top)) for x in (0, width - 2)]
    parts.append((POST, (0, 0, top), (width, 2, top + 2)))
    slats = range(4, width - 4, int(generator.integers(2, 5)))
    return parts + [(SLAT, (x, 0, height + 2), (x + 1, 1, top)) for x in slats]


def assembled(parts):
    """A mesh with a piece of twelve faces for each box, and its faces' labels."""
    whole = trimesh.util.concatenate([trimesh.creation.box(bounds=[low, high]) for _, low, high in parts])
    return Mesh(CELL * whole.vertices, whole.faces), np.repeat([label for label, _, _ in parts], 12)


def fused(parts):
    """The surface of the boxes' union, a little rounded, and its faces' labels."""
    grid = np.full((32, 24, 48), -1)
    for label, low, high in parts:
        grid[tuple(map(slice, low, high, strict=True))] = label
    cube = trimesh.creation.box(bounds=[(0, 0, 0), (1, 1, 1)])
    cells = np.argwhere(grid >= 0)
    beyond = cells[:, None] + cube.face_normals.round().astype(int)
    cell, face = np.nonzero(grid[tuple(beyond.T)].T < 0)  # The index -1 reaches the grid's empty end.
    corners = (cells[cell, None] + cube.triangles[face]).reshape(-1, 3)
    surface = trimesh.Trimesh(CELL * corners, np.arange(len(corners)).reshape(-1, 3))
    trimesh.smoothing.filter_taubin(surface, iterations=4)
    return Mesh(surface.vertices, surface.faces), grid[tuple(cells[cell].T)]


def main(out, steps):
    generator = np.random.default_rng(1)  # The surroundings were developed on the chairs of seed 0.
    chairs = [boxes(generator) for _ in range(TRAINING + TEST)]
    for make in (assembled, fused):
        samples = []
        for number, (mesh, labels) in enumerate(map(make, chairs)):
            split = "train" if number < TRAINING else "test"
            samples.append(learning.Sample(f"chair-{number}", mesh, split, target=labels))
        report = learning.train(samples, out=out / make.__name__, workers=1, steps=steps)
        print(
            f"{make.__name__}: {report.face_accuracy:.1%} of faces, {report.area_accuracy:.1%} of the area, "
            f"least IoU {min(report.iou.values()):.2f}, most starved {report.starved_share:.1%}, "
            f"{report.preparation_seconds:.0f} s of {report.seconds:.0f} preparing",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=500)
    main(**vars(parser.parse_args()))
