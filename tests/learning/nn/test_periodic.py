import copy
import pickle
import subprocess
import sys

import pytest

pytest.importorskip("timm")

import timm
import torch
from torch import nn
from torch.nn import functional

from learning import make_periodic
from learning.nn.depthwise import speed_up_depthwise
from learning.nn.wrapping import wrap


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, image):
        return self.function(image)


def noise(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def assert_equivariant(function, image, stride):
    output = function(image)
    ratio = output.shape[-1] / image.shape[-1]
    moved = function(image.roll((stride, -stride), (-2, -1)))
    step = round(stride * ratio)
    assert output.std((-2, -1)).max() > 0
    torch.testing.assert_close(
        moved, output.roll((step, -step), (-2, -1)), rtol=0, atol=1e-9 * output.abs().max().item()
    )


LAYERS = {
    "padded": (nn.Conv2d(2, 3, 3, padding=1), 1),
    "strided": (nn.Conv2d(2, 3, 7, 2, 3), 1 / 2),
    "dilated": (nn.Conv2d(2, 2, (1, 5), 1, (0, 6), 3, groups=2), 1),
    "same": (nn.Conv2d(2, 3, 3, padding="same"), 1),
    "reflected": (nn.Conv2d(2, 3, 5, padding=2, padding_mode="reflect"), 1),
    "wider than the image": (nn.Conv2d(2, 3, 3, padding=20, dilation=20), 1),
    "explicit padding": (nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(2, 3, 3, 2)), 1 / 2),
    "band": (nn.Conv2d(2, 2, (1, 7), padding=(0, 3), groups=2), 1),
    "oblong": (nn.Conv2d(2, 2, (5, 3), padding=(2, 1), groups=2), 1),
    "even band": (nn.Conv2d(2, 2, (4, 1), padding="same", groups=2), 1),
    "padded on one axis": (nn.Sequential(nn.ZeroPad2d((2, 2, 0, 0)), nn.Conv2d(2, 3, (1, 5))), 1),
    "padded with ones": (
        nn.Sequential(nn.ConstantPad2d(1, 1.0), nn.ELU(inplace=True), nn.Conv2d(2, 3, 3)),
        1,
    ),
    "shifted by a pad": (nn.Sequential(nn.ZeroPad2d((-1, 1, 0, 0)), nn.AvgPool2d(1, 2)), 1 / 2),
    "padded and sliced": (Call(lambda x: functional.pad(x, (0, 1, 0, 1))[..., 1:, 1:] - x), 1),
    "transposed": (nn.ConvTranspose2d(2, 3, 4, 2, 1), 2),
    "transposed, odd": (nn.ConvTranspose2d(2, 3, 3, 2, 1, 1), 2),
    "max": (nn.MaxPool2d(3, 2, 1), 1 / 2),
    "average": (nn.AvgPool2d(3, 1, 1, count_include_pad=False), 1),
    "functional max": (Call(lambda x: functional.max_pool2d(x, kernel_size=3, stride=2, padding=1)), 1 / 2),
    "functional average": (Call(lambda x: functional.avg_pool2d(x, 3, stride=1, padding=1)), 1),
    "nearest": (nn.Upsample(scale_factor=2), 2),
    "bilinear": (nn.Upsample(scale_factor=2, mode="bilinear"), 2),
    "bicubic": (Call(lambda x: functional.interpolate(x, scale_factor=1.5, mode="bicubic")), 3 / 2),
    "shrinking": (Call(lambda x: functional.interpolate(x, None, 0.5, "bilinear", antialias=True)), 1 / 2),
}


@pytest.mark.filterwarnings("ignore:Using padding=.same.")
@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_acts_as_it_would_on_the_tiled_plane(name):
    layer, ratio = LAYERS[name]
    layer = copy.deepcopy(layer).double()
    image = noise(1, 2, 12, 12)
    size = round(12 * ratio)
    expected = layer(image.tile(5, 5))[..., 2 * size : 3 * size, 2 * size : 3 * size]
    torch.testing.assert_close(make_periodic(layer)(image), expected)


@pytest.mark.parametrize(
    ("layer", "size"),
    [
        (nn.Conv2d(2, 3, 3), 12),
        (nn.MaxPool2d(3, 2, ceil_mode=True), 6),
        (Call(lambda x: functional.lp_pool2d(x, 2, 3, 2)), 6),
        (nn.UpsamplingBilinear2d(scale_factor=2), 24),
        (nn.ConvTranspose2d(2, 3, 3, 2), 24),
    ],
)
def test_layers_without_padding_keep_the_whole_torus(layer, size):
    layer = make_periodic(copy.deepcopy(layer).double())
    image = noise(1, 2, 12, 12)
    assert layer(image).shape[-2:] == (size, size)
    assert_equivariant(layer, image, 2)


def test_a_pool_over_the_whole_image_stays_global():
    image = noise(1, 2, 7, 7)
    torch.testing.assert_close(make_periodic(nn.AvgPool2d(7, 1))(image), image.mean((2, 3), keepdim=True))


def test_pooling_indices_point_into_the_image():
    image = noise(1, 2, 8, 8)
    values, indices = make_periodic(nn.MaxPool2d(3, 2, 1, return_indices=True))(image)
    assert torch.equal(image.flatten(2).gather(2, indices.flatten(2)), values.flatten(2))


