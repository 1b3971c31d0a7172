"""Commands that train and apply networks."""

import click

COMMANDS: list[click.Command] = []
