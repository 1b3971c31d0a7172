"""The one cache: named arrays, kept under a digest of everything that they depend on.

An entry is the safetensors file ROOT/KIND/KEY.arrays. It carries a checksum, so a damaged entry counts
as missing and is made again.
"""

import hashlib
import json
import os
import re
import shutil
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cachetools
import numpy as np
import platformdirs

from geometry.mesh import Mesh
from hurwitz.authorship import content_key
from hurwitz.errors import InputError, TooLarge, require
from hurwitz.files import PathLike, write_file

Arrays = dict[str, np.ndarray]

GIGABYTE = 10**9
DEFAULT_LIMIT = 20
"""In gigabytes: room for every `quick` and `cpu` preset's data at once."""

_CHECKSUM = "checksum"
_LEASES = ".in-use"
_ENTRY = re.compile(
    r"[\w-]+/[0-9a-f]{32}\.arrays"
    # Version 0.1's entries are never read, but they are counted and evicted.
    r"|maps/[0-9a-f]{32}/(form|raster|lift)-\d+|soups/[0-9a-f]{32}"
)
"""The cache may share a folder with a user's files. Only paths like these are ever deleted."""

_SMALL_FILE = 250_000
"""In bytes. Loading a smaller file is mostly overhead, so its arrays stay in memory."""
_BYTES_IN_MEMORY = GIGABYTE
"""Room for all of ModelNet40's point clouds. An epoch that does not fit finds few of its files here."""


def digest(*parts: Any) -> str:
    """A key of 32 digits for arrays, and for values that are JSON or have a faithful `str`.

    >>> digest(np.arange(3), "version", 1) == digest(np.arange(3), "version", 2)
    False
    """
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(f"{part.dtype}{part.shape}".encode())
            total.update(part.tobytes())
        else:
            total.update(json.dumps([part], sort_keys=True, default=str).encode())
    return total.hexdigest()[:32]


def mesh_key(mesh: PathLike | Mesh | np.ndarray) -> str:
    """A key for the bytes of a mesh file, or for the arrays of a mesh or a point cloud in memory."""
    if isinstance(mesh, np.ndarray):
        return digest(mesh)
    return digest(mesh.vertices, mesh.faces) if isinstance(mesh, Mesh) else content_key(mesh)


