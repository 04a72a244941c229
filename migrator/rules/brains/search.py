"""Finds the agents from before ML-Agents 0.14 in an asset, and has each one moved to today's components."""

from collections.abc import Iterator

from migrator.lazy import regex
from migrator.mlagents.components import AGENT, BEHAVIOR, REQUESTER
from migrator.planning.asset_edit import AssetEdit
from migrator.project.context import Context
from migrator.project.script_types import AGENT_PARAMETERS
from migrator.unity.hierarchy import LoadedPrefab, UnityObject
from migrator.unity.instances import overridden_keys
from migrator.unity.search import Search, occurrences

_OLD_KEY = regex(rb"\n  brain: \{|\n    (?:agentCameras|agentRenderTextures|resetOnDone|onDemandDecision|numberOfA)")
_OLD_OVERRIDE_KEYS = {"brain", "agentParameters"}
_STRIPPED_GAME_OBJECT = regex(rb"!1 &(-?\d{1,20}) stripped")
_ADDED_SCRIPTS = (BEHAVIOR.guid, REQUESTER.guid)
_PARAMETERS_OR_OVERRIDE = Search(b"agentParameters")


def move_old_agents(context: Context, edit: AssetEdit) -> None:
    """The rules `brains`, `cameras` and `decision-interval` share this, since each needs what the others read."""
    agents = _old_agents(context, edit)
    if agents or context.upgrades_past("0.14"):
        # Most projects have no such agent, and their hook need not pay for importing the rest of these rules.
        from migrator.rules.brains.asset_move import move_agents

        move_agents(context, edit, agents)


def _old_agents(context: Context, edit: AssetEdit) -> list[UnityObject]:
    """Returns the agents, written in the asset or instanced into it, that have an old key or may be affected by one."""
    content, is_upgrading = edit.asset.content, context.upgrades_past("0.14")
    prefabs = list(context.prefabs.prefabs_within(edit.prefab, _has_leftover if is_upgrading else _has_unmoved_agent))
    if _has_old_key(content) or ((prefabs or is_upgrading) and overridden_keys(edit.asset) & _OLD_OVERRIDE_KEYS):
        prefabs.insert(0, edit.prefab)
    found = [agent for prefab in prefabs for agent in (*_written_in(prefab), *_overridden_in(prefab))]
    candidates = dict.fromkeys([*found, *(_beside_added(edit) if is_upgrading else ())])
    return [
        agent for agent in candidates if context.script_types.layout_of(agent.document) is AGENT and agent.game_object
    ]


def _has_old_key(content: bytes) -> bool:
    return any(_is_old(content, offset) for offset in _agent_offsets(content))


def _has_unmoved_agent(content: bytes) -> bool:
    """Looks for an agent with an old key, or without Behavior Parameters, whose brain an instance may still name."""
    offsets = list(_agent_offsets(content))
    return bool(offsets) and (
        any(_is_old(content, offset) for offset in offsets)
        or len(offsets) > occurrences(b"m_BrainParameters:", content)
    )


def _has_leftover(content: bytes) -> bool:
    return _has_old_key(content) or b"propertyPath: brain" in content


def _agent_offsets(content: bytes) -> Iterator[int]:
    return (found.start() for found in _PARAMETERS_OR_OVERRIDE.finditer(content))


def _is_old(content: bytes, offset: int) -> bool:
    """Looks through the whole object, since Unity reads keys in any order. An override is no agent."""
    if not content.startswith(AGENT_PARAMETERS, offset - 3):
        return False
    start, end = content.rfind(b"\n--- ", 0, offset), content.find(b"\n--- ", offset)
    return _OLD_KEY.search(content, max(start, 0), len(content) if end < 0 else end) is not None


def _written_in(prefab: LoadedPrefab) -> list[UnityObject]:
    asset = prefab.asset
    if "old agents" not in asset.derived:
        documents = (document for document, _ in asset.matching(Search(AGENT_PARAMETERS)))
        asset.derived["old agents"] = [
            document for document in documents if _OLD_KEY.search(asset.content, document.start, document.end)
        ]
    return list(map(prefab.object, asset.derived["old agents"]))


def _overridden_in(prefab: LoadedPrefab) -> list[UnityObject]:
    from migrator.rules.brains.old_agent import rule_of_path

    found = (
        prefab.find_in(instance, source_id)
        for instance in prefab.instances
        if instance.keys & _OLD_OVERRIDE_KEYS
        for source_id, overrides in instance.by_target.items()
        if any(rule_of_path(override.path) for override in overrides)
    )
    return list(filter(None, found))


def _beside_added(edit: AssetEdit) -> Iterator[UnityObject]:
    """Yields the components of each instance's GameObject to which the asset adds one that a rule also adds."""
    asset = edit.asset
    stand_ins = set(map(int, _STRIPPED_GAME_OBJECT.findall(asset.content)))
    added = asset.offsets_of_scripts(lambda guid: guid in _ADDED_SCRIPTS) if stand_ins else ()
    owners = {asset.document_at(offset).owner_id for offset in added}
    for file_id in sorted(owners & stand_ins):
        if owner := edit.prefab.find(file_id):
            yield from owner.components
