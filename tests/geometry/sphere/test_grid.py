import numpy as np
import pytest

from geometry import shapes
from geometry.sphere import sphere_grid, unfold
from hurwitz.errors import InputError

GRIDS = [
    {},
    {"gluing": "[[1^7,5]^6]"},
    {"gluing": "[[2]^4]"},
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
    b, c, d = np.roll(a, -1, 1), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 0)

    def solid_angle(p, q, r):
        return 2 * np.arctan2((p * np.cross(q, r)).sum(-1), 1 + (p * q + q * r + r * p).sum(-1)).sum()

    assert abs(solid_angle(a, b, c) + solid_angle(a, c, d)) == pytest.approx(4 * np.pi * degree)
    assert max(np.linalg.norm(a - b, axis=-1).max(), np.linalg.norm(a - d, axis=-1).max()) < 0.4


def test_a_panorama_goes_there_and_back():
    longitude, latitude = np.meshgrid(np.radians(np.arange(-179, 180, 2)), np.radians(np.arange(89, -90, -2)))
    x, y = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude)
    panorama, grid = smooth(np.stack([x, y, np.sin(latitude)], axis=-1)), sphere_grid(96)
    image = grid.from_panorama(panorama)
    assert abs(image - smooth(grid.directions)).max() < 0.04
    assert abs(grid.to_panorama(image, 90) - panorama).max() < 0.05
    labels = 7 * (panorama[..., 0] > 0).astype(np.uint8)
    back = grid.to_panorama(grid.from_panorama(labels), 90)
    assert back.dtype == np.uint8 and set(back.ravel()) == {0, 7} and (back == labels).mean() > 0.97


@pytest.mark.parametrize("nested", [False, True])
def test_a_healpix_map_goes_there_and_back(nested):
    pixels = pytest.importorskip("astropy_healpix").HEALPix(32, "nested" if nested else "ring")
    values, grid = smooth(np.stack(pixels.healpix_to_xyz(np.arange(pixels.npix)), axis=-1)), sphere_grid(96)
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


def test_bad_input_is_named():
    with pytest.raises(InputError, match="on a sphere"):
        unfold.octahedral(shapes.figure())
    with pytest.raises(InputError, match="12 nside"):
        sphere_grid(8, projection="octahedral").from_healpix(np.zeros(100))
    with pytest.raises(InputError, match="at most"):
        sphere_grid(10**6)
