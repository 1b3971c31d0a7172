"""The enumeration's search, with all but a few random branches cut off at each step."""

from typing import NamedTuple

import numpy as np

from hurwitz.enumeration.automaton import Heads, to_edges
from hurwitz.enumeration.backtrack import Backtrack
from hurwitz.enumeration.plan import Plan
from hurwitz.enumeration.states import first_state
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification

_MAX_COMPARED = 8_000_000
"""Finished factors times the degree squared, which is the memory that comparing their roots takes."""


class Beam(NamedTuple):
    """What one search came to. If no branch had to be cut, finding no gluing proves that there is none."""

    gluing: Gluing | None
    exhaustive: bool


def beam_search(ramification: Ramification, width: int, seed: int) -> Beam:
    """Search for one gluing, keeping at most `width` partial tuples."""
    plan = Plan(ramification)
    degree = ramification.degree
    rng = np.random.default_rng([seed, width])
    exhaustive = True
    state = first_state(plan.partitions[0])
    heads = Heads(state[:, :1], state)
    for layer in range(1, len(plan.partitions) - 1):
        search = Backtrack(heads.state, plan.partitions[layer:])
        nodes = search.start()
        for level in range(degree):
            moves = search.moves(nodes, level)
            most = width if level < degree - 1 else min(width, _MAX_COMPARED // degree**2)
            if len(moves.node) > most:
                moves = moves.select(rng.choice(len(moves.node), most, replace=False))
                exhaustive = False
            if not len(moves.node):
                return Beam(None, exhaustive)
            nodes = search.make(nodes, moves)
        found = search.finish(nodes)
        if not len(found.state):
            return Beam(None, exhaustive)
        heads = heads.follow(found.state, to_edges(search, found))
    return Beam(Gluing(plan.restore(heads.factors[:1])[0].tolist()), exhaustive)
