"""How the braid group moves the classes of covers: the components of a Hurwitz space."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from hurwitz.coercion import GluingLike, to_gluing
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import InputError
from hurwitz.gluing import Gluing
from hurwitz.groups.codes import class_codes, has_orbits_of
from hurwitz.groups.curves import HurwitzCurve, hurwitz_curves
from hurwitz.groups.finite.conjugacy import places_in
from hurwitz.groups.finite.group import Group, first_places, orbit_numbers
from hurwitz.groups.monodromy import Monodromy, identify_all
from hurwitz.groups.words import Colours, Word, braided, generating_pairs, twist_word
from hurwitz.ramification import Ramification

if TYPE_CHECKING:
    import networkx

Moves = dict[tuple[int, int], Array]

_NOTEBOOK_ROWS = 50


@dataclass(frozen=True, eq=False, repr=False)
class BraidOrbits:
    """Classes of covers, and their braid orbits. Orbits are numbered in order of their first class.

    Pure braids return every branch point to its place. Full braids may also exchange points that have the
    same partition, or in a given group the same conjugacy class, so that the type stays in its order.

    Attributes:
        type: The ramification type.
        classes: (n, k, d) 0-based images: one tuple from each class.
        colours: A value for each point, which is equal for points that may be exchanged.
        within: The group whose conjugates of a tuple make a class, or None for S_d.
        codes: (n,) values that name the classes.
        twists: The full moves.

    Examples:
        >>> from hurwitz import braid_orbits
        >>> orbits = braid_orbits("[[1^2,3]^5]")
        >>> orbits
        <BraidOrbits of [[1^2,3]^5]: 342 classes in 2 orbits>
        >>> orbits.full_sizes, orbits.groups[0].name
        ([126, 216], 'A5')
    """

    type: Ramification
    classes: Array
    colours: Colours
    within: Group | None
    codes: Array
    twists: Moves

    @cached_property
    def pure(self) -> Array:
        """(n,) the pure orbit of each class."""
        return orbit_numbers(len(self.classes), list(self.moves(pure=True).values()))

    @cached_property
    def full(self) -> Array:
        """(n,) the full orbit of each class."""
        return orbit_numbers(
            len(self.classes), [self.twists[pair] for pair in generating_pairs(self.colours)]
        )

    @property
    def pure_sizes(self) -> list[int]:
        """The sizes of the pure orbits, in increasing order."""
        return sorted(np.bincount(self.pure).tolist())

    @property
    def full_sizes(self) -> list[int]:
        """The sizes of the full orbits, in increasing order."""
        return sorted(np.bincount(self.full).tolist())

    @cached_property
    def groups(self) -> list[Monodromy]:
        """The monodromy group of each full orbit. Braids do not change it."""
        return identify_all(self.classes[first_places(self.full)])

    @cached_property
    def curves(self) -> list[HurwitzCurve]:
        """The reduced Hurwitz curve of each full orbit. Only covers with four branch points have one."""
        if self.type.points != 4:
            raise InputError(f"a Hurwitz curve needs four branch points, and the type has {self.type.points}")
        return hurwitz_curves(self)

    def gluing(self, index: int) -> Gluing:
        """The tuple of the class with this `index`."""
        return Gluing(self.classes[index].tolist())

    def index(self, gluing: GluingLike) -> int:
        """The number of the class of a `gluing`, which may be its text."""
        gluing = to_gluing(gluing, self.type.degree)
        group = self.within or Group(gluing.permutations)
        is_connected = self.within is not None or group.is_transitive
        if gluing.type != self.type or not gluing.is_product_one or not is_connected:
            raise InputError(f"the tuple is not a valid gluing of type {self.type}")
        stack = gluing.array[None].astype(self.classes.dtype)
        is_inside = self.within is None or (group.contains(stack[0]).all() and has_orbits_of(stack, group)[0])
        if is_inside and len(self.classes):
            (place,) = places_in(self.codes[self._order], class_codes(stack, self.within).codes)
            if place >= 0:
                return int(self._order[place])
        raise InputError("the tuple has the right type, but is in none of these classes")

    def orbit(self, number: int) -> "BraidOrbits":
        """The full orbit with this `number`, alone."""
        if not 0 <= number < len(self.full_sizes):
            raise InputError(
                f"there are {len(self.full_sizes)} orbits, numbered from 0, and no orbit {number}"
            )
        return self.only(self.full == number)

    def monodromy_groups(self) -> dict[Monodromy, int]:
        """The number of classes with each group, largest group first."""
        found: Counter[Monodromy] = Counter()
        for group, size in zip(self.groups, np.bincount(self.full).tolist(), strict=True):
            found[group] += size
        return dict(sorted(found.items(), key=lambda item: (-item[0].order, item[0].primitive, item[0].name)))

    def moves(self, *, pure: bool) -> Moves:
        """Where each generator of the braid group sends each class.

        The generator of i < j takes point j round point i. With s(i) for `Gluing.braid(i)`, and the leftmost
        move acting first, it is A(i,j) = s(j-1) ... s(i+1) s(i)^2 s(i+1)^-1 ... s(j-1)^-1. For every type,
        the pure generators obey the sphere's relation A(0,i) ... A(i-1,i) A(i,i+1) ... A(i,k-1) = 1.

        Args:
            pure: If not, two points that may be exchanged get half a turn: s(i) in place of s(i)^2.

        Returns:
            For each pair (i, j), the (n,) images of the classes.
        """
        return {
            (i, j): images[images] if pure and self.colours[i] == self.colours[j] else images
            for (i, j), images in self.twists.items()
        }

    def action(self, word: Word) -> Array:
        """Where a braid that keeps the colours sends each class.

        Args:
            word: Hurwitz moves, of which the first acts first: i for `braid(i - 1)`, and -i for its inverse.

        Returns:
            (n,) images.
        """
        if not all(0 < abs(letter) < self.type.points for letter in word):
            raise InputError(f"the braid {word} has a letter that is 0, or past {self.type.points - 1}")
        if any(self.colours[abs(letter) - 1] != self.colours[abs(letter)] for letter in word):
            return self._action_on_tuples(word)
        images = np.arange(len(self.classes), dtype=np.int32)
        for letter in word:
            exchange = self.twists[abs(letter) - 1, abs(letter)]
            images = (exchange if letter > 0 else _inverse(exchange))[images]
        return images

    def _action_on_tuples(self, word: Word) -> Array:
        moved = class_codes(braided(self.classes, word), self.within).codes
        order = moved.argsort()
        if not np.array_equal(moved[order], self.codes[self._order]):
            raise InputError(f"the braid {word} does not permute these classes")
        images = np.empty(len(moved), np.int32)
        images[order] = self._order
        return images

    def graph(self, *, pure: bool = True) -> "networkx.MultiDiGraph":
        """A node for each class, and an edge for each `pure` or full move, keyed by its pair of points."""
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_nodes_from(range(len(self.classes)))
        for pair, images in self.moves(pure=pure).items():
            graph.add_edges_from((node, image, pair, {}) for node, image in enumerate(images.tolist()))
        return graph

    def summary(self) -> dict:
        """The sizes of the orbits, and the number of classes with each group, for JSON."""
        groups = [
            group.summary() | {"classes": classes} for group, classes in self.monodromy_groups().items()
        ]
        return {
            "pure_braid_orbit_sizes": self.pure_sizes,
            "full_braid_orbit_sizes": self.full_sizes,
            "monodromy_groups": groups,
        }

    def rows(self) -> list[dict]:
        """For JSON: each full orbit's `size`, a `gluing`, its `group` and, for four points, its `curve`."""
        gluings = self.classes[first_places(self.full)].tolist()
        rows = [
            {"size": size, "gluing": gluing, "group": group.summary()}
            for size, gluing, group in zip(np.bincount(self.full).tolist(), gluings, self.groups, strict=True)
        ]
        if self.type.points == 4:
            for row, curve in zip(rows, self.curves, strict=True):
                row["curve"] = curve.summary()
        return rows

    def only(self, kept: Array) -> "BraidOrbits":
        """The classes for which (n,) booleans `kept` are true. They must be whole orbits."""
        numbers = (np.cumsum(kept) - 1).astype(np.int32)
        twists = {pair: numbers[images[kept]] for pair, images in self.twists.items()}
        return BraidOrbits(self.type, self.classes[kept], self.colours, self.within, self.codes[kept], twists)

    @cached_property
    def _order(self) -> Array:
        return self.codes.argsort()

    def __repr__(self) -> str:
        classes = f"{len(self.classes):,} class{'es' * (len(self.classes) != 1)}"
        orbits = f"{len(self.full_sizes):,} orbit{'s' * (len(self.full_sizes) != 1)}"
        return f"<{self.__class__.__name__} of {self.type}: {classes} in {orbits}>"

    def _repr_html_(self) -> str:
        shown = zip(
            np.bincount(self.full)[:_NOTEBOOK_ROWS], self.groups, first_places(self.full), strict=False
        )
        lines = ["<tr><th>Orbit</th><th>Size</th><th>Group</th><th>Gluing</th></tr>"]
        for number, (size, group, first) in enumerate(shown):
            cells = "".join(
                f"<td>{escape(str(cell))}</td>" for cell in (number, size, group, self.gluing(first))
            )
            lines.append(f"<tr>{cells}</tr>")
        return f"<table><caption>{escape(repr(self)[1:-1])}</caption>{''.join(lines)}</table>"


def sort_into_orbits(
    ramification: Ramification,
    classes: Array,
    colours: Colours,
    within: Group | None,
    codes: Array | None = None,
) -> BraidOrbits:
    """Compute the twists of (n, k, d) classes, among which must be every class that a braid makes of one."""
    if codes is None:
        codes = class_codes(classes, within).codes
    twists: Moves = dict.fromkeys(
        combinations(range(len(colours)), 2), np.arange(len(classes), dtype=np.int32)
    )
    orbits = BraidOrbits(ramification, classes, colours, within, codes, twists)
    generating = generating_pairs(colours)
    for i, j in generating:
        # Three points have no moduli, so a whole turn leaves every class as it was.
        if len(colours) > 3 or colours[i] == colours[j]:
            twists[i, j] = orbits._action_on_tuples(twist_word(i, j, colours))
    for i, j in sorted(set(twists) - set(generating)):
        exchange = twists[j - 1, j]
        twists[i, j] = _inverse(exchange)[twists[i, j - 1][exchange]]
    return orbits


def _inverse(images: Array) -> Array:
    inverse = np.empty_like(images)
    inverse[images] = np.arange(len(images))
    return inverse
