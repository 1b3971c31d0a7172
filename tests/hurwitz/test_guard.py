"""The guard knows our files by their content, wherever they have been moved."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from matplotlib.figure import Figure
from PIL import Image

from geometry.image.texture import checkerboard
from hurwitz.authorship import is_ours
from hurwitz.errors import InputError
from hurwitz.files import atomic, files_under, write_file
from hurwitz.guard import check, guarded


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name):
    with guarded(name), atomic(name) as partial:
        if name.endswith(".png"):
            Image.new("L", (2, 2), 7).save(partial)
        else:
            partial.write_text("v 0 0 0\n")


@pytest.mark.parametrize("name", ["a.png", "a.obj", "a.ply", "a.json", "a.txt"])
def test_only_our_unchanged_files_are_replaced(name):
    write(f"out/{name}")
    shutil.move("out", "moved")
    write(f"moved/{name}")
    path = Path("moved", name)
    edited = path.read_bytes().replace(b"0 0 0", b"0 0 1").replace(b"IDAT", b"IDAT\0")
    path.write_bytes(edited)
    with pytest.raises(InputError, match="in the way"):
        write(str(path))
    assert path.read_bytes() == edited


@pytest.mark.parametrize("name", ["a.png", "a.obj"])
def test_a_sealed_file_travels_alone(name):
    write(f"out/{name}")
    assert [path.name for path in Path("out").iterdir()] == [name]
    assert is_ours(Path(shutil.copy(f"out/{name}", f"copy-{name}")))


def test_a_sealed_picture_is_a_sound_one():
    write("a.png")
    with Image.open("a.png") as picture:
        picture.verify()
    with Image.open("a.png") as picture:
        assert np.asarray(picture).tolist() == [[7, 7], [7, 7]]


def test_a_file_that_appears_during_the_work_is_kept():
    with pytest.raises(InputError, match="in the way"), guarded("a.txt"):
        Path("a.txt").write_text("mine")
        write_file("a.txt", "ours")
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_folder_keeps_its_records_at_the_top():
    for text in "ab":
        with guarded(folder="run"):
            write_file("run/lists/000001", text)
    assert [path.read_text() for path in Path("run/lists").iterdir()] == ["b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.OBJ", b"v 0 0 0"),
        ("a.obj.gz", b"\x1f\x8b"),
        ("lh.reg", b"\xff\xff\xfecreated"),
        ("a.gii", b'<DataArray Intent="NIFTI_INTENT_POINTSET"'),
    ],
)
def test_a_named_mesh_is_refused(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match="is a mesh"):
        check(named=name)


def test_other_named_files_are_the_users_choice():
    Path("a.json").write_text("{}")
    Path("link.json").symlink_to("a.json")
    check(named="a.json", suffixes=[".json"])
    with pytest.raises(InputError, match="is an input"):
        check(named="a.json", inputs=[None, "link.json"])
    with pytest.raises(InputError, match="needs a folder"):
        check(named="a.json/b/c.json")


def test_links_that_loop_list_a_file_once():
    for name in "data/a/one.obj", "elsewhere/two.obj", "outside.obj":
        write_file(name, "")
    Path("data/a/loop").symlink_to("..")
    Path("data/up").symlink_to("..")
    Path("data/b").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../data")
    assert files_under(Path("data"), (".obj",)) == [Path("data/a/one.obj"), Path("data/b/two.obj")]


def test_what_version_0_1_wrote_unsigned_is_recognised():
    figure = Figure(figsize=(10, 5))
    for stem in "preview", "plot":
        figure.savefig(f"{stem}.png", dpi=110)
    np.savez("preview.npz", format_version=1, image=np.zeros((1, 1, 3)))
    Path("a.obj").write_text("mtllib a-checkerboard.mtl\nusemtl a-checkerboard\nv 0 0 0\n")
    Path("a-checkerboard.mtl").write_text("newmtl a-checkerboard\nKa 0.4 0.4 0.4\n")
    Path("b.obj").write_text("mtllib b.mtl\nv 0 0 0\n")
    ours = {path.name for path in Path().iterdir() if is_ours(path)}
    assert ours == {"preview.png", "preview.npz", "a.obj", "a-checkerboard.mtl"}


def test_an_export_of_version_0_1_is_known_by_its_texture_unless_that_was_edited():
    box = trimesh.creation.box()
    pixels = checkerboard()
    for stem in "plain", "edited":
        picture = Image.fromarray(pixels)
        picture.save(f"{stem}-checkerboard.png")
        box.visual = trimesh.visual.TextureVisuals(box.vertices[:, :2], image=picture)
        box.export(f"{stem}.glb")
        pixels[0, 0] = 0
    assert {path.name for path in Path().iterdir() if is_ours(path)} == {
        "plain-checkerboard.png",
        "plain.glb",
    }
