"""Each command and its API call, on a small input and a large one: python -m benchmarks.commands [GROUP...]

The inputs are generated. The peers are in the benchmark of each subject.
"""

import contextlib
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np

import geometry
import hurwitz
import learning
from benchmarks.harness import COVERS, best_of, process
from geometry import jobs, shapes
from hurwitz.tabulation import generate
from learning import cycles
from learning.benchmarks import retrieval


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
    for kind in ("[[1^3,5]^4]", "[[1^719,81]^20]"):
        text = str(hurwitz.find(kind))
        yield f"`{kind}`", ["verify", text], lambda text=text: hurwitz.verify(hurwitz.Gluing.parse(text))
    for degree in (6, 12):
        yield (
            f"degree {degree}",
            ["types", degree, "--points", 3],
            lambda d=degree: list(hurwitz.types(d, points=3)),
        )
    for points, degree in ((4, 6), generate.PAPER_RANGE):
        arguments = ["table", "--max-points", points, "--max-degree", degree, "-o", "tables"]
        yield f"k {points}, d {degree}", arguments, partial(generate.table_files, points, degree)


def figures():
    return shapes.figure(3), shapes.subdivide(shapes.figure(4))


def mesh_cases():
    for mesh in figures():
        yield from cases_of_mesh(mesh)


def cases_of_mesh(mesh):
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


def learning_cases():
    """Twenty steps on three meshes, from an empty cache: start-up and preparation, not training."""
    for mesh in figures():
        label, folder = f"{len(mesh.vertices):,} vertices", Path(f"figures-{len(mesh.vertices)}")
        for number in range(3):
            stretched = geometry.Mesh(mesh.vertices * [1, 1 + number / 10, 1], mesh.faces)
            geometry.io.write_mesh(path := folder / f"{number}.ply", stretched)
            np.savetxt(path.with_suffix(".txt"), mesh.centres[:, 1] > 0, "%d")
        train = partial(learning.train, folder, "quick", "scratch/run", steps=20, epochs=1)
        arguments = ["train", folder, "-o", "scratch/run", "--set", "steps=20", "--set", "epochs=1"]
        yield f"3 x {label}", arguments, train
        run = Path("scratch/run").rename(f"run-{len(mesh.vertices)}")
        yield (
            label,
            ["predict", run, path, "-o", "scratch"],
            lambda r=run, p=path: list(learning.predict(r, [p], "scratch")),
        )
    for number in range(4):
        geometry.io.write_mesh(f"classes/{number % 2}/{number}.ply", shapes.sphere(number))
    learning.train("classes", "quick", "classifier", signal="rays", network="convnext_atto", steps=2, batch=2)
    for mesh in figures():
        geometry.io.write_mesh(path := Path("query.ply"), mesh)
        label = f"{len(mesh.vertices):,} vertices"
        yield label, ["retrieve", "classifier", path], partial(learning.retrieve, "classifier", path)
    for count in (1000, 10_000):
        names, lists, table = [f"{n:06}" for n in range(count)], Path(f"lists-{count}"), Path("all.csv")
        rows = (f"{name},{n % 55},{n % 110},test" for n, name in enumerate(names))
        table.write_text("\n".join(["id,synsetId,subSynsetId,split", *rows]))
        retrieval.write_lists(lists, retrieval.rank(names, np.random.default_rng(0).random((count, 55))))
        yield (
            f"{count:,} lists",
            ["score", lists, "--labels", table],
            partial(retrieval.score_lists, lists, table),
        )


GROUPS = {"algebra": algebra_cases, "meshes": mesh_cases, "graphs": graph_cases, "learning": learning_cases}


def afresh(call):
    """Make a call with no cache and no earlier run."""
    shutil.rmtree("scratch", ignore_errors=True)
    return call()


def main():
    print(f"Start-up (`covers --help`): {min(process([*COVERS, '--help']).wall for _ in range(5)):.2f} s\n")
    print("| Command | Input | API (s) | Command (s) | Peak (MB) |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["COVERS_CACHE"] = str(Path(folder, "scratch", "cache"))
        for group in sys.argv[1:] or GROUPS:
            for label, arguments, call in GROUPS[group]():
                seconds = best_of(partial(afresh, call), 2)
                usage = afresh(partial(process, [*COVERS, *arguments]))
                cells = f"{seconds:.3f} | {usage.wall:.2f} | {usage.megabytes:.0f}"
                print(f"| `{arguments[0]}` | {label} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
