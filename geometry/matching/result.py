"""A match between two meshes, and what travels along it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geometry.arrays import Floats, Ints
from geometry.image.mixing import averaging, mixture, selection, transfer
from geometry.mesh import Mesh
from geometry.repair.nearest import nearest_points
from hurwitz.errors import InputError

if TYPE_CHECKING:
    from geometry.painting import TexturedMesh


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """For each of the n vertices of a source mesh, the corresponding point of a target mesh.

    Both keep their own numbering. Values travel against the match, from the target to the source;
    `reversed()` takes them the other way.

    Attributes:
        source: The first mesh.
        target: The second.
        faces: (n,) the target's face that each point is in.
        shares: (n, 3) its barycentric place there.
        method: "toric" if the source was bent onto the target, "described" if descriptors led that, and
            "rigid" if it was only moved and scaled.
        distortion: The mean change of the distance between two points, times 100, at unit area. Two poses
            of one shape have about 2, and two people 2 to 4. For a rigid match, it is the mean distance
            that is left between the surfaces.

    Examples:
        >>> import geometry
        >>> man = geometry.shapes.figure(2)
        >>> found = geometry.match(man, geometry.Mesh(3 * man.vertices + 1, man.faces))
        >>> found.vertices[:5].tolist()
        [0, 1, 2, 3, 4]
    """

    source: Mesh
    target: Mesh
    faces: Ints
    shares: Floats
    method: str
    distortion: float
    _back: tuple[Ints, Floats] = field(kw_only=True)

    def __repr__(self) -> str:
        sizes = f"{len(self.source.vertices):,} vertices to {len(self.target.vertices):,}"
        return f"<Match: {sizes}, {self.method}, distortion {self.distortion:.1f}>"

    def _repr_png_(self) -> bytes | None:
        from geometry.matching.pictures import match_png

        return match_png(self)

    @cached_property
    def vertices(self) -> Ints:
        """(n,) the target's vertex for each of the source's, from 0."""
        corners = self.target.faces[self.faces]
        gaps = np.linalg.norm(self.target.vertices[corners] - self.points[:, None], axis=2)
        return corners[np.arange(len(corners)), gaps.argmin(axis=1)]

    @cached_property
    def points(self) -> Floats:
        """(n, 3) the matched points, in the target's coordinates."""
        return np.einsum("nc,nci->ni", self.shares, self.target.vertices[self.target.faces[self.faces]])

    @cached_property
    def centre_places(self) -> tuple[Ints, Floats]:
        """The target's face (m,) for the centre of each of the source's, and the place (m, 3) in it."""
        return nearest_points(self.target, self.points[self.source.faces].mean(axis=1))

    def reversed(self) -> "Match":
        """The match from the target to the source, which was found with this one."""
        faces, shares = self._back
        back = (self.faces, self.shares)
        return replace(self, source=self.target, target=self.source, faces=faces, shares=shares, _back=back)

    def transfer(self, values: ArrayLike, on: str = "vertices") -> NDArray:
        """Bring a signal from the target to the source.

        Args:
            values: (count, ...) on the target. Floats are interpolated, and NaN is never blended. Integers,
                booleans and strings are labels, and keep their type.
            on: "vertices", "faces" or "polygons", on both meshes.

        Returns:
            (the source's count, ...) values.
        """
        values = np.atleast_1d(values)
        target = self.target
        counts = {
            "vertices": len(target.vertices),
            "faces": len(target.faces),
            "polygons": target.polygon_count,
        }
        if on not in counts:
            raise InputError(f"a signal is on vertices, faces or polygons, not on {on!r}")
        if len(values) != counts[on]:
            raise InputError(f"{len(values)} values on {on}, but the match's target has {counts[on]}")
        if on == "vertices":
            return transfer(mixture(target.faces[self.faces], self.shares, len(values)), values)
        faces = self.centre_places[0]
        if on == "faces":
            return values[faces]
        by_polygon = averaging(self.source.polygon_of, self.source.areas, self.source.polygon_count)
        return transfer(by_polygon @ selection(target.polygon_of[faces], len(values)), values)

    def transfer_colours(self, model: "TexturedMesh") -> "TexturedMesh":
        """Dress the source in the target's textures or vertex colours.

        Args:
            model: The target with its colours, from `geometry.painting.read_textured`.

        Returns:
            The source with the same textures and its own texture coordinates, for `write_textured`.
        """
        from geometry.matching.textures import dressed

        return dressed(self, model)
