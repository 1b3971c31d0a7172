"""The order in which a type's factors are searched, and the braid that restores the order asked for."""

import numpy as np

from hurwitz.counting.characters import centraliser_order, class_size
from hurwitz.enumeration import stacks
from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition
from hurwitz.ramification import Ramification

MAX_DEGREE = 1000
MAX_POINTS = 1000

_SMALL_CLASS = 2000
"""Classes up to this size are searched at no cost worth a braid, so they count as equal."""


class Plan:
    """Identities are left out. The first and the last factor cost nothing, so the largest classes go there.

    Attributes:
        type: The type, in the order asked for.
        partitions: Three or more, in the order searched.
        places: Where in the type the factors other than identities are.
        turn: How many factors go from the front of a tuple that was found to its back.
        swaps: The places of the braid moves that then put it in order.
    """

    def __init__(self, ramification: Ramification) -> None:
        check_searchable(ramification)
        self.type = ramification
        self.places = [place for place, parts in enumerate(ramification.partitions) if parts[0] > 1]
        wanted = [ramification.partitions[place] for place in self.places]
        wanted += [(1,) * ramification.degree] * (3 - len(wanted))
        order = _search_order(wanted)
        self.partitions = [wanted[place] for place in order]
        # Turning the tuple round keeps its product one, and costs no braid moves.
        turns = (0, order.index(0), len(order) - 1) if order != sorted(order) else (0,)
        swaps = {turn: sorting_swaps(order[turn:] + order[:turn]) for turn in turns}
        self.turn = min(swaps, key=lambda turn: len(swaps[turn]))
        self.swaps = swaps[self.turn]

    def restore(self, tuples: stacks.Array) -> stacks.Array:
        """(n, k, d) gluings of the type, from tuples in the order searched."""
        if self.turn or self.swaps:
            tuples = np.roll(tuples, -self.turn, axis=1)
        for place in self.swaps:
            stacks.braid(tuples, place)
        if len(self.places) == self.type.points == tuples.shape[1]:
            return tuples
        whole = np.empty((len(tuples), self.type.points, self.type.degree), tuples.dtype)
        whole[:] = np.arange(self.type.degree)
        whole[:, self.places] = tuples[:, : len(self.places)]
        return whole


def is_searchable(ramification: Ramification) -> bool:
    """Whether a type is within the limits of every search."""
    return ramification.degree <= MAX_DEGREE and ramification.points <= MAX_POINTS


def check_searchable(ramification: Ramification) -> None:
    """Refuse a type that is not."""
    if not is_searchable(ramification):
        raise TooLarge(f"too large to search: the limits are degree {MAX_DEGREE} and {MAX_POINTS} points")


def _search_order(partitions: list[Partition]) -> list[int]:
    sizes = {partition: max(class_size(partition), _SMALL_CLASS) for partition in set(partitions)}
    descending = sorted(range(len(partitions)), key=lambda place: -sizes[partitions[place]])
    if len(set(sizes.values())) == 1:
        return descending
    first, last, *middle = descending
    # A small class seldom meets the last one, so all that was searched before it would be dead ends.
    if class_size(partitions[middle[-1]]) < 2 * centraliser_order(partitions[last]):
        middle.reverse()
    return [first, *middle, last]


def sorting_swaps(order: list[int]) -> list[int]:
    """The places of the swaps of neighbours that an insertion sort makes. The list is sorted in place."""
    swaps = []
    for end in range(1, len(order)):
        for place in range(end, 0, -1):
            if order[place - 1] < order[place]:
                break
            order[place - 1], order[place] = order[place], order[place - 1]
            swaps.append(place - 1)
    return swaps
