"""Networks on the torus, the benchmarks, and cycle-consistent networks of maps."""

import lazy_loader

from learning.threads import shorten_spins

shorten_spins()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
