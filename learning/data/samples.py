"""A data set: its samples, and how the work of preparing them is done."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple, get_args

from hurwitz.errors import InputError
from learning.data.cache import Cache

Split = Literal["train", "validation", "test"]

_ERRORS_SHOWN = 3


class SignalFile(NamedTuple):
    """Where a signal is stored: a file of its own, or a named `field` of a mesh file."""

    path: Path
    field: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """One shape of a data set, with what is known about it.

    Make them yourself to train on meshes in memory. A signal is an array (count,) or (count, C) on the
    vertices or the faces, or a file.

    Attributes:
        name: Unique in its data set. For a file, it is the path within the data folder.
        mesh: A path, or a mesh in memory.
        split: "train", "validation" or "test".
        label: The class of the whole shape, if it has one.
        sublabel: Its subclass, which only SHREC17 has.
        target: What is to be learned on its vertices or faces.
        inputs: The user's signals that the network sees, by name.
        subject: Samples of one subject, such as its two hemispheres, are held out together.
        repeats: It is drawn this many times as often as others, if the recipe asks for balance.
        path: The file that a loaded mesh came from.

    Examples:
        >>> from geometry.shapes import sphere
        >>> ball = sphere(1)
        >>> Sample("ball", ball, target=ball.vertices[:, 2] > 0, inputs={"depth": ball.vertices[:, 0]})
        Sample('ball', train)
    """

    name: str
    mesh: Any
    split: Split = "train"
    label: str = ""
    sublabel: str = ""
    target: Any = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    subject: str = ""
    repeats: int = 1
    path: Path | None = None

    @property
    def source(self) -> str:
        """What to call the sample in a message."""
        return str(self.mesh if isinstance(self.mesh, Path) else self.path or self.name)

    def __repr__(self) -> str:
        return f"Sample({self.name!r}, {self.split})"

    def blame(self, error: str) -> str:
        """An error's text, led by the sample unless it names that already."""
        return error if Path(self.source).name in error else f"{self.source}: {error}"


@dataclass(frozen=True)
class Collection:
    """The samples of one data set.

    Attributes:
        source: What to call it in a message.
        samples: Each in its split.
        class_names: A name for each label of a segmentation, in rising order, if it has them.
        published: Its splits are a benchmark's, and are used even if they share a mesh.
        label_names: The names that the label files give to their values, used if there are no `class_names`.
    """

    source: str
    samples: Sequence[Sample]
    class_names: Sequence[str] | None = None
    published: bool = False
    label_names: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Preparation:
    """Where prepared shapes are kept, and what makes them.

    Attributes:
        cache: The cache.
        workers: Local processes; 0 is one a core.
        scheduler: The address of a Dask scheduler.
    """

    cache: Cache
    workers: int = 1
    scheduler: str | None = None


def checked_samples(samples: Iterable[Any]) -> list[Sample]:
    """A user's own list of samples, each with its own name, a known split, and its file as a Path."""
    samples = [_as_sample(number, given) for number, given in enumerate(samples)]
    if not samples:
        raise InputError("the list of samples is empty")
    if len({sample.name for sample in samples}) < len(samples):
        raise InputError("two samples have the same name")
    for sample in samples:
        name = PurePosixPath(sample.name.replace("\\", "/"))
        if not name.name or name.is_absolute() or ".." in name.parts:
            raise InputError(f"{sample.name!r} cannot name a sample, as its predictions are saved under it")
        if sample.split not in get_args(Split):
            raise InputError(
                f"{sample.name}: its split must be train, validation or test, not {sample.split!r}"
            )
    return [
        replace(s, mesh=Path(s.mesh) if isinstance(s.mesh, str) else s.mesh, label=str(s.label))
        for s in samples
    ]


def _as_sample(number: int, given: Any) -> Sample:
    """A pair is a training mesh with its target, or with the name or number of its class."""
    if isinstance(given, Sample):
        return given
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise InputError("the data must be a folder, or a list of learning.Sample or of pairs (mesh, target)")
    mesh, answer = given
    if isinstance(answer, str | Integral):
        return Sample(f"mesh-{number}", mesh, label=str(answer))
    return Sample(f"mesh-{number}", mesh, target=answer)


def in_split(samples: Iterable[Sample], split: str) -> list[Sample]:
    """The samples of one split, in their order."""
    return [sample for sample in samples if sample.split == split]


def refuse(errors: Sequence[str]) -> None:
    """Raise one error that names the first few of these, if there are any."""
    if errors:
        more = f" (and {len(errors) - _ERRORS_SHOWN} more)" if len(errors) > _ERRORS_SHOWN else ""
        raise InputError("; ".join(errors[:_ERRORS_SHOWN]) + more)
