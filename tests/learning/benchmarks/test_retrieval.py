import json
from math import log2
from pathlib import Path

import numpy as np
import pytest

from learning.benchmarks.retrieval import evaluate, rank, shrec17_table, write_lists
from learning.data.samples import Sample


def items_of(*rows):
    return [Sample(name, Path(), "test", label, sublabel) for name, label, sublabel in map(str.split, rows)]


# Subclass x occurs in both classes, as some do in ShapeNet.
SMALL = items_of("a A x", "b A A", "c A y", "d A x", "e B x", "f B B")


def test_one_list_has_its_scores_by_hand():
    # Without the repeat and the stranger the gains are 3, 0, 2, 1, 0, against the ideal 3, 3, 2, 1.
    scores = evaluate(SMALL, [("a", ["a", "e", "a", "stranger", "b", "c", "f"])])
    ndcg = (3 + 2 / log2(3) + 1 / 2) / (3 + 3 + 2 / log2(3) + 1 / 2)
    expected = np.array([3 / 5, 3 / 4, 2 / 3, (1 + 2 / 3 + 3 / 4) / 4, ndcg])
    assert list(scores["micro"].values()) == pytest.approx(expected / 6)
    assert list(scores["macro"].values()) == pytest.approx(expected / 4 / 2)


def test_a_large_class_is_cut_before_its_ideal_is_sorted():
    items = items_of(*[f"{n} A {'y' if n < 1000 else 'x'}" for n in range(1200)])
    scores = evaluate(items, [("1199", [str(n) for n in range(1199, -1, -1)])])["micro"]
    discount = [1 / log2(max(r, 2)) for r in range(1, 1001)]
    ndcg = 1 + 2 * sum(discount[:200]) / sum(discount)
    assert [1200 * value for value in scores.values()] == pytest.approx([1, 1, 1, 1, ndcg])


def test_a_list_is_cut_before_its_repeats_are_dropped():
    assert evaluate(SMALL, [("a", ["a"] * 1000 + ["b"])])["micro"]["R@N"] == pytest.approx(1 / 4 / 6)


def test_a_list_is_the_predicted_class_by_its_logit():
    lists = dict(rank("pqrs", np.array([[1, 0], [0, 2], [5, 4], [3, -9]])))
    assert lists == {"p": ["r", "s", "p"], "r": ["r", "s", "p"], "s": ["r", "s", "p"], "q": ["q"]}


def test_true_classes_score_one_on_the_real_labels(data):
    items = [item for item in shrec17_table(data("shrec17") / "shrec17" / "all.csv") if item.split == "test"]
    labels = np.unique([item.label for item in items], return_inverse=True)[1]
    scores = evaluate(items, rank([item.name for item in items], np.eye(55)[labels]))
    assert len(items) == 10265
    assert [list(mean.values())[:4] for mean in scores.values()] == [[1, 1, 1, 1]] * 2


@pytest.mark.parametrize(
    "text",
    [
        "id,synsetId,subSynsetId,modelId,split\n000001,01,01,m,test\n000002,01,02,m,test\n000003,01,01,m,val\n",
        "\ufeffShapes\r\nID;SynsetID;subSynsetId;Split\r\n"
        "1;1;1;Test\r\n\r\n2; 1; 2; test\r\n3;1;1;val\r\n;;;\r\n",
    ],
)
def test_the_command_scores_a_folder_of_lists(covers, tmp_path, text):
    (tmp_path / "all.csv").write_text(text, "utf-8")
    write_lists(tmp_path / "lists", [("000001", ["1 0.0", "000003 0.1", "2 0.5"])])
    scores = json.loads(covers("score", tmp_path / "lists", "--labels", tmp_path / "all.csv").out)
    assert (scores["queries"], scores["missing"], scores["micro"]["mAP"]) == (2, 1, 0.5)


def test_lists_in_utf16_score_as_in_utf8(covers, tmp_path):
    (tmp_path / "all.csv").write_text("id,synsetId,subSynsetId,split\n000001,1,1,test\n000002,1,1,test\n")
    (tmp_path / "lists").mkdir()
    for query in ("000001", "000002"):
        (tmp_path / "lists" / query).write_text("000001\r\n000002\r\n", "utf-16")
    assert (
        json.loads(covers("score", tmp_path / "lists", "--labels", tmp_path / "all.csv").out)["micro"]["mAP"]
        == 1
    )


def test_the_validation_split_is_reported_by_its_official_name(covers, tmp_path):
    (tmp_path / "all.csv").write_text("id,synsetId,subSynsetId,split\n000001,1,1,val\n")
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "000001").write_text("000001\n")
    assert '"split": "val"' in covers("score", tmp_path / "lists", "--labels", tmp_path / "all.csv").out
