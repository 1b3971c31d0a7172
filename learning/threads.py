"""Keeping torch's threads from fighting over busy cores.

An OpenMP thread that waits for another spins. If that other has lost its core to some other job, every
small operation then takes a whole time slice, and two threads are thirty times slower than one.
"""

import os
import sys

_BRIEF_SPINS = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "0"}
"""GNU's and LLVM's settings for a thread that soon sleeps. Both are read once, as torch is imported."""

_USERS_CHOICES = ("OMP_WAIT_POLICY", "OMP_NUM_THREADS", *_BRIEF_SPINS)
_TOO_LATE = "torch" in sys.modules and not any(name in os.environ for name in _USERS_CHOICES)

_SAMPLE_SECONDS = 0.1


def shorten_spins() -> None:
    """Make waiting threads sleep, unless the user has said how they should wait."""
    if "OMP_WAIT_POLICY" not in os.environ:
        for name, value in _BRIEF_SPINS.items():
            os.environ.setdefault(name, value)


def use_idle_cores(most: int) -> None:
    """If torch was imported before `shorten_spins` could act, give it only the idle cores, up to `most`."""
    if not _TOO_LATE:
        return
    import psutil
    import torch

    idle = round(psutil.cpu_count() * (1 - psutil.cpu_percent(_SAMPLE_SECONDS) / 100))
    torch.set_num_threads(min(max(idle, 1), most))
