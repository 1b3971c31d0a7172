"""A mesh with its colours, which can be drawn as one picture and painted through it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geometry.arrays import Floats, Ints
from geometry.image.locate import locate
from geometry.mesh import Mesh
from geometry.painting.baking import bake, to_bytes
from geometry.painting.edits import OPAQUE, Edit
from geometry.painting.texels import sample
from geometry.repair.graphs import best_of
from geometry.repair.nearest import TINY, nearest_in_faces
from geometry.surface_map import SurfaceMap, as_pixels
from hurwitz.errors import InputError

SAME_PLACE = 0.05
"""A map is of this mesh if its vertices are typically within this share of the mesh's size of their own.
Remeshing moves them by up to half an edge."""

RELIEF = 0.25
"""How far the normals tint the picture of a mesh that has no colours, so that its parts can be found."""


@dataclass(frozen=True, eq=False, repr=False)
class TexturedMesh:
    """A mesh of n vertices and m faces, with textures, vertex colours, or neither.

    Attributes:
        mesh: The mesh, as `read_mesh` gives it.
        plain: (m, 3, 3) the colour from 0 to 1 at each corner, for the faces that have no texture.
        texture_of: (m,) the texture of each face, or -1.
        uv: (m, 3, 2) the texture coordinates of each corner; v counts from the bottom.
        textures: Arrays (H, W, 3) or (H, W, 4) of uint8.
        sources: The files that were read.

    Examples:
        >>> import geometry
        >>> model = TexturedMesh.from_colours(geometry.shapes.sphere(2))
        >>> toric = geometry.flatten(model.mesh)
        >>> picture = model.picture(toric, 64)
        >>> picture[20:30] = (255, 0, 0)
        >>> model.painted(toric, picture).colours().min(axis=0).round(6).tolist()
        [1.0, 0.0, 0.0]
    """

    mesh: Mesh
    plain: Floats
    texture_of: Ints
    uv: Floats
    textures: tuple[NDArray[np.uint8], ...] = ()
    sources: tuple[Path, ...] = ()
    _scene: Any = field(default=None, kw_only=True)

    @classmethod
    def from_colours(cls, mesh: Mesh, colours: ArrayLike = (1.0, 1.0, 1.0)) -> TexturedMesh:
        """A mesh with vertex colours.

        Args:
            mesh: The mesh.
            colours: (n, 3) floats from 0 to 1. By default it is white.

        Returns:
            The mesh, with no texture.
        """
        count = len(mesh.faces)
        plain = np.broadcast_to(np.asarray(colours, float), mesh.vertices.shape)[mesh.faces]
        return cls(mesh, plain, np.full(count, -1), np.zeros((count, 3, 2)))

    def __repr__(self) -> str:
        sizes = ", ".join(f"{texture.shape[1]} x {texture.shape[0]}" for texture in self.textures)
        wears = f"textures {sizes}" if sizes else "no texture"
        return f"<TexturedMesh: {len(self.mesh.faces):,} faces, {wears}>"

    def _repr_png_(self) -> bytes | None:
        from geometry.figures import pictures

        return pictures.mesh_png(self.mesh, self.colours("faces"))

    def colours_at(self, faces: Ints, shares: Floats) -> Floats:
        """The colours of points of the mesh.

        Args:
            faces: (p,) the face of each point.
            shares: (p, 3) its barycentric place there.

        Returns:
            (p, 3) red, green and blue, from 0 to 1.
        """
        colours = np.empty((len(faces), 3))
        texture_of = self.texture_of[faces]
        for number in np.unique(self.texture_of):
            rows = np.flatnonzero(texture_of == number)
            at_corners = self.plain if number < 0 else self.uv
            blend = np.einsum("pc,pci->pi", shares[rows], at_corners[faces[rows]])
            colours[rows] = blend if number < 0 else sample(self.textures[number], blend)
        return colours

    def colours(self, on: str = "vertices") -> Floats:
        """The colours as a signal.

        Args:
            on: "vertices", each as its largest face has it, or "faces", at their centres.

        Returns:
            (count, 3) red, green and blue, from 0 to 1. A vertex in no face is black.
        """
        mesh = self.mesh
        if on == "faces":
            return self.colours_at(np.arange(len(mesh.faces)), np.full(mesh.faces.shape, 1 / 3))
        if on != "vertices":
            raise InputError(f"colours are on vertices or faces, not on {on!r}")
        corner = self._corner_of_vertex()
        return self.colours_at(corner // 3, np.eye(3)[corner % 3]) * (corner >= 0)[:, None]

    def picture(self, layout: SurfaceMap, size: int = 1024) -> NDArray[np.uint8]:
        """Draw the colours. A mesh that is white all over is tinted by its normals.

        Args:
            layout: A map of this mesh.
            size: Pixels a side.

        Returns:
            (size, size, 3) uint8, as a PNG file holds it.
        """
        self._check(layout)
        surface = layout.surface
        raster = layout.raster(size)
        donors = surface.donor_face
        if not self.textures and (self.plain == 1).all():
            normals = self.mesh.area_vectors[donors] / (self.mesh.areas[donors, None] + TINY)
            return to_bytes(1 - RELIEF * (1 - normals))[raster.face]
        # Each corner of the surface is a point of an input triangle, and so is each pixel between them.
        triangles = self.mesh.vertices[self.mesh.faces[np.repeat(donors, 3)]]
        corners = nearest_in_faces(triangles, surface.positions[surface.blended_corners.ravel()])[1]
        face = raster.face.ravel()
        shares = np.einsum("pc,pci->pi", raster.weights.reshape(-1, 3), corners.reshape(-1, 3, 3)[face])
        return to_bytes(self.colours_at(donors[face], shares)).reshape(size, size, 3)

    def painted(
        self, layout: SurfaceMap, picture: ArrayLike, *, vertex_colours: bool = False
    ) -> TexturedMesh:
        """Apply the edits that were made to `picture`. A stroke on any one copy counts in full.

        Args:
            layout: The map that the picture was drawn with.
            picture: (N, N, 3) uint8, or floats from 0 to 1. A fourth channel is opacity: where the picture
                is transparent, nothing changes.
            vertex_colours: Put the result on the vertices, even if the mesh has textures.

        Returns:
            The same mesh with new textures or, if it has none, new vertex colours.

        Raises:
            InputError: Only some faces have a texture, and the edit reaches the others.
        """
        edit = self._edit(layout, np.asarray(picture))
        mesh = self.mesh
        if vertex_colours or not self.textures:
            faces = np.maximum(self._corner_of_vertex(), 0) // 3
            colours = edit.apply(self.colours(), *locate(layout.surface, mesh.vertices, faces))
            return replace(TexturedMesh.from_colours(mesh, colours.clip(0, 1)), sources=self.sources)
        self._check_bare_faces(edit)
        textures = []
        for number, texture in enumerate(self.textures):
            faces = np.flatnonzero(self.texture_of == number)
            textures.append(bake(edit, mesh, faces, self.uv[faces], texture))
        return replace(self, textures=tuple(textures))

    def _corner_of_vertex(self) -> Ints:
        """(n,) each vertex's corner 3f + c in its largest face f, or -1."""
        return best_of(self.mesh.tails, np.repeat(self.mesh.areas, 3), len(self.mesh.vertices))

    def _edit(self, layout: SurfaceMap, picture: NDArray) -> Edit:
        pixels, size = as_pixels(picture)
        if pixels.shape[1:] not in ((3,), (4,)):
            raise InputError(f"a picture has three or four channels; this one has shape {picture.shape}")
        after = pixels / 255 if pixels.dtype.kind in "iu" else pixels.astype(float)
        if not ((after >= 0) & (after <= 1)).all():
            raise InputError("a picture holds whole numbers from 0 to 255, or floats from 0 to 1")
        before = self.picture(layout, size).reshape(-1, 3) / 255
        opacity = after[:, 3:] if after.shape[1] == 4 else 1
        after = to_bytes(before + opacity * (after[:, :3] - before)) / 255
        return Edit(layout, before, after, size)

    def _check_bare_faces(self, edit: Edit) -> None:
        bare = np.flatnonzero(self.texture_of < 0)
        old = self.plain[bare].mean(axis=1)
        new = edit.apply(old, *locate(edit.layout.surface, self.mesh.centres[bare], bare))
        reached = int((np.abs(new - old).max(axis=1) > OPAQUE).sum())
        if reached:
            raise InputError(
                f"the edit reaches {reached:,} faces that have no texture to hold it; "
                "paint the vertices instead (--vertex-colours)"
            )

    def _check(self, layout: SurfaceMap) -> None:
        surface = layout.surface
        vertices = self.mesh.vertices
        same = (surface.count("vertices"), surface.count("faces")) == (len(vertices), len(self.mesh.faces))
        if same:
            used = self.mesh.tails
            moves = np.linalg.norm(surface.vertex_positions[used] - vertices[used], axis=1)
            same = np.median(moves) <= SAME_PLACE * np.sqrt(self.mesh.areas.sum())
        if not same:
            raise InputError("the map was made from another mesh")
