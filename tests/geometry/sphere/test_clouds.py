import numpy as np
import pytest
import trimesh

from geometry.sphere import Shape, raycast, sphere_grid
from hurwitz.errors import InputError

GRID = sphere_grid(48, projection="octahedral")
BOX = trimesh.creation.box([1, 2.1, 3.3])


def sample(mesh, count):
    return np.array(trimesh.sample.sample_surface(mesh, count, seed=0)[0])


def test_a_cloud_converges_to_the_image_of_its_mesh():
    expected = raycast(BOX, GRID)
    sparse, dense = (
        abs(raycast(sample(BOX, count), GRID) - expected).mean(axis=(0, 1)) for count in (1000, 16000)
    )
    assert sparse.max() < 0.06
    assert (dense < 0.7 * sparse).all()


def test_splats_keep_to_their_side_of_an_edge():
    normals = Shape.of(sample(BOX, 1024)).cast(GRID.rays, normals=True)[6:9]
    assert (np.abs(normals).max(axis=0) > 0.99).mean() > 0.9


def test_order_repeats_units_and_position_change_nothing():
    points = sample(BOX, 500)
    shuffled = np.random.default_rng(0).permutation(np.concatenate([points, points[:200]]))
    np.testing.assert_allclose(raycast(1000 * shuffled + 5e6, GRID), raycast(points, GRID), atol=1e-3)


def test_a_flat_lattice_is_a_sheet():
    points = np.mgrid[:20, :20, :1].reshape(3, -1).T
    steep = np.abs(GRID.directions[..., 2]) > 1e-3
    np.testing.assert_allclose(raycast(points, GRID)[steep, 1], np.abs(GRID.directions[steep, 2]), atol=1e-5)


@pytest.mark.parametrize("points", [np.eye(3), np.outer(np.arange(50), [1, 2, 3])], ids=["three", "in line"])
def test_a_degenerate_cloud_has_a_finite_image(points):
    assert np.isfinite(raycast(points, GRID)).all()


def test_a_cloud_of_one_place_is_refused():
    with pytest.raises(InputError, match="three distinct points"):
        raycast(np.ones((50, 3)), GRID)
