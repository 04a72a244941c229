"""Tells from a file's list of scripts which GameObjects may have a sensor or an actuator, since most have none."""

from collections.abc import Callable

from migrator.unity.hierarchy import LoadedPrefab, UnityObject


class PartHolders:
    """Its answers may be wrong only by saying yes."""

    def __init__(self, may_be_part: Callable[[str], bool]) -> None:
        """`may_be_part` tells from a script's GUID whether it may be a sensor or an actuator."""
        self._may_be_part = may_be_part

    def may_include(self, game_object: UnityObject) -> bool:
        holders, _ = self._in_file(game_object.prefab)
        return game_object.document.file_id in holders or _may_be_added_to(game_object)

    def may_lie_below(self, game_object: UnityObject) -> bool:
        _, above_holders = self._in_file(game_object.prefab)
        return game_object.document.file_id in above_holders or _may_be_added_to(game_object)

    def _in_file(self, prefab: LoadedPrefab) -> tuple[set[int], set[int]]:
        asset = prefab.asset
        if "part holders" not in asset.derived:
            documents = (asset.document_at(offset) for guid, offset in asset.scripted if self._may_be_part(guid))
            holders = {document.reference("m_GameObject").file_id for document in documents}
            asset.derived["part holders"] = holders, prefab.index.objects_above(holders)
        found: tuple[set[int], set[int]] = asset.derived["part holders"]
        return found


def _may_be_added_to(game_object: UnityObject) -> bool:
    """Tells whether its own file may not show all that it has."""
    return game_object.is_opaque or any(
        prefab.parent.index.adds_to(prefab.instance)
        for prefab in game_object.prefab.chain()
        if prefab.parent and prefab.instance
    )
