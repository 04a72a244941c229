"""The options of a run."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many items are done, and how many there are."""


@dataclass(frozen=True)
class Options:
    """The command's options. What is left out comes from `migrate.toml`, then from the defaults."""

    to: str | None = None
    saved_with: str | None = None
    backends: tuple[str, ...] = ()
    validate: bool = True
    skip: tuple[str, ...] = ()
    strict: bool = False
    use_cache: bool = True
    lines_as_planned: bool = False
    """Whether line numbers refer to the files as the plan leaves them, which suits a run that writes."""
    progress: Progress | None = None
    staged: bool = False
    """Whether to check the next commit too: its models must be in Git's index, and its scripts must lose no value."""
    force: bool = False
    """Whether an upgrade goes ahead without the files that it cannot upgrade, and without an undo record if need be."""
    former_names: bool = False
    """Whether saved values also get the names that `[FormerlySerializedAs]` leads to, on every script."""
