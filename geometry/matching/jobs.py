"""The whole job from files to files, as `covers match A B` runs it."""

from collections.abc import Callable
from pathlib import Path

from geometry.arrays import Floats
from geometry.io import SIGNAL_SUFFIXES, read_mesh, read_signal, write_signal
from geometry.io.values.columns import Reading
from geometry.io.values.ids import Place
from geometry.matching.pairing import match
from geometry.matching.result import Match
from hurwitz.errors import InputError
from hurwitz.files import PathLike, write_file
from hurwitz.guard import check

MATCH_SUFFIXES = ("", ".txt", ".csv", ".tsv", ".map", ".npy")
DRESSED_SUFFIXES = (".glb", ".obj", ".ply")


def match_files(
    source: PathLike,
    target: PathLike,
    out: PathLike,
    *,
    landmarks: PathLike | None = None,
    signal: PathLike | None = None,
    field: str | None = None,
    read_as: Reading | None = None,
    on: Place | None = None,
    signal_out: PathLike | None = None,
    colours_out: PathLike | None = None,
    picture: PathLike | None = None,
    describe: Callable[[PathLike], Floats] | None = None,
) -> Match:
    """Match two mesh files, and write the match and what was to be transferred. All is checked first.

    Args:
        source: A mesh file.
        target: Another.
        out: The file for the target's vertex of each source vertex, from 0, one a line.
        landmarks: A file of pairs, as for `match`.
        signal: Values or labels on the target. With only `field`, the target's own file has them.
        field: As for `geometry.io.read_signal`.
        read_as: Likewise.
        on: Likewise.
        signal_out: The file for that signal on the source.
        colours_out: A .glb, .obj or .ply file for the source in the target's textures or colours.
        picture: A .png file for a picture of the pair.
        describe: Gives the descriptors of a mesh file, as `learning.matching.describer(run)` does.

    Returns:
        The match.

    Examples:
        >>> import geometry
        >>> geometry.io.write_mesh("man.obj", geometry.shapes.figure(2))
        >>> _ = match_files("man.obj", "man.obj", "same.txt")
        >>> Path("same.txt").read_text().split()[:3]
        ['0', '1', '2']
    """
    has_signal = signal is not None or field is not None
    if has_signal != (signal_out is not None):
        raise InputError("to transfer a signal, give both --signal (or --field) and --signal-out")
    inputs = [source, target, landmarks, signal]
    model = None
    if colours_out is not None:
        from geometry.painting import read_textured

        model = read_textured(target)
        inputs += model.sources
    wanted = [
        (out, MATCH_SUFFIXES),
        (signal_out, SIGNAL_SUFFIXES),
        (colours_out, DRESSED_SUFFIXES),
        (picture, (".png",)),
    ]
    outputs = [(Path(path), suffixes) for path, suffixes in wanted if path is not None]
    if len({path.resolve() for path, _ in outputs}) < len(outputs):
        raise InputError("two of the outputs have the same name")
    for path, suffixes in outputs:
        check(named=path, suffixes=suffixes, inputs=inputs)

    first = read_mesh(source)
    second = read_mesh(target) if model is None else model.mesh
    values = read_signal(signal or target, second, on, field=field, read_as=read_as) if has_signal else None
    descriptors = None if describe is None else (describe(source), describe(target))
    found = match(first, second, landmarks, descriptors=descriptors)
    write_match(out, found)
    if values is not None and signal_out is not None:
        write_signal(
            signal_out,
            found.transfer(
                values.values, "vertices" if values.on == "vertices" else _face_place(values.on, found)
            ),
        )
    if model is not None and colours_out is not None:
        from geometry.painting import write_textured

        write_textured(colours_out, found.transfer_colours(model))
    if picture is not None:
        from geometry.figures.pictures import save
        from geometry.matching.pictures import match_figure

        save(match_figure(found), picture)
    return found


def _face_place(on: Place, found: Match) -> Place:
    """Values on a file's own faces stay on the other file's own, which may be polygons."""
    return "polygons" if on == "polygons" or found.target.polygon is None else "faces"


def write_match(path: PathLike, found: Match) -> None:
    """The target's vertex for each of the source's, from 0: one a line, or as an .npy array."""
    if Path(path).suffix.lower() == ".npy":
        write_signal(path, found.vertices)
    else:
        write_file(path, "".join(f"{vertex}\n" for vertex in found.vertices.tolist()))
