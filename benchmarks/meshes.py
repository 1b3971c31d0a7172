"""Reading and repair: speed against trimesh and NumPy, growth with size, and outcomes on whole data sets.

python -m benchmarks.meshes [reading] [repair]         # generated inputs
python -m benchmarks.meshes survey --data DATA         # every mesh of the data sets
"""

import argparse
import tempfile
import time
import timeit
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

import geometry
from geometry.io import as_mesh, mesh_files, read_mesh, read_values, write_mesh
from geometry.mesh import Mesh
from geometry.repair import to_surface
from hurwitz.errors import InputError

SETS = ["human_seg", "shrec_16", "coseg_aliens", "coseg_vases", "bcicp/FAUST", "zoo"]
FACES_PER_HANDLE = 400


def cpu(function, repeats=3):
    """The least CPU time of several calls."""
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=repeats))


def reading():
    with tempfile.TemporaryDirectory() as folder:
        print("Reading 163,842 vertices: CPU seconds, and as a share of trimesh.load_mesh(process=False)")
        sphere = as_mesh(trimesh.creation.icosphere(7))
        for suffix in ["obj", "off", "ply", "stl", "glb"]:
            path = Path(folder, f"sphere.{suffix}")
            write_mesh(path, sphere)
            ours = cpu(partial(read_mesh, path))
            peer = cpu(partial(trimesh.load_mesh, path, process=False))
            print(f"  {suffix} {ours:6.3f} {ours / peer:5.2f}")

        print("Reading a table: CPU seconds, and as a multiple of numpy.loadtxt")
        random = np.random.default_rng(0)
        path = Path(folder, "table.txt")
        for values, form in (random.integers(9, size=10**6), "%d"), (random.random((300_000, 3)), "%.6f"):
            np.savetxt(path, values, form)
            ours = cpu(partial(read_values, path))
            peer = cpu(partial(np.loadtxt, path))
            print(f"  {values.shape!s:12} {ours:6.3f} {ours / peer:5.2f}")


def damaged(level):
    """Named meshes of about 20 x 4^level faces."""
    sphere = trimesh.creation.icosphere(level)
    vertices = np.array(sphere.vertices)
    faces = np.array(sphere.faces)
    random = np.random.default_rng(0)
    yield "clean", (vertices, faces)
    soup = vertices[faces.ravel()] + 1e-7 * random.normal(size=(faces.size, 3))
    yield "noisy soup", (soup, random.permuted(np.arange(faces.size).reshape(-1, 3), axis=1))
    yield "a tenth of the faces missing", (vertices, faces[random.random(len(faces)) > 0.1])
    yield "one huge hole", (vertices, faces[sphere.triangles_center[:, 2] < 0.8])
    yield "an inner piece", (np.vstack([vertices, vertices / 3]), np.vstack([faces, faces + len(vertices)]))
    yield "one handle", trimesh.creation.torus(1, 0.4, 5 * 2**level, 2 * 2**level)
    yield f"a handle per {FACES_PER_HANDLE} faces", (vertices, with_handles(faces, random))


def with_handles(faces, random):
    """The faces, with random pairs of them replaced by tubes of six triangles."""
    ends = random.choice(len(faces), (2, len(faces) // FACES_PER_HANDLE), replace=False)
    near = faces[ends[0]]
    far = faces[ends[1], ::-1]
    next_near = np.roll(near, -1, axis=1)
    next_far = np.roll(far, -1, axis=1)
    tubes = [np.dstack([near, next_near, far]), np.dstack([next_near, next_far, far])]
    return np.vstack([np.delete(faces, ends.ravel(), axis=0), np.reshape(tubes, (-1, 3))])


def repair():
    def afresh(mesh):
        to_surface(Mesh(mesh.vertices, mesh.faces))  # A new Mesh has no topology cached.

    print("Repair: CPU microseconds a face, at about 5,000, 20,000, 80,000 and 330,000 faces")
    for cases in zip(*map(damaged, range(4, 8)), strict=True):
        meshes = [as_mesh(mesh) for _, mesh in cases]
        costs = [cpu(partial(afresh, mesh), 2) / len(mesh.faces) for mesh in meshes]
        print(f"  {cases[0][0]:30}", *(f"{1e6 * cost:5.1f}" for cost in costs), flush=True)


def outcome(path):
    """What default settings make of a mesh. A valid map's triangles tile the square once."""
    try:
        toric = geometry.flatten(path)
    except InputError as error:
        print(f"  {path.name}: {error}")
        return "refused"
    areas = np.linalg.det(toric.uv[:, :, 1:] - toric.uv[:, :, :1]) / 2
    if areas.min() < -1e-12 or abs(np.abs(areas).sum() - 1) > 1e-6:
        return "INVALID"
    return "repaired" if toric.surface.repairs else "clean"


def survey(data):
    for name in SETS:
        print(name, dict(Counter(map(outcome, mesh_files([data / name])))), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["reading", "repair"], help="reading, repair or survey")
    parser.add_argument("--data", type=Path, help="the folder of data sets, for the survey")
    options = parser.parse_args()
    parts = {"reading": reading, "repair": repair}
    if options.data:
        parts["survey"] = partial(survey, options.data)
    if not set(options.parts) <= parts.keys():
        parser.error("the parts are reading, repair and, with --data, survey")
    for part in options.parts:
        parts[part]()
