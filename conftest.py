"""Doctests run in an empty folder, and skip where their module needs an extra that is not installed."""

import pytest

LEARNING_EXTRA = {"accelerate", "safetensors", "timm", "torch", "torchvision"}


def missing_extra(error):
    """The package of the learning extra whose absence caused this error, if that is its cause."""
    while error is not None:
        if isinstance(error, ModuleNotFoundError) and error.name.partition(".")[0] in LEARNING_EXTRA:
            return error.name
        error = error.__cause__
    return None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    is_source = collector.nodeid.startswith("learning/")
    if is_source and report.failed and (package := missing_extra(report.call.excinfo.value)):
        report.outcome = "skipped"
        report.longrepr = (str(collector.path), 1, f"Skipped: needs {package}, of the learning extra")
    return report


@pytest.fixture(autouse=True)
def doctest_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        monkeypatch = request.getfixturevalue("monkeypatch")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("COVERS_CACHE", str(folder / ".cache"))
