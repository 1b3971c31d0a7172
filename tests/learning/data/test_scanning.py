from pathlib import PurePath

import nibabel
import numpy as np
import pytest

from geometry.io import write_mesh, write_signal
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from learning.data.samples import Sample, SignalFile, in_split
from learning.data.scanning import class_names, classified_samples, holds_classes, labelled_samples
from learning.data.signals import loaded, read_labels
from learning.data.splits import cross_validation, places_of, with_validation

CORNERS = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1.0]])
FACES = np.array([[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4], [1, 0, 5], [2, 1, 5], [3, 2, 5], [0, 3, 5]])


def lay_out(root, meshes, texts):
    for name in meshes:
        write_mesh(root / name, Mesh(CORNERS, FACES))
    for name, lines in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("\n".join(map(str, lines)))


def splits_of(samples):
    return {sample.name: sample.split for sample in samples}


def test_a_face_takes_the_majority_of_its_meshcnn_edges(tmp_path):
    # In order of first sight: 01 14 40 | 12 24 | 23 34 | 30 | 05 51 | 52 | 53
    edges = [2, 1, 1, 3, 3, 1, 1, 2, 2, 3, 3, 2]
    lay_out(tmp_path, ["train/a.obj"], {"seg/a.eseg": edges, "sseg/a.seseg": [0.5]})
    [sample] = labelled_samples(tmp_path)
    assert read_labels(sample).tolist()[:6] == [1, 3, 1, 1, 2, 3]


def test_pd_meshnet_has_a_label_for_each_face(tmp_path):
    lay_out(tmp_path, ["train/a.obj"], {"seg/a.eseg": range(8)})
    assert read_labels(labelled_samples(tmp_path)[0]).tolist() == list(range(8))


def test_labels_may_be_on_vertices(tmp_path):
    lay_out(tmp_path, ["a.off"], {"a.txt": [7, 7, 9, 9, 7, 9]})
    [sample] = labelled_samples(tmp_path)
    assert read_labels(sample).tolist() == [7, 7, 9, 7, 7, 9, 9, 9]
    assert read_labels(sample, "vertices").tolist() == [7, 7, 9, 9, 7, 9]


def test_meshes_of_one_name_take_the_labels_of_their_own_split(tmp_path):
    labels = {"gt/Train/a.SEG": [1] * 8, "gt/test/A.txt": [2] * 8}
    lay_out(tmp_path, ["shapes/Train/a.off", "shapes/test/a.off"], labels)
    (tmp_path / "shapes/test/._a.off").write_text("resource fork")
    assert {s.split: read_labels(s)[0] for s in labelled_samples(tmp_path)} == {"train": 1, "test": 2}


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({}, r"a\.off: no label file"),
        ({"a.txt": [1] * 7}, r"a\.txt: 7 values"),
        ({"a.eseg": [1] * 9}, r"a\.eseg: 9 labels, but .* 12 edges and 8 faces"),
        ({"a.txt": [0.5] * 8}, "whole numbers"),
        ({"a.txt": [1] * 8, "a.seg": [2] * 8}, "could be its labels"),
    ],
)
def test_a_bad_label_file_is_named(tmp_path, labels, message):
    lay_out(tmp_path, ["a.off"], labels)
    with pytest.raises(InputError, match=message):
        read_labels(labelled_samples(tmp_path)[0])


def test_a_mesh_never_borrows_the_labels_of_its_namesake(tmp_path):
    lay_out(tmp_path, ["ann/scan.off", "bob/scan.off"], {"ann/scan.txt": [1] * 8})
    with pytest.raises(InputError, match=r"bob.scan\.off: no label file"):
        labelled_samples(tmp_path)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({}, True),
        ({"README.txt": ["notes"], "test.txt": ["b0"]}, True),
        ({"classes.txt": ["Cat", "dog"]}, True),
        ({"classes.txt": ["head", "tail"]}, False),
        ({"labels/.keep": []}, False),
        ({"cat/a0.txt": [1]}, False),
        ({"labels/other.seg": [1]}, False),
        ({f"labels/a{n}_gt.txt": [1] for n in range(3)}, False),
    ],
)
def test_missing_label_files_do_not_make_a_folder_one_of_classes(tmp_path, texts, expected):
    lay_out(tmp_path, [f"{name}{n}.off" for name in ("cat/a", "dog/b") for n in range(3)], texts)
    assert holds_classes(tmp_path) == expected


