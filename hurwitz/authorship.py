"""How we know, later, that we wrote a file and that nobody has changed it since.

The evidence is always the file's content, never its name or date, so it survives moves and copies.

- Maps and spherical images say what they are: an `.npz` with `format_version` and `image`.
- Pictures and OBJ files carry a seal: a comment that holds the digest of everything before it.
- Any other file has its digest listed under `.receipts/written/`, in its folder or in one above.
"""

import hashlib
import json
import os
import re
import struct
import zlib
from pathlib import Path
from typing import Any

RECEIPTS = ".receipts"
"""The hidden folder, beside outputs, that holds our records of them."""

_SEAL_WORD = b"surface-covers"
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_PNG_START = b"\x89PNG\r\n\x1a\n"
_PNG_CHECKSUM_BYTES = 4
_SEALED_SUFFIXES = (".png", ".obj", ".mtl")

_DIGITS = 32
"""Hexadecimal digits that are kept of a SHA-256 digest."""

_RELEASED_PREVIEWS = {(1100, 550), (1210, 506)}
"""Width and height of version 0.1's previews of a map and of a spherical image."""

_RELEASED_FIGURES = {"figure6.png": (1012, 561), "figure7.png": (1771, 792)}

_RELEASED_CHECKERBOARD = "a49577b148ff7f472c4c18b4adfe3fa5"
"""The digest of the pixels of the texture that version 0.1's `export` wrote."""

_RELEASED_DEMO = "e64b0b07798bb64951fad324205476f5"
"""The content key of the mesh that version 0.1's `demo` wrote."""


def content_key(path: str | os.PathLike[str], options: Any = None) -> str:
    """A digest of a file's bytes and of options, which are JSON values or have a faithful `str`."""
    with Path(path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps(options, sort_keys=True, default=str).encode())
    return digest.hexdigest()[:_DIGITS]


def sign(finished: Path, target: Path, folder: Path) -> None:
    """Mark as ours a finished file that is about to be named `target`, at or below `folder`."""
    suffix = target.suffix.lower()
    if suffix in _SEALED_SUFFIXES:
        content = finished.read_bytes()
        body = content.removesuffix(_PNG_END) if suffix == ".png" else content
        finished.write_bytes(body + _seal(body, suffix))
    elif not _holds_our_image(finished):
        record = folder / RECEIPTS / "written" / content_key(finished)
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()


def is_ours(path: Path) -> bool:
    """Whether this file is as we wrote it."""
    if _holds_our_image(path) or _is_sealed(path):
        return True
    key = content_key(path)
    if any((folder / RECEIPTS / "written" / key).exists() for folder in path.absolute().parents):
        return True
    if receipt := read_receipt(path):
        # A batch's archive that no longer opens was damaged, and not edited.
        damaged = path.suffix == ".npz" and not array_names(path)
        if damaged or receipt.get("output") == key:
            return True
    return key == _RELEASED_DEMO or _is_released_output(path)


def receipt_path(target: Path) -> Path:
    """Where a batch keeps its record of an output."""
    return target.parent / RECEIPTS / f"{target.name}.json"


def read_receipt(target: Path) -> dict[str, Any]:
    """A batch's record of an output; empty if it is missing or damaged."""
    try:
        receipt = json.loads(receipt_path(target).read_bytes())
    except OSError, ValueError:
        return {}
    return receipt if isinstance(receipt, dict) else {}


def array_names(path: Path) -> set[str]:
    """The names of the arrays in an .npz archive; empty for any other file."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            return {name.removesuffix(".npy") for name in archive.namelist()}
    except zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError:
        return set()


def _holds_our_image(path: Path) -> bool:
    return {"format_version", "image"} <= array_names(path)


def _seal(body: bytes, suffix: str) -> bytes:
    """The bytes that follow `body` in a sealed file. Their number depends on the suffix alone."""
    digest = hashlib.sha256(body).hexdigest()[:_DIGITS].encode()
    if suffix != ".png":
        return b"\n# %s %s\n" % (_SEAL_WORD, digest)
    text = _SEAL_WORD + b"\0" + digest
    chunk = b"tEXt" + text
    return struct.pack(">I", len(text)) + chunk + struct.pack(">I", zlib.crc32(chunk)) + _PNG_END


def _is_sealed(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in _SEALED_SUFFIXES:
        return False
    content = path.read_bytes()
    body = content[: -len(_seal(b"", suffix))]
    return content.endswith(_seal(body, suffix))


def _is_released_output(path: Path) -> bool:
    """Version 0.1 signed nothing, but its pictures, exports and predictions can be told."""
    with path.open("rb") as file:
        start = file.read(4096)
    if path.suffix.lower() in _SEALED_SUFFIXES and _SEAL_WORD in path.read_bytes():
        return False  # It was sealed, and has been changed since.
    if start.startswith(_PNG_START) and len(start) >= 24:
        size = struct.unpack(">II", start[16:24])
        if path.name.endswith("-checkerboard.png"):
            return _pixel_digest(path.read_bytes()) == _RELEASED_CHECKERBOARD
        arrays = path.with_suffix(".npz")
        preview = size in _RELEASED_PREVIEWS and arrays.is_file() and _holds_our_image(arrays)
        return b"Software\0Matplotlib" in start and (preview or size == _RELEASED_FIGURES.get(path.name))
    if start.startswith(b"glTF"):
        if b"trimesh" not in start:
            return False
        _, signature, picture = path.read_bytes().partition(_PNG_START)
        return _pixel_digest(signature + picture) == _RELEASED_CHECKERBOARD
    if path.name.endswith(".predicted.ply"):
        return b"trimesh" in start and bool(read_receipt(path.with_suffix(".txt")))
    material = rb"mtllib \S+-checkerboard\.mtl\n|(# \S+trimesh\s+)?newmtl \S+-checkerboard\n"
    return bool(re.match(material, start.lstrip()))


def _pixel_digest(png: bytes) -> str | None:
    """A digest of a PNG file's rows, whichever way they were compressed; None if it is damaged."""
    packed = b""
    place = len(_PNG_START)
    try:
        while not png.startswith(_PNG_END, place):
            length, name = struct.unpack_from(">I4s", png, place)
            data = place + struct.calcsize(">I4s")
            if name == b"IDAT":
                packed += png[data : data + length]
            place = data + length + _PNG_CHECKSUM_BYTES
        return hashlib.sha256(zlib.decompress(packed)).hexdigest()[:_DIGITS]
    except struct.error, zlib.error:
        return None
