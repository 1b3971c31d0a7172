"""Version 0.1 made the files in `released/`, and networks were trained on its grids and images."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from geometry.sphere import raycast, sphere_grid

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("ramification", ["[[1,2]^6]", "[[2]^4]", "[[1^7,5]^6]", "[[3]^3]", "[[1^5,5]^5]"])
def test_a_type_still_has_its_grid(ramification):
    with np.load(RELEASED / "grids.npz") as grids:
        np.testing.assert_allclose(sphere_grid(12, ramification).directions, grids[ramification], atol=1e-5)


def test_a_mesh_still_has_its_image():
    with np.load(RELEASED / "lamp.npz") as stored:
        np.testing.assert_allclose(
            raycast(RELEASED / "lamp.off", sphere_grid(24)), stored["image"], atol=1e-5
        )


def test_the_command_replaces_a_released_image_by_the_same_arrays(covers, tmp_path):
    target = shutil.copy(RELEASED / "lamp.npz", tmp_path)
    assert covers("raycast", RELEASED / "lamp.off", "-o", target, "--size", 24, "--no-preview").code == 0
    with np.load(RELEASED / "lamp.npz") as old, np.load(target) as new:
        assert {name: (old[name].shape, old[name].dtype) for name in old} == {
            name: (new[name].shape, new[name].dtype) for name in new
        }
        assert new["format_version"] == 1
        assert new["channels"].tolist() == old["channels"].tolist()
        np.testing.assert_allclose(new["directions"], old["directions"], atol=1e-5)