def test_splits_alone_are_not_classes(tmp_path):
    lay_out(tmp_path, ["train_set/a.off", "test_set/b.off"], {})
    assert not holds_classes(tmp_path)


@pytest.mark.parametrize(
    "folder",
    ["test_set", "TestSet", "Test Data", "test-meshes", "testing", "test2", "human_test", "train/test"],
)
def test_a_test_folder_is_known_by_many_names(folder):
    assert places_of([PurePath(folder, "a.off")])[0][0] == "test"


def test_a_class_may_have_a_splits_word_in_its_name():
    paths = [PurePath(name, "a.off") for name in ("test_tube", "toy_train", "train/test", "valve")]
    places = places_of(paths, classes=True)
    assert places == [(None, ["test_tube"]), (None, ["toy_train"]), ("test", ["train"]), (None, ["valve"])]


@pytest.mark.parametrize("layout", ["{label}/{split}", "{split}/{label}", "Archive/{label}/{split}"])
def test_classes_and_splits_are_found(tmp_path, layout):
    for label in ("cup", "pot"):
        for split in ("train", "Test"):
            folder = tmp_path / layout.format(label=label, split=split)
            folder.mkdir(parents=True)
            for name in ("a_01.off", "b_02.OBJ", ".DS_Store", "._a_01.off", "a_01.off.annot"):
                (folder / name).touch()
    samples = with_validation(classified_samples(tmp_path), 0.1)
    expected = [
        (label, split) for label in ("cup", "pot") for split in ("test", "test", "train", "validation")
    ]
    assert sorted((sample.label, sample.split) for sample in samples) == expected


def test_a_folder_without_classes_is_named(tmp_path):
    with pytest.raises(InputError, match="two or more classes"):
        classified_samples(tmp_path)


def test_lists_give_the_splits(tmp_path):
    labels = {f"{name}.txt": [1] * 8 for name in "abcd"}
    lists = {"splits/train.txt": ["name", "a", "data/meshes/b.off"], "test_list.txt": ["# scored", "C.off"]}
    lay_out(tmp_path, [f"meshes/{name}.off" for name in "abcd"], labels | lists)
    expected = {"meshes/a.off": "train", "meshes/b.off": "train", "meshes/c.off": "test"}
    assert splits_of(labelled_samples(tmp_path)) == expected


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"train.txt": ["a"], "val.txt": ["a"]}, "listed for both"),
        ({"train.txt": ["a", "b"]}, "in a test folder, but is listed for train"),
        ({"val.txt": ["other/b"]}, "no such mesh"),
        ({"val.txt": []}, "lists no meshes"),
        ({"val.txt": ["z"]}, "lists 'z', but there is no such mesh"),
    ],
)
def test_lists_that_disagree_are_refused(tmp_path, lists, message):
    lay_out(tmp_path, ["a.off", "test/b.off"], {"a.txt": [1] * 8, "b.txt": [1] * 8} | lists)
    with pytest.raises(InputError, match=message):
        labelled_samples(tmp_path)


def test_a_signal_is_a_file_beside_the_mesh_or_its_own_field(tmp_path):
    lay_out(tmp_path, ["a.off"], {"a.depth.csv": np.arange(8) / 2, "a.part.txt": [1] * 6})
    np.savez(tmp_path / "b.npz", vertices=CORNERS, faces=FACES, depth=np.arange(6.0), part=np.full(8, 2))
    first, second = map(loaded, labelled_samples(tmp_path, "part", ["depth"]))
    assert (first.inputs["depth"].on, first.inputs["depth"].values[-1]) == ("faces", 3.5)
    assert (second.inputs["depth"].on, read_labels(second)[0]) == ("vertices", 2)
    with pytest.raises(InputError, match=r"no file named a\.age\.\*"):
        loaded(labelled_samples(tmp_path, "part", ["age"])[0])