@dataclass(frozen=True, eq=False)
class Cache:
    """Prepared data, on disk under `root` or, where that is None, in this process's memory.

    Examples:
        >>> cache = Cache.in_memory()
        >>> cache.fetch("squares", digest(3), lambda: {"values": np.arange(3) ** 2})
        {'values': array([0, 1, 4])}
    """

    root: Path | None
    _memory: dict[tuple[str, str], Arrays] = field(default_factory=dict, repr=False)

    @classmethod
    def at(cls, folder: PathLike | None = None) -> Cache:
        """The cache in a folder: by default $COVERS_CACHE, or else the platform's folder for caches."""
        usual = platformdirs.user_cache_path("surface-covers", appauthor=False)
        return cls(Path(folder or os.environ.get("COVERS_CACHE") or usual).absolute())

    @classmethod
    def in_memory(cls) -> Cache:
        """A cache that writes nothing, for shapes that are seen once."""
        return cls(None)

    def fetch(self, kind: str, key: str, make: Callable[[], Mapping[str, np.ndarray]]) -> Arrays:
        """An entry's arrays. `make` is called only if the entry is missing or damaged."""
        if not self.holds(kind, key):
            self.store(kind, key, make())
        return self.load(kind, key)

    def holds(self, kind: str, key: str) -> bool:
        """Whether the entry is there and whole. Asking counts as using it."""
        if self.root is None:
            return (kind, key) in self._memory
        path = self._path(kind, key)
        try:
            arrays = _read(path)
        except OSError, require("safetensors", "learning").SafetensorError:
            return False
        with suppress(OSError):  # A shared cache may be read-only.
            os.utime(path)
        checksum = arrays.pop(_CHECKSUM, None)
        return np.array_equal(checksum, _checksum(arrays))  # type: ignore[arg-type]

    def load(self, kind: str, key: str) -> Arrays:
        """The arrays of an entry that the cache holds. They must not be changed."""
        if self.root is None:
            return self._memory[kind, key]
        path = self._path(kind, key)
        read = _recall if os.stat(path).st_size < _SMALL_FILE else _read  # noqa: PTH116
        return {name: array for name, array in read(path).items() if name != _CHECKSUM}

    def store(self, kind: str, key: str, arrays: Mapping[str, np.ndarray]) -> None:
        """Write an entry, atomically."""
        plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        if self.root is None:
            self._memory[kind, key] = plain
        else:
            save = require("safetensors.numpy", "learning").save
            write_file(self._path(kind, key), save(plain | {_CHECKSUM: _checksum(plain)}))

    def require_space(self, needed: int) -> None:
        """Refuse at once if so many more bytes would not fit on the disk."""
        if self.root is None:
            return
        self.root.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(self.root).free
        if needed > free:
            raise TooLarge(
                f"the data needs {needed / GIGABYTE:.1f} GB, but {self.root} has "
                f"{free / GIGABYTE:.1f} GB free; use --cache"
            )

    def sizes(self) -> dict[str, list[int]]:
        """For each kind of entry, the bytes of each."""
        sizes: dict[str, list[int]] = {}
        for name, status in self._entries():
            sizes.setdefault(name.partition("/")[0], []).append(status.st_size)
        return sizes

    @contextmanager
    def in_use(self) -> Iterator[Cache]:
        """Keep what the block uses from being evicted, by any process; then `trim` the rest."""
        limit = size_limit()
        if self.root is None:
            yield self
            return
        lease = self.root / _LEASES / os.urandom(8).hex()
        lease.parent.mkdir(parents=True, exist_ok=True)
        try:
            with require("filelock", "learning").FileLock(lease.with_suffix(".lock")):
                lease.touch()
                yield self
                self.trim(limit)
        finally:
            _remove_lease(lease)

    def trim(self, limit: int) -> int:
        """Evict the least recently used entries until `limit` bytes remain, and return the bytes freed.

        Entries that have been used since a job that is still running began are spared.
        """
        if self.root is None:
            return 0
        entries = sorted(self._entries(), key=lambda entry: entry[1].st_mtime)
        excess = sum(status.st_size for _, status in entries) - limit
        spared_from = min(_running_since(self.root / _LEASES), default=np.inf)
        freed = 0
        for name, status in entries:
            if freed >= excess or status.st_mtime >= spared_from:
                break
            path = self.root / name
            path.unlink(missing_ok=True)
            freed += status.st_size
            with suppress(OSError):
                path.parent.rmdir()  # It goes only if it is empty.
        return freed

    def _path(self, kind: str, key: str) -> str:
        # Text, because pathlib takes longer than the lookup of a small entry.
        return f"{self.root}/{kind}/{key}.arrays"

    def _entries(self) -> Iterator[tuple[str, os.stat_result]]:
        if self.root is None:
            return
        for path in (*self.root.glob("*/*"), *self.root.glob("maps/*/*")):
            name = path.relative_to(self.root).as_posix()
            if _ENTRY.fullmatch(name):
                with suppress(FileNotFoundError):  # Another process may be trimming too.
                    yield name, path.stat()


def size_limit() -> int:
    """The bytes that the cache may keep: $COVERS_CACHE_LIMIT gigabytes, or else `DEFAULT_LIMIT`."""
    text = os.environ.get("COVERS_CACHE_LIMIT") or str(DEFAULT_LIMIT)
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise InputError(f"COVERS_CACHE_LIMIT must be a number of gigabytes, not {text!r}")
    return int(float(text) * GIGABYTE)


def _read(path: str) -> Arrays:
    return require("safetensors.numpy", "learning").load_file(path)


def _bytes_of(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())


@cachetools.cached(cachetools.LRUCache(_BYTES_IN_MEMORY, _bytes_of), lock=threading.Lock())
def _recall(path: str) -> Arrays:
    return _read(path)


def _checksum(arrays: Arrays) -> np.ndarray:
    total = 0
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), total)
        total = zlib.crc32(array.ravel().view(np.uint8).data, total)
    return np.array([total], np.int64)


def _running_since(leases: Path) -> Iterator[float]:
    """When each running job began. The system frees a killed job's lock, and its lease is then removed."""
    for lease in leases.glob("?" * 16):
        filelock = require("filelock", "learning")
        try:
            with filelock.FileLock(lease.with_suffix(".lock"), timeout=0):
                pass
        except filelock.Timeout:
            with suppress(FileNotFoundError):
                yield lease.stat().st_mtime
        else:
            _remove_lease(lease)


def _remove_lease(lease: Path) -> None:
    lease.unlink(missing_ok=True)
    lease.with_suffix(".lock").unlink(missing_ok=True)
