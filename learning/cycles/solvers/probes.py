"""Pull in the two ends of the spectrum of a large H, which the Frobenius fit barely sees.

Lanczos iteration filters random probes towards each end. With low_c and high_c the energies
|v_c^T probes|^2 of a cycle, and price_c what the budget charges for its length, each step is

    w_c  <-  w_c * exp(rate * (g low_c - high_c - price_c) / (g low_c + high_c + |price_c|)),

a multiplicative, stochastic step on the smoothed program. The probes of the last steps estimate the
program's multipliers.
"""

from collections import deque

import numpy as np
from tqdm import trange

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers import kernels
from learning.cycles.solvers.program import Dual, Program, Solution
from learning.cycles.space import Space, Spectrum, Terms

PROBES = 32
"""Random vectors in a step."""
DEGREE = 16
"""Steps of Lanczos iteration, and so the degree of the filters."""
PROJECT_EVERY = 4
"""Rounding errors outside the space have eigenvalue zero, and grow fast unless they are removed."""
SHARPNESS = 25
"""The filters fall by e^SHARPNESS in power across the logarithm of the spectrum."""
RATE = 0.15
"""The most that a step changes the logarithm of a weight. It falls to zero over the second half."""
WORK = 1.5e7
"""Steps times entries of the cycle vectors: about three seconds."""
LEAST_STEPS = 20
MOST_STEPS = 100
DUAL_SHARE = 0.3
"""The part of the steps whose probes are kept. More give a tighter bound, which takes longer to evaluate."""
TINY = 1e-6
"""Stands for a zero eigenvalue or range under a logarithm or a division."""


def _lanczos(space: Space, rows: kernels.Rows, weights: Floats, start: Floats) -> tuple[Floats, Floats]:
    """A separate Krylov basis (DEGREE, m, k) and tridiagonal matrix (k, DEGREE, DEGREE) for each column."""
    basis = np.zeros((DEGREE, *start.shape), np.float32)
    matrices = np.zeros((PROBES, DEGREE, DEGREE))
    block = start
    for j in range(DEGREE):
        if j % PROJECT_EVERY == 0:
            block = space.project(block)
        norms = np.sqrt(np.einsum("mk,mk->k", block, block)) + 1e-20
        basis[j] = block / norms
        block, _ = kernels.circulate(rows, weights, basis[j])
        diagonal = np.einsum("mk,mk->k", block, basis[j])
        matrices[:, j, j] = diagonal
        block -= diagonal * basis[j]
        if j:
            matrices[:, j, j - 1] = norms
            block -= norms * basis[j - 1]
    return basis, matrices


def _probe_ends(
    space: Space, rows: kernels.Rows, weights: Floats, rng: np.random.Generator
) -> tuple[Dual, Spectrum]:
    """Random probes filtered towards each end of the spectrum, and an estimate of those ends."""
    start = rng.standard_normal((space.graph.size, PROBES), dtype=np.float32)
    basis, matrices = _lanczos(space, rows, weights, start)
    values, vectors = np.linalg.eigh(matrices)
    logs = np.log(np.maximum(values, TINY))
    place = (logs - logs.min()) / max(np.ptp(logs), TINY)

    def filtered(distance_from_end: Floats) -> Floats:
        gain = np.exp(-SHARPNESS / 2 * distance_from_end)
        mix = np.einsum("kij,kj->ik", vectors, gain * vectors[:, 0]).astype(np.float32)
        return np.einsum("jmk,jk->mk", basis, mix / np.linalg.norm(mix))

    return Dual(filtered(place), filtered(1 - place)), Spectrum(float(values.min()), float(values.max()))


def refine(program: Program, cycles: CycleSet, weights: Floats, rng: np.random.Generator) -> Solution:
    """Better weights, as a rule. The steps are noisy, so the caller should compare the two."""
    rows = kernels.rows((Terms(cycles.vectors, weights) + program.fixed).vectors)
    steps = int(np.clip(WORK / len(rows.edges), LEAST_STEPS, MOST_STEPS))
    mean = program.mean
    latest: deque[Dual] = deque(maxlen=int(DUAL_SHARE * steps))
    for step in trange(steps, desc="refining", disable=None, leave=False):
        scaled = (np.concatenate([weights, program.fixed.weights]) / mean).astype(np.float32)
        probes, ends = _probe_ends(program.space, rows, scaled, rng)
        latest.append(probes)
        _, low = kernels.circulate(rows, scaled, probes.low)
        _, high = kernels.circulate(rows, scaled, probes.high)
        low = low[: len(cycles)].astype(float) * program.emphasis(ends)
        high = high[: len(cycles)].astype(float)
        price = cycles.lengths * (weights @ (low - high) / program.budget)
        pull = (low - high - price) / (low + high + np.abs(price) + 1e-30)
        rate = RATE * min(1, 2 - 2 * step / steps)
        weights = program.spend(cycles, weights * np.exp(rate * pull))
    dual = Dual(np.hstack([probes.low for probes in latest]), np.hstack([probes.high for probes in latest]))
    return Solution(cycles, weights, program.spectrum(cycles, weights), dual)
