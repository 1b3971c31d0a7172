"""The index maps that carry values between an input mesh and the surface made from it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geometry.arrays import Bools, Ints
from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.nearest import nearest_points, nearest_vertices
from geometry.surface import Surface


def attach(given: Mesh, draft: Draft, repairs: tuple[str, ...]) -> Surface:
    """The Surface of a finished draft.

    New vertices on the input's faces interpolate its values, caps continue the values of their rims,
    and whatever the draft has lost takes the value of the nearest place that it has kept.
    """
    mesh, real = Mesh(draft.vertices, draft.faces), np.flatnonzero(draft.source >= 0)
    vars(mesh)["twins"] = draft.twins  # Already sorted out, and flattening needs them.
    on_input = np.bincount(mesh.faces[real].ravel(), minlength=len(mesh.vertices)) > 0

    face_of, vertex_of = np.full(len(given.faces), -1), np.full(len(given.vertices), -1)
    face_of[draft.source[real[::-1]]] = real[::-1]
    lost = np.flatnonzero(face_of < 0)
    centres = given.vertices[given.faces[lost]].mean(axis=1)
    face_of[lost] = real[nearest_points(Mesh(mesh.vertices, mesh.faces[real]), centres)[0]]
    old = np.flatnonzero(draft.origin >= 0)[::-1]
    vertex_of[draft.origin[old]] = old
    if len(stray := np.flatnonzero(vertex_of < 0)):
        kept = np.flatnonzero(on_input)
        vertex_of[stray] = kept[nearest_vertices(mesh.vertices[kept], given.vertices[stray])]

    donors, weights = np.repeat(draft.origin[:, None], 3, axis=1), np.tile([1.0, 0, 0], (len(on_input), 1))
    new = on_input & (draft.origin < 0)
    face, weights[new] = nearest_points(given, mesh.vertices[new])
    donors[new] = given.faces[face]
    rim = _nearest_known(on_input | (draft.origin >= 0), mesh.tails, mesh.heads)
    beside = _nearest_known(draft.source >= 0, np.arange(len(mesh.tails)) // 3, mesh.twins // 3)
    return Surface(
        mesh,
        source_face=draft.source,
        donor_face=draft.source[beside],
        donor_vertices=donors[rim],
        donor_weights=weights[rim],
        face_of=face_of,
        vertex_of=vertex_of,
        polygon=given.polygon_of,
        repairs=repairs,
    )


def _nearest_known(known: Bools, tails: Ints, heads: Ints) -> Ints:
    """For each node of a graph, the known node that is the fewest links away."""
    if known.all():
        return np.arange(len(known))
    tails, heads = tails[~known[heads]], heads[~known[heads]]
    graph = csr_array((np.ones(len(tails)), (tails, heads)), shape=(len(known),) * 2)
    border = np.unique(tails[known[tails]])
    sources = dijkstra(graph, indices=border, min_only=True, return_predecessors=True)[2]
    return np.where(known, np.arange(len(known)), sources)
