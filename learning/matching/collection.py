"""Match a collection along a sparse graph, and any two of its meshes through that graph."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from tqdm import tqdm

from geometry.io import MeshLike, as_mesh
from geometry.matching.body import Body
from geometry.matching.pairing import match_subjects
from geometry.matching.result import Match
from geometry.matching.search import Finalist, finalists, polished
from geometry.matching.subject import LARGE_PIECE, Subject
from hurwitz.errors import InputError
from learning.cycles.choice import Choice
from learning.cycles.choose import choose_cycles
from learning.cycles.cycleset import Step
from learning.cycles.graph import MappingGraph, random_graph
from learning.matching.consistent import Warps, composed, optimise, select

NEIGHBOURS = 3
"""Each mesh picks so many others, so a graph has up to three edges for each."""

CANDIDATES = 4
"""Kept for each edge."""

MOST_MESHES = 1000
"""Each takes about 10 MB and 10 seconds."""


@dataclass(frozen=True, eq=False, repr=False)
class MatchedCollection:
    """Meshes whose matches agree with each other, as `match_collection` makes them.

    Attributes:
        graph: The pairs that were matched directly. Its vertices are the meshes, in the order given.
        rejected: On how many edges the cycles overruled the pair's own best candidate.

    Examples:
        >>> from geometry.shapes import figure
        >>> match_collection([figure(2), figure(3)]).graph.edges.tolist()  # doctest: +SKIP
        [[0, 1]]
    """

    graph: MappingGraph
    rejected: int
    _subjects: list[Subject]
    _warps: list[Warps]

    def __repr__(self) -> str:
        sizes = f"{self.graph.order} meshes, {self.graph.size} edges"
        return f"<MatchedCollection: {sizes}, {self.rejected} overruled>"

    def match(self, source: int, target: int) -> Match:
        """The match between any two of the meshes, composed along a shortest path.

        Args:
            source: The place of one mesh in the collection, from 0.
            target: That of another.

        Returns:
            The same kind of result as `geometry.match` gives.
        """
        count = self.graph.order
        if not (0 <= source < count and 0 <= target < count) or source == target:
            raise InputError(f"a match is between two different meshes from 0 to {count - 1}")
        bodies = [subject.bodies[0] for subject in self._subjects]
        there, back = (
            composed(self._path(*ends), self.graph.edges, bodies, self._warps)
            for ends in ((source, target), (target, source))
        )
        return match_subjects(self._subjects[source], self._subjects[target], main=(there, back))

    def _path(self, source: int, target: int) -> list[Step]:
        tails, heads = self.graph.edges.T.astype(np.int32)
        lengths = csr_array(
            ([1 + there.strain for there, _ in self._warps], (tails, heads)), (self.graph.order,) * 2
        )
        towards = dijkstra(lengths, directed=False, indices=target, return_predecessors=True)[1]
        steps = []
        while source != target:
            ahead = int(towards[source])
            edge = np.flatnonzero((tails == min(source, ahead)) & (heads == max(source, ahead)))[0]
            steps.append((int(edge), 1 if source < ahead else -1))
            source = ahead
        return steps


@dataclass(frozen=True, eq=False, repr=False)
class Matcher:
    """The pairwise work on some meshes. It is remembered, so graphs and cycles can be compared cheaply."""

    subjects: list[Subject]
    _candidates: dict[tuple[int, int], list[Finalist]] = field(default_factory=dict)
    _polished: dict[tuple[int, int, int], Warps] = field(default_factory=dict)

    @classmethod
    def of(cls, meshes: Sequence[MeshLike]) -> Matcher:
        if not 2 <= len(meshes) <= MOST_MESHES:
            raise InputError(f"a collection has from 2 to {MOST_MESHES:,} meshes, not {len(meshes):,}")
        subjects = [Subject.of(as_mesh(mesh)) for mesh in meshes]
        for number, (mesh, subject) in enumerate(zip(meshes, subjects, strict=True)):
            if not subject.large_pieces:
                name = mesh if isinstance(mesh, str | os.PathLike) else f"mesh {number}"
                raise InputError(f"{name}: no piece has {LARGE_PIECE:.0%} of the area, so it cannot be bent")
        return cls(subjects)

    @property
    def bodies(self) -> list[Body]:
        return [subject.bodies[0] for subject in self.subjects]

    def along(self, graph: MappingGraph, choice: Choice | None) -> MatchedCollection:
        """Match the graph's edges, consistently if there is a choice of cycles."""
        bodies = self.bodies
        pairs = [(tail, head) for tail, head in graph.edges.tolist()]
        for tail, head in tqdm(
            [pair for pair in pairs if pair not in self._candidates], "pairs", disable=None
        ):
            self._candidates[tail, head] = finalists(bodies[tail], bodies[head])[:CANDIDATES]
        candidates = [self._candidates[pair] for pair in pairs]
        chosen = [0] * len(pairs) if choice is None else select(choice, bodies, candidates).tolist()
        keys = [(tail, head, index) for (tail, head), index in zip(pairs, chosen, strict=True)]
        for tail, head, index in tqdm(
            [key for key in keys if key not in self._polished], "refining", disable=None
        ):
            self._polished[tail, head, index] = polished(
                bodies[tail], bodies[head], self._candidates[tail, head][index]
            )
        warps = [self._polished[key] for key in keys]
        if choice is not None:
            warps = optimise(choice, bodies, warps)
        return MatchedCollection(graph, int(np.count_nonzero(chosen)), self.subjects, warps)


def sparse_graph(count: int, neighbours: int, seed: int) -> MappingGraph:
    """Each mesh is joined to the next, which connects them all, and to random others."""
    if neighbours < 2:
        raise InputError(f"cycles need at least 2 neighbours for each mesh, not {neighbours}")
    ring = np.sort(np.column_stack([np.arange(count), np.roll(np.arange(count), 1)]))
    others = random_graph(count, count - 1 if count <= neighbours + 1 else neighbours - 1, seed).edges
    return MappingGraph(tuple(range(count)), np.unique(np.vstack([ring, others]), axis=0))


def match_collection(
    meshes: Sequence[MeshLike], *, neighbours: int = NEIGHBOURS, seed: int = 0
) -> MatchedCollection:
    """Match meshes of one kind along a sparse graph, and let its cycles mend the matches. Nothing is trained.

    Args:
        meshes: Two or more, each as `geometry.match` takes them.
        neighbours: How many others each mesh picks to be matched with.
        seed: Of the graph.

    Returns:
        The collection, whose `match(i, j)` is for any two meshes.

    Examples:
        >>> from geometry.shapes import figure
        >>> match_collection([figure(2), figure(3)])
        <MatchedCollection: 2 meshes, 1 edges, 0 overruled>
    """
    matcher = Matcher.of(meshes)
    graph = sparse_graph(len(meshes), neighbours, seed)
    return matcher.along(graph, choose_cycles(graph, seed=seed) if graph.dimension else None)
