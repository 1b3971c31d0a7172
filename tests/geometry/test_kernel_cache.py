"""Kernels compile where neither the package nor the home folder can be written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import geometry


@pytest.mark.skipif(sys.platform != "linux", reason="the home folder's cache is elsewhere on other systems")
@pytest.mark.parametrize("first", ["geometry", "numba"])
def test_no_writable_place(first, tmp_path):
    package = tmp_path / "geometry"
    package.mkdir()
    for name in "__init__.py", "__init__.pyi", "kernel_cache.py":
        shutil.copy(Path(geometry.__file__).with_name(name), package)
    (package / "kernel.py").write_text("import numba\none = numba.njit(cache=True)(lambda: 1)\n")
    # A file in a folder's place stops even the superuser.
    blocked = package / "__pycache__"
    blocked.touch()
    environment = {key: value for key, value in os.environ.items() if "CACHE" not in key}
    environment |= {"HOME": str(blocked), "TMPDIR": str(tmp_path)}
    program = f"import {first}, geometry.kernel; print(geometry.kernel.one())"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True)
    assert done.stdout.split() == [b"1"], done.stderr
    assert list(tmp_path.glob("surface-covers-numba-*/*/*.nbi"))
