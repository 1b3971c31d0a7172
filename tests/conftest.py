import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from surface_covers.main import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The reference material beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data" / "unpack").exists():
        pytest.skip("needs the reference material in ../shared")
    return folder


@pytest.fixture(scope="session")
def data(shared, tmp_path_factory):
    """data("zoo") unpacks that archive once, and returns the folder that it was unpacked into."""
    folder, unpacked = tmp_path_factory.mktemp("data"), set()

    def unpack(name):
        if name not in unpacked:
            subprocess.run([sys.executable, shared / "data" / "unpack", folder, name], check=True)
            unpacked.add(name)
        return folder

    return unpack


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def covers(capsys):
    """covers("count", "[[3]^3]") runs the command in this process."""

    def invoke(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return invoke