@pytest.mark.parametrize(
    "name", ["resnet10t", "resnetblur18", "convnext_atto", "tf_mobilenetv3_small_075", "inception_v3"]
)
def test_whole_networks_commute_with_shifts_by_their_stride(name):
    torch.manual_seed(0)
    model = timm.create_model(name).double().eval()
    weights = copy.deepcopy(model.state_dict())
    image = noise(1, 3, 96, 96)
    make_periodic(model)
    torch.testing.assert_close(model.state_dict(), weights, rtol=0, atol=0)
    with torch.no_grad():
        assert model.forward_features(image).shape[-2:] == (3, 3)
        assert_equivariant(model.forward_features, image, 32)
        torch.testing.assert_close(model(image.roll(32, -1)), model(image))


def test_a_torchvision_segmenter_commutes_with_shifts():
    models = pytest.importorskip("torchvision.models.segmentation")
    model = make_periodic(models.lraspp_mobilenet_v3_large(weights_backbone=None).double().eval())
    with torch.no_grad():
        assert_equivariant(lambda image: model(image)["out"], noise(1, 3, 64, 64), 16)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_periodic_and_has_its_own_weights(duplicate):
    model = make_periodic(make_periodic(nn.Conv2d(2, 1, 3, bias=False).double()))
    twin = duplicate(model)
    image = noise(1, 2, 6, 6)
    with torch.no_grad():
        twin.weight *= 2
    torch.testing.assert_close(twin(image), 2 * model(image))
    assert twin(image).shape[-1] == 6


def test_a_replica_is_periodic_and_uses_its_own_weights():
    layer = make_periodic(make_periodic(nn.Conv2d(3, 2, 3, bias=False)))
    replica = layer._replicate_for_data_parallel()  # As nn.DataParallel does for each GPU.
    replica.weight = torch.ones(2, 3, 3, 3)
    replica.bias = None
    assert torch.equal(replica(torch.ones(1, 3, 8, 8)), torch.full((1, 2, 8, 8), 27.0))


@pytest.mark.parametrize(
    ("pad", "value"), [((0, 1), 1.0), ((0, 1), None), ((0, 0, 1, 0), 0), ((1, 0, 1, 0), 1.0)]
)
def test_a_constant_pad_of_tokens_stays_constant(pad, value):
    tokens = noise(1, 2, 3, 4)
    layer = make_periodic(Call(lambda x: functional.pad(x, pad, value=value)))
    assert torch.equal(layer(tokens), functional.pad(tokens, pad, value=value))


def test_a_pad_of_attention_scores_stays_constant():
    def scores(image):
        tokens = functional.avg_pool2d(image, 2).flatten(2)[:, None]
        return functional.pad(tokens.mT @ tokens, (1, 0, 1, 0))

    image = noise(1, 2, 4, 4)
    assert torch.equal(make_periodic(Call(scores))(image), scores(image))


def test_other_code_keeps_its_borders_even_after_an_error():
    model = make_periodic(nn.Conv2d(2, 1, 3))
    with pytest.raises(RuntimeError):
        model(torch.ones(1, 5, 6, 6))
    assert nn.Conv2d(2, 1, 3)(torch.ones(1, 2, 6, 6)).shape[-1] == 4
    assert model(torch.ones(1, 2, 6, 6)).shape[-1] == 6


@pytest.mark.parametrize("margins", [(1, 1, 1, 1), (0, 7, 5, -1)])
def test_wrapping_has_the_right_gradient(margins):
    assert torch.autograd.gradcheck(lambda image: wrap(image, *margins), noise(1, 2, 3, 3).requires_grad_())


def test_the_package_and_the_command_load_without_torch():
    code = "import sys, learning, surface_covers.main; assert not {'torch', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("taps", "height", "width"),
    [((5, 5), 8, 6), ((7, 7), 4, 4), ((7, 7), 2, 9), ((1, 7), 5, 6), ((5, 3), 4, 6)],
)
def test_a_wide_depthwise_layer_has_the_values_and_gradients_of_padding(taps, height, width):
    layer = nn.Conv2d(3, 3, taps, padding="same", groups=3).double()
    image = noise(2, 3, height, width).requires_grad_()
    margins = [taps[1] // 2] * 2 + [taps[0] // 2] * 2
    padded = functional.conv2d(wrap(image, *margins), layer.weight, layer.bias, groups=3)
    results = []
    for output in (make_periodic(layer)(image), padded):
        first = torch.autograd.grad(output.sin().sum(), (image, *layer.parameters()), create_graph=True)
        second = torch.autograd.grad(first[0].square().sum(), (image, layer.weight))
        results.append((output, *first, *second))
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(("taps", "height", "width"), [((7, 7), 3, 3), ((7, 7), 2, 9), ((5, 3), 8, 6)])
def test_a_wide_depthwise_layer_that_pads_with_zeros_keeps_its_values_and_gradients(taps, height, width):
    plain = nn.Conv2d(3, 3, taps, padding=(taps[0] // 2, taps[1] // 2), groups=3).double()
    fast = speed_up_depthwise(copy.deepcopy(plain))
    image = noise(2, 3, height, width).requires_grad_()
    results = []
    for layer in (plain, fast):
        output = layer(image)
        results.append((output, *torch.autograd.grad(output.sin().sum(), (image, *layer.parameters()))))
    assert type(output.grad_fn) is not type(results[0][0].grad_fn)
    torch.testing.assert_close(*results)


def test_a_wide_depthwise_layer_trains_in_mixed_precision():
    layer = make_periodic(nn.Conv2d(3, 3, 7, padding=3, groups=3))
    image = noise(4, 3, 8, 8).float()
    gradients = []
    for mixed in (False, True):
        with torch.autocast("cpu", torch.bfloat16, mixed):
            output = layer(image)
        gradients += torch.autograd.grad(output.float().square().sum(), layer.weight)
    assert output.dtype == torch.bfloat16
    assert 0 < (gradients[0] - gradients[1]).norm() < 0.02 * gradients[0].norm()
