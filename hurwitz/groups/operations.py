"""Covers made from covers: intermediate covers, towers, fibre products and the Galois closure."""

from dataclasses import dataclass
from fractions import Fraction
from math import lcm

from hurwitz import permutations as perm
from hurwitz.coercion import GluingLike, to_valid_gluing
from hurwitz.errors import InputError, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.groups.finite.alternating import proves_alternating
from hurwitz.groups.finite.block_systems import BlockSystem, action_on_blocks, block_systems
from hurwitz.groups.finite.group import Group
from hurwitz.groups.monodromy import monodromy
from hurwitz.notation.text import check_size

MAX_TOWERS = 100_000


@dataclass(frozen=True, repr=False)
class IntermediateCover:
    """A cover Y of the sphere through which a cover X factors: X -> Y -> sphere.

    Attributes:
        gluing: The gluing of Y, over the same branch points as X.
        sheets: The sheet of Y that lies under each sheet of X, from 0.

    Examples:
        >>> middle = intermediate_covers("(1,2,3,4),(1,3),(1,2)(3,4)")[1]
        >>> middle, middle.blocks
        (<IntermediateCover of degree 2, genus 0: (1,2),(),(1,2)>, [[0, 2], [1, 3]])
    """

    gluing: Gluing
    sheets: tuple[int, ...]

    @property
    def degree(self) -> int:
        """The degree of Y over the sphere."""
        return self.gluing.degree

    @property
    def genus(self) -> int:
        """The genus of Y."""
        return 1 - self.gluing.type.euler_characteristic // 2

    @property
    def blocks(self) -> list[list[int]]:
        """The sheets of X over each sheet of Y."""
        blocks: list[list[int]] = [[] for _ in range(self.degree)]
        for sheet, block in enumerate(self.sheets):
            blocks[block].append(sheet)
        return blocks

    def __repr__(self) -> str:
        return f"<IntermediateCover of degree {self.degree}, genus {self.genus}: {self.gluing}>"


def intermediate_covers(gluing: GluingLike) -> list[IntermediateCover]:
    """Every cover through which a cover factors: one for each block system of its monodromy group.

    Args:
        gluing: A valid tuple, or its text.

    Returns:
        The covers by decreasing degree. The first is the cover itself, and the last is the sphere.

    Examples:
        >>> [cover.degree for cover in intermediate_covers("(1,2,3,4,5,6),(1,6,5,4,3,2)")]
        [6, 3, 2, 1]
    """
    return list(_lattice(gluing))


def towers(gluing: GluingLike) -> list[list[IntermediateCover]]:
    """Every way to write a cover as a composition of covers that cannot be decomposed further.

    Args:
        gluing: A valid tuple, or its text.

    Returns:
        Each tower, from the cover itself down to the sphere.

    Raises:
        TooLarge: There are more than 100,000.

    Examples:
        >>> [[cover.degree for cover in tower] for tower in towers("(1,2,3,4,5,6),(1,6,5,4,3,2)")]
        [[6, 3, 1], [6, 2, 1]]
    """
    lattice = _lattice(gluing)
    counts: dict[IntermediateCover, int] = {}
    for cover in reversed(lattice):
        counts[cover] = sum(counts[below] for below in lattice[cover]) or 1
    top = next(iter(lattice))
    if counts[top] > MAX_TOWERS:
        raise TooLarge(f"the cover has {counts[top]:,} towers, and at most {MAX_TOWERS:,} are listed")

    found = []
    pending = [[top]]
    while pending:
        tower = pending.pop()
        pending += [[*tower, below] for below in reversed(lattice[tower[-1]])]
        if tower[-1].degree == 1:
            found.append(tower)
    return found


def _lattice(gluing: GluingLike) -> dict[IntermediateCover, list[IntermediateCover]]:
    """Each intermediate cover, with those just below it."""
    gluing = to_valid_gluing(gluing)
    group = Group(gluing.permutations)
    coarser: dict[BlockSystem, list[BlockSystem]]
    if gluing.degree > 1 and proves_alternating(group.generators[None])[0]:
        one_block = (0,) * gluing.degree
        coarser = {tuple(range(gluing.degree)): [one_block], one_block: []}
    else:
        coarser = block_systems(group)
    covers = {
        system: IntermediateCover(Gluing(action_on_blocks(gluing.permutations, system)), system)
        for system in coarser
    }
    return {
        covers[system]: sorted((covers[below] for below in nearest), key=lambda cover: -cover.degree)
        for system, nearest in coarser.items()
    }


def fibre_product(first: GluingLike, second: GluingLike) -> list[Gluing]:
    """The connected components of the normalised fibre product of two covers of the sphere.

    A sheet of the product is a pair of sheets, and each permutation acts on both.

    Args:
        first: A valid tuple, or its text.
        second: Another, over the same points in the same order. Write `()` where one does not branch.

    Returns:
        A gluing for each component, by increasing degree. The degrees sum to the product of the two.

    Examples:
        >>> (curve,) = fibre_product("(1,2),(1,2),(),()", "(),(),(1,2),(1,2)")
        >>> curve.degree, curve.genus
        (4, 1)
    """
    first = to_valid_gluing(first)
    second = to_valid_gluing(second)
    if first.points != second.points:
        raise InputError(
            f"the covers have {first.points} and {second.points} branch points: "
            "list the same points for both, with () where one does not branch"
        )
    check_size(first.points, first.degree * second.degree)
    paired = [
        [one * second.degree + other for one in left for other in right]
        for left, right in zip(first.permutations, second.permutations, strict=True)
    ]
    components = []
    for orbit in sorted(perm.orbits(paired), key=len):
        numbers = {pair: number for number, pair in enumerate(sorted(orbit))}
        components.append(Gluing([numbers[images[pair]] for pair in numbers] for images in paired))
    return components


def galois_closure_genus(gluing: GluingLike) -> int:
    """The genus of the least Galois cover that factors through a cover.

    With monodromy group G and permutations of orders e_i, Riemann-Hurwitz gives

        2g - 2 = |G| (-2 + the sum of (1 - 1/e_i)).

    Args:
        gluing: A valid tuple, or its text.

    Returns:
        The genus.

    Examples:
        The Klein quartic is the closure of a cover of degree 7.

        >>> galois_closure_genus("(1,2,3,4,5,6,7),(2,3)(4,7)")
        3
    """
    gluing = to_valid_gluing(gluing)
    branching = sum(1 - Fraction(1, lcm(*partition)) for partition in gluing.type.partitions)
    return int(1 + monodromy(gluing).order * Fraction(branching - 2, 2))
