"""Choose cycles for 30 domains, and use them to clean up noisy translations between the domains."""

import numpy as np

import learning.cycles as lc

graph = lc.random_graph(30, 5)  # or lc.as_graph(a NetworkX graph, pairs, or a file)
choice = lc.choose_cycles(graph, count=5 * graph.dimension)
for name, cycles, weights in [
    ("fundamental basis", lc.fundamental_basis(graph), None),
    ("all candidates, equal weights", lc.candidate_cycles(graph), None),
    ("chosen and weighted", choice.cycles, choice.weights),
]:
    print(
        f"{name}: {len(cycles)} cycles, condition number {lc.spectrum(cycles, weights).condition_number:.2f}"
    )
print("forces consistency:", lc.forces_consistency(choice.cycles))

rng = np.random.default_rng(0)
truth = graph.incidence @ rng.normal(size=(graph.order, 3))
noisy = truth + 0.1 * rng.normal(size=truth.shape)
for name, translations in [
    ("measured", noisy),
    ("synchronised", lc.synchronise(choice, noisy, strength=10)),
    ("direct least squares", lc.least_squares(graph, noisy)),
]:
    print(f"{name}: error {np.linalg.norm(translations - truth):.3f}")
