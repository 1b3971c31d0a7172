"""A sphere-type mesh, with the index maps that tie it to the user's input."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.mesh import Mesh
from geometry.repair.graphs import components, nearest_known
from hurwitz.errors import InputError

PLACES = ("vertices", "faces", "polygons")
"""What a signal can be on. Faces are triangles; polygons are the file's own."""


@dataclass(frozen=True, eq=False, repr=False)
class Surface:
    """A closed, connected, outward-oriented genus-0 manifold that stands for an input mesh.

    The surface has n vertices and m faces; the input has N vertices and M triangles.

    Attributes:
        mesh: The surface, in the input's coordinates.
        source_face: (m,) the input triangle that each face is (part of), or -1 for an added face.
        donor_face: (m,) the input triangle that gives each face its value: its source, or one near by.
        donor_vertices: (n, 3) the input vertices that give each vertex its value,
        donor_weights: (n, 3) and their shares, which sum to one.
        face_of: (M,) a face that stands for each input triangle; used where none has it as source.
        vertex_of: (N,) the vertex that stands for each input vertex.
        polygon: (M,) the input polygon of each input triangle.
        repairs: What was changed, a short phrase each; empty for a clean mesh.

    Examples:
        >>> from geometry.repair import to_surface
        >>> to_surface(Mesh(np.eye(3), np.array([[0, 1, 2]])))
        <Surface: 8 vertices, 12 faces (8 added); closed 1 hole>
    """

    mesh: Mesh
    source_face: Ints
    donor_face: Ints
    donor_vertices: Ints
    donor_weights: Floats
    face_of: Ints
    vertex_of: Ints
    polygon: Ints
    repairs: tuple[str, ...] = ()

    def __repr__(self) -> str:
        added = f" ({self.added.sum():,} added)" if self.added.any() else ""
        repairs = ", ".join(self.repairs) or "no repairs"
        size = f"{len(self.mesh.vertices):,} vertices, {len(self.mesh.faces):,} faces"
        return f"<Surface: {size}{added}; {repairs}>"

    def _repr_png_(self) -> bytes | None:
        from geometry.figures import pictures

        return pictures.surface_png(self)

    def count(self, on: str) -> int:
        """How many values a signal on the input has.

        Args:
            on: "vertices", "faces" or "polygons".

        Returns:
            The input's number of those.
        """
        if on not in PLACES:
            raise InputError(f"a signal is on vertices, faces or polygons, not on {on!r}")
        if on == "polygons":
            return int(self.polygon.max()) + 1
        return len(self.vertex_of if on == "vertices" else self.face_of)

    @cached_property
    def input_areas(self) -> Floats:
        """(M,) the area of the faces that are parts of each input triangle; zero for a duplicate."""
        return sums(self.source_face + 1, self.mesh.areas, len(self.face_of) + 1)[1:]

    @property
    def counted_areas(self) -> Floats:
        """(m,) the area of the input that each face stands for; zero for an added face."""
        return np.where(self.added, 0, self.mesh.areas)

    @cached_property
    def added(self) -> Bools:
        """(m,) true for the faces that repair added: caps and joins."""
        return self.source_face < 0

    @cached_property
    def vertex_piece(self) -> Ints:
        """(n,) the piece of the input, from 0, that each vertex takes its value from."""
        mesh = self.mesh
        if not self.added.any():
            return np.zeros(len(mesh.vertices), int)
        real = np.repeat(~self.added, 3)
        piece = components(len(mesh.vertices), mesh.tails[real], mesh.heads[real])
        return np.unique(piece[self.nearest_on_input], return_inverse=True)[1]

    @cached_property
    def face_piece(self) -> Ints:
        """(m,) the piece of the input that each face takes its value from."""
        return self.vertex_piece[self._donor_corners[:, 0]]

    @property
    def joins(self) -> Bools:
        """(m,) true for the added faces that reach from one piece to another."""
        return np.ptp(self.vertex_piece[self.mesh.faces], axis=1) > 0

    @cached_property
    def blended_corners(self) -> Ints:
        """(m, 3) the vertices whose values are blended over each face: its corners, but of one piece only."""
        faces = self.mesh.faces
        if not self.vertex_piece.any():
            return faces
        own = self.vertex_piece[faces] == self.face_piece[:, None]
        stand_in = np.where(
            own.any(axis=1), faces[np.arange(len(faces)), own.argmax(axis=1)], self._donor_corners[:, 0]
        )
        return np.where(own, faces, stand_in[:, None])

    @property
    def positions(self) -> Floats:
        """(n, 3) the vertices, but where pieces are joined, each added vertex is put on its own piece."""
        mesh = self.mesh
        if not self.vertex_piece.any():
            return mesh.vertices
        return mesh.vertices[self.nearest_on_input]

    @property
    def vertex_positions(self) -> Floats:
        """(N, 3) where each input vertex is."""
        return self.mesh.vertices[self.vertex_of]

    @cached_property
    def nearest_on_input(self) -> Ints:
        """(n,) each vertex or, if only added faces have it, the nearest one that is on the input."""
        mesh = self.mesh
        on_input = np.bincount(mesh.faces[~self.added].ravel(), minlength=len(mesh.vertices)) > 0
        return nearest_known(on_input, mesh.tails, mesh.heads)

    @property
    def _donor_corners(self) -> Ints:
        """(m, 3) the corners of each face or, if it was added, of the face that gives it its value."""
        faces = self.mesh.faces
        return np.where(self.added[:, None], faces[self.face_of[self.donor_face]], faces)

    @property
    def lost_share(self) -> float:
        """The share of the input's area that is left out: the loose pieces of a map file of version 1."""
        stated = re.search(r"set aside [\d,]+ loose pieces? \((\S+)% of the area\)", "; ".join(self.repairs))
        return float(stated[1]) / 100 if stated else 0.0

    @classmethod
    def unchanged(cls, mesh: Mesh) -> Surface:
        """The surface of a mesh that needs no repair.

        Args:
            mesh: A closed, connected, outward genus-0 manifold. This is not checked.

        Returns:
            A surface whose index maps are all the identity.
        """
        vertices = np.arange(len(mesh.vertices))
        faces = np.arange(len(mesh.faces))
        return cls(
            mesh,
            source_face=faces,
            donor_face=faces,
            donor_vertices=np.broadcast_to(vertices[:, None], (len(vertices), 3)),
            donor_weights=np.broadcast_to([1.0, 0.0, 0.0], (len(vertices), 3)),
            face_of=faces,
            vertex_of=vertices,
            polygon=mesh.polygon_of,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CoarseSurface(Surface):
    """A surface with far fewer faces than its input, which knows where in them the input's points lie.

    Attributes:
        centre_shares: (M, 3) the barycentric place of each input triangle's centre in its `face_of`.
        vertex_faces: (N,) the face nearest to each input vertex,
        vertex_shares: (N, 3) and the vertex's place in it.
        fine: The input. Maps are judged against it, so that what simplifying took away counts as a loss.
    """

    centre_shares: Floats
    vertex_faces: Ints
    vertex_shares: Floats
    fine: Mesh

    @property
    def counted_areas(self) -> Floats:
        return sums(self.face_of, self.fine.areas, len(self.mesh.faces))

    @property
    def vertex_positions(self) -> Floats:
        return self.fine.vertices
