"""Matching by a trained run of the task `correspondence`."""

from collections.abc import Callable

import geometry
from geometry.arrays import Floats
from geometry.io import MeshLike
from geometry.matching.landmarks import LandmarksLike
from geometry.matching.result import Match
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.predicting import load


def describer(run: PathLike) -> Callable[[MeshLike], Floats]:
    """Load a run, as the function that gives a mesh's descriptors for `geometry.match`.

    Args:
        run: A run folder of the task `correspondence`, or its `model.safetensors`.

    Returns:
        A function from a mesh, as `Model.predict` takes it, to a row for each of its vertices.

    Examples:
        >>> describe = describer("runs/faust")  # doctest: +SKIP
        >>> geometry.match(ann, bob, descriptors=(describe(ann), describe(bob)))  # doctest: +SKIP
    """
    model = load(run)
    if model.task.name != "correspondence":
        raise InputError(f"{run}: a {model.task.name} run cannot match; train one with --task correspondence")
    from learning.tasks.correspondence import descriptors

    return lambda mesh: descriptors(model.predict(mesh))


def match_learned(
    run: PathLike, source: MeshLike, target: MeshLike, landmarks: LandmarksLike = None
) -> Match:
    """Match two meshes of the kind that a run was trained on.

    Args:
        run: A run folder of the task `correspondence`, or its `model.safetensors`.
        source: A mesh, as `geometry.match` takes it.
        target: Another.
        landmarks: As for `geometry.match`.

    Returns:
        The same kind of result as `geometry.match` gives.

    Examples:
        >>> match_learned("runs/faust", "ann.obj", "bob.obj").vertices  # doctest: +SKIP
    """
    describe = describer(run)
    return geometry.match(source, target, landmarks, descriptors=(describe(source), describe(target)))
