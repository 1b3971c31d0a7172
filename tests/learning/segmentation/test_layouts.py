import numpy as np
import pytest

from geometry.io import write_mesh
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from learning.segmentation.layouts import class_names, find_items, has_classes, read_truth

CORNERS = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1.0]])
FACES = np.array([[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4], [1, 0, 5], [2, 1, 5], [3, 2, 5], [0, 3, 5]])


def lay_out(root, meshes, labels):
    for name in meshes:
        write_mesh(root / name, Mesh(CORNERS, FACES))
    for name, values in labels.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("\n".join(map(str, values)))


OFFICIAL = {
    "train/adobe/MaleFitA_tri_fixed.off": "train/adobe/MaleFitA_tri_fixed.txt",
    "train/faust/tr_reg_000.ply": "train/faust/faust_corrected.txt",
    "train/faust/tr_reg_001.ply": "train/faust/faust_corrected.txt",
    "train/scape/mesh000.off": "train/scape/scape_corrected.txt",
    "train/MIT_animation/meshes_crane/meshes/mesh_0000.obj": "train/mit/mit_crane_corrected.txt",
    "train/MIT_animation/meshes_march1/meshes/mesh_0000.obj": "train/mit/mit_march1_corrected.txt",
    "test/shrec/2.off": "test/shrec/shrec_2_full.txt",
    "test/shrec/10.off": "test/shrec/shrec_10_full.txt",
    "test/shrec/12_fix_orientation.off": "test/shrec/shrec_12_full.txt",
}


@pytest.mark.parametrize("inside", [True, False])
def test_the_official_layout_is_paired_by_name(tmp_path, inside):
    root = tmp_path / "sig17_seg_benchmark"
    meshes = [f"meshes/{name}" for name in [*OFFICIAL, "test/shrec/12.off", "test/shrec/16.off"]]
    lay_out(root, meshes, {f"segs/{name}": range(1, 9) for name in OFFICIAL.values()})
    items = find_items(root if inside else tmp_path)
    assert {(item.mesh, item.labels, item.split) for item in items} == {
        (root / "meshes" / mesh, root / "segs" / labels, mesh.split("/")[0])
        for mesh, labels in OFFICIAL.items()
    }
    assert read_truth(items[0]).labels.tolist() == list(range(1, 9))
    (root / "segs/train/scape/scape_corrected.txt").unlink()
    with pytest.raises(InputError, match=r"scape_corrected\.txt, are missing"):
        find_items(root)


def test_a_face_takes_the_majority_of_its_meshcnn_edges(tmp_path):
    # In order of first sight: 01 14 40 | 12 24 | 23 34 | 30 | 05 51 | 52 | 53
    edges = [2, 1, 1, 3, 3, 1, 1, 2, 2, 3, 3, 2]
    lay_out(tmp_path, ["train/a.obj"], {"seg/a.eseg": edges, "sseg/a.seseg": [0.5]})
    [item] = find_items(tmp_path)
    assert read_truth(item).labels.tolist()[:6] == [1, 3, 1, 1, 2, 3]


def test_labels_may_be_on_vertices(tmp_path):
    lay_out(tmp_path, ["a.off"], {"a.txt": [7, 7, 9, 9, 7, 9]})
    assert read_truth(find_items(tmp_path)[0]).labels.tolist() == [7, 7, 9, 7, 7, 9, 9, 9]


def test_meshes_of_one_name_take_the_labels_of_their_own_split(tmp_path):
    labels = {"gt/Train/a.SEG": [1] * 8, "gt/test/A.txt": [2] * 8}
    lay_out(tmp_path, ["shapes/Train/a.off", "shapes/test/a.off"], labels)
    (tmp_path / "shapes/test/._a.off").write_text("resource fork")
    assert {item.split: read_truth(item).labels[0] for item in find_items(tmp_path)} == {
        "train": 1,
        "test": 2,
    }


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({}, r"a\.off: no label file"),
        ({"a.txt": [1] * 7}, r"a\.txt: 7 values"),
        ({"a.eseg": [1] * 8}, r"a\.eseg: 8 labels, but .* 12 edges"),
        ({"a.txt": [0.5] * 8}, "whole numbers"),
        ({"a.txt": [1] * 8, "a.seg": [2] * 8}, "could be its labels"),
    ],
)
def test_a_bad_label_file_is_named(tmp_path, labels, message):
    lay_out(tmp_path, ["a.off"], labels)
    with pytest.raises(InputError, match=message):
        read_truth(find_items(tmp_path)[0])


def test_folders_of_classes_are_told_from_folders_with_labels(tmp_path):
    lay_out(tmp_path / "classes", ["cat/train/a.off", "cat/test/b.off", "dog/train/c.off"], {})
    lay_out(tmp_path / "parts", ["cat/a.off", "dog/b.off"], {"cat/a.txt": [1], "dog/b.txt": [1]})
    lay_out(tmp_path / "unlabelled", ["train/a.off", "test/b.off"], {})
    assert [has_classes(tmp_path / name) for name in ("classes", "parts", "unlabelled")] == [
        True,
        False,
        False,
    ]


def test_class_names_follow_the_labels(tmp_path):
    assert class_names(tmp_path, [0, 5]) == ["0", "5"]
    (tmp_path / "classes.txt").write_bytes(b"left wing\r\n\r\ntail\r\n")
    assert class_names(tmp_path, [0, 5]) == ["left wing", "tail"]
