"""The `migrate-model` command works on a model by itself, with the same machinery as `migrate`."""

import gc

import click

from migrator.commands.model import bench, check, convert, diff, inspect, run
from migrator.commands.shared import Group
from migrator.version import VERSION

__all__ = ["main"]


@click.group(cls=Group, commands=[inspect.inspect, check.check, run.run, diff.diff, convert.convert, bench.bench])
@click.version_option(VERSION, prog_name="migrate-model", help="Show the version of this tool.")
def main() -> None:
    """Work with ML-Agents models (.onnx, .nn and TensorFlow .bytes) without Unity."""
    gc.set_threshold(700)  # This is Python 3.11's default, under which one model's memory is freed before the next.
