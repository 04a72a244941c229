"""Finds an agent's own `Awake` that hides `Agent.Awake`. That is a warning, which some projects treat as an error."""

from collections.abc import Iterator
from functools import partial

from migrator.csharp.edits import ScriptEdit
from migrator.csharp.expressions import body_of, is_declared_here, parameters_of
from migrator.csharp.syntax import Node, Script
from migrator.csharp.uses import Uses
from migrator.project.unity_6.problem import Problem

HIDES_MEMBER = 114
"""The number of the compiler's warning."""
_REASON = "It hides Agent.Awake, and csc.rsp makes that warning an error."


def hiding_awakes(uses: Uses, script: Script) -> Iterator[Problem]:
    """Yields each such method. It becomes an override, unless that would change what runs or who may call it."""
    for name in script.identifiers("Awake"):
        method, owner = name.parent, uses.class_around(name)
        if method.kind != "method_declaration" or not is_declared_here(name) or parameters_of(method):
            continue
        if method.modifiers & {"override", "new"} or not uses.is_a(owner, ["Agent"]):
            continue
        is_plain = method.modifiers <= {"private", "protected", "virtual"} and method.part("returns").text == "void"
        # Unity calls only the nearest Awake, so a call of base.Awake would newly run that of a base class.
        inherits_one = any(other.name == "Awake" for other in uses.members(uses.ancestry(owner)[1], "Awake"))
        if is_plain and not inherits_one and (body := body_of(method)):
            help = "Declare it as `protected override void Awake()`, and call base.Awake() first."
            yield Problem(name, "Awake", help, reason=_REASON, mend=partial(_override, method, body))
        else:
            yield Problem(name, "Awake", "Declare it with `new`.", reason=_REASON, mend=partial(_hide, method))


def _override(method: Node, body: Node, edit: ScriptEdit) -> None:
    edit.describe(method, "Made Awake override Agent.Awake, since warnings are errors in this project")
    returns = method.part("returns")
    edit.splice((method.child("modifier") or returns).start, returns.start, "protected override ")
    edit.insert_first(body, ["base.Awake();"])


def _hide(method: Node, edit: ScriptEdit) -> None:
    edit.describe(method, "Declared Awake with `new`, since warnings are errors in this project")
    later = (word for word in method.children("modifier") if word.text in ("static", "virtual", "abstract", "async"))
    edit.wrap(next(later, method.part("returns")), "new ")
