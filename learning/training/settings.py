"""Recipes are frozen dataclasses, possibly nested, that users adjust by field name."""

import dataclasses
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from hurwitz.errors import InputError


@dataclass(frozen=True)
class Schedule:
    """How a network is optimised. It counts steps, so that a result does not depend on the machine.

    Attributes:
        batch: Examples in a step, over all processes together.
        rate: The peak learning rate.
        decay: The rate's factor for each of the `epochs`; 0 for a warm-up and a cosine instead.
        epochs: Equal parts of the run. Each ends with a validation and a checkpoint.
        precision: "auto" is bfloat16 where the hardware has it.
    """

    steps: int
    batch: int = 8
    optimiser: Literal["adamw", "muon", "sgd", "adam"] = "adamw"
    rate: float = 3e-3
    weight_decay: float = 0.05
    decay: float = 0.0
    epochs: int = 8
    precision: Literal["auto", "bf16", "fp32"] = "auto"

    def __post_init__(self) -> None:
        require_positive(self, "steps", "batch", "rate", "epochs")


def require_positive(recipe: object, *names: str) -> None:
    """Refuse a recipe in which one of these fields is not above zero."""
    for name in names:
        if not getattr(recipe, name) > 0:
            raise InputError(f"{name} must be positive, not {getattr(recipe, name)}")


def choose[Settings](presets: Mapping[str, Settings], preset: str, **settings: Any) -> Settings:
    """A preset with some fields changed. A name reaches into nested dataclasses.

    >>> choose({"quick": Schedule(steps=100)}, "quick", batch=4).batch
    4
    """
    if preset not in presets:
        raise InputError(f"no preset {preset!r}; choose from {', '.join(presets)}")
    return changed(presets[preset], settings)


def changed[Settings](recipe: Settings, settings: Mapping[str, Any]) -> Settings:
    """A recipe with some fields changed, each checked against its annotation."""
    known = settings_of(recipe)
    if unknown := [name for name in settings if name not in known]:
        raise InputError(f"no setting {unknown[0]!r}; choose from {', '.join(known)}")
    return _replace(recipe, settings)


def settings_of(recipe: Any) -> dict[str, Any]:
    """Every field of a recipe by name; `changed` takes them back."""
    settings: dict[str, Any] = {}
    for field in dataclasses.fields(recipe):
        value = getattr(recipe, field.name)
        settings |= settings_of(value) if dataclasses.is_dataclass(value) else {field.name: value}
    return settings


def _replace(recipe: Any, settings: Mapping[str, Any]) -> Any:
    hints = typing.get_type_hints(type(recipe))
    changes = {}
    for field in dataclasses.fields(recipe):
        value = getattr(recipe, field.name)
        if dataclasses.is_dataclass(value):
            changes[field.name] = _replace(value, settings)
        elif field.name in settings:
            changes[field.name] = _checked(field.name, settings[field.name], hints[field.name])
    return dataclasses.replace(recipe, **changes)


def _checked(name: str, value: Any, hint: Any) -> Any:
    """The value as the field's type. A tuple may be given as a list, as one item, or as "none"."""
    origin = typing.get_origin(hint)
    arguments = typing.get_args(hint)
    if origin is tuple:
        if value is None or value in ("", "none"):
            return ()
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_checked(name, item, arguments[0]) for item in items)
    if origin is Literal and value not in arguments:
        raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(map(str, arguments))}")
    if hint is float and type(value) is int:
        return float(value)
    if hint in (int, float, bool, str) and type(value) is not hint:
        raise InputError(f"{name} must be of type {hint.__name__}, not {value!r}")
    if hint in (int, float) and not 0 <= value < float("inf"):
        raise InputError(f"{name} cannot be {value}")
    return value
