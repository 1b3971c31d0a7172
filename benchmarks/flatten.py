"""Mesh to image, beside SuperLU on the same cover's Laplacian: python -m benchmarks.flatten [MESH...]

Without meshes it takes generated shapes. With --large, each mesh is also subdivided twice, to sixteen times
its vertices. Times are the least CPU time of a few warm runs.
"""

import argparse
import resource
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

import geometry
from geometry import shapes
from geometry.cover.branch_points import Landscape
from geometry.cover.candidates import Candidate
from geometry.flattening.tutte import SUPERLU_OPTIONS


def least_cpu(job, repeats=3):
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=repeats))


def whole_job(mesh, method):
    # A new Mesh, so that no topology is cached from the last run.
    geometry.flatten(geometry.Mesh(mesh.vertices, mesh.faces), method=method).to_image(mesh.vertices, 512)


def superlu_job(toric):
    """Only the factorisation and two solves of the harmonic map's equations, on this map's cover."""
    cut = Landscape(toric.surface).cut(toric.branch_points)
    system = cut.system(Candidate(toric.gluing, toric.branch_points).in_walk_order(cut.disk.branch_points))
    size = system.cover.size
    weights = np.tile(system.cotangents(), toric.gluing.degree)
    edges = coo_array((weights, (system.tails, system.heads)), (size, size))
    edges += edges.T
    matrix = (diags_array(edges.sum(axis=1)) - edges).tocsc()[1:, 1:]
    return lambda: splu(matrix, **SUPERLU_OPTIONS).solve(np.ones((size - 1, 2)))


def report(name, mesh, large):
    toric = geometry.flatten(mesh)
    peer = least_cpu(superlu_job(toric))
    print(f"{name}: {len(mesh.vertices)} vertices, {toric.gluing.degree} sheets, SuperLU {peer:.3f} s")
    for method in ("balanced", "harmonic"):
        seconds = least_cpu(partial(whole_job, mesh, method))
        print(f"  {method}: {seconds:.3f} s, {seconds / peer:.2f} of SuperLU", flush=True)
        if large and method == "balanced":
            finer = shapes.subdivide(shapes.subdivide(mesh))
            longer = least_cpu(partial(whole_job, finer, method), repeats=2)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            print(f"    16 times the vertices: {longer:.2f} s ({longer / seconds:.1f} x), {peak:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", nargs="*", type=Path)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    meshes = {path.name: geometry.read_mesh(path) for path in arguments.meshes}
    generated = {"figure": shapes.figure(), "urchin": shapes.urchin(), "cone": shapes.cone(4000)}
    for name, mesh in (meshes or generated).items():
        report(name, mesh, arguments.large)


if __name__ == "__main__":
    main()
