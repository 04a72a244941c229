"""The `migrate-model` command works on a model by itself, with the same machinery as `migrate`."""

import click

from migrator.commands.model import assign, bench, check, convert, diff, inspect, run
from migrator.commands.shared import Group
from migrator.version import VERSION

__all__ = ["main"]

_COMMANDS = [inspect.inspect, check.check, assign.assign, run.run, diff.diff, convert.convert, bench.bench]


@click.group("migrate-model", cls=Group, commands=_COMMANDS)
@click.version_option(VERSION, prog_name="migrate-model", help="Show the version of this tool.")
def main() -> None:
    """Work with ML-Agents models (.onnx, .nn and TensorFlow .bytes) without Unity."""
