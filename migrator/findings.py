"""Findings, which are the errors, warnings and notes of a run, and the error that stops a run."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, order=True)
class Location:
    """A place in a project: a path from its root, with `/`, and a line counted from 1."""

    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Finding:
    """One error, warning or note. `message` gives the cause, and `help` the next step."""

    code: str
    severity: Severity
    path: str
    line: int
    message: str
    help: str
    subject: str = ""
    """What it is about within the file: an object's file ID, a model's path or an API's name, but never a line."""
    existed_before: bool | None = field(default=None, compare=False)
    """In an upgrade, whether the project has this fault without the upgrade too. It is None in any other run."""
    is_mended_by_upgrade: bool = field(default=False, compare=False, repr=False)
    """Whether it is on a line of a script that the upgrade command would rewrite."""


def error(code: str, where: Location, message: str, help: str, subject: str = "") -> Finding:
    return Finding(code, "error", where.path, where.line, message, help, subject)


def warning(code: str, where: Location, message: str, help: str, subject: str = "") -> Finding:
    return Finding(code, "warning", where.path, where.line, message, help, subject)


def note(code: str, where: Location, message: str, help: str, subject: str = "") -> Finding:
    return Finding(code, "note", where.path, where.line, message, help, subject)


def with_origin_of(parts: Iterable[Finding], summary: Finding) -> Finding:
    """Returns a finding that stands for others. In an upgrade, it is old only if all of them are."""
    origins = {part.existed_before for part in parts}
    return replace(summary, existed_before=None if None in origins else all(origins))


class MigrateError(Exception):
    """Raised if the run cannot go on.

    The message names the cause and the next step. The commands print it and exit with 2.
    """
