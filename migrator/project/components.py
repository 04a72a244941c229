"""Reads an ML-Agents component's values as Unity loads them, whichever release's field names the files use."""

from functools import cached_property
from typing import Any

from migrator.findings import Location
from migrator.mlagents.layouts import Layout, is_in
from migrator.mlagents.releases import Release
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import Override, with_overrides
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import bad_values_at
from migrator.unity.text.values import BadValueError, Block, as_block, as_int, as_reference, editable_copy


class ComponentValues:
    """The values of one ML-Agents component, with defaults and prefab overrides applied.

    A field is addressed by its name in the latest release, with dots between the levels, as in
    `m_BrainParameters.VectorObservationSize`.
    """

    def __init__(
        self, component: UnityObject, layout: Layout, release: Release, overridden: set[Location] | None = None
    ) -> None:
        """`overridden` is a set to which `places` adds each location that is an override."""
        self.component, self.layout, self.release = component, layout, release
        self.overridden = set() if overridden is None else overridden

    @cached_property
    def overrides(self) -> list[tuple[LoadedPrefab, Override]]:
        """The overrides that take effect, in order. If a file overrides a field under two names, the latest wins."""
        if not self.component.overrides:
            return []
        live = [pair for pair in self.component.overrides if not self.is_dead(pair[1])]
        spelled = {(prefab, override.path) for prefab, override in live}
        return [
            (prefab, override)
            for prefab, override in live
            if (latest := self.layout.latest_path(override.path)) == override.path or (prefab, latest) not in spelled
        ]

    def is_dead(self, override: Override) -> bool:
        """Tells whether Unity ignores the override, because its field was renamed without `[FormerlySerializedAs]`."""
        known = self.layout.by_any_name.get(override.path)
        return bool(
            known
            and known.lacks_formerly_serialized_as
            and override.path != known.name
            and known.name in self.component.document.script_fields
        )

    @cached_property
    def fields(self) -> Block:
        """Every field with its default or its value after overrides. The caller must not change it."""
        written = latest_fields(self.component.document.script_fields, self.layout)
        overrides = [override for _, override in self.overrides]
        return with_overrides(written, overrides, self.layout.latest_path) if overrides else written

    def release_has(self, name: str) -> bool:
        return name in self.layout.by_any_name and is_in(self.layout[name], self.release)

    def get(self, path: str) -> Any:
        value: Any = self.fields
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def number(self, path: str) -> int:
        try:
            return as_int(self.get(path))
        except BadValueError:
            with bad_values_at(lambda: self.set_at(path)):
                raise

    def is_on(self, path: str) -> bool:
        return self.release_has(path.partition(".")[0]) and self.number(path) != 0

    def text(self, path: str) -> str:
        return value if isinstance(value := self.get(path), str) else ""

    def overrides_of(self, path: str) -> list[tuple[LoadedPrefab, Override]]:
        """Returns the overrides of a path, or of anything inside it."""
        start = f"{path}."
        return [pair for latest, pair in self._with_latest_paths if latest.startswith(start)]

    @cached_property
    def _with_latest_paths(self) -> list[tuple[str, tuple[LoadedPrefab, Override]]]:
        return [(f"{self.layout.latest_path(pair[1].path)}.", pair) for pair in self.overrides]

    def set_at(self, path: str) -> Location:
        """Returns the location of the field's last override, or else that of the field itself."""
        overrides = self.overrides_of(path)
        return overrides[-1][1].location() if overrides else self.component.document.location(*path.split("."))

    def places(self, *paths: str) -> tuple[Location, ...]:
        """Returns the locations at which these fields are set, without duplicates."""
        places = [self.set_at(path) for path in paths]
        self.overridden.update(place for place, path in zip(places, paths, strict=True) if self.overrides_of(path))
        return tuple(dict.fromkeys(places))

    def follow(self, path: str) -> UnityObject | None:
        """Returns the object that a field refers to, or None if it is not in the same prefab or scene."""
        reference, overrides = as_reference(self.get(path)), self.overrides_of(path)
        prefab = overrides[-1][0] if overrides else self.component.prefab
        return None if reference.guid else prefab.find(reference.file_id)


def latest_fields(written: Block, layout: Layout) -> Block:
    """Returns a copy of the layout's fields under their latest names, with defaults for those that the file lacks."""
    fields = Block()
    for known in layout.fields:
        key = known.key_in(written)
        if known.inner:
            fields[known.name] = latest_fields(as_block(written[key] if key else None), known.inner)
        elif key or known.default is not None:
            fields[known.name] = editable_copy(written[key] if key else known.default)
    return fields
