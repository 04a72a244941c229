"""Describes a class as Unity serializes it: its fields with their types, and its base class."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from migrator.csharp.outline import ClassOutline, Member
from migrator.findings import Location

COMPONENT_BASES = ("MonoBehaviour", "UIBehaviour")
ASSET_BASES = ("ScriptableObject", "StateMachineBehaviour", "PlayableAsset")
_BASES_WITHOUT_FIELDS = ("", "object", "Object", "PlayableBehaviour", *COMPONENT_BASES, *ASSET_BASES)
NUMBERS = {"byte", "sbyte", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}
_BACKING_FIELD = re.compile(r"<(.*)>k__BackingField")


class OtherType(NamedTuple):
    """A type whose fields are not known: a number, an enum, or a class from Unity, a package or a DLL."""

    name: str
    arguments: "tuple[FieldType, ...]" = ()


class ListOf(NamedTuple):
    """An array or a `List`, which Unity saves alike."""

    item: "FieldType"


class Part(NamedTuple):
    """One declaration of a class. A `partial` class has several."""

    path: str
    outline: ClassOutline


@dataclass(frozen=True, eq=False)
class SavedField:
    key: str
    """The name under which it is saved."""
    owner: "SavedClass"
    find_type: "Callable[[], FieldType]"
    former_names: Mapping[str, Location] = field(default_factory=dict)
    """The names in its `[FormerlySerializedAs]` attributes, each with the attribute's place."""
    is_reference: bool = False
    """Whether it has `[SerializeReference]`. It then holds only an ID, and the object's own class is saved with it."""
    member: Member | None = None
    path: str = ""

    @cached_property
    def type(self) -> "FieldType":
        return self.find_type()


@dataclass(frozen=True)
class SavedClass:
    """A class or struct. A generic one equals itself with any other type arguments."""

    assembly: str
    namespace: str
    """For a nested class, this ends with the classes around it."""
    name: str
    arity: int
    find_base: "Callable[[SavedClass], SavedClass | OtherType]" = field(compare=False)
    find_fields: "Callable[[SavedClass], Sequence[SavedField]]" = field(compare=False)
    parts: tuple[Part, ...] = field(default=(), compare=False)
    """It is empty for a class that is not read from the project's scripts."""
    arguments: "Mapping[str, FieldType]" = field(default_factory=dict, compare=False)
    """The types that stand for its type parameters, and for those of the classes around it."""

    @property
    def full_name(self) -> str:
        return f"{self.namespace}.{self.name}".lstrip(".")

    @property
    def paths(self) -> list[str]:
        return [part.path for part in self.parts]

    @property
    def type_parameters(self) -> list[str]:
        return self.parts[0].outline["type_parameters"] if self.parts else []

    @property
    def can_have_fields(self) -> bool:
        """Whether it is a class or a struct. Enums and interfaces are listed too, since they take up a name."""
        return all(part.outline["is_class"] or part.outline["is_struct"] for part in self.parts)

    @property
    def is_abstract(self) -> bool:
        return any(part.outline["is_abstract"] for part in self.parts)

    @cached_property
    def base(self) -> "SavedClass | OtherType":
        return self.find_base(self)

    @cached_property
    def lineage(self) -> "tuple[SavedClass, ...]":
        """The class itself, followed by its ancestors as far as they are known."""
        classes = [self]
        while isinstance(base := classes[-1].base, SavedClass) and base not in classes:
            classes.append(base)
        return tuple(classes)

    @property
    def outside_base(self) -> str:
        """The name of the first base class that is not known, such as MonoBehaviour. It is empty if there is none."""
        return self.lineage[-1].base.name

    @property
    def is_complete(self) -> bool:
        """Whether all of its fields are known, because no base class from a package adds any."""
        return self.outside_base in _BASES_WITHOUT_FIELDS

    @cached_property
    def own_fields(self) -> Sequence[SavedField]:
        return self.find_fields(self)

    @cached_property
    def fields(self) -> dict[str, SavedField]:
        """Its own and its inherited fields, by their keys."""
        return {saved.key: saved for ancestor in reversed(self.lineage) for saved in ancestor.own_fields}

    @cached_property
    def by_former_name(self) -> dict[str, list[SavedField]]:
        fields: dict[str, list[SavedField]] = {}
        for saved in self.fields.values():
            for name in saved.former_names:
                fields.setdefault(name, []).append(saved)
        return fields

    def field_for(self, key: str) -> SavedField | None:
        """Returns the field into which Unity loads a value with this key."""
        return self.fields.get(key) or next(iter(self.by_former_name.get(key, ())), None)

    def members(self) -> Iterator[Member]:
        """Yields its own and its inherited fields and properties, whether or not they are serialized."""
        for ancestor in self.lineage:
            yield from (member for part in ancestor.parts for member in part.outline["members"])

    @property
    def may_have_script(self) -> bool:
        """Whether it is a component or a ScriptableObject, or derives from a package's class that may be one."""
        return self.is_unity_object or not self.is_complete

    @property
    def is_unity_object(self) -> bool:
        """Whether it is known to be a component or a ScriptableObject, which a field only refers to."""
        return self.outside_base in (*COMPONENT_BASES, *ASSET_BASES)


FieldType = SavedClass | ListOf | OtherType


def code_name(key: str) -> str:
    """Returns the name that a field has in C#. For an auto-property's key, that is the name of the property."""
    found = _BACKING_FIELD.fullmatch(key)
    return found[1] if found else key


def may_contain(outer: FieldType, inner: SavedClass) -> bool:
    """Tells whether a value of the outer type may be an object of the inner class, or hold one at any depth."""
    seen, pending = set[SavedClass](), [outer]
    while pending:
        found = pending.pop()
        if isinstance(found, ListOf):
            pending.append(found.item)
        elif isinstance(found, OtherType):
            pending += found.arguments
        elif found is outer or not found.is_unity_object:
            pending += found.arguments.values()
            if found not in seen:
                seen.add(found)
                has_reference = any(saved.is_reference for saved in found.fields.values())
                if inner in found.lineage or (has_reference and not inner.is_unity_object):
                    return True
                pending += (saved.type for saved in found.fields.values())
    return False


def can_load(new: FieldType, old: FieldType) -> bool:
    """Tells whether a field of the new type takes a value of the old one. Two classes are compared field by field."""
    if isinstance(new, ListOf) and isinstance(old, ListOf):
        return can_load(new.item, old.item)
    if isinstance(new, SavedClass) and isinstance(old, SavedClass):
        return new.is_unity_object == old.is_unity_object
    return type_text(new) == type_text(old) or {type_text(new), type_text(old)} <= NUMBERS


def type_text(field_type: FieldType) -> str:
    """Returns a type's name, in a form that is the same for all the ways to spell it."""
    if isinstance(field_type, ListOf):
        return f"{type_text(field_type.item)}[]"
    arguments = field_type.arguments.values() if isinstance(field_type, SavedClass) else field_type.arguments
    return f"{field_type.name}<{', '.join(map(type_text, arguments))}>" if arguments else field_type.name
