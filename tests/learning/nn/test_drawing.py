import numpy as np
import pytest

pytest.importorskip("torch")

import torch

import geometry
from hurwitz.errors import InputError
from learning.nn.lifting import draw, lift


@pytest.fixture(scope="module")
def toric():
    return geometry.flatten(geometry.shapes.sphere(2))


def noise(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(("on", "count"), [("vertices", 162), ("faces", 320), ("polygons", 320)])
def test_drawing_and_lifting_agree_with_the_map(toric, on, count):
    values = noise(2, count, 3)
    images = draw(values, toric, 24, on)
    expected = toric.to_image(values[1].numpy(), 24, on)
    np.testing.assert_allclose(images[1].movedim(0, -1), expected, atol=1e-5)
    np.testing.assert_allclose(lift(images, toric, on)[1], toric.lift(expected, on), atol=1e-5)
    assert torch.equal(draw(values, toric.image_matrix(24, on)), images)


def test_gradients_reach_the_values(toric):
    drawing = toric.image_matrix(6, "vertices")
    lifting = toric.lift_matrix(6, "faces")
    values = noise(162, 1).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: draw(x, drawing), values, fast_mode=True)
    assert torch.autograd.gradgradcheck(
        lambda x: lift(draw(x, drawing) ** 2, lifting), values, fast_mode=True
    )


def test_wrong_shapes_are_named(toric):
    with pytest.raises(InputError, match=r"shape \(..., 162, C\), not \(3, 162\)"):
        draw(noise(3, 162), toric, 8)
    with pytest.raises(InputError, match="64 pixels, which is not a square of side 9"):
        draw(noise(162, 3), toric.image_matrix(8, "vertices"), 9)
