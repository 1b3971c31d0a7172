"""Matches against a known truth: a lopsided creature, and the same one posed, moved and remeshed."""

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

import geometry
from geometry import Mesh
from geometry.flattening.progressive.hierarchy import decimated
from geometry.io import write_mesh
from geometry.matching.body import Body
from geometry.matching.landmarks import as_landmarks
from geometry.matching.tori import DoubleCover, through_tori
from geometry.painting import read_textured
from hurwitz.errors import InputError
from tests.geometry.matching.creatures import bent, lopsided

TURN = Rotation.from_rotvec([1.0, -2.0, 0.5]).as_matrix()


def placed(points):
    return 250 * points @ TURN + [1e4, 0, -300]


def errors(found, truth):
    """Straight distances from the right points, times 100, at unit area."""
    return 100 * np.linalg.norm(found.points - truth, axis=1) / np.sqrt(found.target.areas.sum())


@pytest.fixture(scope="module")
def pair():
    """The creature, its posed copy with other triangles, where each vertex went, and where each came from."""
    source = lopsided()
    truth = placed(bent(source.vertices, 0.25))
    target, kept = decimated(Mesh(truth, source.faces), 1100, np.zeros(len(truth), bool))
    return source, target, truth, kept


@pytest.fixture(scope="module")
def found(pair):
    return geometry.match(*pair[:2])


def test_a_posed_copy_is_matched_both_ways(pair, found):
    source, _, truth, kept = pair
    assert found.method == "toric"
    assert errors(found, truth).mean() < 2.5
    assert errors(found.reversed(), source.vertices[kept]).mean() < 2.5
    assert found.vertices.shape == (len(source.vertices),)
    assert found._repr_png_().startswith(b"\x89PNG")


def test_values_are_blended_and_labels_are_not(pair, found):
    source, target, truth, _ = pair
    assert np.allclose(found.transfer(target.vertices), found.points)
    middle = np.median(truth[:, 1])
    names = np.where(target.centres[:, 1] > middle, "upper", "lower")
    right = np.where(truth[source.faces].mean(axis=1)[:, 1] > middle, "upper", "lower")
    assert (found.transfer(names, on="faces") == right).mean() > 0.95
    assert (found.transfer(names, on="polygons") == found.transfer(names, on="faces")).all()
    with pytest.raises(InputError, match="3 values on vertices"):
        found.transfer([1, 2, 3])


def test_a_map_like_another_shows_the_same_places(pair, tmp_path):
    source, target, truth, _ = pair
    toric = geometry.flatten(source)
    geometry.save_map(tmp_path / "like.npz", geometry.flatten(target, like=toric))
    aligned = geometry.load_map(tmp_path / "like.npz")
    size = np.sqrt(target.areas.sum())
    apart = np.linalg.norm(aligned.to_image(target.vertices, 128) - toric.to_image(truth, 128), axis=2)
    assert apart.mean() < 0.025 * size
    back = aligned.to_vertices(aligned.to_image(target.vertices, 256))
    assert np.linalg.norm(back - target.vertices, axis=1).mean() < 0.01 * size
    assert aligned.starved_share < 0.02


def test_a_frame_with_the_same_faces_keeps_the_layout(pair):
    source, _, truth, _ = pair
    toric = geometry.flatten(source)
    aligned = geometry.flatten(Mesh(truth, source.faces), like=toric)
    assert np.allclose(aligned.coordinates(64), toric.to_image(truth, 64))
    with pytest.raises(InputError, match="no option"):
        geometry.flatten(source, like=toric, seed=1)


def test_holes_loose_pieces_and_unused_vertices_keep_the_numbering(pair):
    source, target, truth, kept = pair
    ball = geometry.shapes.sphere(1)
    eye = 0.1 * ball.vertices + [0, 0, 1.15]
    holed = source.faces[np.linalg.norm(source.centres - [0, 0, -1], axis=1) > 0.3]
    faces = np.vstack([ball.faces, holed + len(eye)])
    first = Mesh(np.vstack([eye, source.vertices, [[9.0, 9, 9]]]), faces)
    eye_truth = placed(bent(eye, 0.25))
    soup = np.vstack([target.vertices[target.tails], eye_truth[ball.tails]])
    second = Mesh(soup, np.arange(len(soup)).reshape(-1, 3))
    landmarks = np.array([[kept[target.tails[corner]] + len(eye), corner] for corner in (10, 5000)])
    found = geometry.match(first, second, landmarks)
    missed = errors(found, np.vstack([eye_truth, truth, truth[:1]]))
    assert missed[np.unique(faces)].mean() < 2.5
    assert (found.vertices[: len(eye)] >= len(target.tails)).mean() > 0.9
    assert (found.vertices[landmarks[:, 0]] == landmarks[:, 1]).all()


