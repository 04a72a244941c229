"""A finding is what a run has to say about a file."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, order=True)
class Location:
    """This is a place in a project: a path from its root, with `/`, and a line counted from 1."""

    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Finding:
    """This is one fault or remark: `message` gives the cause, `help` the next step."""

    code: str
    severity: Severity
    path: str
    line: int
    message: str
    help: str
    subject: str = ""
    """What it is about within the file: an object's file ID, a model's path or an API's name. A line never is."""


def error(code: str, where: Location, message: str, help: str, subject: str = "") -> Finding:
    return Finding(code, "error", where.path, where.line, message, help, subject)


def warning(code: str, where: Location, message: str, help: str, subject: str = "") -> Finding:
    return Finding(code, "warning", where.path, where.line, message, help, subject)


def note(code: str, where: Location, message: str, help: str, subject: str = "") -> Finding:
    return Finding(code, "note", where.path, where.line, message, help, subject)


class MigrateError(Exception):
    """The run cannot go on. The message names the cause and the next step; commands print it and exit with 2."""
