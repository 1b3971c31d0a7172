"""Pull in the two ends of the spectrum of a large H, which the Frobenius fit barely sees.

Lanczos iteration filters random probes towards each end. A cycle's weight grows if it feels the
low probes more than the high ones: a multiplicative, stochastic step on the smoothed program.
"""

import numpy as np
from tqdm import trange

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers import kernels
from learning.cycles.solvers.program import Program
from learning.cycles.space import Space, Spectrum, Terms

PROBES, DEGREE = 32, 16
SHARPNESS = 25
"""The filters fall by e^SHARPNESS in power across the logarithm of the spectrum."""
RATE = 0.15
WORK = 1.5e7
"""Steps times entries of the cycle vectors: about three seconds."""


def _lanczos(space: Space, rows: kernels.Rows, weights: Floats, start: Floats) -> tuple[Floats, Floats]:
    """A separate Krylov basis (DEGREE, m, k) and tridiagonal matrix (k, DEGREE, DEGREE) for each column."""
    basis, matrices = np.zeros((DEGREE, *start.shape), np.float32), np.zeros((PROBES, DEGREE, DEGREE))
    block = start
    for j in range(DEGREE):
        if j % 4 == 0:  # Rounding errors outside the space have eigenvalue zero, and grow fast.
            block = space.project(block)
        norms = np.sqrt(np.einsum("mk,mk->k", block, block)) + 1e-20
        basis[j] = block / norms
        block = kernels.circulate(rows, weights, basis[j])[0]
        matrices[:, j, j] = along = np.einsum("mk,mk->k", block, basis[j])
        block -= along * basis[j]
        if j:
            matrices[:, j, j - 1] = norms
            block -= norms * basis[j - 1]
    return basis, matrices


def refine(program: Program, cycles: CycleSet, weights: Floats, rng: np.random.Generator) -> Floats:
    """Weights after up to 100 steps. The steps are noisy, so the caller should compare the two."""
    rows = kernels.rows((Terms(cycles.vectors, weights) + program.fixed).vectors)
    steps, mean = int(np.clip(WORK / len(rows[1]), 20, 100)), program.mean
    for step in trange(steps, desc="refining", disable=None, leave=False):
        every = (np.concatenate([weights, program.fixed.weights]) / mean).astype(np.float32)
        start = rng.standard_normal((cycles.graph.size, PROBES), dtype=np.float32)
        basis, matrices = _lanczos(program.space, rows, every, start)
        values, vectors = np.linalg.eigh(matrices)
        logs = np.log(np.maximum(values, 1e-6))
        place = (logs - logs.min()) / max(np.ptp(logs), 1e-6)
        felt = []
        for gain in np.exp(-SHARPNESS / 2 * place), np.exp(SHARPNESS / 2 * (place - 1)):
            mix = np.einsum("kij,kj->ik", vectors, gain * vectors[:, 0]).astype(np.float32)
            probes = np.einsum("jmk,jk->mk", basis, mix / np.linalg.norm(mix))
            felt.append(kernels.circulate(rows, every, probes)[1][: len(cycles)].astype(float))
        low, high = felt[0] * program.emphasis(Spectrum(values.min(), values.max())), felt[1]
        price = cycles.lengths * (weights @ (low - high) / program.budget)
        pull = (low - high - price) / (low + high + np.abs(price) + 1e-30)
        weights = program.spend(cycles, weights * np.exp(RATE * min(1, 2 - 2 * step / steps) * pull))
    return weights
