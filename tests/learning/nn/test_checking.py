import copy

import pytest

pytest.importorskip("timm")

import timm
import torch
from torch import nn

from hurwitz.errors import InputError
from learning import make_periodic
from learning.nn.checking import check_network


def periodic(name, **options):
    torch.manual_seed(0)
    return make_periodic(timm.create_model(name, num_classes=5, **options))


@pytest.mark.parametrize("name", ["test_resnet", "inception_next_atto", "efficientvit_b0", "cpubone_nano"])
def test_an_accepted_network_ignores_shifts(name):
    if not timm.is_model(name):
        pytest.skip(f"this timm has no {name}")
    model = periodic(name)
    check_network(model, name, 3, 96)
    image = torch.randn(1, 3, 96, 96)
    with torch.no_grad():
        features = model.eval().forward_features(torch.cat([image, image.roll(32, -1)]))
    assert (features[0].roll(1, -1) - features[1]).abs().max() < 1e-4 * features.abs().max()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("vit_tiny_patch16_224", {"depth": 1}, "cannot run on these 64 x 64 images"),
        ("test_vit", {"img_size": 64}, "cannot be made periodic"),
        ("swin_tiny_patch4_window7_224", {"embed_dim": 12, "depths": (2, 2, 2, 2)}, "cannot run"),
        ("gmlp_ti16_224", {"img_size": 64}, "cannot be made periodic"),
        ("edgenext_xx_small", {}, "cannot be made periodic at 64 pixels: .* first at layer stages.1"),
    ],
)
def test_a_network_that_knows_positions_is_refused_by_name(name, options, cause):
    with pytest.raises(InputError, match=f"^{name} {cause}"):
        check_network(periodic(name, **options), name, 3, 64)


def test_a_side_branch_may_double_the_stride():
    network = periodic("ghostnetv2_100")
    check_network(network, "ghost", 3, 64)
    with pytest.raises(InputError, match="ghost cannot be made periodic at 96 pixels"):
        check_network(network, "ghost", 3, 96)


def test_a_position_embedding_that_starts_at_zero_is_found():
    class Placed(nn.Module):
        def __init__(self):
            super().__init__()
            self.places = nn.Parameter(torch.zeros(8, 8))

        def forward(self, image):
            return image + self.places

    with pytest.raises(InputError, match="position in the image, first at its output"):
        check_network(Placed(), "placed", 1, 8, stride=1)


def test_a_network_that_need_not_be_periodic_only_has_to_run():
    network = timm.create_model("test_resnet")
    check_network(network, "plain", 3, 64, periodic=False)
    with pytest.raises(InputError, match="plain cannot be made periodic"):
        check_network(network, "plain", 3, 64)
    with pytest.raises(InputError, match="plain cannot run"):
        check_network(network, "plain", 5, 64, periodic=False)


@pytest.mark.parametrize("size", [32, 48])
def test_any_size_is_accepted_and_nothing_changes(size):
    network = periodic("test_resnet")
    network.bn1.eval()
    weights = copy.deepcopy(network.state_dict())
    state = torch.get_rng_state()
    check_network(network, "mine", 3, size)
    torch.testing.assert_close(network.state_dict(), weights, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), state)
    assert network.training
    assert not network.bn1.training
