"""Choosing cycles: the slides' graph, CVXPY on small graphs, pose graphs, and translations.

python -m benchmarks.cycles DATA [PART ...]

The parts are slides, cvxpy, poses, plain_poses, baselines, deep, bases, translations and cvxpy_dense.
All but cvxpy_dense, which takes minutes, run by default.
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

import learning.cycles as lc
from benchmarks.harness import COVERS, process
from learning.cycles.space import checked_weights


def cpu_time(function, repeats=1):
    """The least CPU time of a few calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return min(times), result


def recompute(path):
    """A JSON file's content, and its condition number with none of the library's code."""
    stored = json.loads(path.read_text())
    ends = np.unique(stored["edges"], return_inverse=True)[1].ravel()
    size = len(stored["edges"])
    weights = np.array(stored["weights"])
    incidence = sparse.csr_array((np.tile([-1.0, 1], size), (np.arange(size).repeat(2), ends)))
    steps = np.array([(row, *step) for row, cycle in enumerate(stored["cycles"]) for step in cycle])
    vectors = sparse.csr_array((steps[:, 2] * 1.0, (steps[:, 0], steps[:, 1])), (len(weights), size))
    assert not (vectors @ incidence).count_nonzero()
    inverse = np.linalg.inv((incidence.T @ incidence).toarray() + 1 / incidence.shape[1])

    def product(x):  # The mean eigenvalue is 1, so the other directions can sit there.
        return vectors.T @ (weights * (vectors @ x)) + incidence @ (inverse @ (incidence.T @ x))

    low, high = eigsh(LinearOperator((size, size), product), 2, which="BE", ncv=64, tol=1e-8)[0]
    return stored, high / low


def command(label, path, *options):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "cycles.json"
        usage = process([*COVERS, "cycles", path, "-o", output, *options])
        stored, condition = recompute(output)
    cost = f"{usage.cpu:.1f} s CPU, {usage.wall:.1f} s wall, {usage.megabytes:.0f} MB"
    result = f"condition number {condition:.3f}, lower bound {stored['lower_bound']:.3f}"
    print(f"{label}: {len(stored['cycles'])} cycles, {result}; {cost}", flush=True)


def slides_graph():
    return lc.random_graph(300, 25, seed=7)


def pose_files(data):
    return sorted((data / "pose_graphs").glob("*.g2o"), key=lambda path: lc.read_graph(path).dimension)


def baselines(data):
    """The condition numbers of equal weights."""
    graphs = {"300 x 25": slides_graph()} | {path.stem: lc.read_graph(path) for path in pose_files(data)}
    for label, graph in graphs.items():
        uniform = lc.spectrum(lc.candidate_cycles(graph)).condition_number
        basis = lc.spectrum(lc.fundamental_basis(graph)).condition_number
        print(f"{label}: {graph}; uniform {uniform:.1f}, fundamental {basis:.0f}")


def slides(data):
    graph = slides_graph()
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "edges.txt", graph.edges, "%d")
        command("300 x 25", path)
        command("cut to 10 D", path, "--count", 10 * graph.dimension)
        command("sampled to 10 D", path, "--count", 10 * graph.dimension, "--cut", "sample")


def semidefinite(cycles, dense):
    """Weights from CVXPY with SCS. `dense` is the plain model, in an orthonormal basis of the cycle
    space; the other stays sparse in the edges, and lifts the remaining directions to the mean."""
    import cvxpy as cp

    basis = linalg.orth(lc.fundamental_basis(cycles.graph).vectors.toarray().T)
    rows = cycles.vectors @ basis if dense else cycles.vectors.toarray()
    size = rows.shape[1]
    weights = cp.Variable(len(rows), nonneg=True)
    low = cp.Variable()
    high = cp.Variable()
    products = sparse.vstack([sparse.kron(row, row) for row in map(sparse.csr_array, rows[:, None])])
    matrix = cp.reshape(products.T @ weights, (size, size), order="C")
    lifted = matrix if dense else matrix + np.eye(size) - basis @ basis.T
    bounds = [lifted >> low * np.eye(size), matrix << high * np.eye(size)]
    cp.Problem(cp.Minimize(high - low), [*bounds, cycles.lengths @ weights == basis.shape[1]]).solve(cp.SCS)
    return weights.value.clip(0)


