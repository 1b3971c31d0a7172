"""Ray casting beside trimesh's Embree interface, the SHREC17 evaluator, and batches.

Run as `python -m benchmarks.raycast DATA`, where DATA holds ModelNet10/ and shrec17/. Needs embreex.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.harness import COVERS, best_of, process
from geometry import Mesh
from geometry.io import read_mesh
from geometry.sphere import raycast, sphere_grid
from learning.classification import retrieval
from learning.classification.layouts import shrec17_table


def with_trimesh(mesh, grid):
    """The same six channels, with trimesh's own processing turned off."""
    directions = grid.directions.reshape(-1, 3)
    soup = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    centred = soup.vertices - soup.centroid
    soup = trimesh.Trimesh(
        centred * (0.99 / np.linalg.norm(centred, axis=1).max()), mesh.faces, process=False
    )
    image = np.tile([1.0, 0, 0], (len(directions), 2))
    for first, solid in ((0, soup), (3, soup.convex_hull)):
        face, ray, point = solid.ray.intersects_id(directions, -directions, False, return_locations=True)
        cosine = np.abs(np.einsum("ij,ij->i", solid.face_normals[face], directions[ray])).clip(max=1)
        distance = np.linalg.norm(point - directions[ray], axis=1)
        image[ray, first : first + 3] = np.column_stack([distance, cosine, np.sqrt(1 - cosine**2)])
    return image.reshape(grid.size, grid.size, 6)


def compare(name, meshes, size):
    grid = sphere_grid(size)
    methods = raycast, partial(raycast, engine="embree"), with_trimesh
    times = np.array([[best_of(partial(method, mesh, grid), 3) for method in methods] for mesh in meshes])
    differing = np.mean([abs(raycast(mesh, grid) - with_trimesh(mesh, grid)) > 2e-3 for mesh in meshes])
    sweep, embree, peer = 1000 * times.mean(axis=0)
    print(
        f"{name}, {len(meshes)} shapes, {size} px: sweep {sweep:.1f} ms, embree {embree:.1f} ms, "
        f"trimesh {peer:.1f} ms; {peer / sweep:.1f}x, worst shape {min(times[:, 2] / times[:, 0]):.1f}x; "
        f"{differing:.4%} of values differ"
    )


def evaluator(table):
    items = [item for item in shrec17_table(table) if item.split == "test"]
    labels = np.unique([item.label for item in items], return_inverse=True)[1]
    logits = 3 * np.eye(55)[labels] + np.random.default_rng(0).normal(size=(len(items), 55))
    rankings = list(retrieval.rank([item.name for item in items], logits))
    print(f"evaluate, {len(items)} queries: {best_of(lambda: retrieval.evaluate(items, rankings), 3):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        retrieval.write_lists(Path(folder), rankings)
        show("covers score", [*COVERS, "score", folder, "--labels", table])


def show(name, argv):
    usage = process(argv)
    print(f"{name}: {usage.wall:.2f} s, {usage.megabytes:.0f} MB")


def main(data):
    assert trimesh.ray.has_embree, "the peer needs embreex"
    modelnet, shrec17 = sorted(data.glob("ModelNet10/*/*/*.off")), sorted(data.glob("shrec17/*/*.obj"))
    ball = trimesh.creation.icosphere(8)
    compare("ModelNet10", [read_mesh(path) for path in modelnet[7::50]], 128)
    compare("SHREC17", [read_mesh(path) for path in shrec17], 128)
    compare("SHREC17", [read_mesh(path) for path in shrec17], 512)
    bumps = 1 + 0.3 * np.sin(9 * ball.vertices).prod(axis=1, keepdims=True)
    compare("1.3 million faces", [Mesh(np.array(ball.vertices * bumps), np.array(ball.faces))], 128)
    evaluator(data / "shrec17" / "all.csv")
    with tempfile.TemporaryDirectory() as out:
        command = [*COVERS, "raycast", "--no-preview", "-o"]
        show("covers raycast, 1 shape", [*command, f"{out}/one.npz", shrec17[0]])
        show("covers raycast, a tenth of ModelNet10", [*command, f"{out}/tenth", *modelnet[::10]])
        for name, workers in (("1 worker", 1), ("2 workers", 2), ("rerun", 2)):
            whole = [f"{out}/{workers}", data / "ModelNet10", "--workers", workers]
            show(f"covers raycast, ModelNet10, {name}", command + whole)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
