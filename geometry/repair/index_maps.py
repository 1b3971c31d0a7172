"""The index maps that carry values between an input mesh and the surface made from it."""

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.mesh import IntrinsicMesh, Mesh
from geometry.repair.draft import Draft
from geometry.repair.graphs import best_of, components, face_components, first_equal, nearest_known
from geometry.repair.nearest import nearest_in_faces, nearest_points, nearest_vertices
from geometry.surface import Surface


def attach(
    given: Mesh, draft: Draft, join_sides: Floats, repairs: tuple[str, ...], pieces: Ints | None = None
) -> Surface:
    """The Surface of a finished draft, whose last faces are joins with the sides (k, 3).

    New vertices on the input's faces interpolate its values, added faces continue the values of their
    rims, and whatever the draft has lost takes the value of the nearest place that it has kept.

    If the draft's faces are not parts of their sources, but only lie near them, `pieces` (M,) is the piece
    of each input triangle. What is nearest is then searched for, within the piece.
    """
    real = np.flatnonzero(draft.source >= 0)
    shown = Mesh(draft.vertices, draft.faces[real])
    face_of = best_of(draft.source, draft.areas, len(given.faces))
    if face_of.min() < 0:
        face_of = np.where(face_of < 0, face_of[_originals(given)], face_of)
    lost = np.flatnonzero(face_of < 0)
    centres = given.vertices[given.faces[lost]].mean(axis=1)
    within = None if pieces is None else (pieces[draft.source[real]], pieces[lost])
    face_of[lost] = real[nearest_points(shown, centres, within)[0]]

    # A vertex takes its value from the input vertex that it is, or from the input triangle that it is in.
    source = np.full(len(draft.vertices), -1)
    source[shown.faces] = draft.source[real, None]
    donors = np.repeat(draft.origin[:, None], 3, axis=1)
    weights = np.tile([1.0, 0, 0], (len(source), 1))
    new = (source >= 0) & (draft.origin < 0)
    if pieces is not None:
        source[new] = nearest_points(given, draft.vertices[new], (pieces, pieces[source[new]]))[0]
    donors[new] = given.faces[source[new]]
    weights[new] = nearest_in_faces(given.vertices[donors[new]], draft.vertices[new])[1]

    rim = nearest_known(source >= 0, draft.tails, draft.heads)
    beside = nearest_known(draft.source >= 0, np.arange(len(draft.tails)) // 3, draft.twins // 3)
    return Surface(
        _finished(draft, join_sides),
        source_face=draft.source,
        donor_face=draft.source[beside],
        donor_vertices=donors[rim],
        donor_weights=weights[rim],
        face_of=face_of,
        vertex_of=_vertex_of(given, draft, shown, face_of),
        polygon=given.polygon_of,
        repairs=repairs,
    )


def input_pieces(given: Mesh, spheres: Draft) -> Ints:
    """(M,) the piece of each input triangle, among the closed pieces that were made of them."""
    real = spheres.source >= 0
    pieces = np.full(len(given.faces), -1)
    pieces[spheres.source[real]] = face_components(spheres.twins)[real]
    lost = pieces < 0
    if lost.any():
        pieces[lost] = pieces[~lost][nearest_vertices(given.centres[~lost], given.centres[lost])]
    return pieces


def _originals(mesh: Mesh) -> Ints:
    """(m,) the first face whose corners are in the same places as each face's."""
    place = first_equal(mesh.vertices.astype(float) + 0.0)
    return first_equal(np.sort(place[mesh.faces], axis=1))


def _finished(draft: Draft, join_sides: Floats) -> Mesh:
    if len(join_sides):
        sides = np.concatenate([draft.lengths.reshape(-1, 3)[: -len(join_sides)], join_sides])
        mesh: Mesh = IntrinsicMesh(draft.vertices, draft.faces, sides=sides)
    else:
        mesh = Mesh(draft.vertices, draft.faces)
    vars(mesh)["twins"] = draft.twins  # Already sorted out, and flattening needs them.
    return mesh


def _vertex_of(given: Mesh, draft: Draft, shown: Mesh, face_of: Ints) -> Ints:
    """For each input vertex, its copy with the most area round it, or else the nearest of its own piece."""
    areas = shown.vertex_areas
    vertex_of = best_of(np.where(areas > 0, draft.origin, -1), areas, len(given.vertices))
    stray = vertex_of < 0
    if not stray.any():
        return vertex_of
    kept = np.flatnonzero(areas > 0)
    piece = components(len(areas), shown.tails, shown.heads)
    own_piece = np.full(len(given.vertices), -1)
    own_piece[given.faces] = piece[draft.faces[face_of, :1]]
    for asking, pieces in (
        (stray & (own_piece >= 0), (piece[kept], own_piece[stray & (own_piece >= 0)])),
        (stray & (own_piece < 0), None),
    ):
        if asking.any():
            vertex_of[asking] = kept[nearest_vertices(draft.vertices[kept], given.vertices[asking], pieces)]
    return vertex_of
