"""What a GPU would run, as far as a CPU can check it.

Torch's "meta" device holds no numbers, but takes the branches of a GPU and refuses a tensor left on the CPU.
"""

import numpy as np
import pytest

pytest.importorskip("torch")
pytest.importorskip("timm")

import torch

import geometry
from learning.nn import unets
from learning.nn.classifiers import classifier
from learning.nn.lifting import _product_in_torch, lift
from learning.nn.periodic import make_periodic

SIZE = 64


@pytest.fixture(scope="module")
def lifting():
    return geometry.flatten(geometry.shapes.sphere(2)).lift_matrix(SIZE, "faces")


def backward_on_meta(network, finish):
    network.to("meta", memory_format=torch.channels_last)
    outputs = finish(network(torch.empty(2, 3, SIZE, SIZE, device="meta")))
    outputs.sum().backward()
    assert all(parameter.grad.is_meta for parameter in network.parameters())
    return outputs


def test_the_lift_and_its_gradient_in_torch_are_scipys(lifting):
    for matrix in (lifting, lifting.T):
        dense = np.random.default_rng(0).normal(size=(matrix.shape[1], 3))
        np.testing.assert_allclose(_product_in_torch(matrix, torch.tensor(dense)), matrix @ dense, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "periodic"), [("convnext_atto", True), ("convnext_atto", False), ("inception_v3", True)]
)
def test_a_classifier_stays_on_its_device(name, periodic):
    network = classifier(name, 3, 5, periodic=periodic)
    assert backward_on_meta(network, lambda logits: logits).shape == (2, 5)


@pytest.mark.parametrize("name", unets.OWN_NETWORKS)
def test_a_segmenter_stays_on_its_device(name, lifting):
    network = make_periodic(unets.unet(name, (8, 16), 3, 5, False)[0])
    assert backward_on_meta(network, lambda images: lift(images, lifting)).shape == (2, 320, 5)
