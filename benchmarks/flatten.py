"""Mesh to image, beside SuperLU on the same cover's Laplacian: python -m benchmarks.flatten MESH...

With --large, each mesh is also subdivided twice, to sixteen times its vertices.
"""

import argparse
import resource
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

import geometry
from benchmarks.harness import COVERS, best_of, process
from geometry.cover.branch_points import Landscape


def whole_job(mesh, method):
    # A new Mesh, so that no topology is cached from the last run.
    geometry.flatten(geometry.Mesh(mesh.vertices, mesh.faces), method=method).to_image(mesh.vertices, 512)


def superlu_job(mesh):
    """Only the factorisation and two solves, with SuperLU's best settings for this matrix."""
    toric = geometry.flatten(mesh, method="harmonic")
    system = Landscape(toric.surface).cut(toric.branch_points).system(toric.gluing)
    size, weights = system.cover.size, np.tile(system.cotangents(), toric.gluing.degree)
    edges = coo_array((weights, (system.tails, system.heads)), (size, size))
    edges += edges.T
    matrix = (diags_array(edges.sum(axis=1)) - edges).tocsc()[1:, 1:]
    options = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    return lambda: splu(matrix, **options).solve(np.ones((size - 1, 2)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", nargs="+", type=Path)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    for path in arguments.meshes:
        mesh = geometry.read_mesh(path)
        harmonic, balanced = (
            best_of(partial(whole_job, mesh, method)) for method in ("harmonic", "balanced")
        )
        peer = best_of(superlu_job(mesh), 3)
        with tempfile.TemporaryDirectory() as folder:
            command = min(
                process([*COVERS, "flatten", path, "-o", f"{folder}/map.npz"]).wall for _ in range(3)
            )
        print(
            f"{path.name}: {len(mesh.vertices)} vertices, SuperLU {peer:.3f} s,",
            f"harmonic {harmonic:.3f} s ({harmonic / peer:.2f} of SuperLU),",
            f"balanced {balanced:.3f} s ({balanced / harmonic:.1f} x harmonic), command {command:.2f} s",
        )
        if arguments.large:
            large = geometry.shapes.subdivide(geometry.shapes.subdivide(mesh))
            for method, small in (("harmonic", harmonic), ("balanced", balanced)):
                seconds = best_of(partial(whole_job, large, method), 2)
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
                print(
                    f"  {len(large.vertices)} vertices, {method}",
                    f"{seconds:.2f} s ({seconds / small:.0f} x), {peak:.1f} GB",
                )


if __name__ == "__main__":
    main()
