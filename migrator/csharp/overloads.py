"""Chooses among a method's overloads by the types of a call's arguments."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from migrator.csharp.expressions import arguments_of, has_named_argument, parameters_of
from migrator.csharp.syntax import Node

if TYPE_CHECKING:
    from migrator.csharp.uses import Type

_VECTORS = ("Vector2", "Vector3", "Vector4")
_CONVERTS_TO = {
    "bool": ("bool",),
    "int": ("int", "float", "double"),
    "float": ("float", "double"),
    "double": ("double",),
    "Quaternion": ("Quaternion",),
    "[]": ("[]",),
    **dict.fromkeys(_VECTORS, _VECTORS),
}
"""For each of the common types, those among them that take its values without a cast."""


def possible_overloads(call: Node, methods: list[Node], type_of: "Callable[[Node], Type | None]") -> list[Node]:
    """Returns the method that the call runs, or all that it may run if the arguments' types do not decide it.

    `methods` are those that take this many arguments, with the nearest class's first.
    """
    if len(methods) < 2 or has_named_argument(call) or call.part("function").part("name").kind == "generic_name":
        return methods
    given = list(map(type_of, arguments_of(call)))
    taken = {method: list(map(type_of, parameters_of(method))) for method in methods}
    possible = [method for method in methods if all(map(_may_convert, given, taken[method]))]
    # C# prefers any method of a subclass that fits to a better one of its base class.
    exact = (method for method in possible if method.parent == possible[0].parent and taken[method] == given)
    best = next(exact, None) if all(given) else None
    return [best] if best else possible


def _may_convert(given: "Type | None", wanted: "Type | None") -> bool:
    if not given or not wanted or given.declared or wanted.declared:
        return True
    return given.name not in _CONVERTS_TO or wanted.name not in _CONVERTS_TO or wanted.name in _CONVERTS_TO[given.name]
