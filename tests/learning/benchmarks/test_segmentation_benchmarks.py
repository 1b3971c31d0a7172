import json

import numpy as np
import pytest

pytest.importorskip("accelerate")

import learning
from geometry.io import write_mesh, write_signal
from geometry.shapes import sphere
from hurwitz.errors import InputError
from learning.benchmarks.humans import official_samples
from learning.benchmarks.registry import BENCHMARKS
from learning.training.checkpoints import read_card

OFFICIAL = {
    "train/adobe/MaleFitA_tri_fixed.off": "train/adobe/MaleFitA_tri_fixed.txt",
    "train/faust/tr_reg_000.ply": "train/faust/faust_corrected.txt",
    "test/shrec/12_fix_orientation.off": "test/shrec/shrec_12_full.txt",
    "train/faust/tr_reg_001.ply": "train/faust/faust_corrected.txt",
    "train/scape/mesh000.off": "train/scape/scape_corrected.txt",
    "train/MIT_animation/meshes_crane/meshes/mesh_0000.obj": "train/mit/mit_crane_corrected.txt",
    "train/MIT_animation/meshes_march1/meshes/mesh_0000.obj": "train/mit/mit_march1_corrected.txt",
    "test/shrec/2.off": "test/shrec/shrec_2_full.txt",
    "test/shrec/10.off": "test/shrec/shrec_10_full.txt",
}


def lay_out(root, pairs, egg):
    for seed, (mesh, labels) in enumerate(pairs):
        write_mesh(root / "meshes" / mesh, egg(seed)[0])
        write_signal(root / "segs" / labels, np.arange(320) // 40 + 1)


@pytest.mark.parametrize("inside", [True, False])
def test_the_official_humans_are_paired_by_name(tmp_path, egg, inside):
    root = tmp_path / "sig17_seg_benchmark"
    lay_out(root, [*OFFICIAL.items(), ("test/shrec/12.off", "a.txt"), ("test/shrec/16.off", "a.txt")], egg)
    samples = official_samples(root if inside else tmp_path)
    assert {(sample.mesh, sample.target.path, sample.split) for sample in samples} == {
        (root / "meshes" / mesh, root / "segs" / labels, mesh.split("/")[0])
        for mesh, labels in OFFICIAL.items()
    }
    (root / "segs/train/scape/scape_corrected.txt").unlink()
    with pytest.raises(InputError, match=r"scape_corrected\.txt, are missing"):
        official_samples(root)


def test_the_paper_preset_runs_on_the_official_layout(covers, egg, sets, tmp_path):
    lay_out(tmp_path, list(OFFICIAL.items())[:3], egg)
    out = tmp_path / "run"
    small = sets(size=32, maps=2, images=4, epochs=1, votes=3)
    assert covers("reproduce", "humans", "--data", tmp_path, "--preset", "paper", "-o", out, *small).code == 0
    metrics = json.loads((out / "metrics.json").read_text())
    assert (metrics["training"]["steps"], metrics["training"]["parameters"]) == (2, 11_489_800)
    assert (metrics["recipe"]["type"], metrics["recipe"]["weighting"]) == ("[[1^5,5]^5]", "area")
    assert f"**{metrics['area_accuracy']:.2%}**" in (out / "table.md").read_text()
    assert read_card(out)["classes"][0] == "head"


def test_intra_scores_each_official_fold_by_vertex(egg, small, tmp_path):
    labels = np.digitize(np.abs(sphere(2).vertices[:, 2]), [0.4, 0.6])  # Both ends, as an egg has no top.
    for folder in ("annotated/ad", "fileSplit/seg"):
        (tmp_path / folder).mkdir(parents=True)
    for fold in range(5):
        mesh = egg(fold)[0]
        write_mesh(tmp_path / f"annotated/obj/AN{fold}-1_full.obj", mesh)
        rows = np.column_stack([mesh.vertices, mesh.vertices, labels])
        np.savetxt(tmp_path / f"annotated/ad/AN{fold}-1-_norm.ad", rows, ["%f"] * 6 + ["%d"])
        (tmp_path / f"fileSplit/seg/annSplit_{fold}.txt").write_text(f"annotated/ad/AN{fold}-1-_norm.ad\n")
    out = tmp_path / "run"
    report = learning.reproduce("intra", tmp_path, "quick", out, **small | {"steps": 20, "epochs": 1})
    found = [
        np.loadtxt(out / f"fold-{fold}/test_predictions/AN{fold}-1.predicted.txt") > 0 for fold in range(5)
    ]
    ious = [(aneurysm & (labels > 0)).sum() / (aneurysm | (labels > 0)).sum() for aneurysm in found]
    assert report.aneurysm_iou == pytest.approx(np.mean(ious))
    assert report.aneurysm_iou > 0.3


def test_the_commands_help_names_every_benchmark(covers):
    text = covers("reproduce", "--help").out
    assert [name for name in BENCHMARKS if name not in text] == []
