"""Tells from a file's list of scripts which GameObjects may have a sensor or an actuator, since most have none."""

from collections.abc import Callable
from typing import NamedTuple

from migrator.unity.asset import AssetError
from migrator.unity.hierarchy import LoadedPrefab, UnityObject
from migrator.unity.instances import PrefabInstance


class _Places(NamedTuple):
    """These are the file IDs of the places in one file that lead to a script which may be a sensor or an actuator."""

    holders: set[int]
    above_holders: set[int]
    added_to: set[int]
    """The prefab instances to which the file adds such a script, or a child that leads to one."""


class PartHolders:
    """Its answers may be wrong only by saying yes."""

    def __init__(self, may_be_part: Callable[[str], bool]) -> None:
        """`may_be_part` tells from a script's GUID whether it may be a sensor or an actuator."""
        self._may_be_part = may_be_part
        self._is_added_to: dict[LoadedPrefab, bool] = {}

    def may_include(self, game_object: UnityObject) -> bool:
        holders = self._places(game_object.prefab).holders
        return game_object.document.file_id in holders or self._may_have_more(game_object)

    def may_lie_below(self, game_object: UnityObject) -> bool:
        above_holders = self._places(game_object.prefab).above_holders
        return game_object.document.file_id in above_holders or self._may_have_more(game_object)

    def _may_have_more(self, game_object: UnityObject) -> bool:
        """Tells whether its own file may not show all the parts that it has."""
        own = game_object.prefab
        if own not in self._is_added_to:
            self._is_added_to[own] = any(
                prefab.instance.file_id in self._places(prefab.parent).added_to
                for prefab in own.chain()
                if prefab.parent and prefab.instance and prefab.parent.index.adds_to(prefab.instance)
            )
        return game_object.is_opaque or self._is_added_to[own]

    def _places(self, prefab: LoadedPrefab) -> _Places:
        asset = prefab.asset
        if "part holders" not in asset.derived:
            holders = {asset.document_at(offset).owner_id for guid, offset in asset.scripted if self._may_be_part(guid)}
            children = (instance for instance in prefab.instances if instance.parent_transform)
            with_parts = [instance for instance in children if self._may_bring_parts(prefab, instance)]
            objects, instances = prefab.index.ancestors_of(holders, with_parts)
            asset.derived["part holders"] = _Places(holders, above_holders=objects, added_to=instances)
        places: _Places = asset.derived["part holders"]
        return places

    def _may_bring_parts(self, prefab: LoadedPrefab, instance: PrefabInstance) -> bool:
        """A 3D model brings none, and a source that cannot be looked into may bring any."""
        try:
            source = prefab.inner(instance)
        except AssetError:  # It is nested too deeply, which matters only if it turns out to be part of the agent.
            return True
        if source is None:
            return prefab.problem(instance) is not None
        derived = source.asset.derived
        if "has parts" not in derived:
            has_own = any(self._may_be_part(guid) for guid, _ in source.asset.scripted)
            derived["has parts"] = has_own or any(self._may_bring_parts(source, inner) for inner in source.instances)
        return bool(derived["has parts"])
