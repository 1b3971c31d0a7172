"""The conformal map w of a cover onto C / lattice (genus 1), or onto the plane and infinity (genus 0).

A harmonic map h onto C / Z[i] is an affine function of w. So one number m makes h - m conj(h) holomorphic,
and that is w. Its periods are 1 - m and i (1 + m).
"""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Complexes, Ints
from geometry.modulus.charts import Charts, charts_of, rim_angles
from geometry.modulus.discs import CORE
from geometry.modulus.invariants import reduced_periods
from geometry.modulus.schwarz import harmonic_rims, poisson
from geometry.modulus.slits import slit_planes
from hurwitz import Gluing

_RESIDUAL_SHARE = 1e-3
"""The linear solve's tolerance, beside the error of truncation."""

_LEAST_RESIDUAL = 1e-13

_CENTRE = -1e6
"""A value of log(zeta) at which every root of zeta is zero."""


@dataclass(frozen=True, eq=False)
class Uniformisation:
    """The map w. It takes one value on each slit plane, and those of different sheets meet modulo periods.

    Attributes:
        charts: The cover.
        rims: (discs, samples, d) the harmonic map h.
        shear: The number m.
    """

    charts: Charts
    rims: Complexes
    shear: complex

    @property
    def periods(self) -> tuple[complex, complex]:
        """The reduced basis of the lattice: the second over the first is tau."""
        return reduced_periods(1 - self.shear, 1j * (1 + self.shear))

    def __call__(self, points: Complexes) -> Complexes:
        """(p, d) w on every sheet, over p points that are not branch points."""
        discs, logs = self.charts.discs.deepest(points)
        return self._values(discs, logs, logs)

    def over_branch_points(self) -> Complexes:
        """(k, d) the limit of w on every sheet, from straight above each branch point.

        At the pole of a cover of genus 0 it has no meaning.
        """
        discs = np.arange(len(self.charts.slits.points) + 1)
        scales = self.charts.discs.scales[discs]
        above = np.asarray(self.charts.discs.powers[discs] * np.log(1j * abs(scales) / scales), complex)
        return self._values(discs, above, above + _CENTRE)

    def _values(self, discs: Ints, path_ends: Complexes, logs: Complexes) -> Complexes:
        _, samples, degree = self.rims.shape
        sheets, constants = self.charts.locate(discs, path_ends)
        local = poisson(self.charts, samples, discs, logs)(self.rims.reshape(-1, degree)) - constants
        harmonic = np.take_along_axis(local, sheets.argsort(axis=1), axis=1)
        return harmonic - self.shear * harmonic.conj()


def cover_charts(gluing: Gluing, points: Complexes) -> Charts:
    """Prepare a valid gluing of genus 0 or 1, over k - 1 finite points and infinity."""
    return charts_of(slit_planes(gluing, points), with_pole=gluing.genus == 0)


def uniformise(charts: Charts, samples: int) -> Uniformisation:
    """Solve with an even number of samples on each rim. Two more multiply the error by `CORE`."""
    tolerance = max(_RESIDUAL_SHARE * CORE ** (samples / 2), _LEAST_RESIDUAL)
    rims = harmonic_rims(charts, samples, tolerance)
    return Uniformisation(charts, rims, 0j if charts.pole else _shear(charts, rims))


def _shear(charts: Charts, rims: Complexes) -> complex:
    """The m for which h - m conj(h) has no term in conj(zeta), by least squares over the plain discs."""
    plain = rims[len(charts.slits.points) + 1 :]
    wave = np.exp(1j * rim_angles(rims.shape[1]))
    of_map = wave @ plain
    of_conjugate = wave @ plain.conj()
    return complex(np.vdot(of_conjugate, of_map) / np.vdot(of_conjugate, of_conjugate))
