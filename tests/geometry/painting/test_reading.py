"""Textures are found as exporters name them, or the file is refused."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from geometry.painting import read_textured, write_textured
from hurwitz.errors import InputError

RED = [1, 0, 0]
BLUE = [0, 0, 1]
WHITE = [1, 1, 1]
SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0.25 0.5\nvt 0.75 0.5\n"
FACES = "usemtl skin\nf 1/1 2/1 3/1\nf 1/2 3/2 4/2\n"
SKIN = "newmtl skin\nmap_Kd red blue.png\n"


@pytest.fixture(autouse=True)
def texture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(255 * np.array([[RED, BLUE]], np.uint8)).save("red blue.png")


def square(mtl=SKIN, faces=FACES, libraries="mtllib a.mtl\n"):
    Path("a.mtl").write_text(mtl)
    Path("other.mtl").write_text("newmtl other\nKd 0 1 0\n")
    Path("a.obj").write_text(libraries + SQUARE + faces)
    return read_textured("a.obj")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mtl": "newmtl skin\nKd 0.8\nmap_Kd red blue.png"}, [RED, BLUE]),
        ({"mtl": "newmtl skin\nmap_Kd -bm 1.0 -s 1 1 1 -o 0 0 -clamp on red blue.png"}, [RED, BLUE]),
        ({"libraries": "mtllib other.mtl\nmtllib a.mtl\n"}, [RED, BLUE]),
        ({"libraries": "mtllib other.mtl a.mtl\n"}, [RED, BLUE]),
        ({"mtl": SKIN + "Kd 1 1 1", "faces": "usemtl skin\nf 1/1 2/1 3/1\nf 1 3 4"}, [RED, WHITE]),
        ({"faces": "usemtl skin\nf 1/1 2/1 3/1\nusemtl unknown\nf 1/2 3/2 4/2"}, [RED, WHITE]),
    ],
)
def test_materials_as_exporters_write_them(options, expected):
    model = square(**options)
    write_textured("b.glb", model)
    for result in model, read_textured("b.glb"):
        right_to_left = np.argsort(-result.mesh.centres[:, 0])
        assert np.allclose(result.colours("faces")[right_to_left], expected) and len(result.textures) == 1


def test_a_scaled_texture_is_refused():
    with pytest.raises(InputError, match="moved by the option -s 2 2"):
        square("newmtl skin\nmap_Kd -s 2 2 red blue.png")


def as_gltf(**texture):
    """The square with its buffer and picture in files whose names have spaces, as Blender saves it."""
    square()
    files = trimesh.exchange.gltf.export_gltf(trimesh.load_scene("a.obj"), merge_buffers=True)
    tree = json.loads(files.pop("model.gltf"))
    Path("my data.dat").write_bytes(files[tree["buffers"][0]["uri"]])
    tree["buffers"][0]["uri"] = "my%20data.dat"
    tree["images"] = [{"uri": "red%20blue.png"}]
    tree["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] |= texture
    Path("a.gltf").write_text(json.dumps(tree))
    return read_textured("a.gltf")


def test_gltf_names_are_uris_and_a_transform_may_move_nothing():
    model = as_gltf(extensions={"KHR_texture_transform": {"offset": [0, 0], "scale": [1, 1]}})
    assert np.allclose(model.colours("faces"), [RED, BLUE]) and Path("red blue.png") in model.sources


def test_a_second_set_of_texture_coordinates_is_refused():
    with pytest.raises(InputError, match="second set"):
        as_gltf(texCoord=1)


def test_a_ply_file_from_meshlab_has_its_texture():
    Path("red blue.png").rename("t.png")
    Path("a.ply").write_text(
        "ply\nformat ascii 1.0\ncomment TextureFile t.png\nelement vertex 4\n"
        "property float x\nproperty float y\nproperty float z\nelement face 2\n"
        "property list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n"
        f"0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2 6{' 0.25 0.5' * 3}\n3 0 2 3 6{' 0.75 0.5' * 3}\n"
    )
    assert np.allclose(read_textured("a.ply").colours("faces"), [RED, BLUE])
