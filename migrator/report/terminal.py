"""Prints text for a person. Only a terminal gets colour and wrapping, and no name from an asset can control it."""

import contextlib
import os
import re
import sys
import textwrap
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

import click

from migrator.options import Progress

if TYPE_CHECKING:
    import rich.progress

PROGRESS_DELAY_SECONDS = 0.7
_WIDEST, _NARROWEST = 120, 20
_LABEL_WIDTH = 12
_COLOURS = {
    **dict.fromkeys(("error", "failed"), "red"),
    **dict.fromkeys(("warning", "unverified", "not-run", "unusable", "unfinished", "known-errors"), "yellow"),
    "ok": "green",
    "note": "cyan",
    "no-model": "dim",
}
# Control characters, line separators, marks that reorder text, and what UTF-8 or XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def harmless(text: str) -> str:
    """Returns the text on one line, with every character that a terminal would act on spelled out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def without_commands(line: str) -> str:
    """Breaks up `::` at the start of a line and `##[` anywhere in it, which GitHub's runner would obey."""
    return re.sub(r"^(\s*):(?=:)", r"\1: ", line).replace("##[", "## [")


def is_in_hook() -> bool:
    return bool(os.environ.get("PRE_COMMIT"))


def _is_capable_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Screen:
    """The lines to print on one stream. Piped output is not wrapped, so that it can be searched.

    A style is "bold", "dim", a colour, or a severity or status, which stands for its colour.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._lines: list[str] = []
        self._has_colour = _is_capable_terminal(stream) and not os.environ.get("NO_COLOR")
        self._width = _terminal_width(stream) if stream.isatty() else None

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, text: str = "", style: str = "", indent: int = 0, label: str = "", hang: int = 0) -> None:
        """Adds a line. If it has a `label`, only that is styled, and wrapped text is indented to it or by `hang`."""
        margin, label, text = " " * indent, harmless(label), harmless(text)
        rows = self._wrap(margin + label, text, hang)
        if label:
            rows[0] = margin + self._paint(label, style) + rows[0][len(margin + label) :]
        else:
            rows = [self._paint(row, style) for row in rows]
        self._lines += rows

    def verbatim(self, text: str, style: str = "") -> None:
        """Adds a line that must not be wrapped."""
        self._lines.append(self._paint("\t".join(map(harmless, text.split("\t"))), style))

    def fact(self, label: str, text: str) -> None:
        self.line(text, "bold", label=label.ljust(_LABEL_WIDTH))

    def heading(self, title: str) -> None:
        self.line()
        self.line(title, "bold")

    def clear(self) -> None:
        self._lines = []

    def flush(self) -> None:
        if self._lines:
            text = "\n".join(map(without_commands, self._lines))
            click.echo(text, err=self._stream is sys.stderr, color=self._has_colour)
        self.clear()

    def _wrap(self, start: str, text: str, hang: int) -> list[str]:
        if self._width is None or not text.strip():
            return [start + text]
        if not hang:
            hang = len(start) if len(start) <= self._width // 4 else len(start) - len(start.lstrip()) + 2
        # A path stays in one piece, so that it can be clicked or copied.
        return textwrap.wrap(
            text,
            self._width,
            initial_indent=start,
            subsequent_indent=" " * hang,
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _paint(self, text: str, style: str) -> str:
        if not (self._has_colour and style):
            return text
        style = _COLOURS.get(style, style)
        if style in ("bold", "dim"):
            return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
        return click.style(text, fg=style)


def _terminal_width(stream: TextIO) -> int:
    try:
        columns = int(os.environ.get("COLUMNS") or os.get_terminal_size(stream.fileno()).columns)
    except (OSError, ValueError):
        columns = 0
    return max(_NARROWEST, min(columns or _WIDEST, _WIDEST))


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Yields a callback for `Options.progress` that shows a bar once the work takes long, or None off a terminal."""
    # pre-commit gives a hook a terminal but replays its output afterwards.
    if not _is_capable_terminal(sys.stderr) or is_in_hook():
        yield None
        return
    started = time.monotonic()
    bar: rich.progress.Progress | None = None

    def update(doing: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started >= PROGRESS_DELAY_SECONDS:
            bar = _start_bar()
        if bar is not None:
            bar.update(bar.task_ids[0], description=harmless(doing), completed=done, total=total, visible=True)

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()


def _start_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("", visible=False)
    bar.start()
    return bar