def cvxpy(data, dense=False):
    import cvxpy  # noqa: F401  (imported before the clock starts)

    for vertices, neighbours, seed in [(30, 5, 11), (24, 7, 12), (48, 3, 13)][: 1 if dense else 3]:
        graph = lc.random_graph(vertices, neighbours, seed)
        ours, choice = cpu_time(lambda graph=graph: lc.choose_cycles(graph), 5)
        print(f"{graph.size} edges: {ours:.3f} s CPU, condition number {choice.condition_number:.4f}")
        proving, bound = cpu_time(lambda choice=choice: choice.lower_bound)
        print(f"  lower bound {bound:.4f}, in {proving:.3f} s")
        cycles = lc.candidate_cycles(graph)
        theirs, weights = cpu_time(lambda cycles=cycles: semidefinite(cycles, dense))
        best = lc.spectrum(cycles, weights)
        spread = choice.spectrum.spread / best.spread - 1
        condition = choice.condition_number / best.condition_number - 1
        print(f"  SCS: {theirs:.2f} s, {theirs / ours:.0f} times ours; our spread {spread:+.2%}", end="")
        print(f", condition number {condition:+.2%}", flush=True)


def cvxpy_dense(data):
    cvxpy(data, dense=True)


def poses(data):
    for path in pose_files(data):
        command(path.stem, path)


def plain_poses(data):
    """The three largest, with the paper's candidates alone."""
    for path in pose_files(data)[-3:]:
        command(f"{path.stem}, not enriched", path, "--no-enrich")


def deep(data):
    """Deep graphs of other kinds, with and without winding cycles."""
    networks = {
        "grid": nx.grid_2d_graph(27, 27),
        "geometric": nx.random_geometric_graph(400, 0.085, seed=0),
        "cubic": nx.random_regular_graph(3, 1400, seed=0),
    }
    for label, network in networks.items():
        for enrich in False, True:
            seconds, choice = cpu_time(partial(lc.choose_cycles, network, enrich=enrich))
            print(f"{label}, enrich={enrich}: {choice}; {seconds:.1f} s CPU", flush=True)


def bases(data):
    network = nx.Graph(lc.random_graph(60, 4).edges.tolist())
    ours, basis = cpu_time(lambda: lc.minimum_basis(lc.as_graph(network)), 3)
    theirs, cycles = cpu_time(lambda: nx.minimum_cycle_basis(network))
    assert basis.lengths.sum() == sum(map(len, cycles))
    print(f"minimum basis, {network.size()} edges: {ours:.3f} s CPU; NetworkX {theirs / ours:.0f} times that")
    graph = lc.read_graph(data / "pose_graphs" / "parking-garage.g2o")
    print(f"minimum basis, parking-garage: {cpu_time(lambda: lc.minimum_basis(graph))[0]:.1f} s CPU")


def translations(data):
    graph = lc.random_graph(100, 10)
    rng = np.random.default_rng(0)
    truth = graph.incidence @ rng.normal(size=(graph.order, 20))
    noisy = truth + rng.normal(size=truth.shape)
    direct = np.linalg.norm(lc.least_squares(graph, noisy) - truth)
    sets = {"fundamental": lc.fundamental_basis(graph), "uniform": lc.candidate_cycles(graph)}
    choices = {name: lc.Choice(cycles, checked_weights(cycles, None)) for name, cycles in sets.items()}
    for name, choice in (choices | {"optimised": lc.choose_cycles(graph)}).items():
        answer = lc.synchronise(choice, noisy, strength=10)
        vectors = choice.cycles.vectors
        # Descent from t0 stays in the cycle space, so its best step is set by the spectrum there.
        rate = 1 / (1 + 5 * (choice.spectrum.lowest + choice.spectrum.highest))
        current = noisy
        weights = 10 * choice.weights[:, None]
        for steps in range(1, 10_000):  # noqa: B007
            current = current - rate * (current - noisy + vectors.T @ (weights * (vectors @ current)))
            if np.linalg.norm(current - answer) < 0.01 * np.linalg.norm(noisy - answer):
                break
        excess = np.linalg.norm(answer - truth) / direct - 1
        print(f"{name}: {steps} gradient steps to 1%; error {excess:+.1%} over least squares")


if __name__ == "__main__":
    usual = slides, cvxpy, poses, plain_poses, baselines, deep, bases, translations
    parts = {part.__name__: part for part in (*usual, cvxpy_dense)}
    for name in sys.argv[2:] or [part.__name__ for part in usual]:
        parts[name](Path(sys.argv[1]))
