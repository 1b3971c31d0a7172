"""The exceptions of every layer. Each message is one line that names the cause."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """The input is malformed, or cannot be used for the job. The command exits with 2."""


class TooLarge(InputError):
    """The job is past a stated size limit; this says nothing about whether an answer exists."""


class NoCover(LookupError):
    """The question was well posed, and provably no cover exists. The command exits with 1."""


class MissingExtra(ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that one of the package's extras provides."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"this needs {error.name}: run pip install '.[{extra}]' in the surface-covers checkout"
        ) from error
