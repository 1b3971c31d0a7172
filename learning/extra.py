"""The libraries of the `learning` extra, which the entry points ask for before they need them."""

from hurwitz.errors import require


def require_extra() -> None:
    """Import torch and its companions, or say in one line how to install them."""
    for module in ("torch", "safetensors", "accelerate"):
        require(module, "learning")
