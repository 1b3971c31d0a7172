"""Each command and its API call, on a small input and a large one: python -m benchmarks.commands [GROUP...]

The inputs are generated. The peers are in the benchmark of each subject.
"""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
from PIL import Image, ImageOps

import geometry
import hurwitz
import learning
from benchmarks.harness import COVERS, best_of, process
from geometry import jobs, shapes
from geometry.matching import match_files
from geometry.painting.jobs import paint_file, unwrap_file
from hurwitz.tabulation import generate
from learning import cycles
from learning.benchmarks import retrieval
from learning.matching import match_folder, match_learned

SMALL_TYPE = "[[1^3,5]^4]"


class Case(NamedTuple):
    """One job, as the command's arguments and as a call."""

    label: str
    arguments: list
    call: Callable


def algebra_cases():
    on_types = [
        ("count", hurwitz.count, "[[1^14,7]^7]"),
        ("find", hurwitz.find, "[[1^719,81]^20]"),
        ("sample", partial(hurwitz.sample, count=1), "[[1^7,3]^10]"),
        ("orbits", hurwitz.braid_orbits, "[[1^6,8]^4]"),
    ]
    for name, function, large in on_types:
        for text in (SMALL_TYPE, large):
            yield Case(f"`{text}`", [name, text], partial(function, text))
    for text in (SMALL_TYPE, "[[1^4,3]^7]"):
        arguments = ["enumerate", text, "-o", "all.npy"]
        yield Case(f"`{text}`", arguments, partial(hurwitz.write_classes, text, "all.npy"))

    on_gluings = [
        ("verify", [], hurwitz.verify, "[[1^719,81]^20]"),
        ("towers", [], hurwitz.towers, "[[1^35,9]^11]"),
        ("closure", [], hurwitz.galois_closure_genus, "[[1^35,9]^11]"),
        ("modulus", [], geometry.torus_modulus, "[[1^35,9]^11]"),
        ("draw", ["-o", "a.png"], draw_dessin, "[[1^35,9]^11]"),
    ]
    for name, options, function, large in on_gluings:
        for text in (SMALL_TYPE, large):
            gluing = str(hurwitz.find(text))
            yield Case(f"A gluing of `{text}`", [name, gluing, *options], partial(function, gluing))
    for degree in (6, 12):
        yield Case(f"Degree {degree}", ["types", degree, "--points", 3], partial(list_triples, degree))
    for points, degree in ((4, 6), generate.PAPER_RANGE):
        arguments = ["table", "--max-points", points, "--max-degree", degree, "-o", "tables"]
        yield Case(f"k {points}, d {degree}", arguments, partial(generate.table_files, points, degree))


def draw_dessin(gluing):
    geometry.draw_dessin(gluing).save("a.png")


def list_triples(degree):
    return list(hurwitz.types(degree, points=3))


def figures():
    return shapes.figure(3), shapes.subdivide(shapes.figure(4))


def size_of(mesh):
    return f"{len(mesh.vertices):,} vertices"


def mesh_cases():
    for mesh in figures():
        yield from cases_of_mesh(mesh)


def cases_of_mesh(mesh):
    path = Path("mesh.obj")
    stored = Path("map.npz")
    back = Path("back.npy")
    case = partial(Case, size_of(mesh))
    geometry.io.write_mesh(path, mesh)
    yield case(["inspect", path], lambda: geometry.repair.inspect(geometry.read_mesh(path)))
    yield case(["flatten", path, "-o", stored], partial(jobs.flatten_file, path, stored, jobs.MapJob()))
    yield case(["lift", stored, stored, "-o", back], partial(jobs.lift_file, stored, stored, back))
    yield case(
        ["export", stored, "-o", "a.glb"],
        lambda: geometry.export_textured("a.glb", geometry.load_map(stored)),
    )
    yield case(["distortion", path], partial(geometry.compare, path))
    yield case(["raycast", path, "-o", "rays.npz", "--no-preview"], partial(geometry.raycast, path))
    yield case(["unwrap", path, "-o", "picture.png"], partial(unwrap_file, path, "picture.png"))
    with Image.open("picture.png") as picture:
        ImageOps.invert(picture.convert("RGB")).save("edited.png")
    sources = [path, "picture.npz", "edited.png"]
    yield case(["paint", *sources, "-o", "painted.ply"], partial(paint_file, *sources, "painted.ply"))


