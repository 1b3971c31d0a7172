import numpy as np
import pytest

import learning
from geometry import Mesh
from geometry.shapes import sphere
from learning.tasks.borders import tidied


def hourglass():
    """Two cones with a concave crease between them, and on which of them each face is."""
    ball = sphere(3)
    x, y, z = ball.vertices.T
    width = 0.3 + 1.5 * np.abs(z)
    return Mesh(np.column_stack([x * width, y * width, z]), ball.faces), (ball.centres[:, 2] > 0).astype(int)


def test_a_border_moves_into_the_crease_however_the_mesh_is_stored():
    mesh, side = hourglass()
    overrun = (mesh.centres[:, 2] > 0.1) & (mesh.centres[:, 0] > 0) | (side > 0) & (mesh.centres[:, 0] <= 0)
    probabilities = np.eye(2)[overrun.astype(int)]
    tidy = tidied(mesh, probabilities, 24)
    assert (tidy.argmax(axis=1) != side).sum() < (overrun != side).sum() / 2
    np.testing.assert_allclose(tidy.sum(axis=1), 1)
    soup = Mesh(1000 * mesh.vertices[mesh.faces.ravel()], np.arange(mesh.faces.size).reshape(-1, 3))
    for other in (soup, Mesh(mesh.vertices, mesh.faces[:, ::-1])):
        np.testing.assert_allclose(tidied(other, probabilities, 24), tidy, atol=1e-6)


@pytest.mark.usefixtures("learning_extra")
def test_tidying_is_chosen_only_if_it_costs_no_class():
    from learning.data.samples import Sample
    from learning.data.signals import MeshValues
    from learning.tasks.segmentation import PRESETS, Segmentation

    mesh, side = hourglass()
    task = Segmentation(PRESETS["quick"], "faces", (0, 1, 2), ("below", "above", "dot"))

    def strength_for(labels):
        predictions = {}
        for seed in range(4):
            specks = np.random.default_rng(seed).random(len(labels)) < 0.05
            guesses = np.where(specks & (labels < 2), 1 - labels, labels)
            sample = Sample(str(seed), mesh, target=MeshValues(labels, "faces"))
            predictions[sample] = task.decoded(np.eye(3)[guesses], mesh)
        return task.calibrated(predictions).tidying

    assert strength_for(side) > 0
    assert strength_for(np.where(np.arange(len(side)) == 5, 2, side)) == 0


@pytest.mark.usefixtures("learning_extra")
def test_the_checkpoint_keeps_the_tidying_that_was_scored(eggs, small, monkeypatch, tmp_path):
    from dataclasses import replace

    from learning.tasks.segmentation import Segmentation

    monkeypatch.setattr(Segmentation, "calibrated", lambda task, _: replace(task, tidying=24.0))
    for _ in range(2):  # The second time resumes.
        report = learning.train(eggs, out=tmp_path, workers=1, **small)
        assert learning.load(tmp_path).task.tidying == 24
        assert learning.evaluate(tmp_path, eggs, workers=1).face_accuracy == report.face_accuracy