def test_freesurfer_subjects_are_read_under_their_usual_names(tmp_path):
    colours = np.array([[9, 0, 0, 0], [0, 9, 0, 0]])
    for number, subject in enumerate(("ann", "bob", "cy")):
        for folder in ("surf", "label"):
            (tmp_path / subject / folder).mkdir(parents=True)
        for side in ("lh", "rh"):
            surf = tmp_path / subject / "surf"
            for name in ("pial", "white", "inflated", "sphere.reg"):
                nibabel.freesurfer.write_geometry(surf / f"{side}.{name}", CORNERS, FACES)
            for name in ("curv", "curv.pial", "area.pial"):
                nibabel.freesurfer.write_morph_data(surf / f"{side}.{name}", np.full(6, number + len(name)))
            for name in ("aparc", "aparc.a2009s"):
                labels = np.array([0, 1, -1, 0, 1, len(name) == 5])
                nibabel.freesurfer.write_annot(
                    surf.parent / f"label/{side}.{name}.annot", labels, colours, ["a", "b"]
                )
    samples = labelled_samples(tmp_path, inputs=["curv"])
    assert [sample.name for sample in samples[:3]] == [
        "ann/surf/lh.pial",
        "ann/surf/rh.pial",
        "bob/surf/lh.pial",
    ]
    assert [loaded(sample).inputs["curv"].values[0, 0] for sample in samples] == [4, 4, 5, 5, 6, 6]
    assert read_labels(samples[0], "vertices").tolist() == [0, 1, -1, 0, 1, 1]
    held = in_split(with_validation(samples, 0.05), "validation")
    assert len(held) == 2
    assert held[0].mesh.parent == held[1].mesh.parent


def test_gifti_surfaces_are_told_from_their_signals(tmp_path):
    arrays = [nibabel.gifti.GiftiDataArray(CORNERS.astype("f4"), "pointset")]
    arrays.append(nibabel.gifti.GiftiDataArray(FACES.astype("i4"), "triangle"))
    for surface in ("midthickness", "inflated"):
        nibabel.gifti.GiftiImage(darrays=arrays).to_filename(tmp_path / f"s1.L.{surface}.32k_fs_LR.surf.gii")
    write_signal(tmp_path / "s1.L.sulc.32k_fs_LR.shape.gii", np.arange(6.0))
    write_signal(tmp_path / "s1.L.lobes.32k_fs_LR.label.gii", np.arange(6))
    [sample] = labelled_samples(tmp_path, inputs=["sulc"])
    assert "midthickness" in sample.name
    assert read_labels(sample, "vertices").tolist() == loaded(sample).inputs["sulc"].values.ravel().tolist()


def test_each_training_sample_is_scored_in_one_fold_and_the_test_split_in_none():
    samples = [Sample(str(n), None, "test" if n < 2 else "train", label="ab"[n % 2]) for n in range(14)]
    tested = [in_split(fold, "test") for fold in cross_validation(samples, 3)]
    assert sorted(int(sample.name) for fold in tested for sample in fold) == list(range(2, 14))
    assert {tuple(sorted(sample.label for sample in fold)) for fold in tested} == {("a", "a", "b", "b")}


def test_class_names_are_the_lines_of_classes_txt(tmp_path):
    assert class_names(tmp_path) is None
    (tmp_path / "classes.txt").write_text("left wing\r\n\r\ntail\r\n", "utf-16")
    assert class_names(tmp_path) == ["left wing", "tail"]


def test_a_missing_label_is_no_class_even_beside_minus_one(tmp_path):
    (tmp_path / "a.txt").write_text("-1\nNA\n" + "2\n" * 6)
    sample = Sample("a", Mesh(CORNERS, FACES), target=SignalFile(tmp_path / "a.txt"))
    assert read_labels(sample).tolist() == [-1, -1] + [2] * 6
