"""What a user asks of a run, whatever its task or benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from geometry.flattening.pipeline import ALLOWED_LOSS
from hurwitz.coercion import to_gluing_or_type
from hurwitz.errors import InputError
from learning.data.cache import Cache
from learning.data.samples import Preparation
from learning.training.settings import choose


@dataclass(frozen=True)
class Request:
    """A run to make or to resume.

    Attributes:
        out: The run folder.
        preset: The name of a recipe.
        settings: The fields of that recipe that the user changed. `gluing` is another name for `type`.
        seed: Of every random draw in training.
        cache: Where prepared shapes are kept.
        workers: Local processes that prepare them; 0 is one a core.
        scheduler: The address of a Dask scheduler that prepares them instead.
        allow_loss: The largest share of a mesh that its default map may starve.
    """

    out: Path
    preset: str = "quick"
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    cache: Cache = field(default_factory=Cache.at)
    workers: int = 0
    scheduler: str | None = None
    allow_loss: float = ALLOWED_LOSS

    def __post_init__(self) -> None:
        if min(self.seed, self.workers) < 0:
            raise InputError("the seed and the number of workers cannot be negative")
        if not 0 <= self.allow_loss <= 1:
            raise InputError(f"allow_loss is a share from 0 to 1, not {self.allow_loss}")
        settings = dict(self.settings)
        if "gluing" in settings:
            if "type" in settings:
                raise InputError("give type or gluing, not both")
            settings["type"] = settings.pop("gluing")
        if not isinstance(settings.get("type", ""), str):
            settings["type"] = str(to_gluing_or_type(settings["type"]))
        object.__setattr__(self, "settings", settings)

    @property
    def preparation(self) -> Preparation:
        """Where and by whom the data is prepared."""
        return Preparation(self.cache, self.workers, self.scheduler)

    def recipe[Settings](self, presets: Mapping[str, Settings], **defaults: Any) -> Settings:
        """The preset, changed by a benchmark's own `defaults` and then by the user's settings."""
        return choose(presets, self.preset, **defaults | dict(self.settings))
