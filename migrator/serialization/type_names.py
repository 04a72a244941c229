"""Parses the names of types, both as C# spells them and as Unity saves them."""

import re
from typing import NamedTuple

_MAX_LENGTH = 1000
"""A longer name is not parsed, which also limits how deep type arguments can nest."""
_NOT_OF_THE_NAME = re.compile(r"/\*.*?\*/|//[^\n]*|global::|[\s@?]", re.DOTALL)
_SEGMENT = re.compile(r"(\w+)(?:<(.*)>)?")
_SAVED_ARGUMENTS = re.compile(r"([^\[]*)(?:\[(\[.*\])\])?((?:\[\])?)")


class Segment(NamedTuple):
    """One part of a dotted name, with its type arguments."""

    name: str
    arguments: "tuple[TypeName, ...]" = ()


class TypeName(NamedTuple):
    """A type as C# spells it. It has no segments if it is of a kind that Unity never serializes, such as a tuple."""

    segments: tuple[Segment, ...] = ()
    is_array: bool = False


def parse_type(code: str) -> TypeName:
    text = _NOT_OF_THE_NAME.sub("", code) if len(code) <= _MAX_LENGTH else ""
    matches = [_SEGMENT.fullmatch(part) for part in _split(text.removesuffix("[]"), ".")]
    segments = [
        Segment(found[1], tuple(map(parse_type, _split(found[2], ","))) if found[2] else ())
        for found in matches
        if found
    ]
    return TypeName(tuple(segments), text.endswith("[]")) if len(segments) == len(matches) else TypeName()


class SavedType(NamedTuple):
    """A class as Unity names it in a file, for a managed reference or in `m_EditorClassIdentifier`."""

    assembly: str
    namespace: str
    name: str
    """A nested class is `Outer/Inner`. A generic one has its number of type arguments, as in "Box`1"."""
    arguments: "tuple[SavedType, ...]" = ()
    is_array: bool = False

    @property
    def simple_name(self) -> str:
        return self.name.rpartition("/")[2].partition("`")[0]

    def __str__(self) -> str:
        """Returns the full name as C# spells it, without type arguments."""
        return re.sub(r"`\d+", "", f"{self.namespace}.{self.name}".lstrip(".").replace("/", "."))


def saved_type(assembly: str, name: str) -> SavedType:
    """Parses a name with its namespace, such as "Game.Box`1[[Game.Loot, Assembly-CSharp]]"."""
    found = _SAVED_ARGUMENTS.fullmatch(name) if len(name) <= _MAX_LENGTH else None
    if not found:
        return SavedType(assembly, "", name)
    namespace, _, simple = found[1].replace("+", "/").rpartition(".")
    arguments = (_split(argument.strip()[1:-1], ",") for argument in _split(found[2], ",")) if found[2] else ()
    parsed = tuple(saved_type("".join(rest[:1]).strip(), first) for first, *rest in arguments)
    return SavedType(assembly, namespace, simple, parsed, bool(found[3]))


def type_in_override(value: str) -> SavedType | None:
    """Parses the value with which an override gives a managed reference its class, such as "Game Game.Loot"."""
    assembly, _, name = value.partition(" ")
    return saved_type(assembly, name) if name else None


def type_in_identifier(identifier: str) -> SavedType | None:
    """Parses an `m_EditorClassIdentifier`, which is "Assembly::Namespace.Class" or "Assembly:Namespace:Class"."""
    parts = identifier.split(":")
    return saved_type(parts[0], f"{parts[1]}.{parts[2]}".lstrip(".")) if len(parts) == 3 else None


def _split(text: str, separator: str) -> list[str]:
    """Splits at each separator that is not inside brackets."""
    parts, depth, start = [], 0, 0
    for position, character in enumerate(text):
        depth += (character in "<[(") - (character in ">])")
        if character == separator and not depth:
            parts.append(text[start:position])
            start = position + 1
    return [*parts, text[start:]]
