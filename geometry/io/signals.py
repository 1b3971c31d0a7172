"""Values on a mesh's vertices or faces, from and to files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from geometry.io.opening import reading
from geometry.io.values.columns import Reading, StoredValues, agree, table_values
from geometry.io.values.fields import read_fields
from geometry.io.values.ids import Place, rises, row_numbers
from geometry.io.values.named import choose
from geometry.mesh import Mesh
from hurwitz.delimited import read_table
from hurwitz.delimited.cells import LARGEST_EXACT
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic

_DELIMITERS = {".txt": " ", ".csv": ",", ".tsv": "\t"}
SIGNAL_SUFFIXES = (".npy", *_DELIMITERS, ".gii", ".gii.gz")
"""The endings that `write_signal` knows."""

UNLABELLED = -1
"""The label that stands for a missing one, unless the file's own labels reach down to it."""


@dataclass(frozen=True, eq=False, repr=False)
class Signal:
    """Values for an input mesh. It unpacks as `values, on`.

    Attributes:
        values: (count,) or (count, channels). Integers are labels, and are never blended.
        on: Whether there is a row for each of the "vertices", "faces" or "polygons".
        missing: (count,) True where the file had no value. A float is NaN there, and a label is -1.
        how: One line that says how the file was read.

    Examples:
        >>> Signal(np.array([3, 1]), "faces", np.zeros(2, bool), "labels on 2 faces")
        Signal(labels on 2 faces)
    """

    values: np.ndarray
    on: Place
    missing: np.ndarray
    how: str

    def __iter__(self) -> Iterator[Any]:
        return iter((self.values, self.on))

    def __repr__(self) -> str:
        return f"Signal({self.how})"


def read_signal(
    path: PathLike,
    mesh: Mesh,
    on: Place | None = None,
    *,
    field: str | None = None,
    read_as: Reading | None = None,
) -> Signal:
    """Read values for a mesh. Their number says whether they are on its vertices, faces or polygons.

    Args:
        path: A table in text, JSON, NumPy, GIfTI or FreeSurfer values, or a mesh file with its own fields.
        mesh: The mesh that they belong to.
        on: Where they are, if their number fits both the vertices and the faces or polygons.
        field: A column's heading or number from 1, a PLY property, a VTK array, or a key of a JSON or
            .npz file. Several, with commas between them, are channels.
        read_as: "labels" or "values". By default integer arrays are labels, and so is one column of
            whole numbers in text.

    Returns:
        The values, where they are, and how they were read.

    Raises:
        InputError: The file is damaged or ambiguous, or the number of values does not fit.

    Examples:
        >>> corner = Mesh(np.eye(3), np.array([[0, 1, 2]]))
        >>> _ = Path("depth.csv").write_text("name,depth\\ntip,0.5\\nheel,NA\\ntoe,2\\n")
        >>> read_signal("depth.csv", corner, field="depth")
        Signal(values on 3 vertices, from column 'depth'; 1 missing, and masked)
    """
    if on not in (None, "vertices", "faces", "polygons"):
        raise InputError(f"on must be vertices, faces or polygons, not {on!r}")
    with reading(Path(path)) as plain:
        found = _find(plain, field, read_as, on, len(mesh.vertices))
        values, missing = _interpreted(found, read_as)
        place = _fitting_place(len(values), mesh, found, on)
    return Signal(values, place, missing, _describe(values, place, missing, found, read_as))


def read_values(path: PathLike, *, field: str | None = None, read_as: Reading | None = None) -> np.ndarray:
    """Read a signal's values, whatever mesh they belong to.

    Args:
        path: As for `read_signal`.
        field: As for `read_signal`.
        read_as: As for `read_signal`.

    Returns:
        (count,) or (count, channels) labels or values. A missing value is NaN, and a missing label -1.

    Examples:
        >>> _ = Path("parts.csv").write_text("face,part\\n2,7\\n0,5\\n3,8\\n1,6\\n")
        >>> read_values("parts.csv").tolist()
        [5, 6, 7, 8]
    """
    with reading(Path(path)) as plain:
        return _interpreted(_find(plain, field, read_as), read_as)[0]


