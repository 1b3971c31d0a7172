"""What version 0.1 stored opens whole. The folder `released` holds its runs, its data and its answers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import learning
from hurwitz.errors import InputError

pytestmark = pytest.mark.usefixtures("learning_extra")

RELEASED = Path(__file__).parent / "released"
EGG = RELEASED / "eggs/test/egg0.off"
ROD = RELEASED / "solids/rod/test/rod3.off"
GIVEN = {"size": 32, "widths": (9, 10), "steps": 80, "epochs": 2, "batch": 4, "maps": 1, "forms": 2}
GIVEN |= {"votes": 2, "rate": 0.02, "precision": "fp32"}


@pytest.fixture(scope="module", autouse=True)
def tiny_resnet(learning_extra):
    """The classifiers' network, which is smaller than any of timm's own."""
    from timm.models import BasicBlock, ResNet, register_model

    @register_model
    def tiny_resnet(pretrained=False, in_chans=3, num_classes=2, **_):
        stem = {"stem_width": 4, "stem_type": "deep"}
        return ResNet(BasicBlock, (1, 1, 1, 1), num_classes, in_chans, channels=(4, 4, 4, 8), **stem)


def test_a_segmenter_gives_its_labels_and_keeps_its_own_cover_and_lift():
    model = learning.load(RELEASED / "segmentation/model.safetensors")
    prediction = model.predict(EGG)
    assert np.mean(prediction.faces == np.loadtxt(RELEASED / "segmentation/egg0.predicted.txt")) > 0.95
    assert prediction.classes == ("middle", "end")
    mapping = model.task.recipe.signal.mapping
    assert (mapping.type, mapping.weighting) == ("[[1^5,5]^5]", "area")


@pytest.mark.parametrize("signal", ["rays", "surface"])
def test_a_classifier_gives_its_probabilities_and_its_index_opens(signal, tmp_path):
    shutil.copy(RELEASED / signal / "classes.json", tmp_path)
    [then] = json.loads((tmp_path / "classes.json").read_text()).values()
    [result] = learning.predict(RELEASED / signal, ROD, tmp_path)
    [now] = json.loads((tmp_path / "classes.json").read_text()).values()
    assert result.label == "rod"
    assert now == pytest.approx(then, abs=0.02)  # The maps and the random poses are today's.
    assert [found.label for found in learning.retrieve(RELEASED / signal, ROD, 4)] == ["rod"] * 4


def test_the_command_that_made_a_run_scores_it_again(tmp_path):
    run = shutil.copytree(RELEASED / "segmentation", tmp_path / "run")
    report = learning.train(RELEASED / "eggs", "quick", run, **GIVEN)
    assert report.face_accuracy > 0.95
    assert (run / "model.safetensors").read_bytes() == (
        RELEASED / "segmentation/model.safetensors"
    ).read_bytes()
    with pytest.raises(InputError, match="'rate' differs"):
        learning.train(RELEASED / "eggs", "quick", run, **GIVEN | {"rate": 0.1})
    other = shutil.copytree(RELEASED / "eggs", tmp_path / "other")
    (other / "train/egg1.txt").write_text("3\n10\n" * 160)
    with pytest.raises(InputError, match="'data' differs"):
        learning.train(other, "quick", run, **GIVEN)


def test_an_unfinished_run_resumes(tmp_path, monkeypatch):
    from safetensors import safe_open
    from safetensors.torch import load_file, save_file

    # With AVX2, oneDNN crashes in the gradient of a strided 1 x 1 convolution of under eight channels.
    monkeypatch.setattr("torch.backends.mkldnn.enabled", False)
    run = shutil.copytree(RELEASED / "rays", tmp_path / "run")
    with safe_open(RELEASED / "rays/state.safetensors", "pt") as file:
        card = json.loads(file.metadata()["card"])
    card["progress"] |= {"step": 78, "history": []}
    save_file(
        load_file(RELEASED / "rays/state.safetensors"), run / "state.safetensors", {"card": json.dumps(card)}
    )
    given = {"network": "tiny_resnet", "size": 32, "steps": 80, "batch": 8, "epochs": 1, "rate": 0.01}
    report = learning.train(RELEASED / "solids", "quick", run, signal="rays", precision="fp32", **given)
    assert (report["accuracy"], report["chosen_step"]) == (1, 80)
    again = learning.train(RELEASED / "solids", "quick", run, signal="rays", precision="fp32", **given)
    assert again["recipe"] == report["recipe"]
