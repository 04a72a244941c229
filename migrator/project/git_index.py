"""Asks Git what the next commit holds."""

import io
import os
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrator.findings import MigrateError
from migrator.project.selection import as_listed, folded

_NAMES = ("--name-only", "--no-renames", "--no-relative", "--ita-invisible-in-index", "-z")
"""The options of a diff that lists paths. With them, a file that `git add -N` has only announced is not staged."""


class Difference(NamedTuple):
    """A file that differs between the last commit and the next one, or between the next one and the disk."""

    path: str
    """The file's path from the root of its project."""
    before: str
    """Git's name for the earlier content. It is empty for a new file."""
    after: str
    """Git's name for the later content. It is empty for a deleted file, and for one that is only on disk."""


class Repository:
    """A working tree of Git with its index."""

    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._folder, self._variables = folder, variables
        self.top = Path(self._line("rev-parse", "--show-toplevel")).resolve()

    @classmethod
    def current(cls) -> "Repository":
        """Returns the repository of the current folder. In a hook, it has the index that Git is about to commit."""
        # In a linked worktree Git gives a hook GIT_DIR alone, which would make any current folder count as the top.
        dropped = () if "GIT_WORK_TREE" in os.environ else ("GIT_DIR",)
        return cls(Path(), _variables_without(*dropped))

    @classmethod
    def of_project(cls, root: Path) -> "Repository":
        """Returns the repository that holds a project. That need not be the current one, as with another worktree."""
        current = None
        with suppress(MigrateError):
            current = cls.current()
        if current and current.top.is_relative_to(root.resolve()):  # Some teams keep only Assets in Git.
            return current
        try:
            own = cls(root, _variables_without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"))
        except MigrateError:
            if current and root.resolve().is_relative_to(current.top):  # Only the variables say where .git is.
                return current
            raise
        return current if current and current.top == own.top else own

    @property
    def is_merging(self) -> bool:
        return (Path(self._line("rev-parse", "--absolute-git-dir")) / "MERGE_HEAD").exists()

    def staged_files(self) -> list[Path]:
        """Returns the files that the next commit adds or changes."""
        return self._paths("diff", "--cached", "--diff-filter=d", "--ignore-submodules", *_NAMES)

    def staged_deletions(self) -> list[Path]:
        return self._paths("diff", "--cached", "--diff-filter=D", *_NAMES)

    def not_staged(self, files: Iterable[Path]) -> list[Path]:
        """Returns those of the files that the next commit does not hold."""
        listed = self._paths("ls-files", "--full-name", "--recurse-submodules", "-z", "--", ":/")
        only_announced = self._paths("diff-files", "--diff-filter=A", *_NAMES)
        held = _spellings(listed) - _spellings(only_announced)
        return [file for file in files if folded(str(file)) not in held]

    def untracked(self, root: Path) -> set[str]:
        """Returns a project's files that the next commit does not hold, although Git does not ignore them."""
        files = self._paths("ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--", ":/")
        files += self._paths("diff-files", "--diff-filter=A", *_NAMES)
        real_root = root.resolve()
        return {_inside(real_root, file) for file in files if file.is_relative_to(real_root)}

    def unstaged_changes(self, root: Path) -> list[Difference]:
        """Returns a project's files that the next commit holds, but that are gone or have another content on disk."""
        return self._differences(root, "-0", "--no-renames", "--diff-filter=MD")

    def staged_changes(self, root: Path, suffixes: Iterable[str]) -> list[Difference]:
        """Returns a project's files that the next commit adds, changes or moves, if they have one of the suffixes."""
        patterns = (f":(top,icase)*{suffix}" for suffix in suffixes)
        return self._differences(root, "--cached", "--find-renames", "--diff-filter=d", "--", *patterns)

    def all_staged_changes(self, root: Path) -> list[Difference]:
        """Returns all that the next commit does in a project. A file that moves counts as deleted and as added."""
        return self._differences(root, "--cached", "--no-renames", "--ita-invisible-in-index", "--diff-filter=AMD")

    def _differences(self, root: Path, *options: str) -> list[Difference]:
        command = ("-c", "diff.autoRefreshIndex=true", "diff", "--raw", "--no-abbrev", "--no-relative", "-z", *options)
        real_root, differences = root.resolve(), []
        words = iter(os.fsdecode(self._git(*command)).split("\0")[:-1])
        for summary in words:
            old_mode, mode, *blobs, status = summary.removeprefix(":").split()
            *_, name = (next(words) for _ in range(2 if status[0] in "RC" else 1))
            is_file = (old_mode if status == "D" else mode).startswith("100")
            if is_file and (self.top / name).is_relative_to(real_root):
                before, after = (blob if blob.strip("0") else "" for blob in blobs)
                differences.append(Difference(_inside(real_root, self.top / name), before, after))
        return differences

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """Returns the contents that Git has under these names. The empty name gives an empty file."""
        wanted = sorted(set(blobs) - {""})
        request = "".join(f"{blob}\n" for blob in wanted)
        output = io.BytesIO(self._git("cat-file", "--batch", given=request) if wanted else b"")
        contents = {"": b""}
        for blob in wanted:
            *_, size = output.readline().split()
            if not size.isdigit():
                raise MigrateError(
                    f"Git does not have the object {blob}. Repair the repository, or leave out --staged."
                )
            contents[blob] = output.read(int(size) + 1)[:-1]
        return contents

    def contents_of(self, changes: list[Difference]) -> list[tuple[bytes, bytes]]:
        """Returns each file's content in the last commit, where a new file is empty, and in the next one."""
        contents = self.contents(blob for change in changes for blob in (change.before, change.after))
        return [(contents[change.before], contents[change.after]) for change in changes]

    def _paths(self, *arguments: str) -> list[Path]:
        return [self.top / name for name in os.fsdecode(self._git(*arguments)).split("\0") if name]

    def _line(self, *arguments: str) -> str:
        return os.fsdecode(self._git(*arguments)).removesuffix("\n")

    def _git(self, *arguments: str, given: str = "") -> bytes:
        command = ["git", *arguments]
        try:
            done = subprocess.run(
                command, input=given.encode(), cwd=self._folder, env=self._variables, capture_output=True, check=False
            )
        except OSError as fault:
            raise MigrateError(f"--staged needs Git, which could not be started: {fault.strerror}.") from fault
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise MigrateError(
                f"Git could not list the staged files in {self._folder.resolve()} ({cause}). "
                "Use --staged only inside a repository."
            )
        return done.stdout


def _inside(root: Path, file: Path) -> str:
    """Returns the file's path from the root. Git may spell a name that is not ASCII otherwise than the file system."""
    inside = file.relative_to(root)
    return inside.as_posix() if str(inside).isascii() else as_listed(root, inside)


def _variables_without(*names: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in names}


def _spellings(files: Iterable[Path]) -> set[str]:
    """Returns the paths without regard to case and Unicode form, in which Git and the file system may differ."""
    return {folded(str(file)) for file in files}
