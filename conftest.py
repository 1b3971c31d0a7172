"""Tests use one thread. Doctests run in an empty folder, and skip if their module needs a missing extra."""

import importlib
import os

import pytest

# The tests run in a process for each core. Threads of BLAS or torch on top of that only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

LEARNING_EXTRA = {
    "accelerate",
    "filelock",
    "platformdirs",
    "pooch",
    "requests",
    "safetensors",
    "timm",
    "torch",
}


def missing_extra(error):
    """The package of the learning extra whose absence caused this error, if that is its cause."""
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and error.name.partition(".")[0] in LEARNING_EXTRA:
            return error.name
        error = error.__cause__
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector):
    if not (collector.nodeid.startswith("learning/") and collector.nodeid.endswith(".py")):
        return None
    module = collector.nodeid.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    try:
        importlib.import_module(module)
    except ImportError as error:
        if missing_extra(error):
            reason = (__file__, 1, "Skipped: a module's doctests need the learning extra")
            return pytest.CollectReport(collector.nodeid, "skipped", reason, result=[])
    return None


@pytest.fixture(autouse=True)
def doctest_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        monkeypatch = request.getfixturevalue("monkeypatch")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("COVERS_CACHE", str(folder / ".cache"))
