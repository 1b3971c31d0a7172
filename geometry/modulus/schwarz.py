"""The harmonic map of a cover, by Schwarz's alternating method on overlapping discs.

The unknowns are the values G at some samples on each rim, on every sheet. Each sample lies deep inside
another disc, where Poisson's formula P gives the same value from that disc's rim: G = P G + c. The constants
c hold the lattice vectors. The series are in each branch point's own root, so singularities cost nothing,
and the error falls geometrically with the number of samples.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.linalg import LinearOperator, bicgstab, splu

from geometry.arrays import Complexes, Ints
from geometry.modulus.charts import Charts, poisson_weights, rim_angles
from hurwitz.errors import TooLarge

MAX_UNKNOWNS = 1_500_000
"""Discs times samples times the degree. The memory is then about two gigabytes."""

_MAX_ITERATIONS = 500


@dataclass(frozen=True, eq=False)
class Poisson:
    """The linear map from the values on all rims, (discs * samples, d), to G at p points, (p, d).

    Attributes:
        unbranched: (p, discs * samples) the weights on a sheet that does not branch.
        branched: For each of `Charts.cycles`, the flat places of its values on the rim, (r, samples, cycles),
            and at its points, (r, points, cycles), and their `poisson_weights`.
    """

    unbranched: csr_array
    branched: list[tuple[Ints, Ints, Complexes]]

    def __call__(self, rims: Complexes) -> Complexes:
        values = (self.unbranched @ rims.view(float)).view(complex)
        for on_rim, inside, weights in self.branched:
            parts = np.fft.fft(rims.take(on_rim), axis=0)
            values.put(inside, np.fft.ifft(weights @ parts, axis=0))
        return values


def poisson(charts: Charts, samples: int, discs: Ints, logs: Complexes) -> Poisson:
    """Poisson's formula at the points with these values of log(zeta), in these discs."""
    weights = poisson_weights(logs, samples, 1)[0].real
    columns = discs[:, None] * samples + np.arange(samples)
    row_starts = np.arange(len(discs) + 1) * samples
    shape = (len(discs), len(charts.discs) * samples)
    unbranched = csr_array((weights.ravel(), columns.ravel(), row_starts), shape=shape)
    branched: list[tuple[Ints, Ints, Complexes]] = []
    degree = charts.slits.degree
    for disc, cycles in charts.cycles:
        rim = np.arange(disc * samples, (disc + 1) * samples)
        points = np.flatnonzero(discs == disc)
        on_rim, inside = (degree * rows[:, None] + cycles.T[:, None] for rows in (rim, points))
        branched.append((on_rim, inside, poisson_weights(logs[points], samples, cycles.shape[1])))
    return Poisson(unbranched, branched)


def check_unknowns(charts: Charts, samples: int) -> None:
    """Refuse a system that is past `MAX_UNKNOWNS`."""
    degree = charts.slits.degree
    size = len(charts.discs) * samples * degree
    if size > MAX_UNKNOWNS:
        raise TooLarge(
            f"{degree} sheets over {len(charts.slits.points) + 1} branch points need {size:,} unknowns, "
            f"and the limit is {MAX_UNKNOWNS:,}"
        )


def harmonic_rims(charts: Charts, samples: int, tolerance: float) -> Complexes:
    """(discs, samples, d) the harmonic map on the rims, to within a relative residual."""
    count = len(charts.discs)
    degree = charts.slits.degree
    size = count * samples * degree
    check_unknowns(charts, samples)
    own_discs = np.repeat(np.arange(count), samples)
    own_logs = np.tile(1j * rim_angles(samples), count)
    own_sheets, own_constants = charts.locate(own_discs, own_logs)
    other_discs, other_logs = charts.discs.deepest(charts.discs.points(own_discs, own_logs))
    other_sheets, other_constants = charts.locate(other_discs, other_logs)

    # Where, in the other disc's (p, d) values, each unknown's point of the cover is.
    same_sheet = np.take_along_axis(other_sheets.argsort(axis=1), own_sheets, axis=1)
    partners = (same_sheet + degree * np.arange(len(same_sheet))[:, None]).ravel()
    constants = own_constants.ravel() - other_constants.take(partners)
    inside = poisson(charts, samples, other_discs, other_logs)

    def left_side(rims: Complexes) -> Complexes:
        """G - P G. Adding the mean picks one of the solutions, which differ by constants."""
        return rims - inside(rims.reshape(-1, degree)).take(partners) + rims.mean()

    nodes = charts.nodes()
    coarse = _coarse_correction(nodes[own_discs].ravel(), nodes[other_discs].take(partners))
    system = LinearOperator((size, size), left_side, dtype=complex)
    rims, unfinished = bicgstab(system, constants, rtol=tolerance, maxiter=_MAX_ITERATIONS, M=coarse)
    if unfinished:
        raise TooLarge("the harmonic map did not converge: the cover's cycles are too long")
    return rims.reshape(count, samples, degree)


def _coarse_correction(own: Ints, other: Ints) -> LinearOperator:
    """A preconditioner that solves exactly for a constant on each disc of the cover.

    Alternating passes news from a disc only to its neighbours; with this, the number of iterations does not
    grow with the cover. Each unknown lies on the rim of disc `own`, and takes its value from disc `other`.
    """
    size = len(own)
    count = own.max() + 1
    sums = csr_array((np.ones(size), (own, np.arange(size))), (count, size))
    from_other = csr_array((np.ones(size), (np.arange(size), other)), (size, count))
    laplacian = sums @ (sums.T - from_other)
    pin = csr_array(([laplacian[0, 0]], ([0], [0])), laplacian.shape)
    factor = splu(csc_array(laplacian + pin))

    def correct(residual: Complexes) -> Complexes:
        """r + P c, where the constants c make the sum of r - (c - P c) zero on every rim."""
        constants = factor.solve(sums @ residual.view(float).reshape(-1, 2)) @ (1, 1j)
        return residual + constants.take(other)

    return LinearOperator((size, size), correct, dtype=complex)
