"""Image classifiers from timm, among them the paper's Inception v3."""

from typing import Any

from torch import nn

from hurwitz.errors import InputError, require
from learning.nn.backbones import timm_model
from learning.nn.depthwise import speed_up_depthwise
from learning.nn.periodic import make_periodic


def classifier(
    name: str,
    channels: int,
    classes: int,
    *,
    periodic: bool = True,
    pretrained: bool = False,
    drop_path: float = 0.0,
) -> nn.Module:
    """A timm model. A name with a tag, such as resnet18.a1_in1k, can start from those weights."""
    timm = require("timm", "learning")
    if not timm.is_model(name):
        raise InputError(f"timm has no network {name!r}")
    if name == "inception_v3":
        return inception(channels, classes, periodic=periodic)
    options: Any = {"in_chans": channels, "num_classes": classes, "drop_path_rate": drop_path or None}
    try:
        model = timm_model(name, pretrained and "." in name, **options)
    except TypeError as error:
        raise InputError(f"{name} has no residual blocks to skip; set drop_path=0 ({error})") from error
    except (RuntimeError, OSError) as error:
        raise InputError(f"no weights for {name}; drop the tag to train from scratch ({error})") from error
    return make_periodic(model) if periodic else speed_up_depthwise(model)


def inception(channels: int = 6, classes: int = 40, *, periodic: bool = True) -> nn.Module:
    """Inception v3 as in Section 5.2: without its first, strided convolution, so its stride is 16.

    Every layer keeps the image's size before striding. Unlike in the authors' code, the average pools
    wrap round too.

    Args:
        channels: Of the input image.
        classes: The number of logits.
        periodic: Whether the image is a torus. If not, the network is timm's apart from its first layer.

    Returns:
        An untrained network from images (B, channels, N, N) to logits (B, classes).

    Examples:
        >>> inception(channels=6, classes=10).get_classifier().out_features
        10
    """
    timm = require("timm", "learning")
    model: Any = timm.create_model("inception_v3", num_classes=classes)
    model.Conv2d_1a_3x3 = nn.Identity()
    model.Conv2d_2a_3x3.conv = nn.Conv2d(channels, 32, 3, bias=False)
    return make_periodic(model) if periodic else model
