"""The options that `migrate` and `migrate-model` share, and the guard that keeps a traceback from any user."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import click

from migrator.explain import explain, explanations, list_codes, rule_names, suggest
from migrator.findings import Finding, Location, MigrateError, warning
from migrator.project.settings import BACKEND_CHOICES
from migrator.report import FORMATS, write_html_without_report
from migrator.report.terminal import Screen, harmless, without_commands
from migrator.wording import command_line
from migrator.writing.recovery import recover
from migrator.writing.transaction import JOURNAL

COULD_NOT_RUN = 2
DEBUG_VARIABLE = "MIGRATE_DEBUG"

_WORDS = "migrator.words"
_PAGE_SUFFIXES = (".html", ".htm")


class Command(click.Command):
    """A click command that turns every fault into a message and exit status 2."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings.setdefault("help_option_names", ["-h", "--help"])
        self.context_settings.setdefault("max_content_width", 110)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for name in ("stdout", "stderr"):
            if (stream := getattr(sys, name)) is None:  # closed by the caller
                setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
            elif isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        # On Windows click would expand patterns in paths, and Unity folders often have brackets in their names.
        return super().main(*args, **{"windows_expand_args": False, **kwargs})

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        words = [str(self.name), *args]
        with _guard(words):  # --help and --explain do their work here
            context = super().make_context(info_name, args, parent, **extra)
        context.meta[_WORDS] = words
        return context

    def invoke(self, ctx: click.Context) -> Any:
        with _guard(ctx.meta[_WORDS]):
            # A run that is killed gets no chance to say so, so the last run's page has to go first.
            _replace_page(ctx.meta[_WORDS])
            return super().invoke(ctx)


class Group(Command, click.Group):
    """A `Command` with subcommands."""


def typed_command() -> str:
    """Returns the command line of this run."""
    return command_line(click.get_current_context().meta[_WORDS])


@contextlib.contextmanager
def _guard(words: list[str]) -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit:
        raise
    except click.ClickException as fault:
        _replace_page(words, fault.format_message())
        raise
    except (Exception, KeyboardInterrupt) as fault:
        _replace_page(words, _describe(fault))
        if os.environ.get(DEBUG_VARIABLE):
            raise
        _drop_unwritable_output()
        lines = f"Error: {_describe(fault)}".split("\n")
        click.echo("\n".join(without_commands(harmless(line)) for line in lines), err=True)
        raise click.exceptions.Exit(COULD_NOT_RUN) from fault


def _replace_page(words: list[str], reason: str = "") -> None:
    """Puts the reason for a failure on the page that --html names. Without one, it says that the run is not finished.

    The option is looked for among the words, since the failure may be that they could not be parsed.
    """
    options = list(takewhile("--".__ne__, words))
    names = [word.removeprefix("--html=") for word in options if word.startswith("--html=")]
    names += (value for option, value in pairwise(options) if option == "--html")
    if names and (page := Path(names[-1])).suffix.lower() in _PAGE_SUFFIXES:
        try:
            write_html_without_report(page, command_line(words), reason)
        except MigrateError:
            if reason and os.path.isfile(page):  # noqa: PTH113 (it never raises)
                click.echo(
                    f"Warning: {harmless(str(page))} could not be replaced, and is not this run's report.", err=True
                )


def _describe(fault: BaseException) -> str:
    match fault:
        case MigrateError():
            return str(fault)
        case KeyboardInterrupt() | click.Abort():
            return "Interrupted. A run writes all of its files or none, so you can run the same command again."
        case BrokenPipeError():
            return "The program reading the output closed it before the report ended."
        case OSError():
            subject = f"{fault.filename}: " if fault.filename else ""
            return f"{subject}{fault.strerror or fault}. Remove the cause, then run again."
        case MemoryError():
            return "Out of memory. Close other programs, or run on one folder at a time."
    return (
        f"This is a bug in mlagents-migrate ({type(fault).__name__}: {fault}). No file is half written.\n"
        f"Please report it, with what the same command prints when {DEBUG_VARIABLE}=1 is set."
    )


def _drop_unwritable_output() -> None:
    """Discards output that cannot be written, or Python's last flush would print an error and change the status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def warn_now(finding: Finding) -> None:
    """Shows a warning before the first write, while there is still time to press Ctrl-C."""
    screen = Screen(sys.stderr)
    screen.line(f"{finding.message} {finding.help}", "warning", label=f"warning[{finding.code}]: ", hang=2)
    screen.flush()


def recover_before_writing(root: Path, is_upgrade: bool = False, force: bool = False) -> None:
    """Rolls back a run that was killed while it wrote, if this run may decide that, and says so."""
    if recover(root, is_upgrade, force):
        message = f"An unfinished run in {root.name} was rolled back."
        warn_now(warning("write-interrupted", Location(JOURNAL), message, "This run starts from the whole files."))


def _check_rules(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name not in rule_names():
            raise click.BadParameter(f"there is no rule named {name!r}. {suggest(name, rule_names())}")
    return names


def _show_explanation(context: click.Context, _option: click.Parameter, code: str | None) -> None:
    if code is None or context.resilient_parsing:
        return
    try:
        click.echo(explain(code) if code else list_codes())
    except MigrateError as fault:
        raise click.BadParameter(str(fault)) from fault
    context.exit()


def _check_html_folder(_context: click.Context, _option: click.Parameter, file: Path | None) -> Path | None:
    """Refuses a bad path for --html now, since writing to it would only fail after the project is written."""
    if file is not None and not file.parent.is_dir():
        raise click.BadParameter(f"the folder {str(file.parent)!r} does not exist. Create it first.")
    if file is not None and file.is_file() and file.suffix.lower() not in _PAGE_SUFFIXES:
        raise click.BadParameter(f"{str(file)!r} exists and is not an HTML file. Give a name such as report.html.")
    return file


backend_option = click.option(
    "--backend",
    "backends",
    multiple=True,
    type=click.Choice(BACKEND_CHOICES),
    metavar="NAME",
    help="Run models on this stand-in for a Unity inference device: burst (the default), cpu, gpu or onnxruntime. "
    "`all` runs every one, and `agent` the one for each agent's Inference Device. You can repeat this option.",
)
no_cache_option = click.option("--no-cache", is_flag=True, help="Do not use or save the results of earlier runs.")
format_option = click.option(
    "--format",
    "report_format",
    type=click.Choice(FORMATS),
    default="text",
    metavar="NAME",
    help="Print the report as text (the default), json, sarif, junit or github.",
)
html_option = click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_check_html_folder,
    help="Also save the report as a single HTML page.",
)
quiet_option = click.option(
    "--quiet", "-q", is_flag=True, help="Print nothing if all is well, and only a few lines otherwise."
)
verbose_option = click.option(
    "--verbose", "-v", is_flag=True, help="Also show notes, and list every place, change, model and agent."
)
skip_option = click.option(
    "--skip",
    multiple=True,
    metavar="RULE",
    callback=_check_rules,
    shell_complete=lambda _context, _option, start: [name for name in rule_names() if name.startswith(start)],
    help="Do not apply this rule; --explain lists the rules. You can repeat this option.",
)
explain_option = click.option(
    "--explain",
    metavar="[CODE]",
    is_flag=False,
    flag_value="",
    is_eager=True,
    expose_value=False,
    callback=_show_explanation,
    shell_complete=lambda _context, _option, start: [code for code in explanations() if code.startswith(start)],
    help="Describe a rule or a finding's code. Without CODE, list them all.",
)
