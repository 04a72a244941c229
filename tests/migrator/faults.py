"""Faults to inject into a write, and a view of what they leave on disk."""

import os
import sys

KILLED = 137
_CHANGES_THE_DISK = ("os.rename", "os.remove", "os.chmod", "os.chown")


def snapshot(root):
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*") if file.is_file()}


def seen_by_unity(files):
    return {path: content for path, content in files.items() if not path.rpartition("/")[2].startswith(".")}


def die_at(step, root):
    """Ends this process without any cleanup, just before its `step`th change to a file under `root`."""
    steps = iter(range(sys.maxsize))

    def watch(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        is_change = (opens_to_write or event in _CHANGES_THE_DISK) and str(arguments[0]).startswith(str(root))
        if is_change and next(steps) == step:
            os._exit(KILLED)

    sys.addaudithook(watch)
