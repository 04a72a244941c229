"""Tells which brains only played while the trainer trained others, such as a fixed opponent.

Their agents have to be Inference Only. For any other agent Default plays the same, and can also be trained.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

from migrator.agents.brain import Brain
from migrator.project.context import Context
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError
from migrator.unity.text.search import Search
from migrator.unity.text.values import BadValueError, Reference

_ACADEMY, _BRAIN_COMPONENT = Search(b"\n  broadcastHub:"), Search(b"\n  CoreBrains:")
_CONTROL_LISTS = ("broadcastHub._brainsToControl", "broadcastHub.m_BrainsToControl")


class Training:
    """Which brains each scene of a project handed to the trainer."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._trained_in = cache(self._read_trained_brains)
        self._scenes_using = cache(self._find_scenes_using)

    def leaves_out(self, brain: Brain, seen_from: AsSeenFrom) -> bool:
        """Tells whether other brains were trained, and this one was not.

        A scene decides that for itself. A script may put a prefab into any scene that refers to its brain.
        """
        scenes = [seen_from.asset.path] if seen_from.is_scene else self._scenes_using(brain.object.prefab.asset.path)
        trained = [other for scene in scenes for other in self._trained_in(scene)]
        return bool(trained) and not brain.is_external and brain.reference not in trained

    def is_training_scene(self, seen_from: AsSeenFrom) -> bool:
        return seen_from.is_scene and bool(self._trained_in(seen_from.asset.path))

    def _find_scenes_using(self, path: str) -> list[str]:
        project = self._context.files.project
        users = {path, *project.dependents([path], project.assets)}
        return [user for user in users if has_suffix(user, ".unity") and not self._context.is_left_out(user)]

    def _read_trained_brains(self, path: str) -> list[Referent]:
        files = self._context.files
        try:
            scene = LoadedPrefab(files, files.asset(path))
            return list(filter(None, self._trained_brains(scene)))
        except (AssetError, BadValueError):  # The scene is reported when it has its own turn.
            return []

    def _trained_brains(self, scene: LoadedPrefab) -> Iterator[Referent]:
        """Yields the brains with Control ticked in an Academy, and up to 0.5 the active ones of the type External."""
        seen_from = AsSeenFrom(scene)
        for academy in self._objects(scene, _ACADEMY):
            for path in _CONTROL_LISTS:
                yield from seen_from.referents(academy, path)
        for component in self._objects(scene, _BRAIN_COMPONENT):
            owner = component.game_object
            if owner and owner.is_active and Brain(component, seen_from, Reference()).is_external:
                yield component

    def _objects(self, scene: LoadedPrefab, search: Search) -> list[UnityObject]:
        prefabs = self._context.prefabs
        within = [scene, *prefabs.prefabs_within(scene, prefabs.content_test(_has_academy_or_brain))]
        found = (prefab.object(document) for prefab in within for document, _ in prefab.asset.matching(search))
        return [unity_object for unity_object in found if not unity_object.is_removed]


@lru_cache(maxsize=1)
def training_in(context: Context) -> Training:
    return Training(context)


def _has_academy_or_brain(content: bytes) -> bool:
    return any(search.search(content) is not None for search in (_ACADEMY, _BRAIN_COMPONENT))
