"""The rule `clips-and-presets` renames Agent's methods in animation events, and reports outdated presets."""

from migrator.planning.planner import Planner
from migrator.rules.clips_and_presets.animation_events import rename_animation_events
from migrator.rules.clips_and_presets.presets import report_presets


def follow_removed_members(planner: Planner) -> None:
    if planner.context.has_been_before("1.0") and not planner.context.skips("csharp-api"):
        rename_animation_events(planner)
    report_presets(planner)
