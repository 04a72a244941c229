"""Finds the GameObjects that may have a kind of component, without loading the many that have none."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import Asset, AssetError


class _Candidates(NamedTuple):
    """The file IDs, in one file, of the objects that may lead to such a component."""

    owners: set[int]
    """The GameObjects that may have one themselves."""
    above_owners: set[int]
    added_to: set[int]
    """The prefab instances to which the file adds such a component, or a child that leads to one."""


class ComponentSearch:
    """A search for the GameObjects that have a kind of component. It may find too many, but it misses none.

    That rests on the stripped object that Unity writes wherever a file adds something to a prefab instance.
    """

    def __init__(self, offsets_in: Callable[[Asset], Iterable[int]]) -> None:
        """`offsets_in` returns an offset into each such component of a file. Its results are cached for each file."""
        self._offsets_in = offsets_in
        self._is_added_to: dict[LoadedPrefab, bool] = {}

    def within(self, owner: UnityObject, active_only: bool = True) -> Iterable[UnityObject]:
        """Yields those of `owner.descendants` that may have such a component."""
        return filter(self.may_include, owner.descendants(active_only, self.may_lie_below))

    def may_include(self, game_object: UnityObject) -> bool:
        """Tells whether the GameObject itself may have such a component."""
        owners = self._candidates(game_object.prefab).owners
        return game_object.document.file_id in owners or self._may_have_more(game_object)

    def may_lie_below(self, game_object: UnityObject) -> bool:
        """Tells whether a GameObject below this one may have such a component."""
        above_owners = self._candidates(game_object.prefab).above_owners
        return game_object.document.file_id in above_owners or self._may_have_more(game_object)

    def _may_have_more(self, game_object: UnityObject) -> bool:
        """Tells whether the GameObject may have components or children that its own file does not show."""
        own = game_object.prefab
        if own not in self._is_added_to:
            self._is_added_to[own] = any(
                prefab.instance.file_id in self._candidates(prefab.parent).added_to
                for prefab in own.chain()
                if prefab.parent and prefab.instance and prefab.parent.index.adds_to(prefab.instance)
            )
        return game_object.is_opaque or self._is_added_to[own]

    def _candidates(self, prefab: LoadedPrefab) -> _Candidates:
        return prefab.asset.derived((_Candidates, self._offsets_in), lambda: self._find_candidates(prefab))

    def _find_candidates(self, prefab: LoadedPrefab) -> _Candidates:
        asset = prefab.asset
        owners = {asset.document_at(offset).owner_id for offset in self._offsets_in(asset)}
        children = (instance for instance in prefab.instances if instance.parent_transform)
        nested_with_one = [instance for instance in children if self._prefab_may_have(prefab, instance)]
        objects, instances = prefab.index.ancestors_of(owners, nested_with_one)
        return _Candidates(owners, above_owners=objects, added_to=instances)

    def _prefab_may_have(self, prefab: LoadedPrefab, instance: PrefabInstance) -> bool:
        """Tells whether the instance's source may have such a component.

        A 3D model has none, and a source that cannot be opened may have any.
        """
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
