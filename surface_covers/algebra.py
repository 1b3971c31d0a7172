"""Commands on ramification types and gluings."""

import click

COMMANDS: list[click.Command] = []
