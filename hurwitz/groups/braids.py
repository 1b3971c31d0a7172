"""The braid orbits of a whole type, and the orbit of one tuple."""

import numpy as np

from hurwitz.coercion import GluingLike, TypeLike, to_type, to_valid_gluing
from hurwitz.enumeration import stacks
from hurwitz.enumeration.classes import Enumeration, count_within
from hurwitz.errors import TooLarge
from hurwitz.groups.codes import class_codes
from hurwitz.groups.finite.group import Group, slices
from hurwitz.groups.naming.reading import GroupLike, to_classes
from hurwitz.groups.orbits import BraidOrbits, sort_into_orbits
from hurwitz.groups.words import braided, generating_pairs, twist_word
from hurwitz.permutations import sheet_code
from hurwitz.ramification import Ramification

MAX_HELD = 300_000_000
"""The most that classes * k * max(d, 2 k) may be: all classes and all moves are held at once."""

MAX_POINTS = 60

MAX_EXPLORED = 100_000_000
"""The same bound for the orbit of one tuple. It is lower, as the size is known only when it is reached."""


def most_classes(ramification: Ramification, entries: int = MAX_HELD) -> int:
    """How many classes of a type can be sorted into orbits."""
    if ramification.points > MAX_POINTS:
        raise TooLarge(f"braid orbits are limited to {MAX_POINTS} branch points")
    return entries // (ramification.points * max(ramification.degree, 2 * ramification.points))


def braid_orbits(type: TypeLike, group: GroupLike | None = None) -> BraidOrbits:
    """The braid group's action on all the classes of a type.

    Args:
        type: A ramification type, or its text.
        group: Keep only the covers with this monodromy group, as `to_group` reads it. The type itself may
            then be far too large to list.

    Returns:
        The classes with their orbits. Without a group, they are numbered as `gluings` yields them.

    Raises:
        TooLarge: The classes are too many to hold. `braid_orbit` and `nielsen_classes` may still work.

    Examples:
        >>> orbits = braid_orbits("[[7,1],[3,3,1,1],[3,3,1,1]]")
        >>> {str(group): classes for group, classes in orbits.monodromy_groups().items()}
        {'AGammaL(1,8) (8T36)': 4, 'PSL(2,7) (8T37)': 1}
    """
    ramification = to_type(type)
    if group is not None:
        from hurwitz.groups.selection import classes_with_group  # It builds on this module.

        classes = classes_with_group(ramification, group)
        return sort_into_orbits(ramification, classes, ramification.partitions, None)
    expected = count_within(ramification, most_classes(ramification), "sorted into braid orbits")
    empty = np.empty((0, ramification.points, ramification.degree), sheet_code(ramification.degree))
    found = [block.permutations for block in Enumeration(ramification, expected).checked()]
    return sort_into_orbits(ramification, np.concatenate([empty, *found]), ramification.partitions, None)


def braid_orbit(gluing: GluingLike, *, inner: bool = False, most: int | None = None) -> BraidOrbits:
    """The full braid orbit of one tuple, however many other classes its type has.

    Args:
        gluing: A valid tuple, or its text.
        inner: Take tuples up to conjugation by their own group, not by S_d, and exchange only points whose
            permutations are conjugate in that group.
        most: Refuse an orbit with more classes than this.

    Returns:
        The orbit. Class 0 is the tuple itself.

    Raises:
        TooLarge: The orbit is too large to hold.

    Examples:
        >>> five = "(3,4,5),(2,3,5),(1,5,2),(1,2,5),(2,4,3)"
        >>> braid_orbit(five).full_sizes, braid_orbit(five, inner=True).full_sizes
        ([216], [432])
    """
    gluing = to_valid_gluing(gluing)
    ramification = gluing.type
    limit = most_classes(ramification, MAX_EXPLORED)
    if most is not None:
        limit = min(limit, most)
    within = Group(gluing.permutations) if inner else None
    colours = tuple(to_classes(within, gluing)) if within else ramification.partitions
    words = [twist_word(i, j, colours) for i, j in generating_pairs(colours)]

    layers = [gluing.array[None].astype(sheet_code(gluing.degree))]
    layer_codes = [class_codes(layers[0], within).codes]
    seen = set(stacks.packed(layer_codes[0][:, None]))
    for layer in layers if words else []:
        for run in slices(len(layer), len(words) * layer[0].size, 1 << 22):
            moved = np.concatenate([braided(layer[run], word) for word in words])
            codes = class_codes(moved, within).codes
            new = {
                code: place for place, code in enumerate(stacks.packed(codes[:, None])) if code not in seen
            }
            seen.update(new)
            if len(seen) > limit:
                raise TooLarge(f"the tuple's braid orbit has more than {limit:,} classes, which is the limit")
            if new:
                layers.append(moved[list(new.values())])
                layer_codes.append(codes[list(new.values())])
    return sort_into_orbits(
        ramification, np.concatenate(layers), colours, within, np.concatenate(layer_codes)
    )
