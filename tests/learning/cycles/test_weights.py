import copy

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

import learning.cycles as lc
from hurwitz.errors import InputError, TooLarge


@pytest.fixture(scope="session")
def measure(eigenvalues):
    """A choice's true spectrum, after checking that it forces consistency and reports that spectrum."""

    def check(choice):
        values = eigenvalues(
            choice.graph.edges.tolist(), list(choice.cycles), choice.weights, choice.measured
        )
        assert choice.condition_number == pytest.approx(values[-1] / values[0], rel=1e-5)
        assert 1 <= choice.lower_bound <= choice.condition_number
        assert (choice.weights > 0).all()
        assert lc.forces_consistency(choice.cycles)
        return values

    return check


def optimum(graph, measured=(), total=None, floor=0.0, objective="spread"):
    """Program (3)-(4), or the least condition number, by CVXPY."""
    cp = pytest.importorskip("cvxpy")
    cycles = lc.candidate_cycles(graph)
    units = np.eye(graph.size)[list(measured)]
    basis = linalg.orth(np.vstack([cycles.vectors.toarray(), units]).T)
    rows = cycles.vectors @ basis
    identity = np.eye(basis.shape[1])
    weights = cp.Variable(len(rows), nonneg=True)
    low = cp.Variable()
    high = cp.Variable()
    scale = cp.Variable(nonneg=True)  # A free factor on all of H makes the ratio a linear objective.
    outer = np.einsum("ci,cj->ijc", rows, rows).reshape(-1, len(rows))
    matrix = cp.reshape(outer @ weights, identity.shape, order="C")
    matrix += scale * (basis.T @ units.T @ units @ basis)
    rules = [matrix >> low * identity, matrix << high * identity]
    rules += [cycles.lengths @ weights == scale * (total or graph.dimension)]
    rules += [weights[: graph.dimension] >= scale * floor]
    if objective == "condition":
        return cp.Problem(cp.Minimize(high), [*rules, low == 1]).solve(cp.SCS, eps=1e-5)
    return cp.Problem(cp.Minimize(high - low), [*rules, scale == 1]).solve(cp.SCS, eps=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"floor": 0.08},
        {"measured": range(0, 30, 2), "total": 12.0},
        {"measured": range(30), "total": 90.0, "floor": 0.1},
    ],
)
def test_within_one_percent_of_the_semidefinite_program(measure, seed, options):
    graph = lc.as_graph(nx.random_regular_graph(4, 15, seed))
    choice = lc.choose_cycles(graph, objective="spread", **options)
    assert np.ptp(measure(choice)) == pytest.approx(optimum(graph, **options), rel=0.01)
    assert choice.weights @ choice.cycles.lengths == pytest.approx(options.get("total", graph.dimension))
    assert list(choice.cycles)[: graph.dimension] == list(lc.fundamental_basis(graph))
    assert choice.weights[: graph.dimension].min() >= options.get("floor", 0)


def test_least_condition_number(measure):
    graph = lc.as_graph(nx.circular_ladder_graph(12))
    values = measure(lc.choose_cycles(graph, objective="condition"))
    assert values[-1] / values[0] == pytest.approx(optimum(graph, objective="condition"), rel=0.01)


@pytest.mark.parametrize(
    ("network", "options"),
    [
        (nx.circular_ladder_graph(12), {}),
        (nx.random_regular_graph(4, 15, 0), {}),
        (nx.random_regular_graph(4, 15, 1), {"floor": 0.08}),
        (nx.random_regular_graph(4, 15, 2), {"measured": range(0, 30, 2), "total": 12.0}),
        (nx.gnp_random_graph(9, 0.4, seed=1, directed=True), {}),
    ],
)
def test_the_lower_bound_is_just_below_the_least_condition_number(network, options):
    graph = lc.as_graph(network)
    least = optimum(graph, objective="condition", **options)
    assert 0.95 * least < lc.choose_cycles(graph, enrich=False, **options).lower_bound <= least * (1 + 1e-4)
    cut = lc.choose_cycles(graph, 2 * graph.dimension, enrich=False, **options)
    assert cut.lower_bound <= least * (1 + 1e-4)


def uneven_corridor():
    """Two slow lanes beside a fast one, which every breadth-first cycle round the ring takes."""
    network = nx.cartesian_product(nx.cycle_graph(36), nx.path_graph(3))
    network.add_edges_from(((i, 0), ((i + 2) % 36, 0)) for i in range(0, 36, 2))
    return lc.as_graph(network)


