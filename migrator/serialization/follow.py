"""Follows a class down through saved values and along property paths, and tells the class that each key is in."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from migrator.serialization.classes import SavedClasses
from migrator.serialization.places import Doubt, Step
from migrator.serialization.saved_class import FieldType, ListOf, OtherType, SavedClass, SavedField, type_text
from migrator.serialization.type_names import SavedType, saved_type, type_in_override
from migrator.unity.prefabs.saved_value import value_at
from migrator.unity.text.values import Block, Flow
from migrator.unity.text.yaml_parse import REPEATED

FieldFinder = Callable[[SavedClass, str], SavedField | None]
"""Returns the field of a class that a key belongs to. The key may be one of its earlier names."""
Holder = SavedClass | Doubt | None
"""What is known of an object: its class, why that cannot be told, or None if it is of no interest."""
Address = tuple[str | int, ...]

_EDITOR_KEYS = frozenset(
    (
        *("m_ObjectHideFlags", "m_CorrespondingSourceObject", "m_PrefabInstance", "m_PrefabAsset", "m_GameObject"),
        *("m_PrefabParentObject", "m_PrefabInternal", "m_Enabled", "m_EditorHideFlags", "m_Script", "m_Name"),
        "m_EditorClassIdentifier",
    )
)
_MANAGED_REFERENCE = re.compile(r"managedReferences\[(?P<reference>-?\d+)\]")
_PATH_PART = re.compile(rf"{_MANAGED_REFERENCE.pattern}|Array\.(?:data\[(?P<index>\d{{1,9}})\]|(?P<size>size)$)|[^.]+")


class Entry(NamedTuple):
    """One key of a block."""

    step: Step
    start: int
    """The offset of the key in the text that the block was parsed from."""
    value: Any
    address: Address


class Follower:
    def __init__(self, classes: SavedClasses, field_for: FieldFinder = SavedClass.field_for) -> None:
        self.classes, self.field_for = classes, field_for

    def blocks(self, fields: Block, holder: Holder, skipped: Iterable[str] = ()) -> Iterator[list[Entry]]:
        """Yields the keys of a component, those of each object inside it, and those of its managed references."""
        registry = next((key for key, value in fields.items() if _is_registry(key, value)), "")
        yield from self._within(fields, holder, (), {*_EDITOR_KEYS, *skipped, registry})
        for reference_id, saved, data in managed_objects(fields):
            yield from self._within(data, self._holder_of(saved), (reference_id,))

    def _within(
        self, value: Any, held: Holder | FieldType, address: Address, skipped: Collection[str] = ()
    ) -> Iterator[list[Entry]]:
        if isinstance(value, list):
            item_type = held.item if isinstance(held, ListOf) else held
            for index, item in enumerate(value):
                yield from self._within(item, item_type, (*address, index))
        elif isinstance(value, Block) and (holder := _as_holder(held)):
            keys = [key for key in value if key not in skipped]
            entries = []
            for (key, item), start in zip(value.items(), value.starts, strict=True):
                if key not in skipped:
                    step, saved = self._step(holder, key.partition(REPEATED)[0], keys)
                    entries.append(Entry(step, start, item, (*address, saved.key if saved else step.key)))
                    if not isinstance(item, str | Flow) and not (saved and saved.is_reference):
                        yield from self._within(item, _inside(step, saved), entries[-1].address)
            yield entries

    def path(self, path: str, holder: Holder, references: "References") -> tuple[tuple[Step, ...], Address]:
        """Returns the steps of a property path, and the path with the name that each field has today."""
        steps, address = list[Step](), list[str]()
        held: Holder | FieldType = holder
        value: Any = references.fields
        is_reference = False
        position = 0
        while part := _part_at(path, position, is_field=isinstance(held, SavedClass)):
            key, saved, step, position = part[0], None, None, part.end() + 1
            if part["reference"]:
                held, value = self._managed(references, part["reference"])
            elif part["index"]:
                held = held.item if isinstance(held, ListOf) else held
                value = value_at(value, (int(part["index"]),))
            elif not part["size"] and (steps or key not in _EDITOR_KEYS):
                if is_reference:  # Before Unity 2021.2, a path leads through the field that holds the reference.
                    held, value = self._managed(references, references.id_at(path[: part.start() - 1], value))
                step, saved = self._step_of_path(_as_holder(held), key, value)
                value = self._value_of(value, step, saved)
                held, is_reference = _inside(step, saved), bool(saved and saved.is_reference)
            steps.append(step or Step(key))
            address.append(saved.key if saved else key)
        return tuple(steps), tuple(address)

    def _step(self, holder: SavedClass | Doubt, key: str, keys: list[str]) -> tuple[Step, SavedField | None]:
        """Returns the step to a key, and the key's field. `keys` are all that the object has."""
        if isinstance(holder, Doubt):
            return Step(key, doubt=holder if holder.keys is None else holder._replace(keys=keys)), None
        saved = self.field_for(holder, key)
        if saved or holder.is_complete:
            return Step(key, holder), saved
        unexplained = [other for other in keys if other not in holder.fields]
        return Step(key, holder, Doubt(f"the base class {holder.outside_base} is not known", unexplained)), None

    def _step_of_path(self, holder: Holder, key: str, value: Any) -> tuple[Step, SavedField | None]:
        if holder is None:
            return Step(key), None
        keys = [other for other in value if other not in _EDITOR_KEYS] if isinstance(value, Block) else []
        return self._step(holder, key, keys)

    def _value_of(self, block: Any, step: Step, saved: SavedField | None) -> Any:
        """Returns the value that a step of an override leads to in its source, which may use another of its names."""
        if not isinstance(block, Block):
            return None
        if step.key in block or not (step.owner and saved):
            return block.get(step.key)
        return next((value for key, value in block.items() if self.field_for(step.owner, key) is saved), None)

    def _managed(self, references: "References", reference_id: str) -> tuple[Holder, Any]:
        """Returns the class and the saved values of a managed reference."""
        if reference_id in references.objects:
            saved, data = references.objects[reference_id]
            return self._holder_of(saved), data
        return references.doubt and references.doubt._replace(is_of_script=False), None

    def _holder_of(self, saved: SavedType) -> Holder:
        return self.classes.of_saved_type(saved) or Doubt(f"{saved.assembly} has no script with the class {saved}", ())


