import numpy as np
import trimesh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.transform import Rotation

from geometry import Mesh
from geometry.repair import to_surface
from geometry.shapes import figure, sphere
from learning.data.feature_loops import farthest_distances, swept_distances
from learning.data.features import VECTORS, vertex_features
from learning.data.forms import Form


def form_of(vertices, faces):
    return Form.of(to_surface(Mesh(np.asarray(vertices), np.asarray(faces))))


def test_thickness_and_girth_measure_a_rod():
    rod = trimesh.creation.capsule(height=12, radius=1, count=[16, 24]).subdivide_to_size(0.6)
    form = form_of(rod.vertices, rod.faces)
    scale = np.sqrt(rod.area)
    height = form.mesh.vertices[:, 2]
    vars(form)["from_tips"] = (height - height.min())[None]  # Its level sets are circles.
    features = vertex_features(form, ["thickness", "girth"])
    side = np.abs(height) * scale < 5
    radius = np.median(np.exp(features["thickness"][side, 0])) * scale
    circumference = np.median(np.exp(features["girth"][side, 2]) - 0.03) * scale
    np.testing.assert_allclose([radius, circumference], [1, 2 * np.pi], rtol=0.1)


def test_features_ignore_position_and_size_and_follow_rotations(egg):
    mesh = egg(0)[0]
    turn = Rotation.random(random_state=5)
    moved = vertex_features(form_of(100 * turn.apply(mesh.vertices) + 7, mesh.faces))
    for name, values in vertex_features(form_of(mesh.vertices, mesh.faces)).items():
        np.testing.assert_allclose(moved[name], turn.apply(values) if name in VECTORS else values, atol=1e-3)


def test_distances_from_landmarks_are_dijkstras(egg):
    mesh = egg(1)[0]
    graph = csr_array((mesh.lengths, (mesh.tails.astype(np.int32), mesh.heads.astype(np.int32))))
    distances, order = farthest_distances(graph, 7, 10)
    np.testing.assert_allclose(distances, dijkstra(graph, indices=order[:, 0]), rtol=1e-6)
    assert order[2, 0] == distances[:2].min(axis=0).argmax()
    np.testing.assert_allclose(swept_distances(2 * graph, order), 2 * distances, rtol=1e-5)


def test_a_deformed_forms_features_are_near_its_own_and_not_the_originals():
    man = figure()
    original = form_of(man.vertices, man.faces)
    deformed = original.deformed(seed=1)
    exact = vertex_features(Form(deformed.mesh, deformed.joins))
    before = vertex_features(original)
    for name, values in vertex_features(deformed).items():
        assert np.abs(values - exact[name]).mean() <= 0.6 * np.abs(before[name] - exact[name]).mean(), name


def test_joined_pieces_keep_their_own_normals():
    ball = sphere(2)
    count = len(ball.vertices)
    surface = to_surface(
        Mesh(np.vstack([ball.vertices, ball.vertices + 5]), np.vstack([ball.faces, ball.faces + count]))
    )
    form = Form.of(surface)
    cosines = (form.normals[surface.vertex_of[:count]] * ball.vertices).sum(axis=1)
    assert cosines.min() > 0.9
    assert all(np.isfinite(values).all() for values in vertex_features(form.deformed(seed=1)).values())
