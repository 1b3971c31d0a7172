import numpy as np
import pytest

pytest.importorskip("torch")

from geometry import shapes
from geometry.sphere import Shape
from hurwitz.errors import InputError
from learning.data.cache import Cache
from learning.data.casting import Casting
from learning.data.maps import Needs
from learning.data.samples import Preparation, Sample

FIGURE = shapes.figure(3)


def first_vote(casting):
    (done,) = casting.prepare([Sample("figure", FIGURE)], Needs(), Preparation(Cache.in_memory()))
    images = casting.measure([])
    return images.vote(done.value, 0).numpy(), images.rays


@pytest.mark.parametrize(("projection", "padding"), [("toric", "wrap"), ("octahedral", "edge")])
def test_each_channel_is_what_trained_networks_expect(projection, padding):
    image, rays = first_vote(Casting(projection, size=35, normals=True, relief=True, points=True))
    rows = Shape.of(FIGURE).cast(rays, normals=True).reshape(12, 35, 35)
    means = np.array([0.7, 0.6, 0.6, 0.5, 0.8, 0.5, 0, 0, 0, 0, 0, 0])[:, None, None]
    deviations = np.array([0.25, 0.3, 0.3, 0.2, 0.2, 0.25] + [0.5] * 6)[:, None, None]
    offsets = (1 - rows[0]) * rows[1]
    wide = np.pad(offsets, 1, padding)
    laplacian = 4 * offsets - wide[:-2, 1:-1] - wide[2:, 1:-1] - wide[1:-1, :-2] - wide[1:-1, 2:]
    hits = (1 - rows[0]) * rays.directions.T.reshape(3, 35, 35)
    expected = np.concatenate([(rows - means) / deviations, 3 * np.tanh(laplacian / 0.02)[None], 3 * hits])
    np.testing.assert_allclose(image, expected, atol=5e-3)


def test_a_rotation_about_z_keeps_the_top_and_moves_the_sides():
    still, _ = first_vote(Casting("equirectangular", size=64))
    turned, _ = first_vote(Casting("equirectangular", size=64, rotation="z"))
    np.testing.assert_allclose(turned[3].mean(axis=1), still[3].mean(axis=1), atol=0.02)
    assert abs(turned[3] - still[3]).mean() > 0.1


def test_a_cover_that_is_no_torus_is_refused_at_once():
    with pytest.raises(InputError, match="genus"):
        Casting(type="[[2]^6]")
