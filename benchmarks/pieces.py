"""How much of each ModelNet10 shape the default map shows: python -m benchmarks.pieces DATA [--split S]

A shape passes if at most 2% of it is starved. Each piece also gets a label of its own, which goes to a
512 x 512 image and back.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import geometry

MOST_STARVED = 0.02
MOST_ADDED = 0.1


def measure(path):
    mesh = geometry.read_mesh(path)
    start = time.process_time()
    surface = geometry.repair.to_surface(mesh)
    repaired = time.process_time()
    toric = geometry.flatten(surface, allow_loss=1)
    repair_share = (repaired - start) / (time.process_time() - start)
    labels = surface.face_piece[surface.face_of]
    right = np.array_equal(toric.to_faces(toric.to_image(labels, on="faces")), labels)
    return toric.starved_share, toric.added_share, labels.max() + 1, right, repair_share


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds ModelNet10.")
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--every", type=int, default=1, help="Take only every Nth shape.")
    options = parser.parse_args()
    paths = sorted(options.data.glob(f"ModelNet10/*/{options.split}/*.off"))[:: options.every]
    starved, added, pieces, right, repair_share = np.transpose([measure(path) for path in paths])
    print(f"shapes: {len(paths)}; pieces: median {np.median(pieces):.0f}, most {pieces.max():.0f}")
    print(f"at most 2% starved: {np.mean(starved <= MOST_STARVED):.1%}; most starved: {starved.max():.1%}")
    print(f"added share: median {np.median(added):.1%}, largest {added.max():.1%}")
    print(f"added share under a tenth: {np.mean(added < MOST_ADDED):.1%}")
    print(f"every piece's label comes back: {right.mean():.1%}")
    print(f"repair's share of the CPU time: median {np.median(repair_share):.0%}")


if __name__ == "__main__":
    main()
