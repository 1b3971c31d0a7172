"""How the flattening's inner loops are compiled.

They pass tuples of many arrays and allocate nothing. Counting references to those arrays, or copying the
tuples for a call, would cost more than the work itself; so nothing is counted, and helpers are inlined.
numba's cache does not notice a change to a helper in another file: delete the `__pycache__` folders then.
"""

from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract", "arcp"},
    "no_cfunc_wrapper": True,
}
_HELPER_OPTIONS: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}

kernel = njit(cache=True, **_OPTIONS)
"""For a function that Python calls."""

helper = njit(**_OPTIONS, **_HELPER_OPTIONS)
"""For a function that only kernels call. It compiles sooner for having no entry from Python."""
