"""OBJ and MTL files, restated in the narrow form that trimesh reads. It passes over the rest in silence."""

import re

from hurwitz.errors import InputError
from hurwitz.files import decode

LIBRARY = "materials.mtl"
"""The one material file that a restated OBJ file names. It stands for all of the original's."""

_BARE = "-bare"
"""Ends the name of a material's twin without the texture, for the faces that have no place in it."""

_DEFAULT = "default"
"""The material of the faces that come before any is named."""

_COLOUR_KEYS = ("ka", "kd", "ks")
_OPTION = re.compile(r"-(?:([sot])((?: [-+.\d]+(?= )){1,3})|mm \S+ \S+|[a-z]+ \S+) ")
"""One option before a texture's name: its scale, offset or turbulence, its range of values, or another."""

_UNMOVED = {"s": 1.0, "o": 0.0, "t": 0.0}
_HAS_UV = re.compile(r"f +-?\d+/-?\d")


def statements(data: bytes) -> list[str]:
    """The lines of an OBJ or MTL file, without comment lines, tabs or indentation."""
    text = "\n".join(line.replace("\t", " ").strip() for line in decode(data).splitlines())
    return [line for line in text.replace("\\\n", " ").split("\n") if line and not line.startswith("#")]


def library_names(obj: list[str]) -> list[str]:
    """The material files that an OBJ file names. A name may have spaces, and a line several names.

    >>> library_names(["mtllib old chair.mtl seat.mtl", "v 0 0 0"])
    ['old chair.mtl', 'seat.mtl']
    """
    lists = [line.removeprefix("mtllib ").strip() for line in obj if line.startswith("mtllib ")]
    names = [name for text in lists for name in re.split(r"(?i)(?<=\.mtl) +", text)]
    return list(dict.fromkeys(names))


def restated(obj: list[str], mtl: list[str]) -> tuple[bytes, bytes]:
    """An OBJ file and its `LIBRARY`, from the statements of the original and of its material files."""
    materials = _materials(mtl)
    for name, lines in list(materials.items()):
        bare = [line for line in lines if not line.startswith("map_Kd ")]
        if bare != lines:
            materials[name + _BARE] = bare

    result = [f"mtllib {LIBRARY}"]
    named = _DEFAULT
    in_use = None
    for line in obj:
        if line.startswith("usemtl "):
            named = " ".join(line.split()[1:])
        elif line.startswith("f "):
            # One face without texture coordinates would cost all faces of its material theirs.
            is_bare = named + _BARE in materials and not _HAS_UV.match(line)
            wanted = named + _BARE if is_bare else named
            if wanted != in_use:
                result.append(f"usemtl {wanted}")
                in_use = wanted
                materials.setdefault(wanted, ["Kd 1 1 1"])  # Trimesh would make up a texture for it.
            result.append(line)
        elif not line.startswith("mtllib "):
            result.append(line)
    library = [line for name, lines in materials.items() for line in (f"newmtl {name}", *lines)]
    return "\n".join(result).encode(), "\n".join(library).encode()


def _materials(mtl: list[str]) -> dict[str, list[str]]:
    """The statements of each material."""
    materials: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in mtl:
        key, *words = line.split()
        if key.lower() == "newmtl":
            lines = materials[" ".join(words)] = []
        elif key.lower() == "map_kd" and words:
            lines.append(f"map_Kd {_texture_name(line[len(key) :].strip())}")
        elif key.lower() in _COLOUR_KEYS and len(words) == 1:  # One number stands for a grey.
            lines.append(" ".join([key, *words * 3]))
        elif words:
            lines.append(line)
    return materials


def _texture_name(text: str) -> str:
    """What follows the options of a texture. Those that move it are refused."""
    while option := _OPTION.match(text):
        letter, numbers = option.groups()
        if letter and any(float(number) != _UNMOVED[letter] for number in numbers.split()[:2]):
            raise InputError(f"a texture is moved by the option {option[0]}; export it with that applied")
        text = text[option.end() :].lstrip()
    return text
