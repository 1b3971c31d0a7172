from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learning.cycles as lc
from hurwitz.errors import InputError
from learning.cycles.candidates import PAIRS as SWEEP
from learning.cycles.candidates import winding_cycles

PAIRS = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=20)


def rank(cycles):
    return np.linalg.matrix_rank(cycles.vectors.toarray()) if len(cycles) else 0


def through(graph, *tours):
    """Cycles of a simple graph, from their vertices."""
    steps = {}
    for edge, (tail, head) in enumerate(graph.edges.tolist()):
        steps[tail, head] = (edge, 1)
        steps[head, tail] = (edge, -1)
    walks = [[steps[pair] for pair in zip(tour, [*tour[1:], tour[0]], strict=True)] for tour in tours]
    return lc.CycleSet.from_steps(graph, walks)


def words(generators, *relations):
    """Loops at one vertex, with these words in them as cycles; a capital is an inverse."""
    graph = lc.as_graph([(0, 0)] * generators)
    steps = [
        [(ord(letter.lower()) - ord("a"), 1 if letter.islower() else -1) for letter in word]
        for word in relations
    ]
    return lc.CycleSet.from_steps(graph, steps)


@given(PAIRS)
def test_bases_of_graphs_with_loops_parallel_edges_and_components(pairs):
    graph = lc.as_graph(pairs)
    network = nx.MultiGraph(pairs)
    assert graph.dimension == len(pairs) - len(network) + nx.number_connected_components(network)
    fundamental = lc.fundamental_basis(graph)
    minimum = lc.minimum_basis(graph)
    for basis in fundamental, minimum:
        assert len(lc.CycleSet.from_steps(graph, basis)) == rank(basis) == graph.dimension
    assert minimum.lengths.sum() <= fundamental.lengths.sum()
    assert lc.forces_consistency(fundamental)


@pytest.mark.parametrize("seed", range(6))
def test_minimum_basis_is_as_short_as_that_of_networkx(seed):
    network = nx.gnm_random_graph(30, 36 + 6 * seed, seed)
    lengths = lc.minimum_basis(lc.as_graph(network)).lengths
    assert sorted(lengths) == sorted(map(len, nx.minimum_cycle_basis(network)))


def test_fundamental_basis_uses_a_shallowest_tree():
    assert lc.fundamental_basis(lc.as_graph(nx.wheel_graph(12))).lengths.tolist() == [3] * 11
    assert lc.fundamental_basis(lc.as_graph(nx.ladder_graph(21))).lengths.max() <= 22


def test_candidates_of_a_complete_graph_are_its_triangles_with_the_basis_first():
    graph = lc.as_graph(nx.complete_graph(7))
    candidates = lc.candidate_cycles(graph)
    assert candidates.lengths.tolist() == [3] * 35
    assert list(candidates)[:15] == list(lc.fundamental_basis(graph))


@given(PAIRS, st.booleans())
def test_winding_cycles_are_simple_closed_walks(monkeypatch, pairs, one_way):
    monkeypatch.setattr("learning.cycles.candidates.WINDING_TREES", 10)
    graph = lc.as_graph(pairs, one_way=one_way)
    cycles = lc.CycleSet.from_steps(graph, winding_cycles(graph, SWEEP, np.random.default_rng(0)))
    assert len(set(zip(cycles.owner, cycles.sources, strict=True))) == len(cycles.edges)
    assert one_way or rank(cycles) == graph.dimension


def test_thinning_keeps_the_short_candidates():
    graph = lc.as_graph(nx.grid_2d_graph(10, 10))
    every = lc.candidate_cycles(graph)
    thinned = lc.candidate_cycles(graph, pairs=1e5)
    assert len(thinned) < len(every) / 2
    assert (thinned.lengths == 4).sum() == (every.lengths == 4).sum() > 70


def test_a_binary_basis_need_not_force_consistency():
    """Some ten cycles of K6 are independent modulo 2, but not modulo 3."""
    network = nx.complete_graph(6)
    graph = lc.as_graph(network)
    rng = np.random.default_rng(0)
    tours = list(nx.simple_cycles(network))
    chords = lc.fundamental_basis(graph).vectors.toarray()
    for _ in range(5000):
        basis = through(graph, *(tours[i] for i in rng.choice(len(tours), 10, replace=False)))
        index = abs(round(np.linalg.det(basis.vectors @ np.linalg.pinv(chords))))
        if index == 3:
            break
    assert index == 3  # Odd, so these ten cycles are a binary basis.
    assert not lc.forces_consistency(basis)
    # A witness: rotations of the plane that close round all ten, but not round some triangle.
    turns = np.linalg.pinv(basis.vectors.toarray())
    assert np.allclose(np.exp(2j * np.pi * (basis.vectors @ turns)), 1)
    assert not np.allclose(np.exp(2j * np.pi * (chords @ turns)), 1)


def test_spanning_over_the_integers_is_not_enough():
    """a^2 = b^3 = (ab)^5 = 1 present the icosahedral group, which has no abelian quotient."""
    assert not lc.forces_consistency(words(2, "aa", "bbb", "ab" * 5))
    assert lc.forces_consistency(words(2, "abABB", "baBAA"))


def test_consistency_that_needs_substitution():
    assert lc.forces_consistency(words(2, "ab", "abb"))
    assert not lc.forces_consistency(words(2, "ab", "aB"))


def test_the_faces_of_a_torus_leave_it_free():
    graph = lc.as_graph(nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5, periodic=True)))
    basis = lc.minimum_basis(graph)
    assert lc.forces_consistency(basis)
    squares = through(graph, *nx.simple_cycles(nx.Graph(graph.edges.tolist()), 4))
    rings = basis.take(np.flatnonzero(basis.lengths == 5))
    assert not lc.forces_consistency(squares + rings.take(np.array([0])))


@given(PAIRS)
def test_one_way_cycles_are_composable_or_refused(pairs):
    graph = lc.as_graph(pairs, one_way=True)
    composable = nx.MultiDiGraph(pairs)
    parts = [composable.subgraph(part) for part in nx.strongly_connected_components(composable)]
    if sum(part.size() - len(part) + 1 for part in parts) < graph.dimension:
        with pytest.raises(InputError, match="no chain of one-way maps returns along edge"):
            lc.fundamental_basis(graph)
        return
    basis = lc.fundamental_basis(graph)
    assert len(basis) == rank(basis) == graph.dimension
    assert lc.forces_consistency(basis)
    assert (lc.CycleSet.from_steps(graph, lc.candidate_cycles(graph)).signs == 1).all()


@pytest.mark.parametrize(
    ("cycles", "message"),
    [
        ([[(0, 1), (2, 1)]], "cycle 0 is not a closed walk"),
        ([[(0, 1), (9, 1)]], "edge index below 6"),
        ([[(0, 2)]], "sign of 1 or -1"),
        ([[]], "cycle 0 is empty"),
        ([[0, 1]], "list of"),
        ([[(0, 1), (0, -1)]], "has no inverse"),
    ],
)
def test_bad_cycles_are_refused(cycles, message):
    graph = lc.as_graph(
        [(0, 1), *[p for p in permutations(range(3), 2) if p not in ((0, 1), (1, 0))], (1, 0)], one_way=True
    )
    with pytest.raises(InputError, match=message):
        lc.CycleSet.from_steps(graph, cycles)
