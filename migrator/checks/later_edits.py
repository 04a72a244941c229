"""Reports the old files that have been edited since an upgrade converted them or took their values."""

from collections.abc import Iterator

from migrator.findings import Finding, Location, error
from migrator.project.carried_values import edited_values
from migrator.project.context import Context
from migrator.project.converted_models import model_pairs
from migrator.project.late_files import upgrade_command
from migrator.results import Plan


def check_later_edits(context: Context, _plan: Plan) -> Iterator[Finding]:
    selection = context.selection
    if not context.is_upgrade:  # An upgrade reports them itself, since it also records them.
        yield from (
            found for _, found in edited_values(context) if selection.is_whole_project or found.path in selection.named
        )
    for pair in model_pairs(context):
        is_selected = selection.is_whole_project or pair.original in selection.named
        if pair.is_outdated and is_selected and not context.is_left_out(pair.original):
            message = f"This model has changed since it was converted. {pair.converted} still holds the earlier policy."
            help = f"Run {upgrade_command(context)} to convert it again."
            yield error("conversion-outdated", Location(pair.original), message, help, pair.converted)
