"""Files of the kinds that users report, each with its right result."""

import json
from pathlib import Path

import nibabel
import numpy as np
import pytest

import geometry
from geometry.io import read_mesh, read_signal, read_values

REPORTS = Path(__file__).parents[1] / "geometry" / "inputs" / "reports"
MESHES = REPORTS / "meshes"
SIGNALS = REPORTS / "signals"
QUICK = ["--type", "[[2]^4]", "--method", "harmonic", "--size", 64]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def volume(mesh):
    return (mesh.area_vectors * mesh.centres).sum() / 3


@pytest.mark.parametrize("name", ["egg.vtk", "egg.3mf", "egg.npz", "two_cell_types.msh"])
def test_eggs(name):
    if name.endswith(".vtk"):
        pytest.importorskip("vtkmodules")
    mesh = read_mesh(MESHES / name)
    egg = read_mesh(SIGNALS / "egg.obj")
    assert np.allclose(mesh.vertices[:42], egg.vertices) and np.array_equal(mesh.faces, egg.faces)


@pytest.mark.parametrize(
    ("name", "polygons", "faces", "enclosed"),
    [
        ("pebble.obj.gz", 320, 320, 4.856455),
        ("fan.gltf", 16, 16, 8**0.5),
        ("sparse.gltf", 8, 8, 4 / 3),
        ("mixed_polygons.ply", 9, 14, 16 / 3),
        ("wrapped_faces.off", 9, 14, 16 / 3),
        ("trailing_bytes.stl", 8, 8, 4 / 3),
    ],
)
def test_valid_files_are_read_whole(name, polygons, faces, enclosed):
    mesh = read_mesh(MESHES / name)
    assert (mesh.polygon_count, len(mesh.faces)) == (polygons, faces)
    assert volume(mesh) == pytest.approx(enclosed)


def test_meshes_are_their_own_colour_signals():
    path = MESHES / "mixed_colour.off"
    colours, on = read_signal(path, read_mesh(path))
    assert on == "polygons" and colours.tolist() == np.eye(3)[[0, 1, 1, 1, 2]].tolist()
    path = MESHES / "mixed_float_rgb.ply"
    stored = np.frombuffer(path.read_bytes().partition(b"end_header\n")[2], "<f4", 30).reshape(5, 6)
    assert stored[:, 3:].any() and np.array_equal(read_signal(path, read_mesh(path)).values, stored[:, 3:])


@pytest.mark.parametrize(
    ("arguments", "causes"),
    [
        ([MESHES / "draco.gltf"], ["Draco"]),
        ([MESHES / "points.ply"], ["point cloud", "raycast"]),
        ([SIGNALS / "ico.obj", "--signal", SIGNALS / "thou.csv"], ["line 3", "1851 or 1.851"]),
        ([SIGNALS / "egg.obj", "--signal", SIGNALS / "lists.json"], ["--field", "'labels', 'instances'"]),
    ],
)
def test_refusals_name_the_cause(covers, arguments, causes):
    result = covers("flatten", *arguments, "-o", "map.npz")
    assert (result.code, result.err.count("\n")) == (2, 1) and not Path("map.npz").exists()
    assert all(cause in result.err for cause in causes)


def test_every_piece_is_shown(covers):
    result = covers("flatten", MESHES / "five_pieces.obj", "-o", "map.npz")
    assert "5 pieces" in result.err and "0.00% of the area is starved" in result.err
    with np.load("map.npz") as stored:
        assert stored["shown"].tolist() == [True] * 60
    made = geometry.flatten(MESHES / "five_pieces.obj")
    assert np.array_equal(geometry.load_map("map.npz").distortion().s2, made.distortion().s2)


@pytest.mark.parametrize("name", ["two_pieces", "grille49", "tube"])
def test_labels_come_back(covers, name):
    labels = MESHES / f"{name}.txt"
    assert covers("flatten", MESHES / f"{name}.obj", "--signal", labels, "-o", "map.npz").code == 0
    assert covers("lift", "map.npz", "map.npz", "-o", "back.txt").code == 0
    assert np.loadtxt("back.txt").tolist() == np.loadtxt(labels).tolist()


