"""Functional maps (Ovsjanikov et al., 2012): pairwise estimates, and their joint optimisation.

The map of an edge u -> v is a square matrix X that takes coefficients in u's Laplace-Beltrami basis
to coefficients in v's. Maps are kept near rotations, so a transpose serves as the inverse.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import linalg
from scipy.sparse import csgraph
from torch import Tensor
from tqdm import trange

from geometry.arrays import Floats, Ints
from geometry.io import read_mesh
from geometry.laplacian import cotangent_matrix, eigenbasis
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from learning.cycles.choice import Choice
from learning.cycles.cycleset import CycleSet
from learning.data.cache import Cache, digest, mesh_key

CACHE_VERSION = 1
EIGENPAIRS = 80
SLIVER = 1e-12
"""A face with less than this part of the area has no cotangents, and is left out."""

BAND_CENTRES = np.geomspace(8, 800, 16)
"""The eigenvalues that the wave kernel signatures look at. At unit area the kth is near 4 pi k."""
BAND_WIDTH = 0.15
"""Twice the variance of each band, in the logarithm of the eigenvalue."""
DESCRIPTOR_WEIGHT = 0.3
LAPLACIAN_WEIGHT = 25
"""Of those two terms in `estimate`, beside 1 for the operators; chosen on FAUST's first 30 shapes."""
RIDGE = 1e-6
"""Keeps that system definite."""

RATE = 0.03
MOMENTA = (0.8, 0.95)
"""Adam's. They are short, as a run has only a few hundred steps."""
SOFTENING = 0.01
"""Added under each root, so that a norm has a gradient at zero."""


@dataclass(frozen=True, eq=False)
class SpectralShape:
    """A mesh of unit area with (n,) vertex areas, and its (k,) eigenvalues and (n, k) eigenfunctions."""

    mesh: Mesh
    areas: Floats
    values: Floats
    functions: Floats


def load_shape(path: Path, cache: Cache) -> SpectralShape:
    """Read a mesh, and take its eigenbasis from the cache."""
    raw = read_mesh(path)
    area = raw.areas.sum()
    mesh = Mesh(raw.vertices / np.sqrt(area), raw.faces[raw.areas > SLIVER * area])
    stiffness, areas = cotangent_matrix(mesh)
    pieces, _ = csgraph.connected_components(stiffness, directed=False)
    if len(areas) <= 2 * EIGENPAIRS or pieces > 1:
        raise InputError(
            f"{path}: functional maps need one connected piece of over {2 * EIGENPAIRS} vertices"
        )

    def decompose() -> dict[str, np.ndarray]:
        values, functions = eigenbasis(stiffness, areas, EIGENPAIRS)
        return {"values": values, "functions": functions.astype(np.float32)}

    arrays = cache.fetch("eigenbases", digest(mesh_key(path), CACHE_VERSION, EIGENPAIRS), decompose)
    return SpectralShape(mesh, areas, arrays["values"], arrays["functions"])


@dataclass(frozen=True, eq=False)
class Description:
    """What a map should preserve: (k,) eigenvalues, (k, p) descriptors, and (2p, k, k) operators."""

    values: Floats
    descriptors: Floats
    operators: Floats


def _wave_signatures(shape: SpectralShape) -> Floats:
    """(n, p) the squared eigenfunctions averaged over each band, at unit norm."""
    bands = np.exp(-(np.log(shape.values[1:, None] / BAND_CENTRES) ** 2) / BAND_WIDTH) + 1e-12
    waves = shape.functions[:, 1:] ** 2 @ (bands / bands.sum(axis=0))
    return (waves / np.sqrt(shape.areas @ waves**2)).astype(np.float32)


def _orientation_operators(faces: Ints, basis: Floats, waves: Floats) -> Floats:
    """(p, k, k) the operators g -> df ^ dg, which tell a shape from its mirror image (Ren et al., 2018)."""
    at_centres = basis[faces].mean(axis=1).T
    # A function's differential on a face is its rise along the two sides that leave the first corner.
    basis_rises = basis[faces[:, 1:].T] - basis[faces[:, 0]]
    wave_rises = waves[faces[:, 1:].T] - waves[faces[:, 0]]
    operators = [
        (at_centres * first) @ basis_rises[1] - (at_centres * second) @ basis_rises[0]
        for first, second in wave_rises.transpose(2, 0, 1)
    ]
    return np.stack(operators)


