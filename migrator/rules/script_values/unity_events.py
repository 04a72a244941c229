"""Renames the methods of Agent in UnityEvents, such as a button's On Click, which call them by name."""

from migrator.findings import warning
from migrator.mlagents.api import renamed_agent_methods
from migrator.mlagents.components import AGENT
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.unity.prefabs.unity_events import SavedCall, called_methods, saved_calls


def rename_event_methods(planner: Planner) -> None:
    files, old_names = planner.context.files, renamed_agent_methods().keys()
    paths = planner.context.rewritable
    planner.edit_assets((path for path in paths if old_names & files.fact(path, called_methods).split()), _rename)


def _rename(context: Context, edit: AssetEdit) -> None:
    for call in saved_calls(edit.prefab):
        if call.method in renamed_agent_methods() and _is_agents_method(context, call):
            new, where = renamed_agent_methods()[call.method], call.name.location
            call.name.replace(edit, new)
            edit.describe_change(where, f"Let a UnityEvent call {new} in place of {call.method}")
            if call.method == "Done" and not call.is_last and context.has_been_before("0.14"):
                message = (
                    f"{call.event} now calls EndEpisode, which resets the agent at once, while Done waited for the end "
                    "of the step. The listeners below it now run in the next episode."
                )
                help = "In the Inspector, make EndEpisode the event's last listener."
                edit.findings.append(warning("listener-order", where, message, help, call.event))


def _is_agents_method(context: Context, call: SavedCall) -> bool:
    """Tells whether the call is of Agent's own method. A method of the team's keeps its name."""
    types, guid = context.script_types, call.target.document.script if call.target else ""
    declared = (part for own in types.own_classes(guid) for part in types.scripts.declarations(own))
    methods = (one for part in declared for one in part.descendants("method_declaration") if one.name == call.method)
    return types.layout_of_script(guid) is AGENT and all("override" in method.modifiers for method in methods)
