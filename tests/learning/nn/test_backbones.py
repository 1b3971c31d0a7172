import socket

import pytest

pytest.importorskip("torch")
pytest.importorskip("timm")

import huggingface_hub
import timm
import torch
from safetensors.torch import save_file

from learning.nn.classifiers import classifier
from learning.nn.unets import unet

NAME = "test_resnet.r160_in1k"


@pytest.fixture
def downloaded(tmp_path, monkeypatch):
    """Random weights where a download would have left them, on a machine that must call no one."""
    weights = timm.create_model(NAME).state_dict()
    repository = tmp_path / f"models--timm--{NAME}"
    commit = "0" * 40
    (repository / "snapshots" / commit).mkdir(parents=True)
    save_file(weights, repository / "snapshots" / commit / "model.safetensors")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("the hub was asked"))
    return weights


@pytest.mark.parametrize(
    "build",
    [lambda: classifier(NAME, 5, 4, pretrained=True), lambda: unet(NAME, (8, 16), 5, 4, True)[0]],
    ids=["classifier", "encoder"],
)
def test_downloaded_weights_are_used_without_the_network(downloaded, build):
    layer = "layer1.0.conv1.weight"
    (found,) = (tensor for name, tensor in build().state_dict().items() if name.endswith(layer))
    assert torch.equal(found, downloaded[layer])
