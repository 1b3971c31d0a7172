"""Where to branch: the tips of the limbs (Appendix B), or farthest points (Section 4.1)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geometry.arrays import Floats, Ints
from geometry.cover.cut import cut
from geometry.cover.cut_surface import CutSurface
from geometry.surface import Surface

LIMB_LENGTH = 0.07
"""The least length of a limb, on a surface of unit area. A human's head has 0.2, a finger 0.05."""

LANDMARKS = 5
"""So many far-apart vertices stand for the whole surface, in the average distance."""

ADDED_PREFERENCE = 1e-6
"""Distances count for this much inside caps and joins, so a point goes there only for want of other room."""


@dataclass(frozen=True, eq=False)
class Landscape:
    """Distances along the edges of a surface scaled to unit area."""

    surface: Surface

    @cached_property
    def graph(self) -> csr_array:
        """(n, n) the edges' lengths."""
        mesh = self.surface.mesh
        tails = mesh.tails.astype(np.int32)
        heads = mesh.heads.astype(np.int32)
        return csr_array((mesh.lengths / np.sqrt(mesh.areas.sum()), (tails, heads)))

    @cached_property
    def remoteness(self) -> Floats:
        """(n,) mean squared distance to a few far-apart vertices: average geodesic distance, cheaply."""
        to_nearest = dijkstra(self.graph, indices=0)
        distances = []
        for _ in range(LANDMARKS):
            distances.append(dijkstra(self.graph, indices=to_nearest.argmax()))
            to_nearest = np.min(distances, axis=0)
        return np.mean(np.square(distances), axis=0)

    @cached_property
    def _from_centre(self) -> tuple[Floats, Ints]:
        """(n,) the distance from the least remote vertex, and (n,) each vertex's parent on the way there."""
        return dijkstra(self.graph, indices=self.remoteness.argmin(), return_predecessors=True)

    @cached_property
    def _preference(self) -> Floats:
        """(n,) 1 on the input's own surface, and almost 0 inside the caps that repair added."""
        preference = np.full(len(self.surface.mesh.vertices), ADDED_PREFERENCE)
        preference[self.surface.mesh.faces[self.surface.source_face >= 0]] = 1
        return preference

    @cached_property
    def limbs(self) -> tuple[Ints, Floats]:
        """The tips of the limbs, longest first, and how far each stands out from the rest."""
        height = self._from_centre[0] * self._preference
        lengths = _prominence(
            height, np.argsort(-height, kind="stable"), self.graph.indptr, self.graph.indices
        )
        tips = np.flatnonzero(lengths > LIMB_LENGTH)
        tips = tips[np.argsort(-lengths[tips], kind="stable")]
        return tips, lengths[tips]

    def _neighbours(self, points: Ints | list[int]) -> Ints:
        return np.concatenate([self.graph.indices[slice(*self.graph.indptr[p : p + 2])] for p in points])

    def apart(self, points: Ints) -> bool:
        """Whether no two are adjacent. Between adjacent ones, a whole sheet can collapse onto their edge."""
        return not np.isin(points, self._neighbours(points)).any()

    def choose(self, count: int, *, extremities: bool = True) -> Ints:
        """Up to `count` vertices, no two adjacent: limb tips if wanted, and then farthest points."""
        tips = self.limbs[0][:count].tolist() if extremities else []
        points = tips or [int(self._from_centre[0].argmax())]
        for _ in range(len(points), count):
            distance = dijkstra(self.graph, indices=points, min_only=True) * self._preference
            distance[self._neighbours(points)] = 0
            if not distance.any():
                break
            points.append(int(distance.argmax()))
        return np.array(points)

    def cut(self, points: Ints) -> CutSurface:
        """The surface, cut along the shortest paths from its centre to the points."""
        return CutSurface(self.surface.mesh, cut(self.surface.mesh, points, self._tree(points)))

    def _tree(self, points: Ints) -> Ints:
        """(n,) parents in the shortest-path tree from the most central vertex that is not a branch point."""
        if self.remoteness.argmin() not in points:
            return self._from_centre[1]
        remoteness = self.remoteness.copy()
        remoteness[points] = np.inf
        return dijkstra(self.graph, indices=remoteness.argmin(), return_predecessors=True)[1]


@njit(cache=True)
def _prominence(height: Floats, descending: Ints, starts: Ints, neighbours: Ints) -> Floats:
    """How far each peak rises above the pass to a higher one; zero for other vertices.

    The level falls, and the islands above it merge; `peak` is a union-find forest whose roots are their tops.
    """
    peak = np.full(len(height), -1)
    prominence = np.zeros(len(height))
    for vertex in descending:
        peak[vertex] = vertex
        for other in neighbours[starts[vertex] : starts[vertex + 1]]:
            if peak[other] < 0:
                continue
            while peak[other] != other:
                peak[other] = peak[peak[other]]
                other = peak[other]
            own = peak[vertex]
            if own != other:
                higher = own if height[own] > height[other] else other
                lower = other if higher == own else own
                peak[lower] = peak[vertex] = higher
                prominence[lower] = height[lower] - height[vertex]
    prominence[peak[descending[-1]]] = height[descending[0]]
    return prominence
