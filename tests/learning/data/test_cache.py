import json
import os
from dataclasses import replace

import numpy as np
import pytest

import geometry
from learning.data.cache import Cache, digest
from learning.data.maps import MappedShape, MapSettings, Needs, map_shapes
from learning.data.samples import Preparation, Sample

pytestmark = pytest.mark.usefixtures("learning_extra")

SETTINGS = MapSettings(size=32)


def entries(cache):
    return {kind: len(sizes) for kind, sizes in cache.sizes().items()}


def prepared(cache, mesh, settings=SETTINGS):
    shape = MappedShape(Sample("egg", mesh), settings, ("radius",), cache)
    [outcome] = map_shapes([shape], Needs(1, 1), Preparation(cache))
    assert not outcome.error
    return shape


def test_entries_go_by_content_and_covers_share_features(egg, tmp_path, monkeypatch):
    cache = Cache.at(tmp_path)
    prepared(cache, egg(0)[0])
    prepared(cache, egg(0)[0], replace(SETTINGS, type="[[2]^4]"))
    assert entries(cache) == {"surfaces": 2, "rasters": 2, "lifts": 2, "features": 1}
    with monkeypatch.context() as patch:
        patch.setattr(geometry, "MAP_VERSION", -1)
        prepared(cache, egg(0)[0])
    assert entries(cache)["rasters"] == 3
    monkeypatch.setattr(geometry, "flatten", None)
    prepared(cache, egg(0)[0])


@pytest.mark.parametrize("kind", ["surfaces", "rasters", "lifts", "features"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:50], lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]]
)
def test_a_damaged_entry_is_made_again(egg, tmp_path, kind, damage):
    prepared(Cache.at(tmp_path), egg(0)[0])
    [path] = (tmp_path / kind).iterdir()
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    prepared(Cache.at(tmp_path), egg(0)[0])
    assert path.read_bytes() == whole


def test_the_least_recently_used_entries_go_but_none_that_a_job_is_using(tmp_path, monkeypatch):
    cache = Cache.at(tmp_path)
    for age in range(4):
        cache.store("numbers", digest(age), {"values": np.zeros(1000)})
        os.utime(tmp_path / "numbers" / f"{digest(age)}.arrays", (0, 1000 - age))
    monkeypatch.setenv("COVERS_CACHE_LIMIT", "0.00002")
    with cache.in_use():
        assert cache.holds("numbers", digest(3))
    assert {path.stem for path in (tmp_path / "numbers").iterdir()} == {digest(0), digest(3)}
    os.utime(tmp_path / "numbers" / f"{digest(3)}.arrays", (0, 1000))
    with cache.in_use():
        cache.holds("numbers", digest(0))
        cache.trim(0)
        assert [path.stem for path in (tmp_path / "numbers").iterdir()] == [digest(0)]


def test_the_command_shows_the_cache_and_clears_only_its_entries(covers, tmp_path):
    Cache.at(tmp_path).store("soups", digest(1), {"values": np.zeros(1000)})
    for name in (f"maps/{digest(2)}/raster-0", "maps/holiday/route.gpx", "soups/recipe.arrays"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    shown = json.loads(covers("cache", "--cache", tmp_path, "--json").out)
    assert {kind: row["entries"] for kind, row in shown["kinds"].items()} == {"maps": 1, "soups": 1}
    assert "0.0 MB of at most 20,000 MB" in covers("cache", "--cache", tmp_path, "--clear").out
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"route.gpx", "recipe.arrays"}
