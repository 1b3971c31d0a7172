"""The cards and run folders of format 1, in today's terms.

A setting that format 1 lacked takes the value that says what that release did, never a preset's.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from hurwitz.authorship import content_key
from learning.data.samples import Sample, SignalFile, in_split

_SURFACE = {"weighting": "area", "detail": 3.0, "inputs": []}
_DENSE = {"target": "", "on": "faces", "vote_maps": 0, "tidy": False, "noise": 0.0}
ADDED_SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("segmentation", "surface"): _SURFACE | _DENSE,
    ("classification", "surface"): _SURFACE | {"forms": 1},
    ("classification", "rays"): {},
}
"""By task and signal. Whoever adds a setting to a recipe adds here its value in format 1."""

_NEVER_KEPT = ("batch", "optimiser", "members", "method", "rotation", "projection", "inputs", "target")
"""Settings that tell one preset, or one experiment, from another."""

_MAP_FIELDS = ("gluing", "method", "branch_points", "size", "variation")
_MAP_VERSIONS = (2, 1, 4)
"""Of the cache, the features and the flattening, which all went into the name of a cache entry."""


def upgraded(card: dict[str, Any]) -> dict[str, Any]:
    """A card of format 1 in today's layout. Its `format_version` stays."""
    signal = card.get("signal", "surface")
    if (card["task"], signal) not in ADDED_SETTINGS:
        return card
    recipe = ADDED_SETTINGS[card["task"], signal] | card["recipe"]
    recipe["type"] = recipe.pop("gluing")
    inputs = card["inputs"]
    if signal == "surface":
        inputs = inputs | {"signals": {}, "feature_version": card.get("feature_version", 1)}
    facts = {"on": "faces", "tidying": 0.0} if card["task"] == "segmentation" else {}
    return card | {"signal": signal, "recipe": recipe, "inputs": inputs} | facts


def kept_settings(
    stored: Mapping[str, Any], now: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The stored settings that replace today's defaults, so that the command which began a run resumes it."""
    never = set(_NEVER_KEPT)
    # The presets for rays have moved from AdamW to Muon since.
    if "projection" in stored and (stored["optimiser"], now["optimiser"]) == ("adamw", "muon"):
        never.remove("optimiser")
    # And ModelNet's have moved from the torus to the panorama.
    if stored.get("projection") == "toric":
        never.remove("projection")
    return {name: stored[name] for name in now if name in stored and name not in (*given, *never)}


def data_digest(card: Mapping[str, Any], samples: Sequence[Sample]) -> str:
    """The digest that format 1 had of these samples, as they were scanned and held out."""
    if card["task"] == "segmentation":
        used = [s for s in samples if s.split != "test" and isinstance(s.target, SignalFile)]
        text = "".join(content_key(s.target.path, [s.split, content_key(s.mesh)]) for s in used)
    else:
        recipe = card["recipe"] | {"gluing": card["recipe"]["type"]}
        is_drawn = card["signal"] == "surface"
        options = ({name: recipe[name] for name in _MAP_FIELDS}, *_MAP_VERSIONS) if is_drawn else 1
        used = in_split(samples, "train") + in_split(samples, "validation")
        text = repr([(s.split, s.label, content_key(s.mesh, options)) for s in used])
    return hashlib.sha256(text.encode()).hexdigest()[:32]
