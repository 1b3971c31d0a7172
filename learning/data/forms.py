"""A surface at unit area with what its features share, and forms of it that have other proportions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from scipy.sparse import csr_array, diags_array

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.laplacian import cotangent_matrix, eigenbasis
from geometry.mesh import IntrinsicMesh, Mesh
from geometry.surface import Surface
from learning.data.feature_loops import farthest_distances, swept_distances

EIGENPAIRS = 64
LANDMARKS = 128
TIPS = 5

_SHIFT = 100.0
"""Of the inverse iteration that carries eigenfunctions to a form: low in a spectrum that reaches 800."""

# A form is a sum of plane waves. Lengths are on a surface of unit area.
_WAVES = 12
_WAVE_NUMBER = 4.0
_WARP = 0.09
"""The deviation of the strain of each wave."""
_EVEN_SWELLING = (-0.002, 0.006)
_WAVY_SWELLING = 0.0015
_STRETCH = 0.1


@dataclass(frozen=True, eq=False)
class Form:
    """A closed connected mesh, centred and at unit area.

    Attributes:
        mesh: The mesh. Where pieces are joined, its lengths are intrinsic.
        joins: (m,) the faces that reach from one piece to another, and have no meaning in space.
        original: The form that this one was deformed from. Its eigenfunctions and shortest paths give
            these at a fifth of the cost, to a tenth of a feature's deviation.
    """

    mesh: Mesh
    joins: Bools
    original: Form | None = None

    @classmethod
    def of(cls, surface: Surface) -> Form:
        """The surface itself."""
        joins = surface.joins
        sides = surface.mesh.lengths.reshape(-1, 3) if joins.any() else None
        return cls(_at_unit_area(surface.positions, surface.mesh.faces, sides), joins)

    def deformed(self, seed: int) -> Form:
        """This form stretched, smoothly warped, and swollen or thinned in places."""
        generator = np.random.default_rng(seed)
        mesh = self.mesh
        waves = generator.normal(0, _WAVE_NUMBER, (3, _WAVES))
        phases = np.sin(mesh.vertices @ waves + generator.uniform(0, 2 * np.pi, _WAVES))
        swelling = generator.uniform(*_EVEN_SWELLING) + phases @ generator.normal(0, _WAVY_SWELLING, _WAVES)
        warp = phases / np.linalg.norm(waves, axis=0) @ generator.normal(0, _WARP, (_WAVES, 3))
        points = mesh.vertices + swelling[:, None] * self.normals + warp
        points = points @ (np.eye(3) + generator.normal(0, _STRETCH, (3, 3)))
        sides = None
        if self.joins.any():
            # Only a face that had its shape in space can follow the points.
            old_sides = mesh.lengths.reshape(-1, 3)
            kept_shape = np.isclose(Mesh(mesh.vertices, mesh.faces).lengths.reshape(-1, 3), old_sides)
            in_space = kept_shape.all(axis=1, keepdims=True)
            sides = np.where(in_space, Mesh(points, mesh.faces).lengths.reshape(-1, 3), old_sides)
        return Form(_at_unit_area(points, mesh.faces, sides), self.joins, self)

    @cached_property
    def normals(self) -> Floats:
        """(n, 3) unit normals, as the sum of the area vectors of each vertex's faces."""
        mesh = self.mesh
        corners = np.repeat(mesh.area_vectors * ~self.joins[:, None], 3, axis=0)
        total = np.column_stack([sums(mesh.tails, column, len(mesh.vertices)) for column in corners.T])
        return total / (np.linalg.norm(total, axis=1, keepdims=True) + 1e-30)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The lowest eigenvalues (k,) of K x = lambda M x, and their functions (n, k)."""
        stiffness, areas = cotangent_matrix(self.mesh)
        if self.original is None:
            return eigenbasis(stiffness, areas, min(EIGENPAIRS, len(areas) - 2))
        # One step of inverse iteration, V <- (K + s M)^-1 M V, and then the Rayleigh-Ritz method.
        shifted = (stiffness + diags_array(_SHIFT * areas)).tocsc()
        factors = scipy.sparse.linalg.splu(shifted, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        basis = factors.solve(areas[:, None] * self.original.spectrum[1])
        basis /= np.sqrt(areas @ basis**2)
        values, mixing = scipy.linalg.eigh(basis.T @ (stiffness @ basis), basis.T @ (areas[:, None] * basis))
        return values, basis @ mixing

    def smoothed(self, values: Floats, time: float) -> Floats:
        """Values (n, C) after heat has flowed for a time: sum of exp(-t lambda_k) <x_k, f> x_k."""
        eigenvalues, functions = self.spectrum
        coefficients = functions.T @ (self.mesh.vertex_areas[:, None] * values)
        return functions @ (np.exp(-time * eigenvalues)[:, None] * coefficients)

    @cached_property
    def from_landmarks(self) -> Floats:
        """(LANDMARKS, n) distances along edges from vertices that are spread over the surface."""
        if self.original is None:
            return self._landmark_paths[0]
        return swept_distances(self._edges, self.original._landmark_paths[1])

    @cached_property
    def from_tips(self) -> Floats:
        """(TIPS, n) distances from far-apart vertices. Chords across two edges straighten the paths."""
        tails, heads = (self.original or self)._chords
        points = self.mesh.vertices
        lengths = np.linalg.norm(points.take(tails, axis=0) - points.take(heads, axis=0), axis=1)
        chords = csr_array((lengths, heads, np.searchsorted(tails, np.arange(len(points) + 1))))
        first = farthest_distances(chords, self._outermost, 1)[0].argmax()
        return farthest_distances(chords, int(first), TIPS)[0]

    @property
    def _outermost(self) -> int:
        return int(np.linalg.norm(self.mesh.vertices, axis=1).argmax())

    @cached_property
    def _edges(self) -> csr_array:
        mesh = self.mesh
        return csr_array((mesh.lengths, (mesh.tails, mesh.heads)), shape=(len(mesh.vertices),) * 2)

    @cached_property
    def _landmark_paths(self) -> tuple[Floats, Ints]:
        return farthest_distances(self._edges, self._outermost, LANDMARKS)

    @cached_property
    def _chords(self) -> tuple[Ints, Ints]:
        """The ends of every walk of two edges, in order of the first."""
        return (self._edges @ self._edges).nonzero()


def _at_unit_area(points: Floats, faces: Ints, sides: Floats | None) -> Mesh:
    mesh = Mesh(points, faces) if sides is None else IntrinsicMesh(points, faces, sides=sides)
    scale = np.sqrt(mesh.areas.sum())
    points = (points - np.average(mesh.centres, axis=0, weights=mesh.areas)) / scale
    return Mesh(points, faces) if sides is None else IntrinsicMesh(points, faces, sides=sides / scale)