def describe(shape: SpectralShape, size: int) -> Description:
    """Wave kernel signatures f, with the operators g -> f g (Nogneng and Ovsjanikov, 2017) and df ^ dg."""
    waves = _wave_signatures(shape)
    basis = np.ascontiguousarray(shape.functions[:, :size])
    to_coefficients = basis.T * shape.areas.astype(np.float32)
    products = np.stack([(to_coefficients * wave) @ basis for wave in waves.T])
    orientations = _orientation_operators(shape.mesh.faces, basis, waves)
    operators = [part / np.linalg.norm(part) for part in (products, orientations)]
    return Description(shape.values[:size], to_coefficients @ waves, np.concatenate(operators).astype(float))


def nearest_rotation(matrices: Floats) -> Floats:
    """The orthogonal matrix nearest each of (..., k, k)."""
    left, _, right = np.linalg.svd(matrices)
    return left @ right


def estimate(source: Description, target: Description) -> Floats:
    """The X that minimises, by one linear system in its k^2 entries,

        sum over i of |X A_i - B_i X|^2  +  a |X F - G|^2  +  b sum over i, j of (r_i - s_j)^2 X_ij^2.

    A, F and s are the source's operators, descriptors and relative frequencies; B, G and r the target's.
    """
    size = len(source.values)
    identity = np.eye(size)
    before = source.operators
    after = target.operators
    descriptor_weight = DESCRIPTOR_WEIGHT / np.sum(source.descriptors**2)

    from_right = np.tensordot(before, before, ((0, 2), (0, 2)))
    from_right += descriptor_weight * source.descriptors @ source.descriptors.T
    from_left = np.tensordot(after, after, ((0, 1), (0, 1)))
    cross = np.tensordot(after, before, (0, 0)).transpose(0, 2, 1, 3).reshape(size**2, size**2)
    system = np.kron(identity, from_right) - cross - cross.T + np.kron(from_left, identity)
    frequencies = [np.sqrt(np.abs(shape.values) / shape.values[-1]) for shape in (target, source)]
    mismatch = np.subtract.outer(*frequencies).ravel() ** 2
    system[np.diag_indices(size**2)] += RIDGE + LAPLACIAN_WEIGHT / size * mismatch

    wanted = descriptor_weight * target.descriptors @ source.descriptors.T
    return linalg.cho_solve(linalg.cho_factor(system), wanted.ravel()).reshape(size, size)


def matches(source: SpectralShape, target: SpectralShape, matrix: Floats, points: Ints) -> Ints:
    """The target's vertex for each of these source vertices: the nearest in the aligned bases."""
    candidates = target.functions[:, : len(matrix)]
    moved = source.functions[points, : len(matrix)] @ matrix.T.astype(np.float32)
    return ((candidates**2).sum(axis=1) - 2 * moved @ candidates.T).argmin(axis=1)


def _norms(differences: Tensor) -> Tensor:
    """The sum of the softened Frobenius norms of (count, k, k) matrices."""
    return (differences.square().sum(dim=(1, 2)) + SOFTENING).sqrt().sum()


def _products_round(cycles: CycleSet, maps: Tensor) -> Iterator[Tensor]:
    """The (count, k, k) products of the maps round the cycles of each length, taken together."""
    both_ways = torch.cat([maps, maps.mT])
    slots = cycles.edges + len(maps) * (cycles.signs < 0)
    for length in np.unique(cycles.lengths):
        firsts = cycles.offsets[:-1][cycles.lengths == length]
        places = torch.as_tensor(slots[firsts + np.arange(length)[:, None]].ravel(), device=maps.device)
        product, *factors = both_ways.index_select(0, places).unflatten(0, (int(length), -1)).unbind()
        for factor in factors:
            product = factor @ product
        yield product


def optimise(
    choice: Choice, initial: Floats, *, strength: float, steps: int, batch: int, device: str, seed: int
) -> Floats:
    """The rotations nearest the (m, k, k) maps that minimise

        sum over e of |X_e - initial_e| + |X_e^T X_e - I|  +  strength * sum over c of w_c |X_c - I|,

    where X_c is the product round c. Unsquared Frobenius norms let a wrong map give way entirely. Each
    step draws `batch` cycles by weight, as `cycle_loss` does.
    """
    rng = np.random.default_rng(seed)
    start = torch.tensor(initial, dtype=torch.float32, device=device)
    maps = start.clone().requires_grad_()
    identity = torch.eye(start.shape[1], device=device)
    optimiser = torch.optim.Adam([maps], RATE, betas=MOMENTA)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    total_weight = float(choice.weights.sum())
    for _ in trange(steps, desc="optimising", disable=None, leave=False):
        drawn = choice.cycles.take(rng.choice(len(choice.cycles), batch, p=choice.weights / total_weight))
        loss = _norms(maps - start) + _norms(maps.mT @ maps - identity)
        for products in _products_round(drawn, maps):
            loss = loss + strength * total_weight / batch * _norms(products - identity)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return nearest_rotation(maps.detach().cpu().numpy())
