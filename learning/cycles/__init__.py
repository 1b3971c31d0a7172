"""Choose, weight and enforce cycles in a network of maps (Guibas, Huang and Liang, NeurIPS 2019)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
