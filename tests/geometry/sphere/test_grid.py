import numpy as np
import pytest

from geometry import shapes
from geometry.sphere import panorama_directions, sphere_grid, unfold
from hurwitz.errors import InputError

GRIDS = [
    {},
    {"gluing": "[[1^7,5]^6]"},
    {"type": "[[2]^4]"},
    {"type": "auto"},
    {"projection": "equirectangular"},
    {"projection": "octahedral"},
]
POINTS = np.random.default_rng(0).normal(size=(4000, 3))
POINTS /= np.linalg.norm(POINTS, axis=1, keepdims=True)


def smooth(directions):
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([x * y + z, np.sin(2 * y - x)], axis=-1)


@pytest.mark.parametrize("options", GRIDS, ids=str)
def test_a_function_comes_back_ever_closer(options):
    grids = [sphere_grid(size, **options) for size in (48, 96)]
    errors = [abs(grid.at(grid.from_function(smooth), POINTS) - smooth(POINTS)).mean() for grid in grids]
    assert errors[1] < errors[0] / 2.5 and errors[1] < 3e-3


@pytest.mark.parametrize(("gluing", "degree"), [(None, 3), ("[[2]^4]", 2)])
def test_a_toric_grid_covers_the_sphere_degree_times_without_a_seam(gluing, degree):
    a = sphere_grid(96, gluing).directions
    b = np.roll(a, -1, 1)
    c = np.roll(a, (-1, -1), (0, 1))
    d = np.roll(a, -1, 0)

    def solid_angle(p, q, r):
        return 2 * np.arctan2((p * np.cross(q, r)).sum(-1), 1 + (p * q + q * r + r * p).sum(-1)).sum()

    assert abs(solid_angle(a, b, c) + solid_angle(a, c, d)) == pytest.approx(4 * np.pi * degree)
    assert max(np.linalg.norm(a - b, axis=-1).max(), np.linalg.norm(a - d, axis=-1).max()) < 0.4


def test_a_panorama_goes_there_and_back():
    longitude, latitude = np.meshgrid(np.radians(np.arange(-179, 180, 2)), np.radians(np.arange(89, -90, -2)))
    x = np.cos(latitude) * np.cos(longitude)
    y = np.cos(latitude) * np.sin(longitude)
    panorama = smooth(np.stack([x, y, np.sin(latitude)], axis=-1))
    grid = sphere_grid(96)
    image = grid.from_panorama(panorama)
    assert abs(image - smooth(grid.directions)).max() < 0.04
    assert abs(grid.to_panorama(image, 90) - panorama).max() < 0.05
    labels = 7 * (panorama[..., 0] > 0).astype(np.uint8)
    back = grid.to_panorama(grid.from_panorama(labels), 90)
    assert back.dtype == np.uint8 and set(back.ravel()) == {0, 7} and (back == labels).mean() > 0.97


@pytest.mark.parametrize("nested", [False, True])
def test_a_healpix_map_goes_there_and_back(nested):
    pixels = pytest.importorskip("astropy_healpix").HEALPix(32, "nested" if nested else "ring")
    values = smooth(np.stack(pixels.healpix_to_xyz(np.arange(pixels.npix)), axis=-1))
    grid = sphere_grid(96)
    image = grid.from_healpix(values, nested=nested)
    assert abs(image - smooth(grid.directions)).max() < 0.02
    assert abs(grid.to_healpix(image, 32, nested=nested) - values).max() < 0.05


@pytest.mark.parametrize("name", ["equirectangular", "octahedral"])
def test_an_unfolding_draws_and_lifts_like_a_toric_map(name):
    ball = shapes.sphere(4)
    unfolding = getattr(unfold, name)(ball)
    image = unfolding.to_image(ball.vertices, 96)
    errors = abs(image - sphere_grid(96, projection=name).directions)
    assert errors.mean() < 0.003 and errors.max() < 0.16  # Along a cut, two edges' lengths.
    assert abs(unfolding.to_vertices(image) - ball.vertices).max() < 0.1