class References:
    """The managed references of one component, as its saved fields and its overrides define them.

    `doubt` stands for an ID that they do not define. Without it, a path with such an ID is taken for a leftover.
    """

    def __init__(
        self, fields: Block | None, overrides: Iterable[tuple[str, str]] = (), doubt: Doubt | None = None
    ) -> None:
        self.fields, self.doubt = fields, doubt
        self.objects = {key: (saved, data) for key, saved, data in managed_objects(fields or Block())}
        self._ids: dict[str, str] = {}
        for path, value in overrides:
            managed = _MANAGED_REFERENCE.fullmatch(path)
            if saved := type_in_override(value):
                self.objects[managed[1] if managed else path] = saved, None
            self._ids[path] = path if saved else value

    def id_at(self, path: str, saved_value: Any) -> str:
        """Returns the ID of the object that a `[SerializeReference]` field holds."""
        block = saved_value if isinstance(saved_value, dict) else {}
        return self._ids.get(path) or str(block.get("rid", block.get("id")))


def managed_objects(fields: Block) -> Iterator[tuple[str, SavedType, Any]]:
    """Yields the ID, the class and the values of each object in a component's `[SerializeReference]` fields."""
    registry = next((value for key, value in fields.items() if _is_registry(key, value)), Block())
    if isinstance(listed := registry.get("RefIds"), list):
        entries = [(str(entry.get("rid")), entry) for entry in listed if isinstance(entry, Block)]
    else:
        entries = [(str(int(key, 16)), entry) for key, entry in registry.items() if re.fullmatch("[0-9A-F]{8}", key)]
    for reference_id, entry in entries:
        if isinstance(entry, Block) and (saved := type_in_registry(entry.get("type"))):
            yield reference_id, saved, entry.get("data")


def type_in_registry(value: Any) -> SavedType | None:
    """Reads a value such as `{class: Loot, ns: Game, asm: Assembly-CSharp}`. A null reference has no class."""
    if not isinstance(value, dict) or not value.get("class"):
        return None
    return saved_type(str(value.get("asm", "")), f"{value.get('ns', '')}.{value['class']}".lstrip("."))


def script_keys(keys: Iterable[str]) -> list[str]:
    """Returns those of a component's keys that come from its script, and not from Unity."""
    return [key for key in keys if key not in _EDITOR_KEYS and key != "references"]


def _is_registry(key: str, value: Any) -> bool:
    if not key.startswith("references") or not isinstance(value, Block):
        return False
    return "version" in value and ("RefIds" in value or "00000000" in value or len(value) == 1)


def _part_at(path: str, position: int, is_field: bool) -> re.Match[str] | None:
    """Returns the next part of a property path. In a class, `Array` can only be the name of a field."""
    end = path.find(".", position) if is_field else -1
    return _PATH_PART.match(path, position, len(path) if end < 0 else end)


def _inside(step: Step, saved: SavedField | None) -> Holder | FieldType:
    """Returns what is known of the value under a key. Nothing is, if the class has no such field any more."""
    if saved:
        return saved.type
    return step.doubt._replace(is_of_script=False) if step.doubt else None


def _as_holder(held: Holder | FieldType) -> Holder:
    if isinstance(held, OtherType):
        by_value = [one for one in held.arguments if not (isinstance(one, SavedClass) and one.is_unity_object)]
        return Doubt(f"the type {type_text(held)} is not known", (), by_value)
    return None if isinstance(held, ListOf) else held
