"""Describes one step of the C# rewrite."""

from collections.abc import Callable
from typing import NamedTuple

from migrator.mlagents.editors import Editor
from migrator.mlagents.releases import Release
from migrator.rules.csharp_api.rewrite import Rewrite


class Step(NamedTuple):
    name: str
    run: Callable[[Rewrite], None]
    follows: tuple[str, ...] = ()
    """The names of the steps whose result it builds on, or that must see the code before it does."""
    since: str = "1.0"
    """The first target release that needs it."""
    since_editor: str = ""
    """The first Unity version that needs it. It runs if the target needs such an editor, or the project has one."""
    words: tuple[str, ...] = ()
    """The words of which a script must have one for this step to see it.

    Without any, the step sees the scripts that may use ML-Agents.
    """

    def is_due(self, target: Release, editor: Editor | None) -> bool:
        editors = [Editor(target.min_unity), *filter(None, [editor])]
        is_editor_due = not self.since_editor or any(one.since(self.since_editor) for one in editors)
        return target.since(self.since) and is_editor_due
