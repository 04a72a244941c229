"""Tells from a file's list of scripts which GameObjects may have a kind of component, since most have none."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from migrator.unity.prefabs.hierarchy import LoadedPrefab, UnityObject
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.text.asset import Asset, AssetError


class _Places(NamedTuple):
    """These are the file IDs of the places in one file that may lead to a component of the kind."""

    holders: set[int]
    above_holders: set[int]
    added_to: set[int]
    """The prefab instances to which the file adds such a component, or a child that leads to one."""


class ComponentSearch:
    """It may name a GameObject that turns out to have no such component, but it misses none that has one.

    That rests on the stripped object that Unity writes wherever a file adds something to a prefab instance.
    """

    def __init__(self, offsets_in: Callable[[Asset], Iterable[int]]) -> None:
        """`offsets_in` gives an offset into each possible component. Each file keeps its answers for that function."""
        self._offsets_in = offsets_in
        self._is_added_to: dict[LoadedPrefab, bool] = {}

    def within(self, owner: UnityObject, active_only: bool = True) -> Iterable[UnityObject]:
        """Yields those of `owner.descendants` that may have such a component."""
        return filter(self.may_include, owner.descendants(active_only, self.may_lie_below))

    def may_include(self, game_object: UnityObject) -> bool:
        holders = self._places(game_object.prefab).holders
        return game_object.document.file_id in holders or self._may_have_more(game_object)

    def may_lie_below(self, game_object: UnityObject) -> bool:
        above_holders = self._places(game_object.prefab).above_holders
        return game_object.document.file_id in above_holders or self._may_have_more(game_object)

    def _may_have_more(self, game_object: UnityObject) -> bool:
        """Tells whether its own file may not show all the components that it has."""
        own = game_object.prefab
        if own not in self._is_added_to:
            self._is_added_to[own] = any(
                prefab.instance.file_id in self._places(prefab.parent).added_to
                for prefab in own.chain()
                if prefab.parent and prefab.instance and prefab.parent.index.adds_to(prefab.instance)
            )
        return game_object.is_opaque or self._is_added_to[own]

    def _places(self, prefab: LoadedPrefab) -> _Places:
        return prefab.asset.derived((_Places, self._offsets_in), lambda: self._find_places(prefab))

    def _find_places(self, prefab: LoadedPrefab) -> _Places:
        asset = prefab.asset
        holders = {asset.document_at(offset).owner_id for offset in self._offsets_in(asset)}
        children = (instance for instance in prefab.instances if instance.parent_transform)
        bringers = [instance for instance in children if self._prefab_may_have(prefab, instance)]
        objects, instances = prefab.index.ancestors_of(holders, bringers)
        return _Places(holders, above_holders=objects, added_to=instances)

    def _prefab_may_have(self, prefab: LoadedPrefab, instance: PrefabInstance) -> bool:
        """A 3D model brings none, and a source that cannot be looked into may bring any."""
        try:
            source = prefab.inner(instance)
        except AssetError:  # It is nested too deeply, which matters only if it turns out to be part of the agent.
            return True
        if source is None:
            return prefab.problem(instance) is not None
        return source.asset.derived((ComponentSearch, self._offsets_in), lambda: self._has_one(source))

    def _has_one(self, prefab: LoadedPrefab) -> bool:
        has_own = any(self._offsets_in(prefab.asset))
        return has_own or any(self._prefab_may_have(prefab, inner) for inner in prefab.instances)
