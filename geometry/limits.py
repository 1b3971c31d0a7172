"""The size limits of maps and images."""

from hurwitz.errors import InputError, TooLarge

MAX_NODES = 6_000_000
"""The limit on vertices times degree."""

MAX_SIZE = 8192
"""The limit on samples along an image's side."""


def check_nodes(vertices: int, degree: int) -> None:
    """Refuse a cover with `degree` copies of so many `vertices`, if that is past `MAX_NODES`."""
    if vertices * degree > MAX_NODES:
        raise TooLarge(
            f"{degree} copies of {vertices:,} vertices are past the limit of {MAX_NODES:,}; "
            "simplify the mesh, or choose a type of lower degree"
        )


def check_size(size: int) -> None:
    """Refuse an image with `size` samples a side, unless that is from 1 to `MAX_SIZE`."""
    if size < 1:
        raise InputError(f"an image needs at least one pixel a side, not {size}")
    if size > MAX_SIZE:
        raise TooLarge(f"{size} samples a side, counting antialiasing, is past the limit of {MAX_SIZE}")
