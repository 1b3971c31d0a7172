"""The command group, and the one place where exceptions become exit codes."""

import gc
import re
import sys

import click

from hurwitz.errors import InputError, MissingExtra, NoCover
from surface_covers import (
    algebra,
    cycles,
    dessins,
    experiments,
    groups,
    maps,
    matching,
    meshes,
    painting,
    spheres,
)

ANSWER_IS_NO = 1
BAD_INPUT = 2
INTERRUPTED = 130
"""What a shell reports for Ctrl-C."""

_TORCH_SHORTAGE = re.compile(r"(?:can't allocate|not enough|CUDA out of|MPS backend out of) memory.*")
"""Torch reports a lack of memory as a RuntimeError, which only its words tell from others."""

SUBJECTS = (algebra, groups, dessins, maps, matching, meshes, painting, spheres, experiments, cycles)

covers = click.Group(
    "covers",
    [command for subject in SUBJECTS for command in subject.COMMANDS],
    help="Branched covers that show a whole surface to a CNN as one seamless image.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(package_name="surface-covers")(covers)


def run(arguments: list[str] | None = None) -> int:
    """Run the command, and return 0 if done, 1 if the answer is no, 2 for bad input."""
    try:
        return covers.main(arguments, prog_name="covers", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        return _fail(error.format_message())
    except click.Abort:
        return _fail("interrupted", INTERRUPTED)
    except NoCover as error:
        return _fail(str(error), ANSWER_IS_NO)
    except (InputError, MissingExtra) as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError as error:
        return _fail(f"out of memory: {str(error) or 'the job is too large for this machine'}")
    except RuntimeError as error:
        if not (shortage := _TORCH_SHORTAGE.search(str(error))):
            raise
        return _fail(f"out of memory: {shortage[0]}")


def _fail(message: str, code: int = BAD_INPUT) -> int:
    """Print the message as one line, and return the exit code."""
    click.echo(f"covers: {' '.join(message.split())}", err=True)
    return code


def main() -> None:
    # Collecting while libraries load, and again at exit, is a fifth of a short command's time.
    gc.set_threshold(100_000)
    code = run()
    if "triton" not in sys.modules:  # Torch loads it, and it would print every frozen object as a leak.
        gc.freeze()
    sys.exit(code)
