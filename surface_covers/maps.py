"""Commands that make and use toric maps."""

import click

COMMANDS: list[click.Command] = []
