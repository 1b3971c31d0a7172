"""Signals on the sphere as images: grids, unfoldings and ray casting (Sections 5.1 to 5.3)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
