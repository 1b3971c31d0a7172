"""From scanned samples to prepared shapes: reading, preparing, and saying what was lost on the way."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hurwitz import batch
from learning.data.samples import Preparation, Sample, refuse
from learning.data.surface_images import SurfaceDrawing
from learning.training.runs import is_first_process
from learning.training.task import Recipe, Shapes, Task


def read_samples(
    task: type[Task], recipe: Recipe, samples: Sequence[Sample]
) -> tuple[list[Sample], dict[Sample, str]]:
    """Every sample, read and checked; and the error of each that cannot be, which is left as it is."""

    def read(sample: Sample) -> Sample:
        return task.read_target(recipe.signal.read(sample))

    outcomes = list(batch.run(read, samples, label="reading"))
    errors = {done.job: _blame(done.job, done.error) for done in outcomes if done.error}
    if not task.forgiving:
        refuse(list(errors.values()))
    return [done.value or done.job for done in outcomes], errors


def _blame(sample: Sample, error: str) -> str:
    """A reader's error names its file, which may be a signal's."""
    sources = (sample.target, *sample.inputs.values())
    named = any(source.path.name in error for source in sources if hasattr(source, "path"))
    return error if named else sample.blame(error)


def prepare_shapes(
    task: Task, samples: Sequence[Sample], training: bool, preparation: Preparation
) -> tuple[dict[Sample, Any], dict[Sample, str]]:
    """The shape of each read sample that can be prepared, in order, and the error of each that cannot."""
    alike = defaultdict(list)
    for sample in samples:
        alike[task.needs(sample, training)].append(sample)
    outcomes: dict[Sample, batch.Outcome] = {}
    for needs, group in alike.items():
        outcomes |= {done.job: done for done in task.recipe.signal.prepare(group, needs, preparation)}
    shapes = {sample: outcomes[sample].value for sample in samples if not outcomes[sample].error}
    return shapes, {sample: done.error for sample, done in outcomes.items() if done.error}


def leave_out(task: type[Task], errors: Sequence[str]) -> None:
    """Name the samples that cannot be used, or stop the run if its task is not forgiving."""
    if not task.forgiving:
        refuse(errors)
    for error in errors if is_first_process() else ():
        print(f"left out: {error}", file=sys.stderr)


def starved_errors(task: Task, shapes: Shapes, allowed: float) -> dict[Sample, str]:
    """The meshes that the default map starves past the allowance, worst first. Other maps only report."""
    signal = task.recipe.signal
    if not (isinstance(signal, SurfaceDrawing) and signal.mapping.is_default):
        return {}
    errors = {}
    for sample, shape in sorted(shapes.items(), key=lambda pair: -pair[1].starved_share):
        if (share := shape.starved_share) > allowed:
            errors[sample] = (
                f"{sample.source}: {share:.1%} of the surface is starved, as its parts are too long, thin or "
                f"many for one image; --allow-loss {math.ceil(100 * share) / 100} accepts that"
            )
    return errors


def refuse_loss(task: Task, shapes: Shapes, allowed: float) -> None:
    """Raise one error that names the `starved_errors`, if there are any."""
    refuse(list(starved_errors(task, shapes, allowed).values()))


def losses(shapes: Shapes) -> dict[str, Any]:
    """For the metrics: what repair did to which mesh, and the largest starved share and whose it is."""
    starved = {sample.name: shape.starved_share for sample, shape in shapes.items() if shape.starved_share}
    repairs = {sample.name: shape.repairs for sample, shape in shapes.items() if shape.repairs}
    is_drawn = any(shape.starved_share is not None for shape in shapes.values())
    if not is_drawn:
        return {}
    return {
        "repaired_meshes": len(repairs),
        "starved_share": max(starved.values(), default=0.0),
        "repairs": repairs,
        "starved": dict(sorted(starved.items(), key=lambda pair: -pair[1])),
    }