def field_names(path: PathLike) -> tuple[str, ...]:
    """List what `field` may be for a file.

    Args:
        path: A mesh or a signal file.

    Returns:
        The names of its arrays, properties, keys or columns. A mesh's colours are "colour".

    Examples:
        >>> _ = Path("scan.json").write_text('{"labels": [1, 2], "instances": [0, 1], "id": "scan"}')
        >>> field_names("scan.json")
        ('labels', 'instances')
    """
    with reading(Path(path)) as plain:
        fields = read_fields(plain)
        names = read_table(plain).names if fields is None else [field.name for field in fields]
    return tuple(dict.fromkeys(filter(None, names)))


def _find(
    path: Path,
    field: str | None,
    read_as: Reading | None,
    on: Place | None = None,
    vertex_count: int | None = None,
) -> StoredValues:
    if read_as not in (None, "labels", "values"):
        raise InputError(f"a signal is read as labels or as values, not as {read_as!r}")
    fields = read_fields(path, vertex_count)
    if fields is not None:
        found = choose(fields, field, on)
        if read_as is None and "," not in (field or ""):
            _refuse_ids_as_channel(found)
        return found
    # Asking for a second column settles that 1,5 is two numbers.
    least = 2 if field is not None and field.isdecimal() and int(field) > 1 else 1
    return table_values(read_table(path, least=least), field, read_as)


def _refuse_ids_as_channel(found: StoredValues) -> None:
    """Rows [id, value] are no two channels. In a typed array, a count in order may well be meant as one."""
    values = found.values
    if values.ndim != 2 or values.shape[1] < 2 or values.dtype.kind not in "iuf":
        return
    first = values[:, 0]
    if row_numbers(first) is not None and not (found.typed and rises(first)):
        raise InputError(
            "the first number of each row may say which vertex or face it is for; if so, store those "
            "numbers apart under the name id, and if it is a channel, add --as values"
        )


def _interpreted(found: StoredValues, read_as: Reading | None) -> tuple[np.ndarray, np.ndarray]:
    """The values, as integers if they are labels, and which rows have one missing."""
    values = found.values
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or not values.size:
        raise InputError(
            f"expected numbers of shape (n,) or (n, channels), not {values.dtype} {values.shape}"
        )
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.ndim == 2 and 1 in values.shape:
        values = values.ravel()
    if np.isinf(values).any():
        place = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"value {place[0]} (counted from 0) is {values[tuple(place)]}; "
            "it must be finite, or NaN if missing"
        )
    unknown = np.isnan(values)
    if unknown.all():
        raise InputError("every value is missing")
    missing = unknown.reshape(len(values), -1).any(axis=1)
    if values.dtype.kind != "f":
        return values.astype(float) if read_as == "values" else values, missing
    known = values[~unknown].astype(float)
    fractional = (known % 1 != 0) | (np.abs(known) >= LARGEST_EXACT)
    if read_as == "labels" and fractional.any():
        raise InputError(f"labels are whole numbers, but it holds {known[fractional][0]:g}")
    # Labels often come as 3.0e+00, and must not be blended.
    labels_by_default = not found.typed and values.ndim == 1 and not fractional.any()
    if read_as == "labels" or (read_as is None and labels_by_default):
        return np.where(unknown, min(UNLABELLED, known.min() - 1), values).astype(np.int64), missing
    return values, missing


