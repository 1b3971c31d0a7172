"""The whole job from a folder to a folder, as `covers match FOLDER` runs it."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from tqdm import tqdm

from geometry.io import mesh_files, read_mesh
from geometry.matching.jobs import write_match
from geometry.matching.pairing import match_subjects
from geometry.matching.result import Match
from geometry.matching.subject import Subject
from hurwitz.errors import InputError
from hurwitz.files import PathLike, stem_of
from hurwitz.guard import guarded
from learning.matching.collection import NEIGHBOURS, match_collection
from learning.matching.learned import describer

MOST_FOR_ALL_PAIRS = 100
"""More meshes would give over ten thousand files."""


def match_folder(
    folder: PathLike,
    out: PathLike,
    *,
    reference: str | None = None,
    neighbours: int = NEIGHBOURS,
    seed: int = 0,
    run: PathLike | None = None,
) -> list[Path]:
    """Match the meshes of a folder, and write `A/B.txt` under `out` for each mesh A and each other, B.

    Args:
        folder: Its meshes are the collection.
        out: The folder to write in. Each file is what `covers match A B` writes.
        reference: The name of one mesh. Only the matches to and from it are then written.
        neighbours: As for `match_collection`.
        seed: Likewise.
        run: A trained correspondence. It matches every pair directly, with no graph.

    Returns:
        The files written.

    Examples:
        >>> [str(file) for file in match_folder("people", "matches")]  # doctest: +SKIP
        ['matches/ann/bob.txt', 'matches/bob/ann.txt']
    """
    paths = mesh_files([folder])
    names = [stem_of(path) for path in paths]
    for name, uses in Counter(name.casefold() for name in names).items():
        if uses > 1:
            raise InputError(f"{folder}: {uses} meshes are named {name}, and their matches would share files")
    pairs = _pairs(names, reference)
    files = {(a, b): Path(out, names[a], f"{names[b]}.txt") for pair in pairs for a, b in (pair, pair[::-1])}
    with guarded(*files.values(), inputs=paths, folder=out):
        match = (
            _learned(run, paths) if run else match_collection(paths, neighbours=neighbours, seed=seed).match
        )
        for first, second in tqdm(pairs, "matching", disable=None, delay=1):
            found = match(first, second)
            write_match(files[first, second], found)
            write_match(files[second, first], found.reversed())
    return list(files.values())


def _learned(run: PathLike, paths: list[Path]) -> Callable[[int, int], Match]:
    """The match between two of the meshes, by number. Each is described once."""
    if len(paths) < 2:
        raise InputError(f"a collection has at least 2 meshes, not {len(paths)}")
    describe = describer(run)

    @lru_cache(MOST_FOR_ALL_PAIRS)
    def subject(number: int) -> Subject:
        return Subject.of(read_mesh(paths[number]), describe(paths[number]))

    return lambda first, second: match_subjects(subject(first), subject(second))


def _pairs(names: list[str], reference: str | None) -> list[tuple[int, int]]:
    if reference is None:
        if len(names) > MOST_FOR_ALL_PAIRS:
            raise InputError(f"all pairs of {len(names):,} meshes are too many; name one with --reference")
        return list(combinations(range(len(names)), 2))
    name = reference if reference in names else stem_of(reference)
    if name not in names:
        raise InputError(f"no mesh in the folder is named {reference}")
    return [(number, names.index(name)) for number, other in enumerate(names) if other != name]
