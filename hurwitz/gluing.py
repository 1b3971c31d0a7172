"""Gluing instructions: tuples of permutations, and the conditions of Theorem 1."""

import operator
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from hurwitz import canonical
from hurwitz import permutations as perm
from hurwitz.errors import InputError
from hurwitz.notation import format_permutation, parse_permutations
from hurwitz.permutations import Permutation, sheet_code
from hurwitz.ramification import Ramification

if TYPE_CHECKING:
    import numpy as np


class Gluing:
    """k permutations of d sheets. It is immutable, and can hold any tuple, valid or not.

    Args:
        permutations: (k, d) 0-based images.

    Examples:
        >>> gluing = Gluing.parse("(1,2,3),(1,2,3),(1,2,3)")
        >>> gluing.is_product_one, gluing.is_transitive, gluing.genus, gluing.automorphisms
        (True, True, 1, 3)
    """

    # Not a frozen dataclass: an enumeration would spend most of its time setting the fields.
    # An empty `_permutations` and zero `_automorphisms` have not been worked out yet.
    __slots__ = ("_automorphisms", "_degree", "_packed", "_permutations")

    def __init__(self, permutations: Iterable[Iterable[int]]) -> None:
        try:
            rows = tuple(tuple(map(operator.index, row)) for row in permutations)
        except TypeError:
            raise InputError("a gluing is a list of lists of whole numbers; parse() reads text") from None
        if not rows or not rows[0]:
            raise InputError("a gluing needs one or more permutations of one or more sheets")
        sheets = list(range(len(rows[0])))
        for number, row in enumerate(rows, 1):
            if sorted(row) != sheets:
                raise InputError(f"list {number} is not a permutation of the {len(sheets)} sheets")
        self._packed = array(sheet_code(len(sheets)), chain(*rows)).tobytes()
        self._degree = len(sheets)
        self._permutations = rows
        self._automorphisms = 0

    @classmethod
    def from_packed(cls, rows: list[bytes], degree: int, automorphisms: list[int]) -> Iterator["Gluing"]:
        """Unchecked gluings from the search's own bytes, which are unpacked only if they are read."""
        new = object.__new__
        for packed, order in zip(rows, automorphisms, strict=True):
            gluing = new(cls)
            gluing._packed = packed
            gluing._degree = degree
            gluing._permutations = ()
            gluing._automorphisms = order
            yield gluing

    @classmethod
    def parse(cls, text: str, degree: int | None = None) -> "Gluing":
        """Read 1-based cycle notation, lists of images, or what GAP, Magma and Sage write.

        Args:
            text: One tuple.
            degree: The number of sheets. By default it is that of a `Sym(d)` in the text, or the
                largest sheet named.

        Returns:
            The tuple.

        Examples:
            >>> Gluing.parse("[Sym(3) | [2,3,1], [3,1,2]]")
            Gluing.parse('(1,2,3),(1,3,2)')
        """
        return cls(parse_permutations(text, degree))

    @property
    def array(self) -> "np.ndarray":
        """The images, of shape (k, d)."""
        import numpy as np

        return np.array(self.permutations)

    @property
    def permutations(self) -> tuple[Permutation, ...]:
        """The k permutations, each a tuple of d images."""
        if not self._permutations:
            images = iter(array(sheet_code(self._degree), self._packed))
            self._permutations = tuple(zip(*[images] * self._degree, strict=True))
        return self._permutations

    @property
    def degree(self) -> int:
        """The number of sheets, d."""
        return self._degree

    @property
    def points(self) -> int:
        """The number of branch points, k."""
        return len(self.permutations)

    @property
    def type(self) -> Ramification:
        """The cycle lengths of each permutation."""
        return Ramification(map(perm.cycle_type, self.permutations))

    @property
    def is_product_one(self) -> bool:
        """Whether the product from left to right is the identity."""
        return perm.product(self.permutations) == tuple(range(self.degree))

    @property
    def is_transitive(self) -> bool:
        """Whether every sheet can be reached from every other."""
        return len(perm.orbit(self.permutations, 0)) == self.degree

    @property
    def is_valid(self) -> bool:
        """Whether the tuple describes a connected cover that branches at its k points only."""
        return self.is_product_one and self.is_transitive

    @property
    def genus(self) -> int | None:
        """The genus of the cover, or None if the tuple is not valid."""
        return self.type.genus if self.is_valid else None

    @property
    def automorphisms(self) -> int:
        """How many permutations commute with the whole tuple: the order of the deck group."""
        if not self._automorphisms:
            self._automorphisms = canonical.centraliser_order(canonical.pieces(self.permutations))
        return self._automorphisms

    def completed(self, *, right_to_left: bool = False) -> "Gluing":
        """Append the permutation that makes the product one, unless it is one already.

        Args:
            right_to_left: Multiply so that the last permutation acts first.

        Returns:
            A tuple whose product is one.

        Examples:
            >>> print(Gluing.parse("(1,2,3),(1,2,3)").completed())
            (1,2,3),(1,2,3),(1,2,3)
        """
        product = perm.product(self.permutations[::-1] if right_to_left else self.permutations)
        if product == tuple(range(self.degree)):
            return self
        return Gluing([*self.permutations, perm.inverse(product)])

    def from_right_to_left(self) -> "Gluing":
        """Convert from the convention that the last permutation acts first, as LMFDB's triples do.

        Each permutation is conjugated by the product of those before it, which moves the base point to
        the other side of the branch points. The first two are kept, so a dessin stays the same dessin;
        inverting each permutation would give its mirror image.

        Returns:
            The same cover, with the points in the same order, for products from left to right.

        Examples:
            >>> print(Gluing.parse("(1,2,3),(1,2),(1,3)").from_right_to_left())
            (1,2,3),(1,2),(2,3)
        """
        first, *others = self.permutations
        rows = [first]
        before = tuple(range(self.degree))
        for row in others:
            rows.append(perm.conjugate(row, before))
            before = perm.product([row, before])
        return Gluing(rows)

    def to_right_to_left(self) -> "Gluing":
        """Undo `from_right_to_left`.

        Returns:
            The same cover, for products in which the last permutation acts first.

        Examples:
            >>> print(Gluing.parse("(1,2,3),(1,2),(2,3)").to_right_to_left())
            (1,2,3),(1,2),(1,3)
        """
        from hurwitz.enumeration import stacks

        return Gluing(stacks.to_right_to_left(self.array[None])[0].tolist())

    def conjugate(self, by: Sequence[int]) -> "Gluing":
        """Rename the sheets.

        Args:
            by: (d,) the new name of each sheet.

        Returns:
            The same cover.

        Examples:
            >>> print(Gluing.parse("(1,2),(2,3)").conjugate([2, 1, 0]))
            (2,3),(1,2)
        """
        if sorted(by) != list(range(self.degree)):
            raise InputError(
                f"a gluing of degree {self.degree} is conjugated by a permutation of that degree"
            )
        return Gluing(perm.conjugate(row, by) for row in self.permutations)

    def braid(self, i: int, inverse: bool = False) -> "Gluing":
        """The Hurwitz move (a, b) -> (b, b^-1 a b), which keeps the product and the group.

        Args:
            i: The 0-based place of a; b follows it.
            inverse: Make the inverse move, (a, b) -> (a b a^-1, a).

        Returns:
            The moved tuple.

        Examples:
            >>> print(Gluing.parse("(1,2),(2,3)").braid(0))
            (2,3),(1,3)
        """
        if not 0 <= i < self.points - 1:
            raise InputError(f"a braid move on {self.points} points needs 0 <= i < {self.points - 1}")
        a, b = self.permutations[i : i + 2]
        pair = (perm.conjugate(b, perm.inverse(a)), a) if inverse else (b, perm.conjugate(a, b))
        return Gluing(self.permutations[:i] + pair + self.permutations[i + 2 :])

    def canonical(self) -> "Gluing":
        """A normal form under conjugation.

        Returns:
            The conjugate that every conjugate of this tuple gives.

        Examples:
            >>> Gluing.parse("(1,2),(2,3)").canonical() == Gluing.parse("(1,3),(1,2)").canonical()
            True
        """
        return self.conjugate(perm.inverse(self._canonical_order()))

    def conjugator(self, other: "Gluing | str | Iterable[Iterable[int]]") -> Permutation | None:
        """Decide whether two tuples are the same cover.

        Args:
            other: A gluing, its text or its images.

        Returns:
            A permutation c with `self.conjugate(c) == other`, or None if there is none.

        Examples:
            >>> Gluing.parse("(1,2),(2,3)").conjugator("(1,3),(2,3)")
            (0, 2, 1)
        """
        from hurwitz.coercion import to_gluing

        other = to_gluing(other)
        if self.type != other.type:
            return None
        by = perm.product([perm.inverse(self._canonical_order()), other._canonical_order()])
        return by if self.conjugate(by) == other else None

    def _canonical_order(self) -> list[int]:
        return [sheet for piece in canonical.pieces(self.permutations) for sheet in piece.order]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Gluing) and (self._packed, self._degree) == (other._packed, other._degree)

    def __hash__(self) -> int:
        return hash(self._packed)

    def __str__(self) -> str:
        last = self.degree - 1
        # Fixed points are written only where the degree could not be read without them.
        unnamed = last > 0 and all(row[last] == last for row in self.permutations)
        return ",".join(format_permutation(row, fixed_points=unnamed) for row in self.permutations)

    def __repr__(self) -> str:
        return f"Gluing.parse({str(self)!r})"
