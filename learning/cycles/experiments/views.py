"""The entry that the registry calls."""

from pathlib import Path
from typing import Any

from learning.cycles.experiments import view_networks
from learning.training.request import Request

PRESETS = view_networks.PRESETS


def reproduce(data: Path, preset: str, out: Path, seed: int = 0, **settings: Any) -> Any:
    return view_networks.reproduce(data, Request(out, preset, settings, seed))
