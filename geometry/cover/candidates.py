"""The covers that are worth trying on one surface. A type leaves the gluing open, and a gluing the order."""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Ints
from geometry.cover.gluings import as_gluing, shortlist
from hurwitz import Gluing, Ramification


@dataclass(frozen=True, eq=False)
class Candidate:
    """Permutation i of the `gluing` acts at the vertex `points[i]`."""

    gluing: Gluing
    points: Ints

    def places(self, walk: Ints) -> list[int]:
        """Where each point comes in `walk`, the order round the cut."""
        return [walk.tolist().index(point) for point in self.points.tolist()]

    def in_walk_order(self, walk: Ints) -> Gluing:
        """The gluing, with each permutation moved to its point's place in `walk`.

        A rotation of the tuple and braid moves do it; both keep the product, the group and the cycle types.
        """
        places = self.places(walk)
        first = places.index(0)
        places = places[first:] + places[:first]
        gluing = Gluing(self.gluing.permutations[first:] + self.gluing.permutations[:first])
        for end in reversed(range(len(places))):
            for i in range(end):
                if places[i] > places[i + 1]:
                    places[i], places[i + 1] = places[i + 1], places[i]
                    gluing = gluing.braid(i)
        return gluing


def gluings_to_try(wanted: Gluing | Ramification) -> list[Gluing]:
    """A type's measured gluings, most useful first; or the one that was given, or that the tables have."""
    measured = shortlist(wanted) if isinstance(wanted, Ramification) else []
    return measured or [as_gluing(wanted)]


def listed(gluings: list[Gluing], points: Ints) -> list[Candidate]:
    """Each gluing, on the points as they come."""
    return [Candidate(gluing, points) for gluing in gluings]


def reordered(gluings: list[Gluing], points: Ints, count: int, seed: int) -> list[Candidate]:
    """Random gluings of the list, on the points in random orders.

    Every other order only starts the walk elsewhere. That keeps what made a gluing good, which among
    many points a shuffle seldom does.
    """
    generator = np.random.default_rng(seed)
    candidates = []
    for number in range(count):
        gluing = gluings[generator.integers(len(gluings))]
        order = (
            np.roll(points, generator.integers(len(points))) if number % 2 else generator.permutation(points)
        )
        candidates.append(Candidate(gluing, order))
    return candidates


def twisted(gluings: list[Gluing], points: Ints, count: int, seed: int) -> list[Candidate]:
    """Random gluings of the list, twisted at random, on points whose order the user has fixed.

    Exchanging two neighbours twice gives another cover, in which each point keeps its cycle type.
    """
    generator = np.random.default_rng(seed)
    candidates = []
    for _ in range(count):
        gluing = gluings[generator.integers(len(gluings))]
        for i in generator.integers(len(points) - 1, size=len(points)).tolist():
            gluing = gluing.braid(i).braid(i)
        candidates.append(Candidate(gluing, points))
    return candidates
