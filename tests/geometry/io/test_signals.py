"""Signals come from every kind of file, and fit their mesh or say why not."""

import nibabel
import numpy as np
import pytest
import trimesh

from geometry import shapes
from geometry.io import as_mesh, read_mesh, read_signal, read_values, write_mesh, write_signal
from hurwitz.errors import InputError

BOX = as_mesh(trimesh.creation.box())


@pytest.mark.parametrize("suffix", ["npy", "txt", "CSV", "tsv", "gii", "gii.gz"])
@pytest.mark.parametrize(
    ("values", "on"),
    [(np.arange(12) % 5, "faces"), (np.linspace(0, 1, 8), "vertices"), (BOX.vertices / 3, "vertices")],
)
def test_round_trip(suffix, values, on, tmp_path):
    write_signal(tmp_path / f"a.{suffix}", values)
    signal = read_signal(tmp_path / f"a.{suffix}", BOX)
    assert signal.on == on and signal.values.dtype.kind == values.dtype.kind
    assert np.allclose(signal.values, values, 1e-7 * ("gii" in suffix), 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3\n1\n2\n7", [3, 1, 2, 7]),
        ("3.0e+00\n1.0e+00\n2.0\n7.", [3, 1, 2, 7]),
        ("3 1 2 7\n", [3, 1, 2, 7]),
        ("3,1,2,7\n", [3, 1, 2, 7]),
        ('\ufeffParts of a box\r\n\r\n"label"\r\n"3"\r\n1\r\n\r\n2 # arm\r\n7\r\n,,\r\n', [3, 1, 2, 7]),
        (",label\n0,3\n1,1\n2,2\n3,7\n", [3, 1, 2, 7]),
        ("face;label;\n1;3;\n2;1;\n3;2;\n4;7;\n", [3, 1, 2, 7]),
        (",0\n0,3\n1,1\n2,2\n3,7\n", [3, 1, 2, 7]),
        ("Scan 2 of 9\n3\n1\n2\n7\n", [3, 1, 2, 7]),
        ("part,label\nupper arm,3\nhead,1\nhand,2\nshin,7\n", [3, 1, 2, 7]),
        ("depth\n0,5\n-1,25\n", [0.5, -1.25]),
        ("0,5;1\n2;3,5\n", [[0.5, 1], [2, 3.5]]),
        ("0,5\t1\n2\t3,5\n", [[0.5, 1], [2, 3.5]]),
        ('"0,5",1\n2,"3,5"\n', [[0.5, 1], [2, 3.5]]),
        ("x, y\n0.5, 1\n2, 3.5\n", [[0.5, 1], [2, 3.5]]),
        ("x,y\n1,2\n3,4\n", [[1.0, 2], [3, 4]]),
    ],
)
def test_text_as_people_save_it(text, expected, tmp_path):
    (tmp_path / "a.csv").write_bytes(text.encode())
    values = read_values(tmp_path / "a.csv")
    assert values.tolist() == expected and values.dtype == np.array(expected).dtype


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n" * 7, "7 values, but the mesh has 8 vertices and 12 faces"),
        ("about 0.5\n" + "1\n" * 7, "'about 0.5' is not a row of numbers, and was taken for a heading"),
        ("1 2 3 4 5 6 7 8\n" * 3, "transpose"),
        ("1\n2\ninf\n", "value 2 .* is inf"),
        ("1\n2\narm\n", "line 3"),
        ("1 2\n3\n", "line 1: '1 2' is not a number"),
        ("head\narm\n", "not names"),
        ("1,5\n2,5\n", "one number or two"),
    ],
)
def test_bad_text_names_the_cause(text, cause, tmp_path):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_signal(tmp_path / "a.txt", BOX)


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("a.csv", "id,part\n3,7\n1,5\n4,8\n2,6", {}, [5, 6, 7, 8]),
        ("a.csv", ",part\n2,7\n0,5\n3,8\n1,6", {}, [5, 6, 7, 8]),
        ("a.csv", ",Face ID,part\n0,2,7\n1,0,5\n2,3,8\n3,1,6", {}, [5, 6, 7, 8]),
        ("a.csv", "node,part\n10,5\n20,6\n25,7\n30,8", {}, [5, 6, 7, 8]),
        ("a.csv", "id,part\n0,0\n1,2\n2,1\n3,3", {}, [0, 2, 1, 3]),
        ("a.txt", "0 5\n1 6\n2 7\n3 7", {}, [5, 6, 7, 7]),
        ("a.csv", "0,5\n1,6\n2,7\n3,7", {"field": "2"}, [5, 6, 7, 7]),
        ("a.csv", "x,label\n0.5,3\n1.5,4", {"field": "LABEL"}, [3, 4]),
        ("a.csv", "x,label\n0.5,3\n1.5,4", {"field": "label,x"}, [[3, 0.5], [4, 1.5]]),
        ("a.csv", "x,label\n0.5,3\n1.5,4", {"read_as": "values"}, [[0.5, 3], [1.5, 4]]),
        ("a.txt", "3\n4", {"read_as": "values"}, [3.0, 4.0]),
        ("a.txt", "-1\nNA\n4", {}, [-1, -2, 4]),
        ("a.csv", "index,id,part\n0,2,7\n1,0,5\n2,3,8\n3,1,6", {}, [5, 6, 7, 8]),
        ("a.csv", "index,id,part\n2,0,5\n0,1,6\n3,2,7\n1,3,8", {}, [5, 6, 7, 8]),
        ("a.csv", ",Unnamed: 0,part\n0,2,7\n1,0,5\n2,3,8\n3,1,6", {}, [5, 6, 7, 8]),
        ("a.csv", "face,part\nf_2,7\nf_0,5\nf_3,8\nf_1,6", {}, [5, 6, 7, 8]),
        ("a.csv", "Part,Face\n-,#\n7,3\n5,1\n8,4\n6,2", {}, [5, 6, 7, 8]),
        ("a.csv", "depth,speed\nmm,m/s\n0.5,1\n1.5,2", {"field": "depth"}, [0.5, 1.5]),
        ("a.csv", "x,%\n0.5,1.5\n0.25,2.5", {}, [[0.5, 1.5], [0.25, 2.5]]),
        ("a.csv", "class_0,class_1\n1,0\n0,1", {}, [[1.0, 0.0], [0.0, 1.0]]),
        ("a.txt", "1.851\n149\n0.5", {}, [1.851, 149, 0.5]),
        ("a.json", '{"vertex": [3, 1, 4, 2], "part": [7, 5, 8, 6]}', {}, [5, 6, 7, 8]),
        (
            "a.json",
            '{"columns": ["a"], "index": [2, 0, 3, 1], "data": [[7], [5], [8], [6]]}',
            {},
            [5, 6, 7, 8],
        ),
        ("a.json", '[{"id": 0, "uv": [0.5, 1]}, {"id": 1, "uv": [2, 3]}]', {}, [[0.5, 1], [2, 3]]),
        ("a.json", "[1, 2.5]", {}, [1, 2.5]),
        ("a.json", '{"scan": {"parts": [1, 2], "depth": [0.5, 1]}}', {"field": "scan.parts"}, [1, 2]),
        ("a.json", '{"part": {"1": 6, "0": 5}}', {}, [5, 6]),
        (
            "a.json",
            str([{"id": i, "part": 5 + i} for i in (2, 0, 3, 1)]).replace("'", '"'),
            {"field": "part"},
            [5, 6, 7, 8],
        ),
    ],
)
def test_columns_ids_and_fields(name, text, options, expected, tmp_path):
    (tmp_path / name).write_text(text)
    values = read_values(tmp_path / name, **options)
    assert values.tolist() == expected and values.dtype == np.array(expected).dtype


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x,label\n0.5,3\n1.5,4", {}, "'x', 'label' with --field.*--as values"),
        ("label,instance\n1,3\n1,4", {}, "--field"),
        ("0.5 3\n1.5 4\n" * 4, {}, "column 2 looks like labels"),
        ("2 7\n0 5\n3 8\n1 6", {}, "column 1 may say which"),
        ("face,part\n0,5\n2,6\n2,7\n3,8", {}, "gaps or repeats"),
        ("x,label\n0.5,3\n1.5,4", {"field": "y"}, "no field 'y'.*'x', 'label'"),
        ("face,part\n0,arm\n1,leg\n2,leg\n3,arm", {}, "column 'part': labels must be numbers"),
        ("part,k\n7,2\n5,0\n8,3\n6,1", {"field": "part"}, "column 'k' may say which"),
        ("0.5\n1", {"read_as": "labels"}, "holds 0.5"),
        ("2: 7\n0: 5\n3: 8\n1: 6", {}, "column 1 may say which"),
        ("".join(f"{100 + row} {row % 3}\n" for row in range(9)), {}, "column 1 looks like labels or ids"),
        ("h\n149\n1.851", {}, "line 3: '1.851' may be 1851 or 1.851"),
        ("name,depth\na,0.5mm\nb,1\nc,2\nd,3", {}, "line 2: '0.5mm' is not a number"),
        ("nan\nnan", {}, "every value is missing"),
    ],
)
def test_doubtful_tables_are_refused(text, options, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_values(tmp_path / "a.csv", **options)


def test_arrays_of_ids_place_the_rows(tmp_path):
    ids = np.array([2, 0, 3, 1], np.uint8)
    np.savez(tmp_path / "a.npz", face_id=ids, part=ids + 5)
    np.save(tmp_path / "a.npy", np.rec.fromarrays([ids, ids + 5], names="id,part"))
    for name in "a.npz", "a.npy":
        assert read_values(tmp_path / name).tolist() == [5, 6, 7, 8]
    np.save(tmp_path / "b.npy", np.column_stack([ids, ids + 5]))
    with pytest.raises(InputError, match="may say which vertex or face"):
        read_values(tmp_path / "b.npy")
    assert read_values(tmp_path / "b.npy", read_as="values").shape == (4, 2)


def test_an_array_of_ids_with_a_repeat_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", id=[2, 0, 2, 1], part=[7, 5, 8, 6])
    with pytest.raises(InputError, match="'id' should number the rows"):
        read_values(tmp_path / "a.npz", field="part")
    assert read_values(tmp_path / "a.npz", field="id").tolist() == [2, 0, 2, 1]


def test_missing_labels_come_back_missing_and_change_no_others(covers, tmp_path):
    ball = shapes.sphere(2)
    labels = np.where(ball.vertices[:, 2] > 0, 3.0, 5.0)
    labels[::3] = np.nan
    write_mesh(tmp_path / "ball.ply", ball)
    write_signal(tmp_path / "a.txt", labels)
    made = tmp_path / "map.npz"
    options = "--signal", tmp_path / "a.txt", "--size", 96, "--type", "[[2]^4]"
    assert covers("flatten", tmp_path / "ball.ply", "-o", made, *options).code == 0
    assert covers("lift", made, made, "-o", tmp_path / "b.txt").code == 0
    assert np.array_equal(read_values(tmp_path / "b.txt"), np.nan_to_num(labels, nan=-1))
    with np.load(made) as arrays:
        assert np.array_equal(arrays["mask"], arrays["image"][..., 0] != -1)


def test_gifti_values_for_some_vertices(tmp_path):
    arrays = [(np.array([6, 1], "i4"), "node index"), (np.array([0.5, 2], "f4"), "none")]
    image = nibabel.GiftiImage(darrays=[nibabel.gifti.GiftiDataArray(*array) for array in arrays])
    image.to_filename(tmp_path / "a.gii")
    signal = read_signal(tmp_path / "a.gii", BOX)
    assert signal.values[[6, 1]].tolist() == [0.5, 2] and signal.missing.sum() == 6


def test_labels_that_gifti_holds_as_floats(tmp_path):
    array = nibabel.gifti.GiftiDataArray(np.arange(8, dtype="f4"), "label")
    nibabel.GiftiImage(darrays=[array]).to_filename(tmp_path / "a.gii")
    assert read_signal(tmp_path / "a.gii", BOX).values.dtype == np.int64


def test_an_overlay_that_freesurfer_folded_into_slices(tmp_path):
    volume = np.arange(8, dtype="f4").reshape(4, 1, 2, order="F")
    nibabel.MGHImage(volume, np.eye(4)).to_filename(tmp_path / "a.mgz")
    assert read_signal(tmp_path / "a.mgz", BOX).values.tolist() == list(range(8))


def test_an_array_named_v_need_not_be_vertices(tmp_path):
    np.savez(tmp_path / "a.npz", u=np.zeros(8), v=np.ones(8))
    assert read_signal(tmp_path / "a.npz", BOX, field="v").values.tolist() == [1] * 8


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}] * 8))
    with pytest.raises(InputError, match="pickle"):
        read_signal(tmp_path / "a.npy", BOX)


