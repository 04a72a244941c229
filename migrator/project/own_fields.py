"""Finds the values that prefabs and scenes have saved in the team's own fields of a given type."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from migrator.csharp.classes import ScriptClass
from migrator.project.context import Context
from migrator.project.sdk_copy import own_scripts
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.saved_value import SavedValue, keys_of
from migrator.unity.text.values import Keys

_ELEMENT = re.compile(r"(?:[\w.]*List<)?([\w.]+)")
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
        for document in map(file.asset.document_at, file.asset.offsets_of_scripts(lambda g: bool(self._paths_of(g)))):
            for path in sorted(self._paths_of(document.script)):
                for keys, value in _values_along(document.fields, path):
                    yield SavedValue(file.object(document), keys, value)
        for instance in file.instances:
            for source_id in instance.targets_of({key for key in instance.keys if key not in ("m_Name", "m_IsActive")}):
                if (holder := file.find_in(instance, source_id)) and (paths := self._paths_of(holder.document.script)):
                    for override in instance.overrides_of(source_id):
                        keys = keys_of(override.path)
                        if tuple(key for key in keys if isinstance(key, str)) in paths:
                            value = override.value or override.reference.as_value()
                            yield SavedValue(holder, keys, value, override)

    def _paths_in_script(self, guid: str) -> set[FieldPath]:
        return {path for own in self._context.script_types.own_classes(guid) for path in self._paths_in(own, 0)}

    def _paths_in_class(self, own: ScriptClass, depth: int) -> set[FieldPath]:
        paths = set[FieldPath]()
        for member in own.members:
            if member["saved_as"] and (element := _ELEMENT.match(member["type"])):
                inner = self._context.script_types.scripts.find(element[1], own.full_name, own.usings)
                if element[1].rpartition(".")[2] in self._types and (not inner or "MLAgents" in inner.namespace):
                    paths.add((member["saved_as"],))
                elif inner and depth < _MAX_DEPTH and not inner.base.endswith(("MonoBehaviour", "ScriptableObject")):
                    paths.update((member["saved_as"], *path) for path in self._paths_in(inner, depth + 1))
        return paths


def _values_along(value: Any, path: FieldPath, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _values_along(item, path, (*keys, position))
    elif not path:
        yield keys, value
    elif isinstance(value, dict) and path[0] in value:
        yield from _values_along(value[path[0]], path[1:], (*keys, path[0]))
