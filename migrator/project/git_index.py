"""Asks Git which files are staged. Git runs in the current folder, as it does for a hook."""

import io
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from migrator.findings import MigrateError
from migrator.project.selection import as_listed, folded


class StagedChange(NamedTuple):
    path: str
    """The file's path from the root of its project."""
    before: str
    """Git's name for the content in the last commit. It is empty for a new file."""
    after: str


def staged_deletions() -> list[Path]:
    return _paths("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "--diff-filter=D", "-z")


def staged_scripts() -> list[Path]:
    """Returns the C# scripts that the next commit adds or changes."""
    names = _paths("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "--diff-filter=d", "-z")
    return [file for file in names if file.suffix == ".cs" and file.exists()]


def staged_changes(root: Path, suffixes: Iterable[str]) -> list[StagedChange]:
    """Returns the files of a project that the next commit adds, changes or moves, if they have one of the suffixes."""
    top, real_root = _top(), root.resolve()
    patterns = [f":(top)*{suffix}" for suffix in suffixes]
    listing = _git("diff", "--cached", "--raw", "--no-abbrev", "--find-renames", "--no-relative", "-z", "--", *patterns)
    changes, words = [], iter(os.fsdecode(listing).split("\0")[:-1])
    for summary in words:
        _, mode, before, after, status = summary.split()
        *_, name = (next(words) for _ in range(2 if status[0] in "RC" else 1))
        if mode.startswith("100") and (top / name).is_relative_to(real_root):
            inside = (top / name).relative_to(real_root)
            path = inside.as_posix() if name.isascii() else as_listed(root, inside)
            changes.append(StagedChange(path, before if before.strip("0") else "", after))
    return changes


def contents_of(changes: list[StagedChange]) -> list[tuple[bytes, bytes]]:
    """Returns each file's content in the last commit, where a new file is empty, and in the next one."""
    wanted = [blob for change in changes for blob in (change.before, change.after) if blob]
    output = io.BytesIO(_git("cat-file", "--batch", given="".join(f"{blob}\n" for blob in wanted)) if wanted else b"")
    blobs = {"": b""}
    for blob in wanted:
        *_, size = output.readline().split()
        if not size.isdigit():
            raise MigrateError(f"Git does not have the object {blob}. Repair the repository, or leave out --staged.")
        blobs[blob] = output.read(int(size) + 1)[:-1]
    return [(blobs[change.before], blobs[change.after]) for change in changes]


def not_staged(files: list[Path]) -> list[Path]:
    """Returns those of the files that are not in Git's index.

    Case and Unicode form are ignored, since Git may spell a name differently from the file system.
    """
    staged = {folded(str(path)) for path in _paths("ls-files", "--full-name", "--recurse-submodules", "-z", "--", ":/")}
    return [file for file in files if folded(str(file)) not in staged]


def _paths(*arguments: str) -> list[Path]:
    top = _top()
    return [top / name for name in os.fsdecode(_git(*arguments)).split("\0") if name]


def _top() -> Path:
    return Path(os.fsdecode(_git("rev-parse", "--show-toplevel")).removesuffix("\n")).resolve()


def _git(*arguments: str, given: str = "") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], input=given.encode(), capture_output=True, check=False)
    except OSError as fault:
        raise MigrateError(f"--staged needs Git, which could not be started: {fault.strerror}.") from fault
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        raise MigrateError(f"Git could not list the staged files ({cause}). Run --staged inside the repository.")
    return done.stdout