def test_equal_counts_need_a_choice(inputs, tmp_path):
    tetrahedron = read_mesh(inputs / "repair" / "tetrahedron.off")
    write_signal(tmp_path / "a.txt", np.arange(4))
    with pytest.raises(InputError, match="--on"):
        read_signal(tmp_path / "a.txt", tetrahedron)
    assert read_signal(tmp_path / "a.txt", tetrahedron, "faces").on == "faces"


@pytest.mark.parametrize(
    ("suffix", "on"), [("ply", "vertices"), ("obj", "vertices"), ("glb", "vertices"), ("ply", "faces")]
)
def test_colours(suffix, on, tmp_path):
    colours = np.random.default_rng(0).integers(256, size=(len(getattr(BOX, on)), 3), dtype=np.uint8)
    write_mesh(tmp_path / f"a.{suffix}", BOX, *[None] * (on == "faces"), colours)
    signal = read_signal(tmp_path / f"a.{suffix}", BOX)
    assert signal.on == on and np.allclose(signal.values, colours / 255)


def test_off_colours(inputs):
    path = inputs / "same" / "colours.off"
    assert np.allclose(read_signal(path, read_mesh(path)).values, np.array([200, 10, 10]) / 255)


def test_freesurfer_files_of_any_name(tmp_path):
    nibabel.freesurfer.write_geometry(tmp_path / "lh.sphere.reg", BOX.vertices, BOX.faces, "a box")
    nibabel.freesurfer.write_morph_data(tmp_path / "lh.thickness", np.arange(8) / 4)
    signal = read_signal(tmp_path / "lh.thickness", read_mesh(tmp_path / "lh.sphere.reg"))
    assert signal.on == "vertices" and signal.values.tolist() == (np.arange(8) / 4).tolist()


def test_a_label_per_polygon_survives_repair_and_lifting(covers, tmp_path):
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in BOX.vertices)
    (tmp_path / "open.obj").write_text(corners + "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\n")
    (tmp_path / "labels.txt").write_text("10\n20\n30\n40\n50\n")
    made = tmp_path / "map.npz"
    lifted = tmp_path / "lifted.txt"
    options = "--signal", tmp_path / "labels.txt", "--size", 64
    assert covers("flatten", tmp_path / "open.obj", "-o", made, *options).code == 0
    assert covers("lift", made, made, "-o", lifted).code == 0
    assert read_values(lifted).tolist() == [10, 20, 30, 40, 50]
    with np.load(made) as arrays:
        assert np.unique(arrays["image"]).tolist() == [10, 20, 30, 40, 50] and arrays["mask"].mean() > 0.5
