"""A map file with any array damaged is refused by that array's name."""

import numpy as np
import pytest

import geometry
from hurwitz.errors import InputError

NAMES = [
    *("format_version", "vertices", "faces", "uv", "image", "mask", "shown", "gluing", "branch_points"),
    *("method", "repairs", "on", "source_face", "donor_face", "donor_vertices", "donor_weights"),
    *("face_of", "vertex_of", "polygon", "sides"),
]
LATER_NAMES = ["shown", "sides"]


@pytest.fixture(scope="module")
def arrays(inputs, tmp_path_factory):
    path = tmp_path_factory.mktemp("map") / "map.npz"
    toric = geometry.flatten(inputs / "reports" / "meshes" / "two_pieces.obj", "[[2]^4]", method="harmonic")
    geometry.save_map(path, toric, toric.coordinates(8))
    geometry.load_map(path)
    with np.load(path) as stored:
        return dict(stored)


def damaged_forms(name, array):
    yield array[None]
    yield np.zeros(array.shape, complex)
    if array.dtype.kind in "if" and array.ndim and name != "image":
        for value in [np.nan, np.inf] if array.dtype.kind == "f" else [-2, 10**6]:
            changed = array.copy()
            changed.flat[-1] = value
            yield changed


def test_the_list_is_whole(arrays):
    assert sorted(arrays) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_each_array_is_checked(name, arrays, tmp_path):
    others = {key: array for key, array in arrays.items() if key != name}
    files = [others | {name: form} for form in damaged_forms(name, arrays[name])]
    for content in files if name in LATER_NAMES else [*files, others]:
        np.savez(tmp_path / "map.npz", **content)
        with pytest.raises(InputError, match=f"array {name} "):
            geometry.load_map(tmp_path / "map.npz")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("uv", lambda uv: uv[:, :, ::-1]),
        ("gluing", np.sort),
        ("branch_points", np.zeros_like),
        ("faces", np.sort),
        ("donor_weights", lambda weights: 2 * weights),
        ("polygon", np.flip),
        ("source_face", lambda source: source[1:]),
    ],
)
def test_arrays_must_make_sense(name, change, arrays, tmp_path):
    np.savez(tmp_path / "map.npz", **arrays | {name: change(arrays[name])})
    with pytest.raises(InputError, match=f"array {name} "):
        geometry.load_map(tmp_path / "map.npz")
