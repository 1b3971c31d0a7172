"""Commands that examine and remesh meshes."""

import click

COMMANDS: list[click.Command] = []
