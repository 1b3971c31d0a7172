"""Reading and repair: speed against trimesh, growth with size, and outcomes on whole data sets.

python -m benchmarks.meshes DATA [--survey]
"""

import argparse
import tempfile
import time
import timeit
from collections import Counter
from pathlib import Path

import numpy as np
import trimesh

import geometry
from geometry.io import MESH_SUFFIXES, as_mesh, read_mesh, write_mesh
from geometry.mesh import Mesh
from geometry.repair import to_surface
from hurwitz.errors import InputError

SETS = ["human_seg", "shrec_16", "coseg_aliens", "coseg_vases", "bcicp/FAUST", "zoo"]


def cpu(function, repeats=3):
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=repeats))


def reading():
    print("Reading 163,842 vertices: CPU seconds, and as a share of trimesh.load_mesh(process=False)")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ["obj", "off", "ply", "stl", "glb"]:
            path = Path(folder, f"sphere.{suffix}")
            write_mesh(path, as_mesh(trimesh.creation.icosphere(7)))
            ours = cpu(lambda path=path: read_mesh(path))
            peer = cpu(lambda path=path: trimesh.load_mesh(path, process=False))
            print(f"  {suffix} {ours:6.3f} {ours / peer:5.2f}")


def checking(data):
    print("Checking a clean mesh, and its share of a harmonic map and a 512 x 512 image")
    for name in ["human/human_man.obj", "koala/koala.obj"]:
        mesh = read_mesh(data / "zoo" / "odedstein" / name)

        def fresh(mesh=mesh):
            return Mesh(mesh.vertices, mesh.faces)

        check = cpu(lambda: to_surface(fresh()), 9)
        whole = cpu(lambda mesh=mesh: geometry.flatten(fresh(), method="harmonic").to_image(mesh.vertices))
        print(f"  {len(mesh.vertices):7,} vertices {1000 * check:5.1f} ms {check / whole:5.1%}")


def damaged(level):
    """Meshes of about 20 x 4^level faces."""
    sphere, random = trimesh.creation.icosphere(level), np.random.default_rng(0)
    vertices, faces = np.array(sphere.vertices), np.array(sphere.faces)
    soup = vertices[faces.ravel()] + 1e-7 * random.normal(size=(faces.size, 3))
    yield "noisy soup", (soup, random.permuted(np.arange(faces.size).reshape(-1, 3), axis=1))
    yield "a tenth of the faces missing", (vertices, faces[random.random(len(faces)) > 0.1])
    yield "one huge hole", (vertices, faces[sphere.triangles_center[:, 2] < 0.8])
    yield "a loose piece", (np.vstack([vertices, vertices / 3]), np.vstack([faces, faces + len(vertices)]))
    yield "one handle", trimesh.creation.torus(1, 0.4, 5 * 2**level, 2 * 2**level)
    ends = random.choice(len(faces), (2, len(faces) // 400), replace=False)
    a, b = faces[ends[0]], faces[ends[1], ::-1]
    tubes = [np.dstack([a, np.roll(a, -1, 1), b]), np.dstack([np.roll(a, -1, 1), np.roll(b, -1, 1), b])]
    kept = np.delete(faces, ends.ravel(), axis=0)
    yield "a handle per 400 faces", (vertices, np.vstack([kept, np.reshape(tubes, (-1, 3))]))


def growth():
    print("Repair: CPU microseconds a face, at about 5,000, 20,000, 80,000 and 330,000 faces")
    for cases in zip(*map(damaged, range(4, 8)), strict=True):
        meshes = [as_mesh(mesh) for _, mesh in cases]
        costs = [cpu(lambda m=m: to_surface(Mesh(m.vertices, m.faces)), 2) / len(m.faces) for m in meshes]
        print(f"  {cases[0][0]:30}", *(f"{1e6 * cost:5.1f}" for cost in costs), flush=True)


def survey(data):
    """Flatten every mesh with default settings, and check that its triangles tile the square once."""
    for name in SETS:
        outcomes = Counter()
        for path in sorted(path for path in (data / name).rglob("*") if path.name.endswith(MESH_SUFFIXES)):
            try:
                toric = geometry.flatten(path)
            except InputError as error:
                outcomes["refused"] += 1
                print(f"  {path.name}: {error}")
                continue
            areas = np.linalg.det(toric.uv[:, :, 1:] - toric.uv[:, :, :1]) / 2
            valid = areas.min() > -1e-12 and abs(np.abs(areas).sum() - 1) < 1e-6
            outcomes["INVALID" if not valid else "repaired" if toric.surface.repairs else "clean"] += 1
        print(name, dict(outcomes), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--survey", action="store_true", help="flatten every mesh of the data sets instead")
    options = parser.parse_args()
    if options.survey:
        survey(options.data)
    else:
        reading()
        checking(options.data)
        growth()
