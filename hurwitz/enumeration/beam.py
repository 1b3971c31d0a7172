"""The enumeration's search, with all but a few random branches cut off at each step."""

import numpy as np

from hurwitz.enumeration.automaton import Heads, to_edges
from hurwitz.enumeration.backtrack import Backtrack
from hurwitz.enumeration.classes import Plan
from hurwitz.enumeration.states import first_state
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification


def beam_search(kind: Ramification, width: int, seed: int) -> tuple[Gluing | None, bool]:
    """A gluing, if one was found, and whether no branch had to be cut."""
    plan, rng, exhaustive = Plan(kind), np.random.default_rng([seed, width]), True
    state = first_state(plan.partitions[0])
    heads = Heads(state[:, :1], state)
    for layer in range(1, len(plan.partitions) - 1):
        search = Backtrack(heads.state, plan.partitions[layer:])
        nodes = search.start()
        for level in range(kind.degree):
            moves = search.moves(nodes, level)
            # The symmetries of a finished factor take memory as the degree squared.
            most = width if level < kind.degree - 1 else min(width, 8_000_000 // kind.degree**2)
            if moves.shape[1] > most:
                moves, exhaustive = moves[:, rng.choice(moves.shape[1], most, replace=False)], False
            if not moves.size:
                return None, exhaustive
            nodes = search.make(nodes, moves)
        if not len((found := search.finish(nodes)).state):
            return None, exhaustive
        heads = heads.follow(found.state, to_edges(heads.state, found, search.closing))
    return Gluing(plan.restore(heads.factors[:1])[0].tolist()), exhaustive
