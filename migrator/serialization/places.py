"""Describes the places in a file at which Unity has saved the name of a field."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, Literal, NamedTuple

from migrator.findings import Location
from migrator.serialization.saved_class import FieldType, SavedClass
from migrator.unity.text.values import Block

Kind = Literal["value", "override", "preset", "curve", "default reference"]
Span = tuple[int, int]
"""The offsets in a file at which some text starts and ends."""


class Doubt(NamedTuple):
    """The reason why it cannot be told which class a field belongs to."""

    cause: str
    """The end of a sentence, such as "its script is missing"."""
    keys: Collection[str] | None = None
    """The keys that are saved with the field, which hint at its class. It is None if it could be any class."""
    type_arguments: Sequence[FieldType] = ()
    """The types that an unknown generic class is given, and may therefore hold."""
    is_of_script: bool = False
    """Whether the object is known to be a component or a ScriptableObject, and not a value inside one."""


class Step(NamedTuple):
    """A key, or one part of a property path."""

    key: str
    owner: SavedClass | None = None
    """The class of the object that the key is saved in. It is None if that is not known, or if this is no key."""
    doubt: Doubt | None = None


class Place(NamedTuple):
    """A key or a property path in a file. A key has one step, and a path has one for each of its parts."""

    kind: Kind
    where: Location
    span: Span
    steps: tuple[Step, ...]
    value: Any
    """A curve has only its line here, so that no two curves are taken for the same."""
    address: Hashable
    """It identifies the value within its file, and stays the same when a field on the way to it is renamed."""
    entry: Span | None = None
    """The whole entry of an override."""
    checksums: tuple[Span, ...] = ()
    """Each place at which an animation clip repeats the path as a CRC-32."""

    @property
    def path(self) -> str:
        return ".".join(step.key for step in self.steps)


class Group(NamedTuple):
    """Places among which no name may occur twice, such as the keys of one object or its overrides in one instance."""

    places: Sequence[Place]
    script: str = ""
    """The GUID of the script that they are saved for, where that is known."""
    component: Block | None = None
    """The saved fields of the component or ScriptableObject, where they are at hand."""
