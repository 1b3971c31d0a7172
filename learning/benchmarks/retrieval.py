"""SHREC17's ranked lists and their scores, by the rules of the official evaluator of 2017-02-23."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from geometry.arrays import Floats
from hurwitz.delimited import read_lines, read_table
from hurwitz.errors import InputError
from hurwitz.files import write_file
from learning.data.samples import Sample, in_split
from learning.data.splits import SPLITS

SHREC17_SPLITS = {"train": "train", "validation": "val", "test": "test"}
"""SHREC17's name for each split."""

_ID_DIGITS = 6
_SYNSET_DIGITS = 8
"""Spreadsheets drop the leading zeros of both."""

LONGEST = 1000
MEASURES = ("P@N", "R@N", "F1@N", "mAP", "NDCG")

Ranking = tuple[str, Sequence[str]]
"""A query's name, and the names that it retrieved, best first."""


def shrec17_table(path: Path, split: str = "") -> list[Sample]:
    """The rows of all.csv, or of the given split's own table, in order. Meshes lie beside the table."""
    table = read_table(path, headings=["synsetId"])
    found = [table.find(name) for name in ("id", "synsetId", "subSynsetId")]
    if None in found:
        raise InputError(f"{path}: no header with id, synsetId and subSynsetId")
    own_splits = table.find("split")
    splits = [split] * len(table) if own_splits is None else table.columns[own_splits]
    columns = [table.columns[column] for column in found if column is not None]
    samples = []
    for row, (name, synset, subsynset, word) in enumerate(zip(*columns, splits, strict=True)):
        if not (name and synset and subsynset and word.lower() in SPLITS):
            raise table.error("a row needs an id, two synsets and a split", row)
        if not name.isalnum():
            raise table.error(f"{name!r} is not a shape's id", row)
        part = SPLITS[word.lower()]
        mesh = path.parent / f"{SHREC17_SPLITS[part]}_perturbed" / f"{name.zfill(_ID_DIGITS)}.obj"
        samples.append(
            Sample(mesh.stem, mesh, part, synset.zfill(_SYNSET_DIGITS), subsynset.zfill(_SYNSET_DIGITS))
        )
    if len({sample.name for sample in samples}) < len(samples):
        raise InputError(f"{path}: an id appears twice")
    return samples


def shrec17_samples(data: Path) -> list[Sample]:
    """The shapes that a SHREC17 folder lists; none if it has no tables."""
    if (data / "all.csv").exists():
        return shrec17_table(data / "all.csv")
    tables = {split: data / f"{name}.csv" for split, name in SHREC17_SPLITS.items()}
    return [row for split, path in tables.items() if path.exists() for row in shrec17_table(path, split)]


def rank(names: Sequence[str], logits: Floats) -> Iterator[Ranking]:
    """For each shape, those predicted in its class, itself included, by that class's logit."""
    if not names:
        return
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
        if path.is_file() and not path.name.startswith("."):
            rows = (line.replace(",", " ").split() for line in read_lines(path).texts)
            yield path.stem.zfill(_ID_DIGITS), [words[0].zfill(_ID_DIGITS) for words in rows if words]


def score_lists(folder: Path, table: Path) -> dict[str, Any]:
    """`evaluate` on one split's folder of lists, such as METHOD/test_perturbed, against all.csv."""
    samples = shrec17_table(table, table.stem)
    queries = {path.stem.zfill(_ID_DIGITS) for path in folder.iterdir()}
    splits = Counter(sample.split for sample in samples if sample.name in queries)
    if not splits:
        raise InputError(
            f"{folder}: no file is named for a shape of {table}; give one split's folder of lists"
        )
    split, count = splits.most_common(1)[0]
    samples = in_split(samples, split)
    counts = {"split": SHREC17_SPLITS[split], "queries": len(samples), "missing": len(samples) - count}
    return counts | evaluate(samples, read_lists(folder))


def evaluate(samples: Sequence[Sample], rankings: Iterable[Ranking]) -> dict[str, dict[str, float]]:
    """The "micro" and "macro" means of `MEASURES` over one split, whose shapes are in all.csv's order.

    With N results, of which H are relevant, and K shapes in the class: P = H / N, R = H / K,
    AP = (sum of the precision at each hit) / K, and DCG = g1 + sum of g_r / log2(r) over the first K.
    A shape without a list scores zero.
    """
    number = {sample.name: n for n, sample in enumerate(samples)}
    codes = np.unique([(sample.label, sample.sublabel) for sample in samples], return_inverse=True)[1]
    label, sublabel = codes.reshape(-1, 2).T
    members = {code: np.flatnonzero(label == code)[:LONGEST] for code in np.unique(label)}
    ranks = np.arange(1, LONGEST + 1)
    discount = 1 / np.log2(np.maximum(ranks, 2))

    def gains(query: int, results: np.ndarray) -> np.ndarray:
        # Some subclasses occur under several classes; outside the query's class they gain nothing.
        grade = np.where(sublabel[results] == sublabel[query], 3, 1 + (sublabel[results] == label[query]))
        return grade * (label[results] == label[query])

    scores = np.zeros((len(samples), len(MEASURES)))
    for name, results in rankings:
        known = [n for n in map(number.get, dict.fromkeys(results[:LONGEST])) if n is not None]
        if name not in number or not known:
            continue
        query = number[name]
        gain = gains(query, np.array(known))
        ideal = np.sort(gains(query, members[label[query]]))[::-1]
        hits = np.flatnonzero(gain) + 1
        wanted = len(ideal)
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