def _fitting_place(count: int, mesh: Mesh, found: StoredValues, asked: Place | None) -> Place:
    """Where so many values belong. "faces" and "polygons" each allow the other, as the count decides."""
    if not agree(found.on, asked):
        raise InputError(f"the file says that its values are on {found.on}, not on {asked}")
    counts: dict[Place, int] = {"vertices": len(mesh.vertices), "faces": len(mesh.faces)}
    if mesh.polygon_count != len(mesh.faces):
        counts["polygons"] = mesh.polygon_count
    side = found.on or asked
    allowed = [place for place in counts if agree(place, side)]
    fitting = [place for place in allowed if counts[place] == count]
    if not fitting:
        *first, last = (f"{number} {place}" for place, number in counts.items())
        target = f" for the {side}" if side else ""
        hint = _hint(count, found, list(counts.values()))
        raise InputError(f"{count} values{target}, but the mesh has {', '.join(first)} and {last}{hint}")
    if len(fitting) > 1:
        other = fitting[1]
        raise InputError(
            f"the mesh has {count} vertices and as many {other}; add --on vertices or --on {other}"
        )
    return fitting[0]


def _hint(count: int, found: StoredValues, counts: list[int]) -> str:
    """The likely reason why so many values fit none of the mesh's `counts`."""
    if count - 1 in counts:
        return "; if the first is a heading or a count, delete it"
    if count + 1 in counts and found.above:
        return f"; {found.above[:40]!r} is not a row of numbers, and was taken for a heading"
    if found.values.ndim == 2 and found.values.shape[1] in counts:
        return "; it has a column for each, so transpose it"
    return ""


def _describe(
    values: np.ndarray, on: Place, missing: np.ndarray, found: StoredValues, read_as: Reading | None
) -> str:
    labels = values.dtype.kind != "f"
    what = "labels" if labels else "values"
    if values.ndim == 2:
        what = f"{values.shape[1]} channels of {what}"
    clauses = [", ".join([f"{what} on {len(values):,} {on}", *found.notes[:1]]), *found.notes[1:]]
    if missing.any():
        stand_in = f" as the label {values.min()}" if labels else ""
        clauses.append(f"{missing.sum():,} missing, and masked{stand_in}")
    if labels and read_as is None:
        clauses.append("whole numbers are not blended, unless you add --as values")
    return "; ".join(clauses)


def write_signal(path: PathLike, values: np.ndarray) -> None:
    """Write values, replacing any file of that name.

    Args:
        path: An .npy, .txt, .csv, .tsv, .gii or .gii.gz file. Only GIfTI rounds, to 32 bits.
        values: (count,) or (count, channels) labels or values.

    Examples:
        >>> write_signal("parts.txt", np.array([3, 1, 2]))
        >>> Path("parts.txt").read_text().split()
        ['3', '1', '2']
    """
    suffix = next((ending for ending in SIGNAL_SUFFIXES if Path(path).name.lower().endswith(ending)), None)
    if suffix is None:
        raise InputError(f"{path}: values can be written as {', '.join(SIGNAL_SUFFIXES)}")
    values = np.asarray(values)
    table = values.reshape(len(values), -1)
    labels = values.dtype.kind in "biu"
    with atomic(path) as partial:
        if suffix in _DELIMITERS:
            # Without a heading, 1,5 could be one number when it is read again.
            heading = "channel_1,channel_2" if labels and suffix == ".csv" and table.shape[1] == 2 else ""
            np.savetxt(partial, table, "%d" if labels else "%s", _DELIMITERS[suffix], header=heading)
        elif suffix == ".npy":
            with partial.open("wb") as file:
                np.save(file, values, allow_pickle=False)
        else:
            _gifti_image(table, labels).to_filename(partial)


def _gifti_image(table: np.ndarray, labels: bool) -> Any:
    from nibabel import gifti

    if not labels:
        return gifti.GiftiImage(darrays=[gifti.GiftiDataArray(c.astype(np.float32), "none") for c in table.T])
    names = gifti.GiftiLabelTable()
    for key in np.unique(table).astype(int).tolist():
        label: Any = gifti.GiftiLabel(key)
        label.label = str(key)
        names.labels.append(label)
    arrays = [gifti.GiftiDataArray(column.astype(np.int32), "label") for column in table.T]
    return gifti.GiftiImage(darrays=arrays, labeltable=names)
