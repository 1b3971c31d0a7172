import numpy as np
import pytest
import trimesh

from geometry.sphere import raycast, sphere_grid

SMALL = ("--size", 24)


@pytest.fixture
def chair(tmp_path):
    path = tmp_path / "chair.obj"
    trimesh.creation.cone(1, 2).export(path)
    return path


def test_it_writes_an_image_and_a_preview_and_may_replace_both(covers, chair):
    target = chair.with_suffix(".npz")
    for options in ([], ["--preview"]):
        assert covers("raycast", chair, "-o", target, *SMALL, *options).code == 0
    with np.load(target) as file:
        np.testing.assert_allclose(file["image"], raycast(chair, sphere_grid(24)))
        assert file["directions"].shape == (24, 24, 3)
    assert chair.with_suffix(".png").stat().st_size > 10_000


@pytest.mark.parametrize("out", ["chair.npz", "."])
def test_a_texture_with_the_previews_name_survives(covers, chair, out):
    texture = chair.with_suffix(".png")
    texture.write_bytes(b"wood")
    asked = covers("raycast", chair, "-o", chair.parent / out, *SMALL, "--preview")
    assert asked.code == 2 and "chair.png is in the way" in asked.err
    assert not chair.with_suffix(".npz").exists()

    unasked = covers("raycast", chair, "-o", chair.parent / out, *SMALL)
    assert unasked.code == 0 and "no preview was drawn" in unasked.err
    assert chair.with_suffix(".npz").exists()
    assert texture.read_bytes() == b"wood"


@pytest.mark.parametrize("out", ["chair.obj", "chair.png", "other.ply", "image.npy"])
def test_an_output_that_is_no_npz_is_refused(covers, chair, out):
    before = chair.read_bytes()
    assert covers("raycast", chair, "-o", chair.parent / out, *SMALL).code == 2
    assert list(chair.parent.iterdir()) == [chair]
    assert chair.read_bytes() == before


def test_it_resumes_a_folder_and_lists_its_bad_file(covers, tmp_path):
    for name in ("a", "b"):
        (tmp_path / "in" / name).mkdir(parents=True)
        trimesh.creation.box().export(tmp_path / "in" / name / "box.off")
    (tmp_path / "in" / "bad.off").write_text("OFF\n3 1 0\n")
    arguments = "raycast", tmp_path / "in", "-o", tmp_path / "out", *SMALL
    first = covers(*arguments)
    assert first.code == 2 and "bad.off" in first.err and len(set(first.out.splitlines())) == 2
    assert "0 written, 2 up to date, 1 failed" in covers(*arguments).err


def test_a_cloud_has_one_image_in_every_format(covers, tmp_path):
    points = np.random.default_rng(0).normal(size=(300, 3)).astype(np.float32).astype(float)
    folder = tmp_path / "clouds"
    folder.mkdir()
    np.save(folder / "array.npy", points)
    np.savetxt(folder / "text.xyz", points)
    trimesh.PointCloud(points).export(folder / "scan.ply")
    assert covers("raycast", folder, "-o", tmp_path / "out", *SMALL).code == 0
    for name in ("array", "text", "scan"):
        with np.load(tmp_path / "out" / f"{name}.npz") as file:
            np.testing.assert_allclose(file["image"], raycast(points, sphere_grid(24)), atol=1e-5)
