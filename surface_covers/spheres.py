"""Commands on spherical signals."""

import click

COMMANDS: list[click.Command] = []
