"""The commands that edit a surface as a picture."""

import numpy as np
from PIL import Image

import geometry
from geometry.painting import read_textured


def test_a_picture_is_edited_in_place_and_painted_back(covers, tmp_path):
    mesh = tmp_path / "ball.ply"
    picture = tmp_path / "picture.png"
    geometry.io.write_mesh(mesh, geometry.shapes.sphere(3))
    result = covers("unwrap", mesh, "-o", picture, "--size", 96, "--type", "[[2]^4]")
    assert result.code == 0 and "0.00% of the area is starved" in result.err
    with Image.open(picture) as edited:
        assert (edited.size, edited.mode) == ((96, 96), "RGB")
        edited.paste("blue", (20, 20, 50, 50))
        edited.save(picture)
    assert covers("paint", mesh, tmp_path / "picture.npz", picture, "-o", tmp_path / "new.ply").code == 0
    colours = read_textured(tmp_path / "new.ply").colours()
    assert (colours == [0, 0, 1]).all(axis=1).sum() > 20 and np.median(colours) == 1

    refused = covers("paint", mesh, tmp_path / "picture.npz", mesh, "-o", tmp_path / "other.ply")
    assert refused.code == 2 and refused.err.count("\n") == 1

    Image.new("RGB", (192, 192)).save(picture)
    resized = covers("paint", mesh, tmp_path / "picture.npz", picture, "-o", tmp_path / "other.ply")
    assert resized.code == 2 and "keep its size" in resized.err
