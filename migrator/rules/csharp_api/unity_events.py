"""Renames the methods of Agent in UnityEvents, such as a button's On Click, which call them by name."""

import re
from collections.abc import Iterator
from typing import Any

from migrator.mlagents.api import renamed_agent_methods
from migrator.mlagents.components import AGENT
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.unity.prefabs.hierarchy import UnityObject
from migrator.unity.text.search import Search
from migrator.unity.text.values import as_reference

_METHOD = "m_MethodName"
_OLD_NAME = Search(_METHOD.encode(), rf"(?:'?\s+value)?: (?:{'|'.join(renamed_agent_methods())})\b".encode())


def rename_event_methods(planner: Planner) -> None:
    files = planner.context.files

    def new_name(context: Context, target: UnityObject | None, old: str) -> str | None:
        """Returns the new name of a method of Agent, or None. A method of the team's own keeps its name."""
        script_types, guid = context.script_types, target.document.script if target else ""
        if old not in renamed_agent_methods() or script_types.layout_of_script(guid) is not AGENT:
            return None
        declared = (part for own in script_types.own_classes(guid) for part in script_types.scripts.declarations(own))
        methods = (
            method for part in declared for method in part.descendants("method_declaration") if method.name == old
        )
        return renamed_agent_methods()[old] if all("override" in method.modifiers for method in methods) else None

    def rename(context: Context, edit: AssetEdit) -> None:
        prefab = edit.prefab
        for document, _ in edit.asset.matching(re.compile(rf"\n +{_METHOD}: \w".encode())):
            for call in _persistent_calls(edit.fields_of(document)):
                target = prefab.find(as_reference(call.get("m_Target")).file_id)
                if new := new_name(context, target, call[_METHOD]):
                    edit.describe_change(
                        document.location(), f"Let a UnityEvent call {new} in place of {call[_METHOD]}"
                    )
                    call[_METHOD] = new
        for instance in prefab.instances:
            for override in (override for override in instance.overrides if override.path.endswith(f".{_METHOD}")):
                holder = prefab.find_in(instance, override.target.file_id)
                target = _overridden_target(holder, override.path) if holder else None
                if new := new_name(context, target, override.value):
                    edit.describe_change(
                        override.location(), f"Let a UnityEvent call {new} in place of {override.value}"
                    )
                    edit.entry_of(override)["value"] = new

    planner.edit_assets((path for path in planner.context.rewritable if files.fact(path, _calls_old_method)), rename)


def _calls_old_method(content: bytes) -> bool:
    return _OLD_NAME.search(content) is not None


def _persistent_calls(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and isinstance(value.get(_METHOD), str):
        yield value
    elif not isinstance(value, str):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from _persistent_calls(item)


def _overridden_target(holder: UnityObject, method_path: str) -> UnityObject | None:
    """Returns the object that an overridden call is made on, from an override too or else from the prefab."""
    path = method_path.removesuffix(_METHOD) + "m_Target"
    for prefab, override in holder.overrides_of(path)[-1:]:
        return prefab.find(override.reference.file_id)
    value: Any = holder.document.fields
    try:
        for key, index in re.findall(r"(\w+)(?:\.Array\.data\[(\d+)\])?", path):
            value = value[key][int(index)] if index else value[key]
    except (LookupError, TypeError):
        return None
    return holder.prefab.find(as_reference(value).file_id)
