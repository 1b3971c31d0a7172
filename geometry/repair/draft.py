"""A mesh under repair, and the local edits that the repairs share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geometry.arrays import Bools, Floats, Ints
from geometry.mesh import Mesh

DELAUNAY_ROUNDS = 12
"""Rounds of simultaneous flips. Later ones would mend only a few edges each."""

DELAUNAY_SLACK = 1e-3
"""In radians. Without it, the diagonal of a rectangle would flip to and fro."""


def following(half_edges: Ints, steps: int = 1) -> Ints:
    """The next half-edge round the same face."""
    return half_edges - half_edges % 3 + (half_edges + steps) % 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Draft(Mesh):
    """A mesh that knows the input triangle (`source`) of each face and the input vertex (`origin`) of each
    vertex. Either is -1 for what repair has added."""

    source: Ints
    origin: Ints

    @classmethod
    def of(cls, mesh: Mesh) -> Draft:
        """The mesh before any repair."""
        source = np.arange(len(mesh.faces))
        origin = np.arange(len(mesh.vertices))
        return cls(mesh.vertices, mesh.faces, source=source, origin=origin)

    @cached_property
    def edges(self) -> Ints:
        """(3m,) the undirected edge of each half-edge."""
        return np.unique(self.edge_keys(self.tails, self.heads), return_inverse=True)[1]

    @cached_property
    def sharing(self) -> Ints:
        """(3m,) how many faces meet at each half-edge."""
        return np.bincount(self.edges)[self.edges]

    @cached_property
    def used(self) -> Bools:
        """(n,) whether each vertex is in a face."""
        return np.bincount(self.tails, minlength=len(self.vertices)) > 0

    def keep(self, faces: Bools) -> Draft:
        """With only those faces, and all the vertices."""
        return self if faces.all() else replace(self, faces=self.faces[faces], source=self.source[faces])

    def compact(self) -> Draft:
        """Without the vertices that no face uses."""
        if self.used.all():
            return self
        faces = (np.cumsum(self.used) - 1)[self.faces]
        return replace(self, vertices=self.vertices[self.used], faces=faces, origin=self.origin[self.used])

    def with_points(self, points: Floats) -> Draft:
        """With new vertices at the end."""
        origin = np.concatenate([self.origin, np.full(len(points), -1)])
        return replace(self, vertices=np.concatenate([self.vertices, points]), origin=origin)

    def with_faces(self, other: Draft) -> Draft:
        """With another draft's vertices and faces at the end."""
        return Draft(
            np.concatenate([self.vertices, other.vertices]),
            np.concatenate([self.faces, other.faces + len(self.vertices)]),
            source=np.append(self.source, other.source),
            origin=np.append(self.origin, other.origin),
        )

    def reversed(self, faces: Bools) -> Draft:
        """With those faces turned over. Their half-edges 0, 1, 2 become 2, 1, 0."""
        if not faces.any():
            return self
        return replace(self, faces=np.where(faces[:, None], self.faces[:, [0, 2, 1]], self.faces))

    def insert(self, vertex: Ints) -> Draft:
        """Break each half-edge h at vertex[h], unless that is -1; the longest of a face goes first."""
        faces = self.faces.copy()
        source = self.source
        marks = vertex.reshape(-1, 3).copy()
        for _ in range(3):
            rows = np.flatnonzero(marks.max(axis=1) >= 0)
            sides = self.vertices[faces[rows]] - self.vertices[faces[rows][:, [1, 2, 0]]]
            longest = np.where(marks[rows] >= 0, (sides**2).sum(axis=2), -1).argmax(axis=1)
            # With its longest marked side first, face a b c becomes a ab c, and a new face ab b c.
            turned = np.s_[rows[:, None], (longest[:, None] + np.arange(3)) % 3]
            a, b, c = faces[turned].T
            ab, bc, ca = marks[turned].T
            none = np.full(len(rows), -1)
            faces[rows] = np.column_stack([a, ab, c])
            marks[rows] = np.column_stack([none, none, ca])
            faces = np.concatenate([faces, np.column_stack([ab, b, c])])
            marks = np.concatenate([marks, np.column_stack([none, bc, none])])
            source = np.concatenate([source, source[rows]])
        return replace(self, faces=faces, source=source)

    def bisect(self, wanted: Bools, partner: Ints | None = None) -> Draft:
        """Put a vertex in the middle of each wanted half-edge and its partner, by default its twin.

        The new vertices are in the order of the later half-edge of each pair.
        """
        if not wanted.any():
            return self
        partner = self.twins if partner is None else partner
        chosen = np.flatnonzero(wanted)
        chosen = np.unique(np.maximum(chosen, partner[chosen]))
        vertex = np.full(len(wanted) + 1, -1)  # The last entry takes the writes to partner -1.
        vertex[chosen] = vertex[partner[chosen]] = len(self.vertices) + np.arange(len(chosen))
        middles = (self.vertices[self.tails[chosen]] + self.vertices[self.heads[chosen]]) / 2
        return self.with_points(middles).insert(vertex[:-1])

    def flipped_faces(self, half_edges: Ints) -> tuple[Ints, Ints]:
        """The two faces that flipping each half-edge would leave: a b c and b a d become c a d and d b c."""
        a = self.tails[half_edges]
        b = self.heads[half_edges]
        c = self.heads[following(half_edges)]
        d = self.heads[following(self.twins[half_edges])]
        return np.column_stack([c, a, d]), np.column_stack([d, b, c])

    def flip(self, half_edges: Ints) -> Draft:
        """Flip as many of these as share no face and double no edge, earlier ones first.

        Both new faces take the source of the twin's face. Returns this draft itself if none can flip.
        """
        c, _, d = self.flipped_faces(half_edges)[0].T
        keys = self.edge_keys(c, d)
        existing = np.sort(self.edge_keys(self.tails, self.heads))
        free = (existing.take(np.searchsorted(existing, keys), mode="clip") != keys) & (c != d)
        half_edges = half_edges[free][np.sort(np.unique(keys[free], return_index=True)[1])]

        # Each face goes to the earliest half-edge that wants it.
        left = half_edges // 3
        right = self.twins[half_edges] // 3
        rank = np.arange(len(half_edges))
        winner = np.full(len(self.faces), len(rank))
        np.minimum.at(winner, left, rank)
        np.minimum.at(winner, right, rank)
        won = (winner[left] == rank) & (winner[right] == rank)
        if not won.any():
            return self
        faces = self.faces.copy()
        faces[left[won]], faces[right[won]] = self.flipped_faces(half_edges[won])
        source = self.source.copy()
        source[left[won]] = source[right[won]]
        return replace(self, faces=faces, source=source)

    def delaunay(self) -> Draft:
        """After a few rounds of flipping the edges whose opposite angles sum to more than a half turn."""
        draft = self
        every = np.arange(len(self.tails))
        for _ in range(DELAUNAY_ROUNDS):
            # The angle opposite side a has the tangent 4 area / (b^2 + c^2 - a^2).
            squares = draft.lengths**2
            cosine = squares[following(every)] + squares[following(every, 2)] - squares
            angle = np.arctan2(4 * np.repeat(draft.areas, 3), cosine)
            excess = angle + angle[draft.twins] - np.pi
            bad = np.flatnonzero((draft.twins > every) & (excess > DELAUNAY_SLACK))
            flipped = draft.flip(bad[np.argsort(-excess[bad])]) if len(bad) else draft
            if flipped is draft:
                break
            draft = flipped
        return draft