def test_a_moved_copy_with_handles_is_matched_exactly():
    slab = geometry.shapes.grille(2, 3)
    order = np.random.default_rng(0).permutation(len(slab.vertices))
    source = Mesh(bent(slab.vertices + 0.1 * slab.vertices**2, 0.05), slab.faces)
    target = Mesh(placed(source.vertices)[np.argsort(order)], order[source.faces])
    found = geometry.match(source, target)
    assert found.method == "rigid"
    assert (found.vertices == order).all()


def test_the_tori_of_one_body_agree_whatever_the_cut():
    body = Body.of(lopsided())
    tips = body.tips[:4]
    covers = DoubleCover.of(body, tips), DoubleCover.of(body, tips[::-1])
    trunk = np.flatnonzero(np.linalg.norm(body.mesh.vertices, axis=1) < 0.22)
    assert len(trunk) > 100
    assert (through_tori(*covers, np.column_stack([tips, tips]), trunk) == trunk).all()


@pytest.mark.parametrize(
    "text",
    [
        "3 4\n5 6\n",
        "\ufeffA;B\r\n3;4\r\n5;6\r\n",
        "name,a,b\nnose,3,4\ntail,5,6\n",
        ",a,b\n0,3,4\n1,5,6\n",
        "Target,Source\n4,3\n6,5\n",
    ],
)
def test_landmarks_are_read_as_people_save_them(tmp_path, text):
    ball = geometry.shapes.sphere(0)
    (tmp_path / "pairs.csv").write_text(text, encoding="utf-8")
    assert as_landmarks(tmp_path / "pairs.csv", ball, ball).tolist() == [[3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([[0, 12]], "no vertex 12"), ([[0, 1], [0, 2]], "two partners"), ([1, 2, 3], "rows of two")],
)
def test_bad_landmarks_are_refused(pairs, message):
    ball = geometry.shapes.sphere(0)
    with pytest.raises(InputError, match=message):
        geometry.match(ball, ball, pairs)


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_the_command_transfers_a_signal_and_a_texture(covers, tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    source = lopsided()
    write_mesh("a.off", source)
    uv = (source.vertices[:, :2] + 6) / 12
    ramp = np.zeros((64, 64, 3), np.uint8)
    ramp[..., 0] = 4 * np.arange(64)
    visual = trimesh.visual.TextureVisuals(uv, image=Image.fromarray(ramp))
    trimesh.Trimesh(source.vertices @ TURN, source.faces, visual=visual, process=False).export("b.glb")
    labels = (source.centres[:, 0] > 0).astype(int)
    np.savetxt("parts.txt", labels, "%d")
    options = f"--signal parts.txt --signal-out ours.txt --colours-out dressed{suffix} --picture pair.png"
    assert covers("match", "a.off", "b.glb", "-o", "match.txt", *options.split()).code == 0
    assert (np.loadtxt("match.txt") == np.arange(len(source.vertices))).all()
    assert (np.loadtxt("ours.txt") == labels).all()
    dressed = read_textured(f"dressed{suffix}")
    assert len(dressed.textures) == 1
    assert np.allclose(dressed.colours("faces"), read_textured("b.glb").colours("faces"), atol=0.02)
    assert covers("match", "a.off", "b.glb", "-o", "parts.txt", *options.split()).code == 2


def test_descriptors_replace_the_search(pair):
    source, target, truth, kept = pair
    waves = np.random.default_rng(0).normal(size=(3, 40))
    rows = np.sin(source.vertices @ waves + np.arange(40))
    noisy = 7 * (rows[kept] + 0.2 * np.random.default_rng(1).normal(size=(len(kept), 40)))
    found = geometry.match(source, target, descriptors=(rows, noisy))
    assert found.method == "described"
    assert errors(found, truth).mean() < 1.5
    with pytest.raises(InputError, match="descriptors need a row"):
        geometry.match(source, target, descriptors=(rows, rows))
    with pytest.raises(InputError, match="must be finite"):
        geometry.match(source, target, descriptors=(rows, noisy * np.nan))
