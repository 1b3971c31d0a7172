"""The cover over each disc: which sheets meet there, and the series of a harmonic function on them.

Over a disc, G_s is H_s continued from zeta = 1, plus an offset that makes a whole turn take G_s exactly to
G_mu(s), where mu is the monodromy of the rim. On a cycle s_0, ..., s_(r-1) of mu,

    G_(s_t)(rho e^(i theta)) = sum of c_nu rho^|nu| e^(i nu (theta + 2 pi t)),  over nu in Z / r.

A Fourier transform along the cycle parts this by the fraction of nu, and one round the rim finds each c_nu.
"""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from geometry.arrays import Complexes, Floats, Ints
from geometry.modulus.discs import Discs, covering_discs
from geometry.modulus.slits import Slits
from hurwitz import permutations as perm

_CORNERS = np.linspace(0, 1, 7)[:, None]
"""Of a polygon that follows an arc. Chords of 60 degrees stay clear of all other branch points."""


@dataclass(frozen=True, eq=False)
class Charts:
    """A cover, seen over each of n discs.

    Attributes:
        offsets: (n, d) what is added to each continued H_s.
        cycles: For each disc and each length r > 1, the disc and its cycles of that length, (cycles, r).
        pole: The cycle over infinity at which a cover of genus 0 has its pole; else empty.
    """

    slits: Slits
    discs: Discs
    offsets: Complexes
    cycles: list[tuple[int, Ints]]
    pole: list[int]

    def nodes(self) -> Ints:
        """(n, d) the number of the disc of the cover that each sheet over each disc belongs to."""
        names = np.arange(self.offsets.size).reshape(self.offsets.shape)
        for disc, cycles in self.cycles:
            names[disc, cycles] = names[disc, cycles[:, :1]]
        return np.unique(names.ravel(), return_inverse=True)[1].reshape(names.shape)

    def locate(self, discs: Ints, logs: Complexes) -> tuple[Ints, Complexes]:
        """At p points, the sheets t and the constants c, both (p, d), for which G_s = H_t + c."""
        sheets, shifts = self.slits.follow(self.discs.points(discs, _CORNERS * logs))
        shifts += self.offsets[discs]
        if self.pole:
            # The pole zeta^(-1 / r) is taken out, which leaves G harmonic.
            outer = np.flatnonzero(self.discs.powers[discs] < 0)
            turns = 2j * np.pi * np.arange(len(self.pole))
            shifts[outer[:, None], self.pole] -= np.exp(-(logs[outer, None] + turns) / len(self.pole))
        return sheets, shifts


def charts_of(slits: Slits, *, with_pole: bool) -> Charts:
    """Cover the sphere with discs, and go once round each."""
    discs = covering_discs(slits.points)
    at_infinity = len(slits.points)
    branched = np.arange(at_infinity + 1)
    monodromies, shifts = slits.follow(discs.points(branched, _CORNERS * 2j * np.pi))
    offsets = np.zeros((len(discs), slits.degree), complex)
    by_length = []
    for disc, monodromy in enumerate(monodromies.tolist()):
        for length, alike in groupby(sorted(perm.cycles(monodromy), key=len), len):
            if length > 1:
                cycles = np.array(list(alike))
                offsets[disc, cycles[:, 1:]] = shifts[disc, cycles[:, :-1]].cumsum(axis=1)
                by_length.append((disc, cycles))
    pole = max(perm.cycles(monodromies[at_infinity].tolist()), key=len) if with_pole else []
    return Charts(slits, discs, offsets, by_length, pole)


def rim_angles(samples: int) -> Floats:
    """(samples,) evenly spaced angles between -pi and pi."""
    return 2 * np.pi * (np.arange(samples) + 0.5) / samples - np.pi


def poisson_weights(logs: Complexes, samples: int, length: int) -> Complexes:
    """(length, p, samples) the weight of each value on the rim in the value at each of p points inside.

    For each fraction of a cycle of this length, it is the mean of rho^|nu| e^(i nu (theta - angle)) over
    the `samples` frequencies nu that are nearest to 0.
    """
    angles = rim_angles(samples)
    whole = np.arange(samples // 2)
    fraction = np.arange(length)[:, None, None] / length
    inside = logs[:, None]
    # nu = fraction + n gives zeta^nu for n >= 0, and the conjugate of zeta^-nu for n < 0.
    holomorphic = np.exp(inside * whole) @ np.exp(-1j * np.outer(whole, angles)) / samples
    rising = np.exp(fraction * inside) * np.exp(-1j * fraction * angles)
    falling = np.exp((1 - fraction) * inside.conj()) * np.exp(1j * (1 - fraction) * angles)
    return rising * holomorphic + falling * holomorphic.conj()
