"""Finds the agents from before ML-Agents 0.14 in an asset, and has each one moved to today's components."""

import re
from collections.abc import Iterator

from migrator.mlagents.components import AGENT, BEHAVIOR, REQUESTER
from migrator.planning.asset_edit import AssetEdit
from migrator.project.context import Context
from migrator.project.script_types import AGENT_PARAMETERS
from migrator.rules.brains.asset_move import move_agents
from migrator.rules.brains.old_agent import rule_of_path
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import overridden_keys
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.search import Search

_OLD_KEY = re.compile(
    rb"\n  brain: \{|\n    (?:agentCameras|agentRenderTextures|resetOnDone|onDemandDecision|numberOfA)"
)
_OLD_OVERRIDE_KEYS = {"brain", "agentParameters"}
_STRIPPED_GAME_OBJECT = re.compile(rb"!1 &(-?\d{1,20}) stripped")
_ADDED_SCRIPTS = (BEHAVIOR.guid, REQUESTER.guid)
_PARAMETERS = Search(AGENT_PARAMETERS)


def move_old_agents(context: Context, edit: AssetEdit) -> None:
    """Runs the rules `brains`, `cameras` and `decision-interval` together, since each needs what the others read."""
    agents = _old_agents(context, edit)
    if agents or context.upgrades_past("0.14"):
        move_agents(context, edit, agents)


def _old_agents(context: Context, edit: AssetEdit) -> list[UnityObject]:
    """Returns the agents of the asset and its prefab instances that have an old key, or may be affected by one."""
    content, is_upgrading = edit.asset.content, context.upgrades_past("0.14")
    nested = context.prefabs.prefabs_within(edit.prefab, context.prefabs.content_test(_has_agent))
    has_own = _has_old_key(content) or overridden_keys(edit.asset) & _OLD_OVERRIDE_KEYS
    prefabs = [edit.prefab, *nested] if has_own else list(nested)
    found = []
    for prefab in prefabs:
        found += _agents_with_old_keys(prefab)
        found += _agents_with_old_overrides(prefab)
    if is_upgrading:
        found += _components_beside_added(edit)
    candidates = dict.fromkeys(found)
    return [
        agent for agent in candidates if context.script_types.layout_of(agent.document) is AGENT and agent.game_object
    ]


def _has_old_key(content: bytes) -> bool:
    return _PARAMETERS.search(content) is not None and _OLD_KEY.search(content) is not None


def _has_agent(content: bytes) -> bool:
    """Tells whether a prefab has any agent. An instance may still name a brain for one without its old keys."""
    return b"agentParameters" in content or b"propertyPath: brain" in content


def _agents_with_old_keys(prefab: LoadedPrefab) -> list[UnityObject]:
    documents = (document for document, _ in prefab.asset.matching(_PARAMETERS))
    return [prefab.object(document) for document in documents if _OLD_KEY.search(document.content)]


def _agents_with_old_overrides(prefab: LoadedPrefab) -> list[UnityObject]:
    found = (
        prefab.find_in(instance, source_id)
        for instance in prefab.instances
        if instance.keys & _OLD_OVERRIDE_KEYS
        for source_id, overrides in instance.by_target.items()
        if any(rule_of_path(override.path) for override in overrides)
    )
    return list(filter(None, found))


def _components_beside_added(edit: AssetEdit) -> Iterator[UnityObject]:
    """Yields the components of each instance's GameObject that gets Behavior Parameters or a requester here."""
    asset = edit.asset
    stripped_ids = set(map(int, _STRIPPED_GAME_OBJECT.findall(asset.content)))
    if not stripped_ids:
        return
    added = asset.offsets_of_scripts(lambda guid: guid in _ADDED_SCRIPTS)
    owners = {asset.document_at(offset).owner_id for offset in added}
    for file_id in sorted(owners & stripped_ids):
        if owner := edit.prefab.find(file_id):
            yield from owner.components
