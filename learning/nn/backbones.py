"""Models from timm, whose pretrained weights are fetched once."""

from typing import Any

from torch import nn

from hurwitz.errors import require


def timm_model(name: str, pretrained: bool, **options: Any) -> nn.Module:
    """timm's `create_model`, but weights that are on this machine are used without asking their hub.

    So a run does not wait for a network that it has no need of, and all runs start from the same weights.
    """
    timm = require("timm", "learning")
    if pretrained and (weights := _downloaded_weights(timm.get_pretrained_cfg(name))):
        options["pretrained_cfg_overlay"] = {"file": weights, "custom_load": False}
    return timm.create_model(name, pretrained, **options)


def _downloaded_weights(source: Any) -> str | None:
    """The file in the hub's cache, if there is one. `source` is timm's record of where weights are."""
    if source is None or not source.hf_hub_id:
        return None
    found = require("huggingface_hub", "learning").try_to_load_from_cache(
        source.hf_hub_id, "model.safetensors"
    )
    return found if isinstance(found, str) else None
