"""Commands on networks of maps."""

import click

COMMANDS: list[click.Command] = []
