"""A place for numba's compiled kernels, without which it refuses to import them."""

import os
import sys
from contextlib import suppress
from pathlib import Path

_OWNER_ONLY = 0o700


def ensure_kernel_cache() -> None:
    """Point numba to a private temporary folder, if it can write neither in the package nor in the home."""
    places: list[str | Path] = [
        os.environ.get("NUMBA_CACHE_DIR", ""),
        Path(__file__).with_name("__pycache__"),
    ]
    with suppress(RuntimeError):  # A user may have no home at all.
        places.append(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "numba"))
    if any(_is_writable(Path(place)) for place in places if place):
        return
    os.environ["NUMBA_CACHE_DIR"] = _private_folder()  # Worker processes inherit it.
    if "numba" in sys.modules:
        sys.modules["numba"].core.config.reload_config()


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _private_folder() -> str:
    """The same folder for each run if it is safe, since numba runs whatever it finds there."""
    import stat
    import tempfile

    if hasattr(os, "getuid"):
        folder = Path(tempfile.gettempdir(), f"surface-covers-numba-{os.getuid()}")
        with suppress(OSError):
            folder.mkdir(_OWNER_ONLY, exist_ok=True)
            status = folder.lstat()
            if status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | _OWNER_ONLY:
                return str(folder)
    return tempfile.mkdtemp(prefix="surface-covers-numba-")
