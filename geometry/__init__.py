"""Meshes, their toric covers, and the images that show them."""

import lazy_loader

from geometry.kernel_cache import ensure_kernel_cache

ensure_kernel_cache()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
