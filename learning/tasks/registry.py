"""Every task by its name, and a trained run of any of them as a `Model`."""

import json

from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.data.features import FEATURE_VERSION
from learning.tasks.classification import Classification
from learning.tasks.correspondence import Correspondence
from learning.tasks.regression import Regression
from learning.tasks.segmentation import Segmentation
from learning.training.checkpoints import Card, checkpoint_of, read_card, read_weights
from learning.training.model import Model, build_network
from learning.training.processes import on_device
from learning.training.settings import changed, settings_of
from learning.training.task import Task

TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Segmentation, Regression, Classification, Correspondence)
}


def load_model(run: PathLike) -> Model:
    """The model of a run folder or of one checkpoint, with every part of it checked."""
    path = checkpoint_of(run)
    card = read_card(path)
    if card["task"] not in TASKS:
        raise InputError(f"{path}: its task is {card['task']!r}, but this release knows {', '.join(TASKS)}")
    weights = read_weights(path)
    if "progress" in card:
        raise InputError(f"{path} is a run's state, for resuming; give the run folder or its model file")
    try:
        task = _task_of(card)
        images = task.recipe.signal.restore(card["inputs"], weights)
        network = build_network(task, images, pretrained=False)
        network.load_state_dict(weights)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path}: damaged, as its card lacks {error}") from error
    except (RuntimeError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: damaged, as its weights do not fit its card") from error
    return Model(on_device(network).eval(), task, images)


def _task_of(card: Card) -> Task:
    version = card["inputs"].get("feature_version", FEATURE_VERSION)
    if version != FEATURE_VERSION:
        raise InputError(f"it was trained on features of version {version}, but these are {FEATURE_VERSION}")
    try:
        json.dumps(card, allow_nan=False)
    except ValueError as error:
        raise InputError("damaged, as a number on its card is not finite") from error
    task_type = TASKS[card["task"]]
    blank = task_type.blank_recipe(card["signal"])
    if lacking := [name for name in settings_of(blank) if name not in card["recipe"]]:
        raise InputError(f"damaged, as its card lacks the setting {lacking[0]!r}")
    return task_type.restore(changed(blank, card["recipe"]), card)
