"""Every quick command and its API call, on a small input and a large one: python -m benchmarks.commands

The inputs are generated. Training has its own benchmark, and the peers are in those of each subject.
"""

import contextlib
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx

import geometry
import hurwitz
from benchmarks.harness import COVERS, best_of, process
from geometry import jobs, shapes
from learning import cycles


def algebra_cases():
    for name, call, kinds in (
        ("count", hurwitz.count, ["[[1^3,5]^4]", "[[1^14,7]^7]"]),
        ("find", hurwitz.find, ["[[1^3,5]^4]", "[[1^719,81]^20]"]),
        ("sample", partial(hurwitz.sample, count=1), ["[[1^3,5]^4]", "[[1^7,3]^10]"]),
        ("orbits", hurwitz.braid_orbits, ["[[1^3,5]^4]", "[[1^6,8]^4]"]),
    ):
        for kind in kinds:
            yield f"`{kind}`", [name, kind], partial(call, kind)
    for kind in ("[[1^3,5]^4]", "[[1^4,3]^7]"):
        yield (
            f"`{kind}`",
            ["enumerate", kind, "-o", "all.npy"],
            partial(hurwitz.write_classes, kind, "all.npy"),
        )


def mesh_cases(mesh):
    path, stored, label = Path("mesh.obj"), Path("map.npz"), f"{len(mesh.vertices):,} vertices"
    geometry.io.write_mesh(path, mesh)
    yield label, ["inspect", path], lambda: geometry.repair.inspect(geometry.read_mesh(path))
    yield label, ["flatten", path, "-o", stored], partial(jobs.flatten_file, path, stored, jobs.Recipe())
    yield (
        label,
        ["lift", stored, stored, "-o", "back.npy"],
        partial(jobs.lift_file, stored, stored, Path("back.npy")),
    )
    yield (
        label,
        ["export", stored, "-o", "a.glb"],
        lambda: geometry.export_textured("a.glb", geometry.load_map(stored)),
    )
    yield label, ["distortion", path], partial(geometry.compare, path)
    yield (
        label,
        ["raycast", path, "-o", "rays.npz", "--no-preview"],
        lambda: geometry.raycast(geometry.read_mesh(path)),
    )


def graph_cases():
    for vertices in (20, 200):
        graph = nx.random_regular_graph(6, vertices, seed=1)
        nx.write_edgelist(graph, "graph.txt", data=False)
        yield (
            f"{3 * vertices} edges",
            ["cycles", "graph.txt", "-o", "c.json"],
            partial(cycles.choose_cycles, graph),
        )


def main():
    small = shapes.figure(3)
    print(f"Start-up (`covers --help`): {min(process([*COVERS, '--help']).wall for _ in range(5)):.2f} s\n")
    print("| Command | Input | API (s) | Command (s) | Peak (MB) |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for cases in (
            algebra_cases(),
            mesh_cases(small),
            mesh_cases(shapes.subdivide(shapes.figure(4))),
            graph_cases(),
        ):
            for label, arguments, call in cases:
                seconds, usage = best_of(call, 2), process([*COVERS, *arguments])
                figures = f"{seconds:.3f} | {usage.wall:.2f} | {usage.megabytes:.0f}"
                print(f"| `{arguments[0]}` | {label} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
