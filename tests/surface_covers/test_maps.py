"""The map commands and the map file."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import geometry
from geometry import shapes
from geometry.distortion import image_areas


@pytest.fixture
def figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    geometry.io.write_mesh("figure.off", shapes.figure(2))
    return geometry.read_mesh("figure.off")


def test_demo(covers, tmp_path):
    assert covers("demo", "-o", tmp_path).code == 0
    assert geometry.load_map(tmp_path / "figure.npz").distortion().resolution > 0.25
    with Image.open(tmp_path / "figure.png") as picture:
        assert np.asarray(picture.convert("L")).std() > 30


def test_the_map_file_has_the_documented_arrays(covers, figure):
    assert covers("flatten", "figure.off", "-o", "map.npz", "--size", 32).code == 0
    with np.load("map.npz") as stored:
        assert stored["format_version"] == 1
        assert np.array_equal(stored["vertices"], figure.vertices)
        assert np.array_equal(stored["faces"], figure.faces)
        assert np.array_equal(stored["source_face"], np.arange(len(figure.faces)))
        assert (stored["uv"].shape, stored["uv"].dtype) == ((10, len(figure.faces), 3, 2), np.float64)
        assert np.array_equal(stored["image"], geometry.load_map("map.npz").to_image(figure.vertices, 32))


def test_labels_go_to_an_image_and_back(covers, figure):
    labels = np.digitize(figure.vertices[figure.faces, 1].mean(axis=1), [-1.5, 0.5]) + 1
    np.savetxt("labels.txt", labels, "%d")
    assert covers("flatten", "figure.off", "-o", "map.npz", "--signal", "labels.txt", "--preview").code == 0
    with np.load("map.npz") as stored:
        image = stored["image"][..., 0]
    Image.fromarray(image.astype(np.uint8)).save("labels.png")
    np.save("logits.npy", np.eye(4)[image])
    for source in (["map.npz"], ["labels.png"], ["logits.npy", "--argmax"]):
        assert covers("lift", "map.npz", *source, "-o", "back.txt").code == 0
        assert (np.loadtxt("back.txt", int) == labels).mean() > 0.99


def test_lift_takes_each_place_and_weighting(covers, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    pyramid = request.path.parent / "batch-format-1" / "meshes" / "pyramid.off"
    covers("flatten", pyramid, "-o", "map.npz", "--size", 32, "--gluing", "(1,2),(1,2),(1,2),(1,2)")
    toric = geometry.load_map("map.npz")
    for options, on, weighting in [
        ([], "polygons", "sharp"),
        (["--on", "faces"], "faces", "sharp"),
        (["--on", "vertices", "--weighting", "area"], "vertices", "area"),
    ]:
        assert covers("lift", "map.npz", "map.npz", "-o", "back.npy", *options).code == 0
        assert np.allclose(np.load("back.npy"), toric.lift(toric.coordinates(32), on, weighting=weighting))


def test_a_vertex_signal_comes_back_on_vertices(covers, figure):
    np.save("height.npy", figure.vertices[:, 1])
    covers("flatten", "figure.off", "-o", "map.npz", "--signal", "height.npy")
    assert covers("lift", "map.npz", "map.npz", "-o", "back.npy").code == 0
    assert np.abs(np.load("back.npy") - figure.vertices[:, 1]).mean() < 0.01


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("flatten figure.off -o new.npz --type [[2]^3]", "Riemann-Hurwitz"),
        ("flatten figure.off -o new.npz --gluing (1,2),(1,2),(1,2)", "Theorem 1"),
        ("flatten figure.off -o new.npz --size 99999", "limit"),
        ("flatten figure.off -o new.npz --branch-points 1,x", "'x'"),
        ("flatten figure.off -o figure.off", ".npz"),
        ("flatten absent.off -o new.npz", "absent.off"),
        ("flatten open.off -o new.npz --strict", "open.off"),
        ("flatten figure.off open.off -o new.npz", "folder"),
        ("lift figure.off map.npz -o new.txt", "not a whole map"),
        ("lift cut.npz map.npz -o new.txt", "not a whole map"),
        ("lift future.npz map.npz -o new.txt", "newer"),
        ("lift map.npz figure.off -o new.txt", "nor a picture"),
        ("lift map.npz objects.npy -o new.txt", "objects.npy"),
        ("lift map.npz flat.npy -o new.txt", "square"),
        ("lift map.npz other.npz -o new.txt", "another map"),
        ("flatten figure.off -o new.npz --type auto --gluing (1,2),(1,2),(1,2),(1,2)", "not both"),
        ("flatten figure.off -o new.npz --as values", "--signal"),
        ("flatten figure.off -o new.npz --allow-loss 5", "--allow-loss"),
        ("lift map.npz flat.npy -o flat.npy", "is an input"),
        ("export map.npz -o new.stl", ".glb"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(covers, figure, tmp_path, command, cause):
    geometry.io.write_mesh("open.off", geometry.Mesh(figure.vertices, figure.faces[1:]))
    quick = ["--size", 8, "--type", "[[2]^4]", "--method", "harmonic"]
    covers("flatten", "figure.off", "-o", "map.npz", *quick)
    if "other.npz" in command:
        covers("flatten", "figure.off", "-o", "other.npz", *quick, "--branch-points", "0,20,40,60")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "map.npz").read_bytes()[:5000])
    np.savez("future.npz", format_version=2)
    np.save("objects.npy", np.array([{}]))
    np.save("flat.npy", np.zeros(5))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = covers(*command.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_batch_finishes_past_a_bad_file_and_resumes(covers, figure, tmp_path):
    geometry.io.write_mesh("other/figure.off", shapes.sphere(2))
    (tmp_path / "bad.off").write_text("OFF\n")
    command = ["flatten", "figure.off", "bad.off", "other", "-o", "maps", "--size", 16]
    first = covers(*command)
    assert first.code == 2
    assert "bad.off" in first.err
    assert sorted(len(geometry.load_map(path).mesh.faces) for path in first.out.splitlines()) == [
        320,
        len(figure.faces),
    ]
    again = covers(*command).err
    assert "0 written, 2 up to date" in again and again.count("% of the area is starved") == 2
    assert "2 written" in covers(*command, "--method", "harmonic").err


def test_distortion_prints_both_maps(covers, figure):
    figures = json.loads(covers("distortion", "figure.off", "--json").out)
    assert figures["balanced"]["resolution"] > figures["harmonic"]["resolution"]
    assert figures["balanced"]["round_trip_128"] < figures["harmonic"]["round_trip_128"]
    assert {"starved_share", "worst_round_trip"} <= figures["balanced"].keys()
    assert "starved_share" in covers("distortion", "figure.off", "--type", "[[2]^4]").out


@pytest.mark.parametrize("name", ["checked.glb", "my checked.obj"])
def test_the_export_has_a_texture_and_the_largest_copies_uvs(covers, figure, name):
    covers("flatten", "figure.off", "-o", "map.npz", "--size", 8)
    assert covers("export", "map.npz", "-o", name).code == 0
    (loaded,) = trimesh.load_scene(name, process=False).geometry.values()
    largest = image_areas(geometry.load_map("map.npz").uv).max(axis=0)
    assert np.allclose(np.abs(image_areas(loaded.visual.uv[loaded.faces])), largest, atol=1e-7)
    assert loaded.visual.to_color().vertex_colors[:, :3].std() > 20


def test_a_real_human(covers, data, tmp_path):
    human = data("zoo") / "zoo/odedstein/human/human_man.obj"
    assert covers("flatten", human, "-o", tmp_path / "man.npz").code == 0
    distortion = geometry.load_map(tmp_path / "man.npz").distortion()
    assert distortion.resolution > 0.25
    assert distortion.median_condition < 2.2


def test_a_cortex_with_its_sulcal_depth(covers, data, tmp_path):
    folder = data("zoo") / "zoo/fsaverage5"
    toric = tmp_path / "cortex.npz"
    back = tmp_path / "back.gii"
    covers("flatten", folder / "pial_left.gii.gz", "--signal", folder / "sulc_left.gii.gz", "-o", toric)
    assert covers("lift", toric, toric, "-o", back).code == 0
    depths = [geometry.io.read_values(path).ravel() for path in (folder / "sulc_left.gii.gz", back)]
    assert np.corrcoef(depths)[0, 1] > 0.995


@pytest.mark.parametrize(("arguments", "absent"), [(["--help"], "numpy"), (["count", "[[3]^3]"], "numba")])
def test_light_commands_load_nothing_heavy(arguments, absent):
    program = f"import sys, surface_covers.main as m; m.run({arguments}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "click" in loaded
    assert not {absent, "torch", "scipy"} & set(loaded)


def test_the_example_denoises(monkeypatch, request):
    monkeypatch.setattr(sys, "argv", ["own_mesh.py"])
    names = runpy.run_path(request.config.rootpath / "examples" / "own_mesh.py")
    assert np.std(names["smooth"] - names["height"]) < 0.5 * np.std(names["noisy"] - names["height"])


def test_a_map_of_format_1_opens_whole(request):
    """The file holds an icosahedron that lacked a face. It must never be regenerated."""
    path = request.path.with_name("map-format-1.npz")
    toric = geometry.load_map(path)
    assert (str(toric.gluing.type), toric.method, bool(toric.surface.repairs)) == (
        "[[3]^3]",
        "harmonic",
        True,
    )
    with np.load(path) as stored:
        assert np.allclose(toric.coordinates(6), stored["image"])
        assert np.array_equal(toric.mask(6), stored["mask"])
        assert toric.to_faces(stored["image"]).shape == (19, 3)


def test_a_batch_of_format_1_is_still_ours(covers, tmp_path, monkeypatch, request):
    """Version 0.1 wrote this folder elsewhere, with polygon labels. It must never be regenerated."""
    monkeypatch.chdir(shutil.copytree(request.path.with_name("batch-format-1"), tmp_path / "batch"))
    assert covers("lift", "maps/pyramid.npz", "maps/pyramid.npz", "-o", "back.txt").code == 0
    assert np.loadtxt("back.txt").tolist() == np.loadtxt("lifted.txt").tolist()
    receipt = Path("maps/.receipts/pyramid.npz.json")
    old_map = Path("maps/pyramid.npz").read_bytes()
    geometry.io.write_mesh("others/pyramid.off", shapes.sphere(1))
    assert covers("flatten", "others", "-o", "maps", "--size", 8).code == 0
    assert Path("maps/pyramid.npz").read_bytes() == old_map
    source = {"source": str(Path("meshes/pyramid.off").absolute())}
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | source))
    assert covers("flatten", "meshes", "-o", "maps", "--size", 8).out.endswith("pyramid.npz\n")


def test_a_loss_is_refused_unless_it_is_allowed(covers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ball = shapes.sphere(2)
    geometry.io.write_mesh("hair.off", geometry.Mesh(ball.vertices * [1, 1, 1e5], ball.faces))
    command = ["flatten", "hair.off", "-o", "map.npz", "--size", 8]
    refused = covers(*command)
    assert refused.code == 2 and "--allow-loss" in refused.err and not Path("map.npz").exists()
    allowed = covers(*command, "--allow-loss", 1)
    share = geometry.load_map("map.npz").starved_share
    assert share > 0.05 and f"{share:.2%} of the area is starved" in allowed.err
    assert not np.load("map.npz")["shown"].all()


def test_an_output_that_ends_in_a_slash_is_a_folder(covers, tmp_path):
    geometry.io.write_mesh(tmp_path / "ball.ply", geometry.shapes.sphere(1))
    assert covers("flatten", tmp_path / "ball.ply", "-o", f"{tmp_path}/maps/", "--size", 16).code == 0
    assert (tmp_path / "maps" / "ball.npz").is_file()
