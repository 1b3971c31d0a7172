"""The figures that judge a map count the whole input."""

from dataclasses import replace

import numpy as np
import pytest

import geometry
from geometry import Mesh, shapes
from geometry.distortion import measure
from hurwitz.errors import InputError

SQUARE = Mesh(np.array([[0.0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0]]), np.array([[0, 1, 2], [0, 2, 3]]))
FLAT = SQUARE.vertices[SQUARE.faces, :2] / 2


def test_any_copy_can_feed_a_face():
    long_and_thin = FLAT * [5, 0.04]
    small = FLAT * np.array([0.06, 0.04])[:, None, None]
    distortion = measure(SQUARE, np.stack([long_and_thin, small]))
    assert np.allclose(distortion.s1, 5) and np.allclose(distortion.s2, 0.04)
    assert distortion.starved.tolist() == [False, True] and distortion.starved_share == 0.5


def test_added_faces_count_in_neither_the_scale_nor_the_share():
    uv = (FLAT * np.array([1, 0.01])[:, None, None])[None]
    distortion = measure(SQUARE, uv, counted=SQUARE.areas * [1, 0])
    assert distortion.starved_share == 0 and distortion.resolution == pytest.approx(np.sqrt(0.5))


def test_the_starved_share_agrees_with_an_svd_of_every_copy():
    mesh = shapes.figure(2)
    toric = geometry.flatten(mesh, "[[2]^4]", method="harmonic")
    sides = (mesh.vertices[mesh.faces[:, 1:]] - mesh.vertices[mesh.faces[:, :1]]) / np.sqrt(mesh.areas.sum())
    jacobians = np.linalg.pinv(sides) @ (toric.uv[:, :, 1:] - toric.uv[:, :, :1])
    shown = np.linalg.svd(jacobians, compute_uv=False)[..., 1].max(axis=0) >= 0.05
    assert 0 < shown.mean() < 1 and np.array_equal(toric.shown(), shown)
    assert toric.starved_share == pytest.approx(mesh.areas[~shown].sum() / mesh.areas.sum())
    moves = np.linalg.norm(toric.to_vertices(toric.to_image(mesh.vertices, 256)) - mesh.vertices, axis=1)
    assert toric.worst_round_trip() == pytest.approx(1000 * moves.max() / np.sqrt(mesh.areas.sum()))


def test_pieces_that_an_old_map_set_aside_are_starved():
    toric = geometry.flatten(shapes.sphere(1))
    old = replace(
        toric.surface,
        face_of=np.append(toric.surface.face_of, 0),
        polygon=np.arange(81),
        repairs=("set aside 1 loose piece (27% of the area)",),
    )
    toric = replace(toric, surface=old)
    assert toric.starved_share == pytest.approx(0.27) and toric.shown().tolist() == [True] * 80 + [False]


def test_results_have_one_line_and_a_picture():
    ball = shapes.sphere(1)
    mesh = Mesh(np.vstack([ball.vertices, np.eye(3)]), np.vstack([ball.faces[1:], [[42, 43, 44]]]))
    toric = geometry.flatten(mesh)
    for result in (mesh, toric.surface, toric, toric.distortion(), Mesh(np.eye(3), np.array([[0, 1, 2]]))):
        assert "\n" not in repr(result) and result._repr_png_().startswith(b"\x89PNG")


def test_faces_in_columns_are_refused():
    ball = shapes.sphere(1)
    with pytest.raises(InputError, match=r"\(3, 80\); transpose"):
        Mesh(ball.vertices, ball.faces.T)
