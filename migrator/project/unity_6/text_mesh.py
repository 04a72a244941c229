"""Finds the code that takes TextMesh Pro's `uvs0` for a `Vector2[]`. In Unity 6 it is a `Vector4[]`."""

from collections.abc import Iterator
from functools import partial

from migrator.csharp.edits import ScriptEdit
from migrator.csharp.expressions import (
    access_of,
    indexing_of,
    is_declared_here,
    member_taken,
    receiver_of,
    value_of,
    variable_given,
)
from migrator.csharp.syntax import Node, Script
from migrator.csharp.uses import Uses
from migrator.project.unity_6.problem import Problem

_FIELD = "uvs0"
_REASON = "TextMesh Pro's uvs0 is a Vector4[] now."


def narrow_uvs(uses: Uses, script: Script) -> Iterator[Problem]:
    """Yields each variable that has to become a `Vector4[]`, and each place that gives the array to `Mesh.uv`."""
    if uses.scripts.declares("TMP_MeshInfo"):  # The project has a copy of TextMesh Pro, which stays as it is.
        return
    pending = [access_of(name) for name in script.identifiers(_FIELD) if _is_the_field(uses, name)]
    seen = set[Node]()
    while pending:
        array = pending.pop()
        variable = variable_given(array)
        declarations = uses.declarations(variable) if variable and not is_declared_here(variable) else []
        declaration = variable.parent if variable and is_declared_here(variable) else next(iter(declarations), None)
        if variable and variable.name == "uv" and not declaration and receiver_of(access_of(variable)):
            help = "Call SetUVs(0, ...) on the mesh."
            yield Problem(variable, "Mesh.uv", help, reason=_REASON, mend=partial(_set_uvs, variable, array))
        elif declaration and declaration not in seen:
            seen.add(declaration)
            others = _uses_of(uses, declaration)
            if element := _vector_2_of(declaration):
                is_safe = _can_be_widened(uses, declaration, others)
                mend = partial(_widen, element) if is_safe else None
                yield Problem(element, "Vector2[]", "Make it a Vector4[].", reason=_REASON, mend=mend)
            pending += others
        elif problem := _mixed_with_vector_2(uses, array):
            yield problem


def _is_the_field(uses: Uses, name: Node) -> bool:
    return name.name == _FIELD and bool(receiver_of(access_of(name))) and not uses.declarations(name)


def _uses_of(uses: Uses, declaration: Node) -> list[Node]:
    names = (name for name in declaration.script.identifiers(declaration.name) if not is_declared_here(name))
    return [access_of(name) for name in names if declaration in uses.declarations(name)]


def _vector_2_of(declaration: Node) -> Node | None:
    """Returns the `Vector2` in the declaration of a `Vector2[]`."""
    written = (declaration.parent if declaration.kind == "variable_declarator" else declaration).field("type")
    element = written.part("type").part("name") if written and written.kind == "array_type" else None
    return element if element and element.name == "Vector2" else None


def _can_be_widened(uses: Uses, declaration: Node, others: list[Node]) -> bool:
    """Tells whether a variable only ever holds `uvs0`, and is only indexed, counted or given to a mesh."""
    shared = declaration.parent.children("variable_declarator")
    is_private = not declaration.parent.parent.modifiers & {"public", "protected", "internal"}
    if shared != [declaration] or not is_private:
        return False
    values = [value_of(declaration)]
    for use in others:
        given = variable_given(use)
        if use.parent.kind == "assignment_expression" and use.parent.field("left") == use:
            values.append(use.parent.field("right"))
        elif not (indexing_of(use) or member_taken(use) == "Length" or (given and given.name == "uv")):
            return False
    return all(value.text == "null" or _is_the_field(uses, value.part("name")) for value in values if value)


def _mixed_with_vector_2(uses: Uses, array: Node) -> Problem | None:
    """Returns a problem if the array is given a `Vector2[]`, or an element is added to a `Vector2` or the reverse."""
    element = indexing_of(array)
    operation = (element or array).parent
    if operation.kind not in ("binary_expression", "assignment_expression"):
        return None
    left, right = operation.part("left"), operation.part("right")
    other = uses.type_of(right if left.contains(array) else left)
    if element:
        is_mixed = other is not None and other.name == "Vector2" and bool(operation.children("+", "-", "+=", "-="))
    else:
        is_new = array.name == _FIELD and right.kind == "array_creation_expression"
        is_mixed = is_new and other is not None and other.element is not None and other.element.name == "Vector2"
    return Problem(operation, "Vector2", "Use Vector4 here.", reason=_REASON) if is_mixed else None


def _widen(element: Node, edit: ScriptEdit) -> None:
    edit.describe(element, "Made the array a Vector4[], as TextMesh Pro's uvs0 is in Unity 6")
    edit.replace(element, "Vector4")


def _set_uvs(name: Node, array: Node, edit: ScriptEdit) -> None:
    edit.describe(name, "Replaced Mesh.uv with SetUVs, which takes TextMesh Pro's Vector4[]")
    edit.splice(name.start, array.start, "SetUVs(0, ")
    edit.splice(array.end, array.end, ")")
