"""Faults to inject into a write, and a view of what they leave on disk."""

import contextlib
import errno
import itertools
import os
import sys
from pathlib import Path

_CHANGES_THE_DISK = ("os.rename", "os.remove", "os.chmod", "os.chown", "os.mkdir", "os.rmdir")
_listeners = []
sys.addaudithook(
    lambda event, arguments: [listener(event, arguments) for listener in _listeners] if _listeners else None
)


class Killed(BaseException):
    """Stands for the end of the process. From then on it refuses every change, so no cleanup has any effect."""


def snapshot(root):
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*") if file.is_file()}


def seen_by_unity(files):
    return {path: content for path, content in files.items() if not path.rpartition("/")[2].startswith(".")}


@contextlib.contextmanager
def fault_at(step, folder, kind):
    """Injects a fault just before the `step`th change under the folder. Yields a list that is empty if none came.

    A "kill" stops the run dead, "ctrl-c" interrupts it, an "error" fails that one change, and an "outage" fails that
    change and every later one.
    """
    steps, struck = itertools.count(), []

    def listen(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if not (opens_to_write or event in _CHANGES_THE_DISK) or not str(arguments[0]).startswith(str(folder)):
            return
        if next(steps) == step or (struck and kind in ("kill", "outage")):
            struck.append(event)
            raise {"kill": Killed(), "ctrl-c": KeyboardInterrupt()}.get(kind, OSError(errno.EIO, "Input/output error"))

    _listeners.append(listen)
    try:
        with contextlib.suppress(Killed):
            yield struck
    finally:
        _listeners.remove(listen)


def fail_to_replace(monkeypatch, file):
    """Lets each attempt to put another file in this one's place fail."""
    swap = Path.replace

    def failing(source, destination):
        if destination == file:
            raise OSError(errno.EIO, "Input/output error")
        return swap(source, destination)

    monkeypatch.setattr(Path, "replace", failing)
