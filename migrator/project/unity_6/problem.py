"""Describes one place in a script that an editor does not compile."""

from collections.abc import Callable
from typing import NamedTuple

from migrator.csharp.edits import ScriptEdit
from migrator.csharp.syntax import Node
from migrator.mlagents.editors import UNITY_6


class Problem(NamedTuple):
    node: Node
    subject: str
    """The name or the construct that does not compile, as messages show it."""
    help: str
    since: str = UNITY_6
    """The first editor that does not compile it. It is empty for a name that is only obsolete."""
    reason: str = ""
    """A sentence that says why, where the subject has not simply been removed."""
    mend: Callable[[ScriptEdit], None] | None = None
    is_certain: bool = True
    """False if the name may also belong to a package or a DLL, whose types are not known."""
