import numpy as np
import pytest

import learning.cycles as lc

GRAPH = lc.random_graph(16, 4)
TRIALS = 400


@pytest.fixture(scope="module")
def choice():
    return lc.choose_cycles(GRAPH)


@pytest.fixture(scope="module", params=[60, 150, 240])
def samples(request, choice):
    """The wanted count L, each cycle's chance, and each sample's size and error in the sum of w v v^T."""
    chances = lc.sampling_probabilities(
        choice.weights, request.param, np.arange(len(choice.cycles)) < GRAPH.dimension
    )
    rows = choice.cycles.vectors.toarray()
    sizes = []
    errors = []
    for seed in range(TRIALS):
        kept, weights = lc.importance_sample(choice.weights, chances, seed)
        assert (kept[: GRAPH.dimension] == np.arange(GRAPH.dimension)).all()
        sizes.append(len(kept))
        errors.append((rows[kept].T * weights) @ rows[kept] - (rows.T * choice.weights) @ rows)
    return request.param, chances, np.array(sizes), np.array(errors)


def test_size_has_expectation_6_and_concentration_8(samples):
    count, chances, sizes, _ = samples
    sigma = np.sqrt(chances @ (1 - chances))
    assert chances.sum() == pytest.approx(count)
    assert sizes.mean() == pytest.approx(count, abs=4 * sigma / np.sqrt(TRIALS))
    assert sizes.std() == pytest.approx(sigma, rel=0.15)
    assert np.mean(np.abs(sizes - count) <= np.log(GRAPH.order) * sigma) > 0.98


def test_matrix_has_expectation_7_and_concentration_9(samples, choice):
    _, chances, _, errors = samples
    rows = choice.cycles.vectors.toarray()
    variances = choice.weights**2 * (1 - chances) / chances
    entry_sigmas = np.sqrt((rows.T**2 * variances) @ rows**2)
    assert np.linalg.norm(errors.mean(axis=0)) < 1.5 * np.linalg.norm(entry_sigmas) / np.sqrt(TRIALS)
    # The matrix variance of Bernstein's inequality stands for sigma_2.
    sigma = np.sqrt(np.linalg.norm((rows.T * variances * choice.cycles.lengths) @ rows, 2))
    assert np.mean(np.linalg.norm(errors, 2, axis=(1, 2)) <= 1.5 * np.log(GRAPH.order) * sigma) > 0.98


def test_the_largest_exponent_that_reaches_the_count():
    weights = np.array([1, 0.25, 0.25, 0])
    assert lc.sampling_probabilities(weights, 2) == pytest.approx([1, 0.5, 0.5, 0])
    assert lc.sampling_probabilities(weights, 0.75) == pytest.approx([0.5, 0.125, 0.125, 0])
    assert lc.sampling_probabilities(weights, 9) == pytest.approx([1, 1, 1, 0])


def test_a_sample_forces_consistency_but_refitting_is_better():
    sampled, refitted = (lc.choose_cycles(GRAPH, 120, cut=cut) for cut in ("sample", "refit"))
    assert lc.forces_consistency(sampled.cycles)
    assert len(sampled.cycles) == pytest.approx(120, abs=25)
    assert refitted.condition_number < sampled.condition_number