@pytest.mark.parametrize("projection", ["equirectangular", "octahedral"])
def test_an_unfolding_is_read_across_its_cuts(projection):
    grid = sphere_grid(32, projection=projection)
    on_cuts = np.array([[-0.6, 0, -0.8], [-0.8, 0, -0.6], [0, 0.6, -0.8], [0, 0, -1]])
    back = grid.at(grid.directions, on_cuts)
    np.testing.assert_allclose(back[on_cuts == 0], 0, atol=1e-12)


@pytest.mark.parametrize("weighting", ["sharp", "area"])
def test_a_grid_lifts_as_its_map_does(weighting):
    grid = sphere_grid(32)
    image = np.random.default_rng(0).random((32, 32, 2))
    expected = grid.toric.to_faces(image, weighting=weighting)
    np.testing.assert_allclose(
        grid.at(image, grid.toric.mesh.centres, weighting=weighting), expected, atol=1e-9
    )


@pytest.mark.parametrize("options", GRIDS, ids=str)
def test_the_lift_is_a_matrix_for_images_of_any_size(options):
    image = np.random.default_rng(0).random((16, 16))
    matrix = sphere_grid(64, **options).lift_matrix(16, panorama_directions(10))
    expected = sphere_grid(64, **options).resized(16).to_panorama(image, 10)
    np.testing.assert_allclose(matrix @ image.ravel(), expected.ravel())
    np.testing.assert_allclose(matrix.sum(axis=1), 1)


def test_gradients_reach_the_image_from_a_panorama():
    torch = pytest.importorskip("torch")
    from learning import lift

    grid = sphere_grid(16)
    directions = panorama_directions(6)
    logits = torch.zeros(2, 3, 16, 16, requires_grad=True)
    lifted = lift(logits, grid, on=directions)
    assert lifted.shape == (2, 72, 3)
    lifted.sum().backward()
    np.testing.assert_allclose(
        logits.grad[0, 0].ravel(), grid.lift_matrix(16, directions).sum(axis=0), atol=1e-6
    )


def round_trip(grid, weighting):
    moves = np.linalg.norm(grid.at(grid.directions, POINTS, weighting=weighting) - POINTS, axis=1)
    return np.sqrt(np.mean(moves**2))


@pytest.mark.parametrize("size", [33, 64])
def test_the_searched_grid_loses_less_than_the_papers_and_than_a_panorama(size):
    searched = sphere_grid(size, type="auto")
    assert round_trip(searched, "pooled") < 0.85 * round_trip(sphere_grid(size), "pooled")
    assert round_trip(searched, "pooled") < round_trip(
        sphere_grid(size, projection="equirectangular"), "pooled"
    )


@pytest.mark.parametrize("options", GRIDS, ids=str)
def test_pooling_gives_each_pixel_back_and_misses_no_direction(options):
    grid = sphere_grid(200, **options)
    image = grid.from_function(smooth)
    np.testing.assert_allclose(grid.at(image, grid.directions, weighting="pooled"), image, atol=1e-5)
    np.testing.assert_allclose(grid.at(image, POINTS, weighting="pooled"), smooth(POINTS), atol=2e-3)


def test_a_grid_draws_itself():
    assert sphere_grid(16)._repr_png_().startswith(b"\x89PNG")


def test_bad_input_is_named():
    grid = sphere_grid(8)
    with pytest.raises(InputError, match="channels last"):
        grid.from_panorama(np.zeros((3, 20, 40)))
    with pytest.raises(InputError, match="lift on directions"):
        grid.lift_matrix(8, "faces")
    with pytest.raises(InputError, match="finite and not zero"):
        grid.at(np.zeros((8, 8)), [0, 0, 0])
    with pytest.raises(InputError, match="weighting"):
        grid.at(np.zeros((8, 8)), POINTS, weighting="best")
    with pytest.raises(InputError, match="not both"):
        sphere_grid(8, "[[2]^4]", type="[[2]^4]")
    with pytest.raises(InputError, match="on a sphere"):
        unfold.octahedral(shapes.figure())
    with pytest.raises(InputError, match="12 nside"):
        sphere_grid(8, projection="octahedral").from_healpix(np.zeros(100))
    with pytest.raises(InputError, match="at most"):
        sphere_grid(10**6)
