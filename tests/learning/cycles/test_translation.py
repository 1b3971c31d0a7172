import numpy as np
import pytest

import learning.cycles as lc
from hurwitz.errors import InputError

GRAPH = lc.random_graph(14, 4)


@pytest.fixture(
    params=[np.arange(GRAPH.size), np.flatnonzero(np.arange(GRAPH.size) % 4)], ids=["all", "some"]
)
def problem(request):
    rng = np.random.default_rng(0)
    measured = request.param
    truth = GRAPH.incidence @ rng.normal(size=(GRAPH.order, 3))
    initial = np.full((GRAPH.size, 3), np.nan)
    initial[measured] = truth[measured] + 0.1 * rng.normal(size=(len(measured), 3))
    return lc.choose_cycles(GRAPH, measured=measured), truth, initial


def test_minimises_equation_1(problem):
    choice, _, initial = problem
    rows = np.vstack(
        [
            np.eye(GRAPH.size)[choice.measured],
            np.sqrt(choice.weights)[:, None] * choice.cycles.vectors.toarray(),
        ]
    )
    wanted = np.vstack([initial[choice.measured], np.zeros((len(choice.cycles), 3))])
    assert lc.synchronise(choice, initial) == pytest.approx(np.linalg.lstsq(rows, wanted)[0], abs=1e-9)
    assert lc.synchronise(choice, initial[:, 0]).shape == (GRAPH.size,)


def test_error_bound(problem):
    choice, truth, initial = problem
    noise = np.linalg.norm((initial - truth)[choice.measured])
    assert np.linalg.norm(lc.synchronise(choice, initial) - truth) <= noise / choice.spectrum.lowest
    assert lc.synchronise(choice, truth) == pytest.approx(truth)


def test_tends_to_direct_least_squares_and_does_not_beat_it(problem):
    choice, truth, initial = problem
    direct = lc.least_squares(GRAPH, initial, choice.measured)
    incidence = GRAPH.incidence.toarray()
    assert direct == pytest.approx(
        incidence @ np.linalg.lstsq(incidence[choice.measured], initial[choice.measured])[0]
    )
    assert lc.synchronise(choice, initial, strength=1e5) == pytest.approx(direct, abs=1e-4)
    assert np.linalg.norm(direct - truth) < np.linalg.norm(lc.synchronise(choice, initial) - truth)


def test_measurements_must_determine_every_edge():
    with pytest.raises(InputError, match="nothing determines it"):
        lc.least_squares(GRAPH, np.zeros(GRAPH.size), [0, 1])
    with pytest.raises(InputError, match="one row for each"):
        lc.least_squares(GRAPH, np.zeros(3))
