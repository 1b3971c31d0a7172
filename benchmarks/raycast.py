"""Ray casting beside trimesh's Embree interface, point clouds, the SHREC17 evaluator, and batches.

Run as `python -m benchmarks.raycast DATA`, where DATA holds ModelNet10/ and shrec17/. Needs embreex.
"""

import argparse
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from benchmarks.harness import COVERS, process
from geometry import Mesh
from geometry.io import read_mesh
from geometry.sphere import Shape, raycast, sphere_grid
from geometry.sphere.signal import RADIUS
from learning.benchmarks import retrieval
from learning.benchmarks.retrieval import shrec17_table

CLOUD_POINTS = 1024
SHREC17_CLASSES = 55


def least_cpu_time(function):
    """Of three calls, in seconds."""
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=3))


def with_trimesh(mesh, grid):
    """The same six channels, with trimesh's own processing turned off."""
    directions = grid.rays.directions
    centred = mesh.vertices - trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).centroid
    scaled = centred * (RADIUS / np.linalg.norm(centred, axis=1).max())
    soup = trimesh.Trimesh(scaled, mesh.faces, process=False)
    image = np.tile([1.0, 0, 0], (len(directions), 2))
    for first, solid in ((0, soup), (3, soup.convex_hull)):
        face, ray, point = solid.ray.intersects_id(directions, -directions, False, return_locations=True)
        cosine = np.abs(np.einsum("ij,ij->i", solid.face_normals[face], directions[ray])).clip(max=1)
        distance = np.linalg.norm(point - directions[ray], axis=1)
        image[ray, first : first + 3] = np.column_stack([distance, cosine, np.sqrt(1 - cosine**2)])
    return image.reshape(grid.size, grid.size, 6)


def compare(name, meshes, size):
    grid = sphere_grid(size)
    methods = raycast, with_trimesh
    times = np.array([[least_cpu_time(partial(method, mesh, grid)) for method in methods] for mesh in meshes])
    differing = np.mean([abs(raycast(mesh, grid) - with_trimesh(mesh, grid)) > 2e-3 for mesh in meshes])
    ours, peer = 1000 * times.mean(axis=0)
    print(
        f"{name}, {len(meshes)} shapes, {size} px: {ours:.1f} ms, trimesh {peer:.1f} ms; {peer / ours:.1f}x, "
        f"worst shape {min(times[:, 1] / times[:, 0]):.1f}x; {differing:.4%} of values differ"
    )


def mean_milliseconds(function, arguments):
    return 1000 * np.mean([least_cpu_time(partial(function, argument)) for argument in arguments])


def poses_and_clouds(meshes, size=96):
    """What one more pose costs, and how near a cloud's image is to that of the mesh that it samples."""
    rays = sphere_grid(size).rays
    soups = [Shape.of(mesh) for mesh in meshes]
    solids = [trimesh.Trimesh(soup.vertices, soup.faces, process=False) for soup in soups]
    samples = [np.array(trimesh.sample.sample_surface(solid, CLOUD_POINTS, seed=0)[0]) for solid in solids]
    clouds = [Shape.of(points) for points in samples]
    pose = partial(Shape.cast, rays=rays, transform=Rotation.from_rotvec([1, 2, 3]).as_matrix(), normals=True)
    print(f"one pose of a soup, {size} px: {mean_milliseconds(pose, soups):.2f} ms")
    print(f"one pose of a cloud, {size} px: {mean_milliseconds(pose, clouds):.2f} ms")
    print(f"preparing a cloud of {CLOUD_POINTS} points: {mean_milliseconds(Shape.of, samples):.1f} ms")
    gaps = [abs(soup.cast(rays) - cloud.cast(rays)) for soup, cloud in zip(soups, clouds, strict=True)]
    print(f"mean gap to its mesh's image, by channel: {np.mean(gaps, axis=(0, 2)).round(3)}")


def evaluator(table):
    items = [item for item in shrec17_table(table) if item.split == "test"]
    labels = np.unique([item.label for item in items], return_inverse=True)[1]
    noise = np.random.default_rng(0).normal(size=(len(items), SHREC17_CLASSES))
    logits = 3 * np.eye(SHREC17_CLASSES)[labels] + noise
    rankings = list(retrieval.rank([item.name for item in items], logits))
    seconds = least_cpu_time(partial(retrieval.evaluate, items, rankings))
    print(f"evaluate, {len(items)} queries: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        retrieval.write_lists(Path(folder), rankings)
        show("covers score", [*COVERS, "score", folder, "--labels", table])


def show(name, argv):
    usage = process(argv)
    print(f"{name}: {usage.wall:.2f} s, {usage.cpu:.2f} s of CPU, {usage.megabytes:.0f} MB")


def bumpy_ball():
    ball = trimesh.creation.icosphere(8)
    bumps = 1 + 0.3 * np.sin(9 * ball.vertices).prod(axis=1, keepdims=True)
    return Mesh(np.array(ball.vertices * bumps), np.array(ball.faces))


def main(data, whole):
    assert trimesh.ray.has_embree, "the peer needs embreex"
    modelnet = sorted(data.glob("ModelNet10/*/*/*.off"))
    shrec17 = sorted(data.glob("shrec17/*/*.obj"))
    furniture = [read_mesh(path) for path in modelnet[7::50]]
    compare("ModelNet10", furniture, 128)
    for size in (128, 512):
        compare("SHREC17", [read_mesh(path) for path in shrec17], size)
    compare("1.3 million faces", [bumpy_ball()], 128)
    poses_and_clouds(furniture)
    evaluator(data / "shrec17" / "all.csv")
    with tempfile.TemporaryDirectory() as out:
        command = [*COVERS, "raycast", "--no-preview", "-o"]
        show("covers raycast, 1 shape", [*command, f"{out}/one.npz", shrec17[0]])
        show("covers raycast, a tenth of ModelNet10", [*command, f"{out}/tenth", *modelnet[::10]])
        for name, workers in (("1 worker", 1), ("2 workers", 2), ("rerun", 2)) if whole else ():
            options = [f"{out}/{workers}", data / "ModelNet10", "--workers", workers]
            show(f"covers raycast, ModelNet10, {name}", command + options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--whole", action="store_true", help="also cast all of ModelNet10, which writes 6 GB")
    arguments = parser.parse_args()
    main(arguments.data, arguments.whole)
