"""Exact counts of covers, from characters and without enumerating."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from math import comb, factorial, gcd, prod

from hurwitz.coercion import TypeLike, to_type
from hurwitz.counting.characters import Characters
from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition
from hurwitz.ramification import Ramification

EFFORT = 20_000_000
"""Steps of character arithmetic before a count is refused: about ten seconds."""

MAX_DEGREE = 1000
MAX_FEWEST_CYCLES = 56
"""Some partition must have at most this many cycles."""
MAX_LONG_CYCLES = 200
"""No partition may have more than this many cycles, fixed points aside."""

Classes = tuple[Partition, ...]
"""A type in sorted order, on which alone its counts depend."""


@dataclass(frozen=True)
class Count:
    classes: int
    """Gluings up to simultaneous conjugation: the covers, up to isomorphism."""
    hurwitz_number: Fraction
    """The sum of 1 / automorphisms over the classes, which is the number of gluings over d!."""


def count(kind: TypeLike, *, effort: float = EFFORT) -> Count:
    """Count the covers of a type.

    >>> count("[[1^4,6]^4]")
    Count(classes=4425, hurwitz_number=Fraction(8841, 2))
    """
    return _count(to_type(kind), effort)


def count_if_quick(kind: Ramification) -> Count | None:
    try:
        return count(kind, effort=EFFORT // 20)
    except TooLarge:
        return None


@lru_cache(maxsize=64)
def _count(kind: Ramification, effort: float) -> Count:
    return Census(effort).count(kind)


class Census(Characters):
    """Counts of transitive tuples. Types that are counted by one census share its work."""

    def __init__(self, effort: float) -> None:
        super().__init__(effort)
        self.transitive = cache(self._transitive)
        self.splits = cache(self._splits)

    def count(self, kind: Ramification) -> Count:
        """Burnside's lemma, with the automorphisms of each order counted through their quotient covers."""
        if not (weighted := self.hurwitz_number(kind)):
            return Count(0, weighted)
        total = weighted + sum(self._symmetric(kind, order) for order in _divisors(kind.degree)[1:])
        return Count(int(total), weighted)

    def hurwitz_number(self, kind: Ramification) -> Fraction:
        if kind.genus is None:
            return Fraction(0)
        if (
            kind.degree > MAX_DEGREE
            or min(map(len, kind.partitions)) > MAX_FEWEST_CYCLES
            or max(len(p) - p.count(1) for p in kind.partitions) > MAX_LONG_CYCLES
        ):
            raise TooLarge("the type is too large to count: it has too many sheets or too many cycles")
        return Fraction(self.transitive(tuple(sorted(kind.partitions))), factorial(kind.degree))

    def _transitive(self, classes: Classes) -> int:
        """All tuples, less those in which the orbit of the first sheet is smaller than the whole."""
        if not _passes_riemann_hurwitz(classes) or not (total := self.tuples(classes)):
            return 0
        degree = sum(classes[0])
        splits = [(self.splits(partition), times) for partition, times in Counter(classes).items()]
        for size in sorted(set(range(1, degree)).intersection(*(split for split, _ in splits))):
            for pairs, ways in self._choices([(split[size], times) for split, times in splits]):
                parts, rests = zip(*pairs, strict=True)
                if _passes_riemann_hurwitz(parts) and (inside := self.transitive(tuple(sorted(parts)))):
                    total -= comb(degree - 1, size - 1) * ways * inside * self.tuples(tuple(sorted(rests)))
        return total

    def _splits(self, partition: Partition) -> dict[int, dict[tuple[Partition, Partition], int]]:
        """The ways to share out the cycles into a part and the rest, by the size of the part."""
        repeats = Counter(partition)
        self.spend(prod(times + 1 for times in repeats.values()) * (1 + len(partition) // 8))
        pairs: list[tuple[Partition, Partition]] = [((), ())]
        for length, n in repeats.items():
            pairs = [(a + (length,) * i, b + (length,) * (n - i)) for a, b in pairs for i in range(n + 1)]
        found: dict[int, dict] = defaultdict(dict)
        for pair in pairs:
            found[sum(pair[0])][pair] = 1
        return found

    def _choices(self, menus: list[tuple[Mapping, int]]) -> list[tuple[tuple, int]]:
        """Each way to take so many options from each menu, with the product of their weights.

        Ways that differ only in the order of one menu's options are given once, with their weights added.
        """
        terms = prod(comb(len(menu) + times - 1, times) for menu, times in menus)
        self.spend(terms * (2 + sum(times for _, times in menus) // 4))
        chosen: list[tuple[tuple, int]] = [((), 1)]
        for menu, times in menus:
            shares: list[tuple[tuple, int]] = [((), 1)]
            for after, (option, weight) in zip(reversed(range(len(menu))), menu.items(), strict=True):
                shares = [
                    (taken + (option,) * n, ways * comb(left, n) * weight**n)
                    for taken, ways in shares
                    for left in [times - len(taken)]
                    for n in (range(left + 1) if after else [left])
                ]
            chosen = [(a + b, ways * more) for a, ways in chosen for b, more in shares if menu]
        return chosen

    def _symmetric(self, kind: Ramification, order: int) -> Fraction:
        """The pairs of a cover and an automorphism of this order, each cover weighted by 1 / automorphisms.

        A pair is a quotient cover with a homomorphism from its punctured surface's group onto Z/order.
        Moebius inversion gives those from all homomorphisms into each subgroup Z/t, and those are
        t^(2 genus) times the ways that the punctures' values, of given orders, can sum to zero.
        """
        repeats = Counter(kind.partitions)
        folds = {partition: list(self._folds(partition, order)) for partition in repeats}
        if not all(folds.values()):
            return Fraction(0)
        total = Fraction(0)
        for t in filter(lambda t: _moebius(order // t), _divisors(order)):
            for frequency, times in Counter(gcd(j, t) for j in range(t)).items():
                options: dict[Partition, Counter] = {partition: Counter() for partition in folds}
                for partition, found in folds.items():
                    for quotient, orders, ways in found:
                        if all(t % e == 0 for e in orders):
                            options[partition][quotient] += ways * prod(
                                _ramanujan(e, frequency) for e in orders
                            )
                for classes, ways in self._choices([(options[p], repeats[p]) for p in repeats]):
                    if ways and (tuples := self.transitive(tuple(sorted(classes)))):
                        maps = ways * t ** _twice_genus(classes)
                        total += Fraction(_moebius(order // t) * times * maps * tuples, t)
        return total / (order * factorial(kind.degree // order))

    def _folds(self, partition: Partition, order: int) -> Iterator[tuple[Partition, list[int], int]]:
        """Each quotient of a cycle type, its cycles' orders, and the ways to give them those orders.

        A cycle of length a, whose value in Z/order has order e, lifts to order / e cycles of length a e.
        """
        by_length = []
        for length, times in Counter(partition).items():
            ways: list[tuple[list[tuple[int, int]], int]] = [([], times)]
            for e in _divisors(gcd(length, order)):
                lifts = order // e
                self.spend(len(ways) * times)
                ways = [
                    (cycles + [(length // e, e)] * n, left - n * lifts)
                    for cycles, left in ways
                    for n in range(left // lifts + 1)
                ]
            by_length.append([cycles for cycles, left in ways if not left])
        self.spend(prod(map(len, by_length)) * len(partition))
        for choice in product(*by_length):
            cycles = sorted((cycle for group in choice for cycle in group), reverse=True)
            quotient = tuple(length for length, _ in cycles)
            yield quotient, [e for _, e in cycles], _symmetries(quotient) // _symmetries(cycles)


def _twice_genus(classes: Classes) -> int:
    return (len(classes) - 2) * sum(classes[0]) - sum(map(len, classes)) + 2


def _passes_riemann_hurwitz(classes: Classes) -> bool:
    return (twice := _twice_genus(classes)) >= 0 and twice % 2 == 0


def _symmetries(items: Iterable) -> int:
    return prod(map(factorial, Counter(items).values()))


def _divisors(n: int) -> list[int]:
    return [divisor for divisor in range(1, n + 1) if n % divisor == 0]


@cache
def _moebius(n: int) -> int:
    return 1 if n == 1 else -sum(map(_moebius, _divisors(n)[:-1]))


@cache
def _ramanujan(order: int, frequency: int) -> int:
    """The sum of the frequency-th powers of the primitive roots of unity of this order."""
    return sum(_moebius(order // divisor) * divisor for divisor in _divisors(gcd(order, frequency)))
