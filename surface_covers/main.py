"""The command group, and the one place where exceptions become exit codes."""

import gc
import sys

import click

from hurwitz.errors import InputError, MissingExtra, NoCover
from surface_covers import algebra, cycles, dessins, experiments, groups, maps, meshes, painting, spheres

SUBJECTS = (algebra, groups, dessins, maps, meshes, painting, spheres, experiments, cycles)

covers = click.Group(
    "covers",
    [
        command
        for part in (algebra, groups, dessins, maps, meshes, painting, spheres, experiments, cycles)
        for command in part.COMMANDS
    ],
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
        return 2
    except click.ClickException as error:
        message, code = error.format_message(), 2
    except click.Abort:
        message, code = "interrupted", 130
    except NoCover as error:
        message, code = str(error), 1
    except (InputError, MissingExtra) as error:
        message, code = str(error), 2
    except OSError as error:
        message, code = f"{error.filename}: {error.strerror}" if error.filename else str(error), 2
    except MemoryError as error:
        message, code = f"out of memory: {str(error) or 'the job is too large for this machine'}", 2
    click.echo(f"covers: {' '.join(message.split())}", err=True)
    return code


def main() -> None:
    # Collecting while libraries load, and again at exit, is a fifth of a short command's time.
    gc.set_threshold(100_000)
    code = run()
    gc.freeze()
    sys.exit(code)
