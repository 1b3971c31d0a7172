"""Spectral refinement: ZoomOut (Melzi et al., 2019), with the maps of both directions in one estimate."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from geometry.arrays import Floats, Ints

ROWS_AT_ONCE = 128
"""So many rows of the table of distances stay in the processor's cache."""


@dataclass(frozen=True, eq=False, repr=False)
class Links:
    """The target's point for each of the source's (`forward`), and the reverse (`backward`)."""

    forward: Ints
    backward: Ints

    def reversed(self) -> Links:
        return Links(self.backward, self.forward)


def nearest_rows(queries: Floats, rows: Floats) -> Ints:
    """The nearest of the rows (n, k) to each query (p, k). Past a few dimensions, no tree beats this."""
    # |q - r|^2 / 2 = |r|^2 / 2 - q . r, but for a term that is the same for every r.
    table = np.vstack([-rows.T, np.square(rows).sum(axis=1) / 2], dtype=np.float32)
    padded = np.hstack([queries, np.ones((len(queries), 1))], dtype=np.float32)
    blocks = range(0, len(padded), ROWS_AT_ONCE)
    return np.concatenate([(padded[start : start + ROWS_AT_ONCE] @ table).argmin(axis=1) for start in blocks])


def nearest_links(ours: Floats, theirs: Floats) -> Links:
    """The nearest neighbours, both ways, between two sets of rows."""
    return Links(nearest_rows(ours, theirs), nearest_rows(theirs, ours))


def rotation_for(covariance: Floats) -> Floats:
    """The orthogonal matrix nearest each of (..., k, k)."""
    left, _, right = np.linalg.svd(covariance)
    return left @ right


def linked_covariance(functions: tuple[Floats, Floats], areas: tuple[Floats, Floats], links: Links) -> Floats:
    """(k, k) the integral of F' G at linked points, once over the source and once over the target."""
    ours, theirs = functions
    return (ours.T * areas[0]) @ theirs[links.forward] + (ours[links.backward].T * areas[1]) @ theirs


def zoom_out(
    functions: tuple[Floats, Floats], areas: tuple[Floats, Floats], links: Links, sizes: Iterable[int]
) -> Links:
    """For each size k, fit the k x k rotation C that best takes the source's eigenfunctions F to the
    target's G at linked points, and link the nearest rows of F C and G anew."""
    for size in sizes:
        ours = functions[0][:, :size]
        theirs = functions[1][:, :size]
        covariance = linked_covariance((ours, theirs), areas, links)
        links = nearest_links(ours @ rotation_for(covariance), theirs)
    return links
