"""Editing a surface as a picture: its colours go to a toric image, and the edits come back."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
