"""A surface's colours go to a picture, and its edits come back."""

import json

import numpy as np
import pytest
import trimesh
from PIL import Image

import geometry
from geometry import shapes
from geometry.distortion import image_areas
from geometry.painting import TexturedMesh, lift_edit, paint_file, read_textured, unwrap_file, write_textured
from geometry.painting.texels import texels_of
from hurwitz.errors import InputError, TooLarge

RED = (255, 0, 0)
CELL = 40
PAD = 4
"""Each side of the cube has a cell of the texture, with unused texels round it."""


def cube_colour(points):
    return (points + 1) / 2 * [0.4, 1, 1]


@pytest.fixture(scope="module")
def cube(tmp_path_factory):
    """A folder with a cube of quads as OBJ, whose oblong texture shows `cube_colour`, and as GLB."""
    folder = tmp_path_factory.mktemp("cube")
    texture = np.zeros((2 * CELL, 3 * CELL, 3))
    corners = [[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    lines = ["mtllib cube.mtl", *(f"v {x} {y} {z}" for x, y, z in corners), "usemtl skin"]
    for side in range(6):
        axis, row = divmod(side, 2)
        sign = 2 * row - 1
        t, s = (np.indices((CELL, CELL)) + 0.5 - CELL / 2) / (CELL / 2 - PAD)
        points = np.roll(np.stack([np.full_like(s, sign), sign * s, t], axis=-1), axis, axis=-1).clip(-1, 1)
        texture[row * CELL : (row + 1) * CELL, axis * CELL : (axis + 1) * CELL] = cube_colour(points)
        quad = []
        for s, t in [(-1, -1), (1, -1), (1, 1), (-1, 1)]:
            x, y = CELL * (np.array([axis, row]) + 0.5) + (CELL / 2 - PAD) * np.array([s, t])
            lines.append(f"vt {x / (3 * CELL)} {1 - y / (2 * CELL)}")
            vertex = corners.index(np.roll([sign, sign * s, t], axis).tolist())
            quad.append(f"{vertex + 1}/{4 * side + len(quad) + 1}")
        lines.append("f " + " ".join(quad))
    (folder / "cube.obj").write_text("\n".join(lines))
    (folder / "cube.mtl").write_text("newmtl skin\nKd 1 1 1\nmap_Kd cube.png\n")
    Image.fromarray(np.rint(255 * texture).astype(np.uint8)).save(folder / "cube.png")
    write_textured(folder / "cube.glb", read_textured(folder / "cube.obj"))
    return folder


def random_points(mesh, count=3000):
    random = np.random.default_rng(0)
    faces = random.integers(len(mesh.faces), size=count)
    shares = random.dirichlet(np.ones(3), count)
    return faces, shares, np.einsum("pc,pci->pi", shares, mesh.vertices[mesh.faces[faces]])


def dab(toric, picture, centre, radius):
    """Paint red round a point, on the largest of its copies only."""
    from scipy.ndimage import label

    near = np.linalg.norm(toric.coordinates(len(picture)) - centre, axis=2) < radius
    # Three by three images hold a whole blob even if it crosses the border.
    blobs = label(np.tile(near, (3, 3)))[0]
    middle = blobs[len(near) : 2 * len(near), len(near) : 2 * len(near)]
    largest = max(np.unique(middle[near]), key=lambda blob: (blobs == blob).sum())
    chosen = (blobs == largest).reshape(3, len(near), 3, len(near)).any(axis=(0, 2))
    assert chosen.sum() < near.sum()
    return np.where(chosen[..., None], np.uint8(RED), picture)


@pytest.mark.parametrize("name", ["cube.obj", "cube.glb"])
def test_the_picture_shows_the_texture(cube, name):
    model = read_textured(cube / name)
    assert np.array_equal(model.mesh.faces, geometry.read_mesh(cube / name).faces)
    assert np.abs(model.colours() - cube_colour(model.mesh.vertices)).max() < 0.02
    toric = geometry.flatten(model.mesh)
    assert np.abs(model.picture(toric, 96) / 255 - cube_colour(toric.coordinates(96))).max() < 0.02


@pytest.mark.parametrize("name", ["cube.obj", "cube.glb"])
@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_a_stroke_on_one_copy_is_baked_at_full_strength(cube, name, suffix, tmp_path):
    toric = unwrap_file(cube / name, tmp_path / "picture.png", 256)
    centre = np.array([1, 1, 0.0])
    edited = dab(toric, np.asarray(Image.open(tmp_path / "picture.png")), centre, 0.4)
    Image.fromarray(edited).save(tmp_path / "edited.png")
    paint_file(cube / name, tmp_path / "picture.npz", tmp_path / "edited.png", tmp_path / f"new{suffix}")

    new = read_textured(tmp_path / f"new{suffix}")
    faces, shares, points = random_points(new.mesh)
    colours = new.colours_at(faces, shares)
    distance = np.linalg.norm(points - centre, axis=1)
    assert np.abs(colours[distance < 0.25] - [1, 0, 0]).max() < 0.01
    assert np.abs(colours - cube_colour(points))[distance > 0.55].max() < 0.02
    changed = (new.textures[0] != read_textured(cube / name).textures[0]).any(axis=2)
    assert 0.005 < changed.mean() < 0.05


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")])
def test_materials_are_read_however_they_were_saved(cube, encoding, newline, tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "cube.png").write_bytes((cube / "cube.png").read_bytes())
    material = (cube / "cube.mtl").read_text().replace("map_Kd ", "\tmap_Kd maps\\")
    (tmp_path / "cube.mtl").write_text(material, encoding, newline=newline)
    text = "# Un dé; see mtllib below\n" + (cube / "cube.obj").read_text()
    (tmp_path / "cube.obj").write_text(text, encoding, newline=newline)
    assert np.array_equal(
        read_textured(tmp_path / "cube.obj").colours(), read_textured(cube / "cube.obj").colours()
    )


def test_an_unedited_picture_changes_no_texel(cube, tmp_path):
    unwrap_file(cube / "cube.obj", tmp_path / "picture.png", 32)
    paint_file(cube / "cube.obj", tmp_path / "picture.npz", tmp_path / "picture.png", tmp_path / "skin.png")
    assert np.array_equal(Image.open(tmp_path / "skin.png"), Image.open(cube / "cube.png"))


def test_a_faint_edit_keeps_detail_finer_than_the_picture():
    ball = shapes.sphere(4)
    noise = np.random.default_rng(0).uniform(0.3, 0.7, ball.vertices.shape)
    model = TexturedMesh.from_colours(ball, noise)
    toric = geometry.flatten(ball)
    new = model.painted(toric, model.picture(toric, 32) + 2).colours()
    assert np.abs(new - noise - 2 / 255).max() < 0.03


@pytest.mark.parametrize("sheet", [0, 1])
def test_a_stroke_on_either_sheet_reaches_the_vertices(sheet):
    ball = shapes.sphere(3)
    toric = geometry.flatten(ball, "[[2]^4]")
    u, v = toric.uv[sheet, np.abs(image_areas(toric.uv)).argmin(axis=1)[sheet]].mean(axis=0)
    layer = np.zeros((128, 128, 4), np.uint8)
    layer[:16, :16] = (*RED, 255)
    layer = np.roll(layer, (int(128 * v) - 8, int(128 * u) - 8), axis=(0, 1))
    green = TexturedMesh.from_colours(ball).painted(toric, layer).colours()[:, 1]
    assert np.isclose(green, 0).sum() > 5 and np.median(green) == 1
    assert toric.to_vertices(layer[..., 3] / 255).max() < 0.95


def test_values_lift_to_any_points_of_a_refined_mesh(cube):
    toric = geometry.flatten(cube / "cube.obj")
    faces, _, points = random_points(geometry.read_mesh(cube / "cube.obj"), 500)
    image = toric.coordinates(256)
    assert np.abs(toric.to_points(image, points) - points).max() < 0.03
    assert np.allclose(toric.to_points(image, points, faces=faces), toric.to_points(image, points))
    assert toric.to_points(image, np.empty((0, 3))).shape == (0, 3)
    with pytest.raises(InputError, match="rows of three"):
        toric.to_points(image, points.T)
    with pytest.raises(InputError, match=r"should have shape \(500, 3\)"):
        lift_edit(toric, image, image, points, np.zeros(500))


def test_vertex_colours_are_read_and_written(tmp_path):
    ball = shapes.sphere(2)
    colours = np.rint(127.5 * (ball.vertices + 1)) / 255
    for name in ("ball.ply", "ball.obj", "ball.glb"):
        write_textured(tmp_path / name, TexturedMesh.from_colours(ball, colours))
        assert np.allclose(read_textured(tmp_path / name).colours(), colours, atol=1e-6)


def test_each_part_of_a_scene_keeps_its_own_texture(cube, tmp_path):
    scene = trimesh.load_scene(cube / "cube.glb", process=False)
    other = next(iter(scene.geometry.values())).copy()
    other.visual.material.baseColorTexture = Image.new("RGBA", (64, 64), (0, 0, 255, 128))
    scene.add_geometry(other, transform=trimesh.transformations.translation_matrix([5, 0, 0]))
    scene.export(tmp_path / "two.glb")
    model = read_textured(tmp_path / "two.glb")
    toric = geometry.flatten(model.mesh)
    picture = model.picture(toric, 128)
    picture[toric.coordinates(128)[..., 0] > 3] = RED
    write_textured(tmp_path / "new.glb", model.painted(toric, picture))
    new = read_textured(tmp_path / "new.glb")
    assert np.array_equal(new.textures[0], model.textures[0]) and (new.textures[1][..., 3] == 128).all()
    assert np.allclose(new.colours("faces")[new.mesh.centres[:, 0] > 3], [1, 0, 0])


def test_no_file_of_the_user_is_replaced(cube, tmp_path):
    before = {file: file.read_bytes() for file in cube.glob("cube.*")}
    with pytest.raises(InputError, match="is an input"):
        unwrap_file(cube / "cube.obj", cube / "cube.png", 32)
    picture = tmp_path / "picture.png"
    unwrap_file(cube / "cube.obj", picture, 32)
    for target in ("cube.obj", "cube.png"):
        with pytest.raises(InputError, match="is an input"):
            paint_file(cube / "cube.obj", tmp_path / "picture.npz", picture, cube / target)
    assert before == {file: file.read_bytes() for file in cube.glob("cube.*")}
    Image.new("RGB", (32, 32)).save(picture)
    with pytest.raises(InputError, match="has been changed"):
        unwrap_file(cube / "cube.obj", picture, 32)


def test_misuse_names_its_cause(cube, tmp_path):
    model = read_textured(cube / "cube.obj")
    with pytest.raises(InputError, match="another mesh"):
        model.picture(geometry.flatten(shapes.sphere(1)))
    with pytest.raises(InputError, match="must be square"):
        model.painted(geometry.flatten(model.mesh), np.zeros((20, 30, 3), np.uint8))
    for name in ("cube.obj", "cube.mtl"):
        (tmp_path / name).write_bytes((cube / name).read_bytes())
    with pytest.raises(InputError, match=r"cube\.png is damaged, or is not in"):
        read_textured(tmp_path / "cube.obj")
    with pytest.raises(TooLarge, match="tiled"):
        next(texels_of(1e6 * np.array([[[0, 0], [1, 0], [0, 1]]]), (64, 64), 0))


def test_exported_materials_are_not_metal(cube, tmp_path):
    geometry.export_textured(tmp_path / "ball.glb", geometry.flatten(shapes.sphere(1)))
    for path in (cube / "cube.glb", tmp_path / "ball.glb"):
        document = json.JSONDecoder().raw_decode(path.read_bytes()[20:].decode("latin-1"))[0]
        assert [each["pbrMetallicRoughness"]["metallicFactor"] for each in document["materials"]] == [0]
