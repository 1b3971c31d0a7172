"""Signals to images and back."""

import numpy as np
import pytest

import geometry
from geometry import Mesh, shapes
from geometry.distortion import image_areas
from hurwitz.errors import InputError, TooLarge


@pytest.fixture(scope="module")
def toric():
    return geometry.flatten(shapes.figure(2))


def test_coordinates_come_back_better_at_each_size(toric):
    vertices = toric.mesh.vertices
    errors = [
        np.abs(toric.to_vertices(toric.to_image(vertices, n)) - vertices).mean() for n in (64, 128, 256)
    ]
    assert errors[0] > 1.5 * errors[1] > 2.25 * errors[2]
    centres = vertices[toric.mesh.faces].mean(axis=1)
    assert np.median(np.abs(toric.to_faces(toric.to_image(vertices)) - centres)) < 1e-3


def test_the_image_has_no_seam(toric):
    image = toric.coordinates(256)
    for axis in (0, 1):
        steps = np.abs(image - np.roll(image, 1, axis)).mean(axis=(1 - axis, 2))
        assert steps[0] < 1.5 * max(steps[1], steps[-1])


def test_lifting_is_the_area_weighted_mean_of_samples_at_the_copies_centres(toric):
    def wave(u, v):
        return np.cos(2 * np.pi * u) + 2 * np.sin(2 * np.pi * v)

    v, u = (np.indices((512, 512)) + 0.5) / 512
    areas = np.abs(image_areas(toric.uv))
    samples = wave(*np.moveaxis(toric.uv.mean(axis=2), -1, 0))
    assert np.allclose(
        toric.to_faces(wave(u, v), weighting="area"), np.average(samples, axis=0, weights=areas), atol=1e-4
    )


@pytest.mark.parametrize("antialias", [1, 2])
@pytest.mark.parametrize("on", ["vertices", "faces"])
@pytest.mark.parametrize(
    "names", [np.array([-7, 3, 2**60 + 1]), np.array([0, 9, 200], np.uint8), np.array(list("abc"))]
)
def test_labels_stay_labels(toric, names, on, antialias):
    height = (
        toric.mesh.vertices[:, 1] if on == "vertices" else toric.mesh.vertices[toric.mesh.faces, 1].mean(1)
    )
    labels = names[np.digitize(height, [-1.5, 0.5])]
    image = toric.to_image(labels, 256, on, antialias)
    assert (image.shape, image.dtype) == ((256, 256), labels.dtype)
    assert set(np.unique(image)) == set(names)
    assert (toric.lift(image, on) == labels).mean() > 0.98


def test_antialiasing_averages_the_finer_image(toric):
    noise = np.random.default_rng(0).normal(size=(len(toric.mesh.faces), 2))
    fine = toric.to_image(noise, 48, "faces").reshape(16, 3, 16, 3, 2)
    assert np.allclose(toric.to_image(noise, 16, "faces", antialias=3), fine.mean(axis=(1, 3)))


def test_a_constant_survives_in_any_shape_and_type(toric):
    values = np.full((len(toric.mesh.vertices), 2, 3), 5, np.float32)
    back = toric.to_vertices(toric.to_image(values, 8))
    assert (back.shape, back.dtype) == (values.shape, values.dtype)
    assert np.allclose(back, 5)


def test_a_repaired_mesh_keeps_the_inputs_order_and_masks_its_caps():
    ball = shapes.sphere(3)
    faces = ball.faces[ball.vertices[ball.faces, 2].max(axis=1) < 0.8]
    toric = geometry.flatten(Mesh(ball.vertices, faces))
    centres = ball.vertices[faces].mean(axis=1)
    assert np.abs(toric.to_faces(toric.to_image(centres, on="faces")) - centres).max() < 0.1
    assert toric.to_vertices(toric.coordinates()).shape == ball.vertices.shape
    assert 0.5 < toric.mask().mean() < 1
    assert toric.coordinates()[~toric.mask(), 2].min() > 0.6


def test_a_label_a_polygon_works():
    ball = shapes.sphere(2)
    toric = geometry.flatten(Mesh(ball.vertices, ball.faces, np.arange(320) // 4))
    image = toric.to_image(np.arange(80), on="faces")
    assert np.array_equal(toric.lift(image, "polygons"), np.arange(80))
    assert np.array_equal(toric.to_faces(image), np.arange(320) // 4)


def test_misuse_names_its_cause(toric):
    counts = f"3 values on vertices, but the mesh has {len(toric.mesh.vertices)} vertices"
    with pytest.raises(InputError, match=counts):
        toric.to_image([1, 2, 3])
    with pytest.raises(InputError, match="channels last"):
        toric.to_faces(np.zeros((3, 64, 64)))
    with pytest.raises(TooLarge):
        toric.to_image(toric.mesh.vertices, 100_000)


@pytest.mark.parametrize("antialias", [1, 2])
@pytest.mark.parametrize("on", ["vertices", "faces"])
def test_missing_values_stay_where_they_are(toric, on, antialias):
    count = toric.surface.count(on)
    values = np.full((count, 2), 7.0)
    values[::50, 0] = np.nan
    image = toric.to_image(values, 512, on, antialias)
    back = toric.lift(image, on)
    assert np.allclose(image[~np.isnan(image)], 7) and not np.isnan(image[..., 1]).any()
    assert (np.isnan(back) != np.isnan(values)).sum() <= 2 and np.allclose(back[~np.isnan(back)], 7)


@pytest.mark.parametrize("on", ["vertices", "faces", "polygons"])
def test_drawing_is_a_matrix(on):
    ball = shapes.sphere(1)
    toric = geometry.flatten(Mesh(ball.vertices, ball.faces[2:], np.arange(78) // 2))
    values = np.random.default_rng(0).random(toric.surface.count(on))
    assert np.allclose(toric.image_matrix(16, on, 2) @ values, toric.to_image(values, 16, on, 2).ravel())


def test_the_sharp_lift_beats_the_mean_by_area(toric):
    sharp, area = (toric.round_trip(128, weighting) for weighting in ("sharp", "area"))
    assert sharp.mean() < 0.8 * area.mean() and sharp.max() < area.max()
    with pytest.raises(InputError, match="choose sharp or area"):
        toric.lift_matrix(8, weighting="best")


def test_every_face_with_a_pixel_gets_its_own_label_back(toric):
    labels = np.arange(len(toric.mesh.faces))
    image = toric.to_image(labels, 48, "faces")
    assert np.array_equal(toric.to_faces(image) == labels, np.isin(labels, image))
