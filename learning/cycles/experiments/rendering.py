"""Views of a mesh from known camera poses, with the surface points that they show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Floats
from geometry.mesh import Mesh
from geometry.sphere import Rays
from hurwitz.errors import InputError

DISTANCE = 0.75
RADIUS = 0.24
"""A mesh fills a ball of this radius at this distance. `Rays` all cross the origin, which is the pinhole."""
FIELD = 0.32
"""The tangent of half the angle of view."""
AMBIENT = 0.25
"""The brightness of a face seen edge on, which sets it off from the background."""


@dataclass(frozen=True, eq=False)
class Cameras:
    """Pinhole cameras that look at the origin from (V,) azimuths and elevations, in degrees; z is up."""

    azimuths: Floats
    elevations: Floats
    size: int

    @cached_property
    def frames(self) -> Floats:
        """(V, 3, 3) rows: right, down and forward."""
        turn = np.radians(self.azimuths)
        tilt = np.radians(self.elevations)
        forward = -np.column_stack([np.cos(tilt) * np.sin(turn), -np.cos(tilt) * np.cos(turn), np.sin(tilt)])
        right = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
        return np.stack([right, np.cross(forward, right), forward], axis=1)

    @cached_property
    def rays(self) -> Rays:
        """One through the centre of each pixel, in a camera's frame."""
        across = FIELD * ((2 * np.arange(self.size) + 1) / self.size - 1)
        sights = np.stack(np.broadcast_arrays(across, across[:, None], 1.0), axis=-1).reshape(-1, 3)
        return Rays(-sights / np.linalg.norm(sights, axis=1, keepdims=True))

    def project(self, points: Floats) -> Floats:
        """(V, ..., 2) the places of (..., 3) points in each image, which spans -1 to 1."""
        seen = np.einsum("vij,...j->v...i", self.frames, points)
        return seen[..., :2] / (FIELD * (seen[..., 2:] + DISTANCE))

    def render(self, mesh: Mesh, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """(V, size, size) images lit from the camera, and (V, count, 3) random points that each one shows."""
        used = mesh.vertices[np.unique(mesh.faces)]
        centre = (used.min(axis=0) + used.max(axis=0)) / 2
        vertices = (mesh.vertices - centre) * (RADIUS / np.linalg.norm(used - centre, axis=1).max())
        images = []
        points = []
        sights = -self.rays.directions
        for frame in self.frames:
            face, distance = self.rays.first_hits(vertices @ frame.T + [0, 0, DISTANCE], mesh.faces)
            hit = np.flatnonzero(face >= 0)
            if not len(hit):
                raise InputError("the mesh is too thin to show in one of the views")
            normals = mesh.area_vectors[face[hit]] @ frame.T / mesh.areas[face[hit], None]
            image = np.zeros(self.size**2, np.float32)
            image[hit] = AMBIENT + (1 - AMBIENT) * np.abs((normals * sights[hit]).sum(axis=1))
            shown = rng.choice(hit, count)
            images.append(image.reshape(self.size, self.size))
            points.append((sights[shown] * (distance[shown, None] - 1) - [0, 0, DISTANCE]) @ frame)
        return np.array(images), np.array(points)
