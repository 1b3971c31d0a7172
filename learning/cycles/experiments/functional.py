"""Functional maps (Ovsjanikov et al., 2012): pairwise estimates, and their joint optimisation.

The map of an edge u -> v is a square matrix X that takes coefficients in u's Laplace-Beltrami basis
to coefficients in v's. Maps are kept near rotations, so a transpose serves as the inverse.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import linalg, sparse
from tqdm import trange

from geometry.arrays import Bools, Floats, Ints
from geometry.io import read_mesh
from geometry.laplacian import cotangent_matrix, eigenbasis
from geometry.mesh import Mesh
from hurwitz.batch_files import content_key
from hurwitz.errors import InputError
from hurwitz.files import atomic
from learning.cycles.choice import Choice

CACHE_VERSION = 1
EIGENPAIRS = 80
BANDS = 16


@dataclass(frozen=True, eq=False)
class Shape:
    """A mesh of unit area with (n,) vertex areas, and its (k,) eigenvalues and (n, k) eigenfunctions."""

    mesh: Mesh
    areas: Floats
    values: Floats
    functions: Floats


def solid(areas: Floats) -> Bools:
    """The faces that are large enough to have cotangents."""
    return areas > 1e-12 * areas.sum()


def load_shape(path: Path, cache: Path) -> Shape:
    """Read a mesh. Its eigenbasis is kept in `cache` under a digest of the file."""
    raw = read_mesh(path)
    mesh = Mesh(raw.vertices / np.sqrt(raw.areas.sum()), raw.faces[solid(raw.areas)])
    stiffness, areas = cotangent_matrix(mesh)
    if len(areas) <= 2 * EIGENPAIRS or sparse.csgraph.connected_components(stiffness, directed=False)[0] > 1:
        raise InputError(
            f"{path}: functional maps need one connected piece of over {2 * EIGENPAIRS} vertices"
        )
    stored = cache / "eigenbases" / f"{content_key(path, (CACHE_VERSION, EIGENPAIRS))}.npz"
    if not stored.exists():
        values, functions = eigenbasis(stiffness, areas, EIGENPAIRS)
        with atomic(stored) as partial:
            np.savez(partial, values=values, functions=functions.astype(np.float32))
    with np.load(stored) as arrays:
        return Shape(mesh, areas, arrays["values"], arrays["functions"])


@dataclass(frozen=True, eq=False)
class Description:
    """What a map should preserve: (k,) eigenvalues, (k, p) descriptors, and (2p, k, k) operators."""

    values: Floats
    descriptors: Floats
    operators: Floats


def describe(shape: Shape, size: int) -> Description:
    """Wave kernel signatures, products with them (Nogneng and Ovsjanikov, 2017), and the operators
    g -> df ^ dg, which tell a shape from its mirror image (Ren et al., 2018)."""
    centres = np.geomspace(8, 800, BANDS)
    bands = np.exp(-(np.log(shape.values[1:, None] / centres) ** 2) / 0.15) + 1e-12
    waves = shape.functions[:, 1:] ** 2 @ (bands / bands.sum(axis=0))
    waves = (waves / np.sqrt(shape.areas @ waves**2)).astype(np.float32)
    basis, faces = np.ascontiguousarray(shape.functions[:, :size]), shape.mesh.faces
    dual = basis.T * shape.areas.astype(np.float32)
    products = np.stack([(dual * wave) @ basis for wave in waves.T])
    middles = basis[faces].mean(axis=1).T
    sides, rises = (values[faces[:, 1:].T] - values[faces[:, 0]] for values in (basis, waves))
    turns = np.stack(
        [(middles * a) @ sides[1] - (middles * b) @ sides[0] for a, b in rises.transpose(2, 0, 1)]
    )
    operators = [part / np.linalg.norm(part) for part in (products, turns)]
    return Description(shape.values[:size], dual @ waves, np.concatenate(operators).astype(float))


def nearest_rotation(matrices: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrices)
    return left @ right


def estimate(source: Description, target: Description) -> Floats:
    """The map that best preserves descriptors and commutes with operators: one linear system in k^2."""
    size, identity = len(source.values), np.eye(len(source.values))
    before, after = source.operators, target.operators
    cross = np.tensordot(after, before, (0, 0)).transpose(0, 2, 1, 3).reshape(size**2, size**2)
    own = np.tensordot(before, before, ((0, 2), (0, 2)))
    scale = 0.3 / np.sum(source.descriptors**2)
    system = np.kron(identity, own + scale * source.descriptors @ source.descriptors.T) - cross - cross.T
    system += np.kron(np.tensordot(after, after, ((0, 1), (0, 1))), identity)
    roots = [np.sqrt(np.abs(shape.values) / shape.values[-1]) for shape in (target, source)]
    system[np.diag_indices(size**2)] += 1e-6 + 25 / size * np.subtract.outer(*roots).ravel() ** 2
    wanted = scale * target.descriptors @ source.descriptors.T
    return linalg.cho_solve(linalg.cho_factor(system), wanted.ravel()).reshape(size, size)


def matches(source: Shape, target: Shape, matrix: Floats, points: Ints) -> Ints:
    """The target's vertex for each of these source vertices: the nearest in the aligned bases."""
    candidates = target.functions[:, : len(matrix)]
    moved = source.functions[points, : len(matrix)] @ matrix.T.astype(np.float32)
    return ((candidates**2).sum(axis=1) - 2 * moved @ candidates.T).argmin(axis=1)


def optimise(
    choice: Choice, initial: Floats, *, strength: float, steps: int, batch: int, device: str, seed: int
) -> Floats:
    """Minimise the sum of |X_e - initial_e| and strength * w_c |product round c - I|, in Frobenius norm.

    Unsquared norms let a wrong map give way entirely. This is `cycle_loss` for linear maps, with a
    batch's products taken together.
    """
    rng, start = np.random.default_rng(seed), torch.tensor(initial, dtype=torch.float32, device=device)
    maps, identity = start.clone().requires_grad_(), torch.eye(start.shape[1], device=device)
    optimiser = torch.optim.Adam([maps], 0.03, betas=(0.8, 0.95))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)

    def norms(differences: torch.Tensor) -> torch.Tensor:
        return (differences.square().sum(dim=(1, 2)) + 0.01).sqrt()

    for _ in trange(steps, desc="optimising", disable=None, leave=False):
        drawn = choice.cycles.take(
            rng.choice(len(choice.cycles), batch, p=choice.weights / choice.weights.sum())
        )
        both = torch.cat([maps, maps.mT])
        slots = drawn.edges + len(maps) * (drawn.signs < 0)
        loss = norms(maps - start).sum() + norms(maps.mT @ maps - identity).sum()
        for length in np.unique(drawn.lengths):
            firsts = drawn.offsets[:-1][drawn.lengths == length]
            places = torch.as_tensor(slots[firsts + np.arange(length)[:, None]].ravel(), device=device)
            product, *factors = both.index_select(0, places).unflatten(0, (int(length), -1)).unbind()
            for factor in factors:
                product = factor @ product
            loss = loss + strength * choice.weights.sum() / batch * norms(product - identity).sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return nearest_rotation(maps.detach().cpu().numpy())
