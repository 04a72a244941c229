"""Tells whether a prefab leaves one of its components' fields to the scenes and prefabs that use it."""

from collections.abc import Iterator
from itertools import chain

from migrator.agents.parts import ComponentId, id_of
from migrator.mlagents.layouts import Layout
from migrator.project.context import Context
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import overridden_keys
from migrator.unity.text.asset import AssetError


class InstanceOverrides:
    """The project's overrides of one field. A prefab is not at fault for a value that its instances replace."""

    def __init__(self, context: Context, layout: Layout, field_path: str) -> None:
        self._files, self._layout, self._field_path = context.files, layout, field_path
        self._keys = set(layout[field_path.partition(".")[0]].names)
        self._overridden_in: dict[str, set[tuple[str, ComponentId]]] = {}
        self._reached: dict[str, set[ComponentId]] = {}

    def reach(self, prefab: str, component: ComponentId) -> bool:
        """Tells whether any instance of the prefab overrides the field on this very component."""
        if prefab not in self._reached:
            project = self._files.project
            overridden = chain.from_iterable(map(self._overridden_by, project.dependents([prefab], project.assets)))
            self._reached[prefab] = {component for path, component in overridden if path == prefab}
        return component in self._reached[prefab]

    def _overridden_by(self, path: str) -> set[tuple[str, ComponentId]]:
        if path not in self._overridden_in:
            try:
                self._overridden_in[path] = set(self._overridden(path))
            except AssetError:  # The check of that file reports it.
                self._overridden_in[path] = set()
        return self._overridden_in[path]

    def _overridden(self, path: str) -> Iterator[tuple[str, ComponentId]]:
        """Yields each component whose field the file overrides, once with each prefab that it comes through."""
        asset = self._files.asset(path)
        if self._keys.isdisjoint(overridden_keys(asset)):
            return
        file = LoadedPrefab(self._files, asset)
        for instance in file.instances:
            for source_id in instance.targets_of(self._keys):
                paths = (self._layout.latest_path(override.path) for override in instance.overrides_of(source_id))
                if self._field_path in paths and (component := file.find_in(instance, source_id)):
                    yield from ((prefab.asset.path, id_of(component)) for prefab in component.prefab.chain())