def matching_cases():
    """A stretched copy is no rigid motion, so the whole search runs."""
    for mesh in figures():
        paths = write_stretched(mesh, Path(f"pair-{len(mesh.vertices)}"), 2)
        match = partial(match_files, *paths, "scratch/pair.txt")
        yield Case(size_of(mesh), ["match", *paths, "-o", "scratch/pair.txt"], match)
    folder = Path("collection")
    write_stretched(figures()[0], folder, 4)
    label = f"4 x {size_of(figures()[0])}"
    yield Case(label, ["match", folder, "-o", "scratch"], partial(match_folder, folder, "scratch"))


def write_stretched(mesh, folder, count):
    paths = [folder / f"{number}.ply" for number in range(count)]
    for number, path in enumerate(paths):
        geometry.io.write_mesh(path, geometry.Mesh(mesh.vertices * [1, 1 + number / 10, 1], mesh.faces))
    return paths


def graph_cases():
    for vertices in (20, 200):
        graph = nx.random_regular_graph(6, vertices, seed=1)
        nx.write_edgelist(graph, "graph.txt", data=False)
        arguments = ["cycles", "graph.txt", "-o", "c.json"]
        yield Case(f"{len(graph.edges)} edges", arguments, partial(cycles.choose_cycles, graph))


def learning_cases():
    yield from segmentation_cases()
    yield from learned_matching_cases()
    yield from retrieval_cases()
    yield from score_cases()


def segmentation_cases():
    """Twenty steps on three meshes, from an empty cache: start-up and preparation, not training."""
    for mesh in figures():
        folder = Path(f"figures-{len(mesh.vertices)}")
        for path in write_stretched(mesh, folder, 3):
            np.savetxt(path.with_suffix(".txt"), mesh.centres[:, 1] > 0, "%d")
        train = partial(learning.train, folder, "quick", "scratch/run", steps=20, epochs=1)
        arguments = ["train", folder, "-o", "scratch/run", "--set", "steps=20", "--set", "epochs=1"]
        yield Case(f"3 x {size_of(mesh)}", arguments, train)
        run = Path("scratch/run").rename(f"run-{len(mesh.vertices)}")
        predict = partial(learning.predict, run, [path], "scratch")
        yield Case(size_of(mesh), ["predict", run, path, "-o", "scratch"], predict)
        yield Case(f"3 x {size_of(mesh)}", ["evaluate", run, folder], partial(learning.evaluate, run, folder))


def learned_matching_cases():
    write_stretched(figures()[0], Path("poses"), 3)
    learning.train("poses", "quick", "matcher", task="correspondence", steps=20, epochs=1)
    for mesh in figures():
        paths = write_stretched(mesh, Path(f"pair-{len(mesh.vertices)}"), 2)
        arguments = ["match", *paths, "--run", "matcher", "-o", "scratch/pair.txt"]
        yield Case(f"`--run`, {size_of(mesh)}", arguments, partial(match_learned, "matcher", *paths))


def retrieval_cases():
    for number in range(4):
        geometry.io.write_mesh(f"classes/{number % 2}/{number}.ply", shapes.sphere(number))
    learning.train("classes", "quick", "classifier", signal="rays", network="convnext_atto", steps=2, batch=2)
    query = Path("query.ply")
    for mesh in figures():
        geometry.io.write_mesh(query, mesh)
        retrieve = partial(learning.retrieve, "classifier", query)
        yield Case(size_of(mesh), ["retrieve", "classifier", query], retrieve)


def score_cases():
    """SHREC17 has 55 classes, each of which we split in two."""
    table = Path("all.csv")
    for count in (1000, 10_000):
        names = [f"{number:06}" for number in range(count)]
        rows = [f"{name},{number % 55},{number % 110},test" for number, name in enumerate(names)]
        table.write_text("\n".join(["id,synsetId,subSynsetId,split", *rows]))
        lists = Path(f"lists-{count}")
        logits = np.random.default_rng(0).random((count, 55))
        retrieval.write_lists(lists, retrieval.rank(names, logits))
        score = partial(retrieval.score_lists, lists, table)
        yield Case(f"{count:,} lists", ["score", lists, "--labels", table], score)


GROUPS = {
    "algebra": algebra_cases,
    "meshes": mesh_cases,
    "matching": matching_cases,
    "graphs": graph_cases,
    "learning": learning_cases,
}


def afresh(call):
    """Make a call with no cache and no earlier run."""
    shutil.rmtree("scratch", ignore_errors=True)
    return call()


def main():
    start_up = min(process([*COVERS, "--help"]).wall for _ in range(5))
    print(f"Start-up (`covers --help`): {start_up:.2f} s\n")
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
