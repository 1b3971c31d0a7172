"""Dense correspondence between two surfaces, found through their toric maps with no training."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
