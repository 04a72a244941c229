"""Reports the old files that have been edited since an upgrade converted them or took their values.

It also reports the clips and presets that have come back in their old form.
"""

from collections.abc import Iterator

from migrator.findings import Finding, Location, error
from migrator.project.carried_values import edited_values
from migrator.project.context import Context
from migrator.project.converted_models import model_pairs
from migrator.project.late_files import first_missed_upgrade, needs_upgrade, upgrade_command
from migrator.results import Plan
from migrator.unity.suffixes import has_suffix


def check_later_edits(context: Context, _plan: Plan) -> Iterator[Finding]:
    selection = context.selection
    if not context.is_upgrade:  # An upgrade reports them itself, since it also records them.
        yield from (found for _, found in edited_values(context) if selection.checks(found.path))
        yield from _late_clips_and_presets(context)
    for pair in model_pairs(context):
        if pair.is_outdated and selection.checks(pair.original) and not context.is_left_out(pair.original):
            message = f"This model has changed since it was converted. {pair.converted} still holds the earlier policy."
            help = f"Run {upgrade_command(context)} to convert it again."
            yield error("conversion-outdated", Location(pair.original), message, help, pair.converted)


def _late_clips_and_presets(context: Context) -> Iterator[Finding]:
    selection = context.selection
    recorded = {path for upgrade in context.record.upgrades for path in upgrade.old_files}
    for path in sorted(path for path in recorded if has_suffix(path, ".anim", ".preset")):
        is_selected = selection.checks(path) and not context.is_left_out(path)
        if is_selected and context.files.exists(path) and (upgrade := first_missed_upgrade(context, path)):
            yield needs_upgrade(context, path, upgrade)
