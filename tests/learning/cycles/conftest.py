import numpy as np
import pytest
from scipy import linalg


@pytest.fixture(scope="session")
def eigenvalues():
    """The spectrum of H on its range, from plain lists and dense algebra alone."""

    def compute(edges, cycles, weights, measured=()):
        names = {name: index for index, name in enumerate({end for edge in edges for end in edge})}
        incidence = np.zeros((len(names), len(edges)))
        vectors = np.zeros((len(cycles), len(edges)))
        for index, (tail, head) in enumerate(edges):
            incidence[names[tail], index] -= 1
            incidence[names[head], index] += 1
        for vector, cycle in zip(vectors, cycles, strict=True):
            starts = [edges[edge][sign < 0] for edge, sign in cycle]
            assert [edges[edge][sign > 0] for edge, sign in cycle] == starts[1:] + starts[:1]
            assert len(set(starts)) == len(starts)
            for edge, sign in cycle:
                vector[edge] = sign
        units = np.eye(len(edges))[list(measured)]
        basis = linalg.orth(np.hstack([linalg.null_space(incidence), units.T]), rcond=1e-9)
        return np.linalg.eigvalsh(basis.T @ ((vectors.T * weights) @ vectors + units.T @ units) @ basis)

    return compute
