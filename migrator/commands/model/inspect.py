"""`migrate-model inspect` shows what a model or a demonstration holds."""

import sys
from pathlib import Path

import click

from migrator.commands.model.shared import file_argument, json_option, opened, print_json, scope_option
from migrator.report.terminal import Screen
from migrator.training.demo import is_demo, read_demo


@click.command()
@file_argument
@scope_option
@json_option
def inspect(file: Path, scope: str, report_format: str) -> None:
    """Show the observations and actions of a model or a .demo file, and which releases can use it."""
    from migrator.models.describe import as_json, describe

    if is_demo(file):
        demo = read_demo(file)
        values, lines = demo.as_json(), demo.describe()
    else:
        with opened(file, scope) as (loaded, facts):
            if report_format == "json":
                values, lines = as_json(loaded, facts), []
            else:
                values, lines = {}, list(describe(loaded, facts))
    if report_format == "json":
        print_json({"schema": 1, "path": file.as_posix(), **values})
        return
    screen = Screen(sys.stdout)
    for label, text in [("File", str(file)), *lines]:
        screen.line(text, "bold", label=f"{label:<14}")
    screen.flush()
