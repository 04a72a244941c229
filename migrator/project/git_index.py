"""Asks Git which files are staged. Git runs in the current folder, as it does for a hook."""

import os
import subprocess
from pathlib import Path

from migrator.findings import MigrateError
from migrator.project.selection import folded


def staged_deletions() -> list[Path]:
    return _paths("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "--diff-filter=D", "-z")


def not_staged(files: list[Path]) -> list[Path]:
    """Returns those of the files that are not in Git's index.

    Case and Unicode form are ignored, since Git may spell a name differently from the file system.
    """
    staged = {folded(str(path)) for path in _paths("ls-files", "--full-name", "--recurse-submodules", "-z", "--", ":/")}
    return [file for file in files if folded(str(file)) not in staged]


def _paths(*arguments: str) -> list[Path]:
    top = Path(_git("rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    return [top / name for name in _git(*arguments).split("\0") if name]


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    except OSError as fault:
        raise MigrateError(f"--staged needs Git, which could not be started: {fault.strerror}.") from fault
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise MigrateError(f"Git could not list the staged files ({cause}). Run --staged inside the repository.")
    return os.fsdecode(done.stdout)