def test_winding_cycles_go_below_the_bound_of_the_plain_candidates(measure, monkeypatch):
    monkeypatch.setattr("learning.cycles.candidates.WINDING_TREES", 100)
    bound = lc.choose_cycles(uneven_corridor(), enrich=False).lower_bound
    for dense in 600, 50:  # The exact solver, and the approximate one.
        monkeypatch.setattr("learning.cycles.space.DENSE", dense)
        values = measure(lc.choose_cycles(uneven_corridor()))
        assert values[-1] / values[0] < 1.7 < bound


def test_the_large_solver_bounds_the_least_condition_number(monkeypatch):
    graph = lc.as_graph(nx.gnp_random_graph(9, 0.4, seed=1, directed=True))
    least = optimum(graph, objective="condition")
    monkeypatch.setattr("learning.cycles.space.DENSE", 5)
    assert 0.5 * least < lc.choose_cycles(graph, trees=1, enrich=False).lower_bound <= least


def test_a_choice_can_be_copied_before_and_after_its_bound_is_known():
    choice = lc.choose_cycles(nx.wheel_graph(7))
    assert copy.deepcopy(choice).lower_bound == choice.lower_bound == copy.deepcopy(choice).lower_bound > 1


def test_a_complete_graph_is_perfectly_conditioned(measure):
    assert measure(lc.choose_cycles(nx.complete_graph(9))) == pytest.approx(1, abs=1e-3)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=8, max_size=20), st.integers(0, 3))
def test_any_small_graph_gets_a_consistent_set(measure, pairs, spare):
    graph = lc.as_graph(pairs)
    measure(lc.choose_cycles(graph))
    cut = lc.choose_cycles(graph, graph.dimension + spare)
    measure(cut)
    assert len(cut.cycles) <= graph.dimension + spare


def test_a_forest_needs_no_cycles():
    choice = lc.choose_cycles([("a", "b"), ("c", "d")])
    assert (len(choice.cycles), choice.condition_number) == (0, 1)


def test_one_way_maps(measure):
    choice = lc.choose_cycles(nx.gnp_random_graph(12, 0.4, seed=1, directed=True))
    measure(choice)
    assert (choice.cycles.signs == 1).all()
    assert choice.condition_number < lc.spectrum(lc.candidate_cycles(choice.graph)).condition_number


@pytest.fixture
def large(monkeypatch):
    """A graph on which the solver for large ones runs, yet which dense algebra can check."""
    monkeypatch.setattr("learning.cycles.space.DENSE", 50)
    return lc.random_graph(40, 6)


def test_the_large_solver(measure, large):
    values = measure(lc.choose_cycles(large))
    assert values[-1] / values[0] < 1.4 < 3 < lc.spectrum(lc.candidate_cycles(large)).condition_number
    assert values.mean() == pytest.approx(1)


@pytest.mark.parametrize("options", [{}, {"floor": 0.01}, {"measured": range(0, 200, 2)}])
@pytest.mark.parametrize("times", [1, 2, 10])
def test_cuts_keep_their_count_and_lambda(measure, large, times, options):
    choice = lc.choose_cycles(large, times * large.dimension, **options)
    values = measure(choice)
    assert len(choice.cycles) <= times * large.dimension
    assert choice.weights @ choice.cycles.lengths == pytest.approx(large.dimension)
    assert times < 10 or options or values[-1] / values[0] < 1.7


def test_the_same_seed_gives_the_same_choice(large):
    first, second = (lc.choose_cycles(large, 600, seed=3) for _ in range(2))
    assert list(first.cycles) == list(second.cycles)
    assert first.weights == pytest.approx(second.weights)


@pytest.mark.parametrize("name", ["MIT", "CSAIL"])
def test_pose_graphs(measure, data, name):
    values = measure(lc.choose_cycles(data("pose_graphs") / "pose_graphs" / f"{name}.g2o"))
    assert values[-1] / values[0] < 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 2}, "this graph needs 3"),
        ({"floor": 1.0}, "delta must be below 0.333"),
        ({"total": 0.0}, "lambda must be positive"),
        ({"total": float("nan")}, "lambda must be positive"),
        ({"measured": [6]}, "indices below 6"),
        ({"cut": "halve"}, "not one of refit, sample"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        lc.choose_cycles(nx.complete_graph(4), **options)


def test_size_limit():
    with pytest.raises(TooLarge, match="limit is 25,000"):
        lc.choose_cycles(nx.complete_graph(225))
