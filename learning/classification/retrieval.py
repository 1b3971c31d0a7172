"""SHREC17's ranked lists and their scores, by the rules of the official evaluator of 2017-02-23."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from geometry.arrays import Floats
from hurwitz.errors import InputError
from hurwitz.files import write_file
from learning.classification.layouts import SHREC17_SPLITS, Item, shrec17_table

LONGEST = 1000
MEASURES = ("P@N", "R@N", "F1@N", "mAP", "NDCG")

Ranking = tuple[str, Sequence[str]]
"""A query's name, and the names that it retrieved, best first."""


def rank(names: Sequence[str], logits: Floats) -> Iterator[Ranking]:
    """For each shape, those predicted in its class, itself included, by that class's logit."""
    predicted = logits.argmax(axis=1)
    for label in np.unique(predicted):
        members = np.flatnonzero(predicted == label)
        ranked = [names[n] for n in members[np.argsort(-logits[members, label], kind="stable")]]
        best = ranked[:LONGEST]
        yield from ((query, best) for query in ranked)


def write_lists(folder: Path, rankings: Iterable[Ranking]) -> None:
    """One file a query, one name a line."""
    for query, results in rankings:
        write_file(folder / query, "".join(f"{name}\n" for name in results))


def read_lists(folder: Path) -> Iterator[Ranking]:
    """The lists in a folder. Ids may lack their leading zeros, and a distance may follow each."""
    for path in sorted(folder.iterdir()):
        if path.is_file():
            lines = path.read_text("utf-8-sig", errors="replace").replace(",", " ").splitlines()
            yield path.stem.zfill(6), [words[0].zfill(6) for words in map(str.split, lines) if words]


def score_lists(folder: Path, table: Path) -> dict[str, Any]:
    """`evaluate` on one split's folder of lists, such as METHOD/test_perturbed, against all.csv."""
    items = shrec17_table(table, table.stem)
    queries = {path.stem.zfill(6) for path in folder.iterdir()}
    splits = Counter(item.split for item in items if item.name in queries)
    if not splits:
        raise InputError(
            f"{folder}: no file is named for a shape of {table}; give one split's folder of lists"
        )
    split, count = splits.most_common(1)[0]
    items = [item for item in items if item.split == split]
    return {"split": SHREC17_SPLITS[split], "queries": len(items), "missing": len(items) - count} | evaluate(
        items, read_lists(folder)
    )


def evaluate(items: Sequence[Item], rankings: Iterable[Ranking]) -> dict[str, dict[str, float]]:
    """The "micro" and "macro" means of `MEASURES` over one split, whose shapes are in all.csv's order.

    A shape without a list scores zero.
    """
    number = {item.name: n for n, item in enumerate(items)}
    codes = np.unique([(item.label, item.sublabel) for item in items], return_inverse=True)[1]
    label, sublabel = codes.reshape(-1, 2).T
    members = {code: np.flatnonzero(label == code)[:LONGEST] for code in np.unique(label)}
    ranks = np.arange(1, LONGEST + 1)
    discount = 1 / np.log2(np.maximum(ranks, 2))

    def gains(query: int, results: np.ndarray) -> np.ndarray:
        # Some subclasses occur under several classes; outside the query's class they gain nothing.
        grade = np.where(sublabel[results] == sublabel[query], 3, 1 + (sublabel[results] == label[query]))
        return grade * (label[results] == label[query])

    scores = np.zeros((len(items), len(MEASURES)))
    for name, results in rankings:
        known = [n for n in map(number.get, dict.fromkeys(results[:LONGEST])) if n is not None]
        if name not in number or not known:
            continue
        query = number[name]
        gain, ideal = gains(query, np.array(known)), np.sort(gains(query, members[label[query]]))[::-1]
        hits, wanted = np.flatnonzero(gain) + 1, len(ideal)
        scores[query] = (
            len(hits) / len(gain),
            len(hits) / wanted,
            2 * len(hits) / (len(gain) + wanted),
            (ranks[: len(hits)] / hits).sum() / wanted,
            gain[:wanted] @ discount[: min(len(gain), wanted)] / (ideal @ discount[:wanted]),
        )
    macro = np.mean([scores[label == code].mean(axis=0) for code in members], axis=0)
    means = {"micro": scores.mean(axis=0), "macro": macro}
    return {name: dict(zip(MEASURES, mean.tolist(), strict=True)) for name, mean in means.items()}
