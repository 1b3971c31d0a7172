"""A sphere-type mesh, with the index maps that tie it to the user's input."""

import re
from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Floats, Ints
from geometry.mesh import Mesh


@dataclass(frozen=True, eq=False)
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

    @property
    def added(self) -> Bools:
        """(m,) true for the faces that repair added: caps and joins."""
        return self.source_face < 0

    @property
    def lost_share(self) -> float:
        """The share of the input's area that is left out: the loose pieces of a map file of version 1."""
        stated = re.search(r"set aside [\d,]+ loose pieces? \((\S+)% of the area\)", "; ".join(self.repairs))
        return float(stated[1]) / 100 if stated else 0.0

    @classmethod
    def unchanged(cls, mesh: Mesh) -> "Surface":
        """The surface of a mesh that is already of sphere type."""
        vertices, faces = np.arange(len(mesh.vertices)), np.arange(len(mesh.faces))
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
