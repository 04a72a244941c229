"""Reads the calls that UnityEvents have saved, such as those in a button's On Click."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import Override
from migrator.unity.prefabs.saved_value import SavedValue, keys_of, value_at
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.search import Search
from migrator.unity.text.values import Keys, as_reference

_METHOD, _TARGET = "m_MethodName", "m_Target"
_CALL = Search(_METHOD.encode(), rb"(?:'?\s+value)?: (\w+)")
_OWN_CALL = re.compile(rf"\n +{_METHOD}: \w".encode())


class SavedCall(NamedTuple):
    name: SavedValue
    """Where the method's name is saved."""
    target: UnityObject | None
    is_last: bool
    """Whether no other call of the same event is saved after it."""

    @property
    def method(self) -> str:
        return str(self.name.value)

    @property
    def holder(self) -> UnityObject:
        return self.name.holder

    @property
    def event(self) -> str:
        """The holder's field that is the event, or that has it."""
        return str(self.name.keys[0])


def called_methods(content: bytes) -> str:
    """Returns the names of the methods that an asset's UnityEvents call, with spaces between them."""
    return " ".join(sorted({found[1].decode() for found in _CALL.finditer(content)}))


def saved_calls(file: LoadedPrefab) -> Iterator[SavedCall]:
    """Yields the calls whose method this file names, in its own objects or in overrides."""
    for document, _ in file.asset.matching(_OWN_CALL):
        for keys, call in _calls_in(document.fields):
            name = SavedValue(file.object(document), (*keys, _METHOD), call[_METHOD])
            yield SavedCall(name, file.find(as_reference(call.get(_TARGET)).file_id), _is_last(name))
    for instance in file.instances:
        for override in (override for override in instance.overrides if override.path.endswith(f".{_METHOD}")):
            if holder := file.find_in(instance, override.target.file_id):
                name = SavedValue(holder, keys_of(override.path), override.value, override)
                yield SavedCall(name, _overridden_target(holder, override), _is_last(name))


def _calls_in(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, dict[str, Any]]]:
    if isinstance(value, dict) and isinstance(value.get(_METHOD), str):
        yield keys, value
    elif not isinstance(value, str):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in entries:
            yield from _calls_in(item, (*keys, key))


def _is_last(name: SavedValue) -> bool:
    """Tells whether the list of calls has no item after the one with this method name."""
    match name.keys:
        case [*calls, int(position), _]:
            return value_at(name.holder.fields, (*calls, position + 1)) is None
    return True


def _overridden_target(holder: UnityObject, name: Override) -> UnityObject | None:
    """Returns the object that an overridden call is made on, from an override too or else from the prefab."""
    path = name.path.removesuffix(_METHOD) + _TARGET
    if overrides := holder.overrides_of(path):
        prefab, override = overrides[-1]
        return prefab.find(override.reference.file_id)
    return holder.prefab.find(as_reference(value_at(holder.document.fields, keys_of(path))).file_id)
