"""Recognizes the tests for an object's tag. Of several for the same object, at most one holds."""

import re
from collections.abc import Iterator

from migrator.csharp.expressions import FUNCTIONS, operator_of, parameters_of, without_brackets
from migrator.csharp.syntax import Node

_TEST = re.compile(r"""(\w+(?:\.\w+)*?)(?:\.gameObject)?\.(?:CompareTag\(|tag\.Equals\(|tag==)("\w+")\)?""")
_NAMES_A_TAG = re.compile(rb"[Tt]ag")
_TAG_CHANGE = re.compile(r"\btag\s*=[^=]")


def tags_known_at(place: Node) -> dict[str, str]:
    """Returns the tags that the function's parameters must have for the place to run."""
    function = place.enclosing(*FUNCTIONS)
    parameters = {parameter.name for parameter in parameters_of(function)} if function else set()
    if function is None or not parameters or not _NAMES_A_TAG.search(place.script.source, function.start, place.start):
        return {}
    guards = (around for around in place.ancestors() if around.kind == "if_statement" and function.contains(around))
    known = {
        subject: tag
        for guard in guards
        if guard.part("consequence").contains(place)
        for subject, tag in _tags_needed(guard.part("condition"))
        if subject.partition(".")[0] in parameters
    }
    return {} if known and _TAG_CHANGE.search(function.text) else known


def is_for_another_tag(statement: Node, known: dict[str, str]) -> bool:
    """Tells whether this is an `if` of which no arm can run for objects with these tags."""
    arm: Node | None = statement
    while arm and arm.kind == "if_statement":
        if all(known.get(subject, tag) == tag for subject, tag in _tags_needed(arm.part("condition"))):
            return False
        arm = arm.field("alternative")
    return arm is None


def _tags_needed(condition: Node) -> Iterator[tuple[str, str]]:
    """Yields each object that must have a certain tag for the condition to hold, with that tag."""
    pending = [condition]
    while pending:
        part = without_brackets(pending.pop())
        if operator_of(part) == "&&":
            pending += part.children()
        elif found := _TEST.fullmatch("".join(part.text.split())):
            yield found[1], found[2]
