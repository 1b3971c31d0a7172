import numpy as np
import pytest

pytest.importorskip("accelerate")

import torch

import geometry
import learning
from learning.data.augmentation import Augmentation
from learning.data.cache import Cache
from learning.data.maps import MapSettings, Needs
from learning.data.samples import Preparation, Sample
from learning.data.scanning import inputs_beside
from learning.data.signals import MeshValues
from learning.data.surface_images import SurfaceDrawing
from learning.tasks import dense_examples
from learning.tasks.dense_examples import DenseExamples, Supervised

DRAWING = SurfaceDrawing(
    MapSettings(size=128), Augmentation(mirror=True), ("radius", "coordinates"), ("end",), maps=1
)


@pytest.fixture(scope="module")
def shape(egg):
    mesh, labels = egg(0)
    sample = DRAWING.read(Sample("egg", mesh, inputs={"end": labels == 10}))
    return DRAWING.prepare([sample], Needs(1, 1), Preparation(Cache.in_memory()))[0].value


@pytest.mark.parametrize("seed", range(4))
def test_image_signals_and_lift_move_together(shape, seed):
    images = DRAWING.measure([shape])
    corners = shape.form()["radius"][shape.surface["faces"], 0]
    radius = (corners.mean(axis=1) - images.mean["radius"]) / images.deviation["radius"]
    view = images.view(shape, 0, DRAWING.augmentation, np.random.default_rng(seed))
    assert np.abs(learning.lift(view.image, view.lift())[:, 0].numpy() - radius).mean() < 0.05
    assert np.abs(view.image[0].numpy() - view.draw(MeshValues(radius, "faces"))).mean() < 0.2
    assert np.array_equal(view.image[-1] > 0, view.draw(shape.inputs["end"])[..., 0] == 1)
    assert not torch.allclose(view.image, images.view(shape).image, atol=0.1)


def test_a_fine_mesh_is_supervised_on_a_sample_of_its_labelled_faces(shape, egg, monkeypatch):
    monkeypatch.setattr(dense_examples, "LOSS_PLACES", 50)
    classes = (egg(0)[1] == 10).astype(int)
    labelled = np.arange(0, 320, 2)
    target = np.where(np.arange(320) % 2, -1, classes)
    supervised = Supervised(shape, target, MeshValues(classes, "faces"), labelled, None)
    example = DenseExamples([supervised], DRAWING.measure([shape]), lifts=True)(0, np.random.default_rng(0))
    assert len(example.places) == 50
    assert np.array_equal(example.lift @ example.pixels.ravel() > 0.5, example.places)


def test_a_texture_is_an_input(egg, tmp_path):
    path = tmp_path / "egg.glb"
    geometry.export_textured(path, geometry.flatten(egg(0)[0]))
    drawing = SurfaceDrawing(MapSettings(), Augmentation(), (), ("texture",))
    colours = drawing.read(Sample("egg", path, inputs=inputs_beside(path, ["texture"]))).inputs["texture"]
    assert (colours.on, colours.values.shape) == ("faces", (320, 3))
    assert colours.values.std() > 0.05


@pytest.mark.parametrize("on", ["faces", "vertices"])
def test_the_torch_lift_is_the_maps_lift(on):
    toric = geometry.flatten(geometry.shapes.sphere(1))
    image = torch.rand(2, 3, 4, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    expected = toric.lift(image[1].permute(1, 2, 0).numpy(), on)
    np.testing.assert_allclose(learning.lift(image, toric, on)[1], expected, rtol=1e-5)
