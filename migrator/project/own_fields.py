"""Finds the values that prefabs and scenes have saved in the team's own fields of a given type."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.serialization.saved_class import ListOf, SavedClass
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.saved_value import SavedValue, keys_of
from migrator.unity.text.values import Keys

_MAX_DEPTH = 7
"""How deeply Unity serializes classes within classes."""

FieldPath = tuple[str, ...]


class OwnFields:
    """The fields of these types, also in arrays, lists and serializable classes."""

    def __init__(self, context: Context, *type_names: str) -> None:
        self._context, self._types = context, type_names
        self._paths_of = cache(self._paths_in_script)
        self._paths_in = cache(self._paths_in_class)

    @cached_property
    def may_exist(self) -> bool:
        """Whether any of the team's scripts names one of the types."""
        files, scripts = self._context.files, self._context.script_types.scripts
        sources = (scripts.script(path).source for path in own_scripts(files, files.with_suffix(".cs")))
        return any(name.encode() in source for source in sources for name in self._types)

    def saved_in(self, file: LoadedPrefab) -> Iterator[SavedValue]:
        """Yields the values that this file itself sets. An array of numbers is one value."""
        if not self.may_exist:
            return
        offsets = file.asset.offsets_of_scripts(lambda guid: bool(self._paths_of(guid)))
        for document in map(file.asset.document_at, offsets):
            for path in sorted(self._paths_of(document.script)):
                for keys, value in _values_along(document.fields, path):
                    yield SavedValue(file.object(document), keys, value)
        for instance in file.instances:
            for source_id in instance.targets_of(instance.keys - {"m_Name", "m_IsActive"}):
                if (holder := file.find_in(instance, source_id)) and (paths := self._paths_of(holder.document.script)):
                    for override in instance.overrides_of(source_id):
                        keys = keys_of(override.path)
                        if tuple(key for key in keys if isinstance(key, str)) in paths:
                            value = override.value or override.reference.as_value()
                            yield SavedValue(holder, keys, value, override)

    def _paths_in_script(self, guid: str) -> set[FieldPath]:
        own = self._context.classes.of_script(guid)
        return self._paths_in(own, 0) if own else set()

    def _paths_in_class(self, own: SavedClass, depth: int) -> set[FieldPath]:
        paths = set[FieldPath]()
        for saved in (saved for saved in own.fields.values() if saved.member and not saved.is_reference):
            held = saved.type.item if isinstance(saved.type, ListOf) else saved.type
            keys = (saved.key, *saved.former_names)
            if not isinstance(held, ListOf) and held.name in self._package_types:
                paths.update((key,) for key in keys)
            elif isinstance(held, SavedClass) and not held.is_unity_object and depth < _MAX_DEPTH:
                paths.update((key, *path) for key in keys for path in self._paths_in(held, depth + 1))
        return paths

    @cached_property
    def _package_types(self) -> set[str]:
        """The names of the types, without any that the team has given to a type of its own."""
        outlines_named = self._context.script_types.scripts.outlines_named
        return {name for name in self._types if all("MLAgents" in one["namespace"] for _, one in outlines_named(name))}


def _values_along(value: Any, path: FieldPath, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _values_along(item, path, (*keys, position))
    elif not path:
        yield keys, value
    elif isinstance(value, dict) and path[0] in value:
        yield from _values_along(value[path[0]], path[1:], (*keys, path[0]))