@pytest.mark.parametrize("name", ["sorted.csv", "counter_last.csv"])
def test_each_label_lands_on_the_face_that_its_row_names(name):
    rows = np.genfromtxt(SIGNALS / name, int, delimiter=",", names=True, usecols=("face", "label"))
    values, on = read_signal(SIGNALS / name, read_mesh(SIGNALS / "ico.obj"))
    assert (on, values.dtype) == ("faces", np.int64) and np.array_equal(values[rows["face"]], rows["label"])


def test_whole_heights_are_announced_as_labels_and_blended_on_request(covers):
    command = ["flatten", SIGNALS / "ico.obj", "--signal", SIGNALS / "elev.txt", "-o", "map.npz", *QUICK]
    heights = set(np.loadtxt(SIGNALS / "elev.txt"))
    report = covers(*command).err
    assert "labels on 42 vertices" in report and "--as values" in report
    assert set(np.load("map.npz")["image"].flat) <= heights
    assert "values on 42 vertices" in covers(*command, "--as", "values").err
    assert len(np.unique(np.load("map.npz")["image"])) > 10 * len(heights)


def test_named_fields(covers):
    signal = read_signal(SIGNALS / "lists.json", read_mesh(SIGNALS / "egg.obj"), field="labels")
    assert signal.on == "vertices" and signal.values.dtype == np.int64
    assert signal.values.tolist() == json.loads((SIGNALS / "lists.json").read_text())["labels"]
    path = SIGNALS / "label_property.ply"
    assert covers("flatten", path, "--field", "label", "-o", "map.npz", *QUICK).code == 0
    assert covers("lift", "map.npz", "map.npz", "-o", "back.txt").code == 0
    assert np.array_equal(read_values("back.txt"), np.where(read_mesh(path).vertices[:, 2] > 0, 5, 1))


def test_gifti_node_indices_place_the_values():
    egg = read_mesh(SIGNALS / "egg.obj")
    assert np.allclose(read_signal(SIGNALS / "node_index.func.gii", egg).values, egg.vertices[:, 2])


def test_missing_values_are_masked_and_stay_missing(covers):
    path = SIGNALS / "missing.func.gii"
    missing = np.isnan(nibabel.load(path).darrays[0].data)
    assert "7 missing" in covers("flatten", SIGNALS / "egg.obj", "--signal", path, "-o", "map.npz").err
    with np.load("map.npz") as stored:
        assert np.array_equal(stored["mask"], ~np.isnan(stored["image"][..., 0]))
    assert covers("lift", "map.npz", "map.npz", "-o", "back.txt").code == 0
    assert np.array_equal(np.isnan(read_values("back.txt")), missing)


def test_missing_labels_are_masked_and_never_blended(covers):
    Path("parts.txt").write_text("NA\n" * 10 + "2\n" * 30 + "8\n" * 40)
    assert covers("flatten", SIGNALS / "egg.obj", "--signal", "parts.txt", "-o", "map.npz", *QUICK).code == 0
    with np.load("map.npz") as stored:
        assert np.unique(stored["image"]).tolist() == [-1, 2, 8]
        assert np.array_equal(stored["mask"], stored["image"][..., 0] != -1)


@pytest.mark.parametrize(
    ("name", "cause"), [("prob", "one channel"), ("nan", "NaN"), ("nchw", "channels first")]
)
def test_logits_that_mean_nothing_are_refused(covers, name, cause):
    covers("flatten", SIGNALS / "egg.obj", "-o", "map.npz", *QUICK)
    result = covers("lift", "map.npz", REPORTS / "images" / f"{name}.npy", "--argmax", "-o", "labels.txt")
    assert result.code == 2 and cause in result.err and not Path("labels.txt").exists()
