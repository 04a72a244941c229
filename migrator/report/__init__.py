"""Reports on a run, as text, as a page, or in a format for another program."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

from migrator.findings import MigrateError
from migrator.report import github, json, junit, sarif
from migrator.report.outcome import Outcome, outcomes_of
from migrator.report.patch import show_diff
from migrator.report.terminal import Screen, progress_bar
from migrator.report.text import full, hook
from migrator.results import Applied, Mode, Plan

__all__ = ["FORMATS", "progress_bar", "render", "write_html", "write_html_without_report"]

_DOCUMENTS = {"json": json.document, "sarif": sarif.document, "junit": junit.document, "github": github.document}
FORMATS = ("text", *_DOCUMENTS)


def render(
    plans: Sequence[Plan],
    format: str,
    mode: Mode,
    applied: Sequence[Applied] = (),
    *,
    diff: bool = False,
    quiet: bool = False,
    verbose: bool = False,
) -> None:
    """Prints the report. `applied` holds what applying each plan did, for a run that wrote.

    `diff` adds to a check the diff that a dry run always shows.
    """
    outcomes = outcomes_of(plans, mode, applied)
    if format == "text":
        _show_text(outcomes, diff or mode == "dry-run", quiet and not verbose, verbose)
        return
    report = _DOCUMENTS[format](outcomes)
    sys.stdout.flush()
    sys.stdout.buffer.write(report.encode())
    sys.stdout.buffer.flush()


def _show_text(outcomes: list[Outcome], with_diff: bool, quiet: bool, verbose: bool) -> None:
    if with_diff:
        show_diff(outcomes)
    # A piped dry run is a patch and nothing else, while the findings still reach the person.
    screen = Screen(sys.stderr if with_diff and not sys.stdout.isatty() else sys.stdout)
    if quiet:
        hook.show(screen, outcomes)
    else:
        full.show(screen, outcomes, verbose)
    screen.flush()


def write_html(
    plans: Sequence[Plan], mode: Mode, path: Path, applied: Sequence[Applied] = (), command: str = ""
) -> None:
    """Saves the report as a page. `command` is the command line that the page names."""
    from migrator.report.html import document  # It loads Jinja, which most runs do without.

    _save_page(path, document(outcomes_of(plans, mode, applied), command))


def write_html_without_report(path: Path, command: str, reason: str = "") -> None:
    """Saves a page that says why the command could not run, or without a reason that it has not finished.

    It keeps an earlier run's page from being taken for this one's.
    """
    from migrator.report.html import failure_document

    _save_page(path, failure_document(reason, command))


def _save_page(path: Path, page: str) -> None:
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as fault:
        with contextlib.suppress(OSError):
            path.write_bytes(b"")  # half a page would pass for the whole report
        raise MigrateError(f"Cannot write the report to {path}: {fault.strerror}. Give --html another file.") from fault
