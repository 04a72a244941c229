"""The rule `script-values` fits what prefabs and scenes have saved to the rewritten scripts."""

from migrator.planning.planner import Planner
from migrator.rules.script_values.brain_fields import give_fields_their_models
from migrator.rules.script_values.reset_on_done import carry_reset_on_done
from migrator.rules.script_values.unity_events import rename_event_methods


def update_saved_values(planner: Planner) -> None:
    # The rule is not `upgrade_only`, because any check tries it on the assets that may have missed an upgrade.
    if planner.context.is_upgrade and not planner.context.skips("csharp-api"):
        rename_event_methods(planner)
        give_fields_their_models(planner)
        carry_reset_on_done(planner)
