"""The rule `clips-and-presets` renames ML-Agents' members in animation events and in presets."""

from migrator.planning.planner import Planner
from migrator.rules.clips_and_presets.animation_events import rename_animation_events
from migrator.rules.clips_and_presets.presets import rename_preset_properties


def rename_members(planner: Planner) -> None:
    if planner.context.has_been_before("1.0") and not planner.context.skips("csharp-api"):
        rename_animation_events(planner)
    rename_preset_properties(planner)
