"""More vertices for a surface that is too coarse to hold its branch points."""

from dataclasses import replace

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.mesh import IntrinsicMesh, Mesh
from geometry.surface import Surface

QUARTERS = np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2], [4, 5, 3]])
"""Four copies of a face at half its size, among its corners 0, 1, 2 and its sides' midpoints 3, 4, 5."""


def refine(surface: Surface, min_vertices: int) -> Surface:
    """Split every face in four, until there are enough vertices. The shape and the angles stay.

    Args:
        surface: What `to_surface` made of a mesh.
        min_vertices: The least number of vertices wanted.

    Returns:
        A surface that stands for the same input, and whose vertices begin with the old ones.

    Examples:
        >>> from geometry.shapes import sphere
        >>> refine(Surface.unchanged(sphere(0)), 20).repairs
        ('refined from 12 to 42 vertices',)
    """
    coarse = len(surface.mesh.vertices)
    if coarse >= min_vertices:
        return surface
    while len(surface.mesh.vertices) < min_vertices:
        surface = _quartered(surface)
    phrase = f"refined from {coarse} to {len(surface.mesh.vertices)} vertices"
    # The middle of a join's edge must not blend two pieces.
    rim = surface.nearest_on_input
    return replace(
        surface,
        donor_vertices=surface.donor_vertices[rim],
        donor_weights=surface.donor_weights[rim],
        repairs=(*surface.repairs, phrase),
    )


def _quartered(surface: Surface) -> Surface:
    mesh = surface.mesh
    edges = np.flatnonzero(mesh.twins > np.arange(len(mesh.twins)))
    middle = np.empty(len(mesh.twins), int)
    middle[edges] = middle[mesh.twins[edges]] = len(mesh.vertices) + np.arange(len(edges))
    tails = mesh.tails[edges]
    heads = mesh.heads[edges]
    vertices = np.concatenate([mesh.vertices, (mesh.vertices[tails] + mesh.vertices[heads]) / 2])
    faces = np.column_stack([mesh.faces, middle.reshape(-1, 3)])[:, QUARTERS].reshape(-1, 3)
    finer = Mesh(vertices, faces)
    if isinstance(mesh, IntrinsicMesh):
        finer = IntrinsicMesh(vertices, faces, sides=np.repeat(mesh.sides / 2, 4, axis=0))

    donors, weights = _between(surface, tails, heads)
    return Surface(
        finer,
        source_face=np.repeat(surface.source_face, 4),
        donor_face=np.repeat(surface.donor_face, 4),
        donor_vertices=np.concatenate([surface.donor_vertices, donors]),
        donor_weights=np.concatenate([surface.donor_weights, weights]),
        face_of=4 * surface.face_of + 3,
        vertex_of=surface.vertex_of,
        polygon=surface.polygon,
        repairs=surface.repairs,
    )


def _between(surface: Surface, first: Ints, second: Ints) -> tuple[Ints, Floats]:
    """The three donors that count most halfway between pairs of vertices, and their weights."""
    donors = np.hstack([surface.donor_vertices[first], surface.donor_vertices[second]])
    weights = np.hstack([surface.donor_weights[first], surface.donor_weights[second]])
    # A donor that is listed twice collects its weights at its first place.
    same = donors[:, :, None] == donors[:, None]
    weights = (same * weights[:, None]).sum(axis=2) * (same.argmax(axis=2) == np.arange(6))
    most = np.argsort(-weights, axis=1, kind="stable")[:, :3]
    weights = np.take_along_axis(weights, most, axis=1)
    return np.take_along_axis(donors, most, axis=1), weights / weights.sum(axis=1, keepdims=True)
