"""Uses migrate-record.json to tell which files missed an upgrade, and builds the error that reports them."""

from dataclasses import replace

from migrator.findings import Finding, Location, error
from migrator.mlagents.releases import Release
from migrator.project.context import Context
from migrator.project.record import Upgrade, text_digest
from migrator.wording import command_for


def missed_upgrade(context: Context, upgrade: Upgrade, path: str) -> bool:
    """Tells whether the upgrade left this file behind, or the file is just as it was before the upgrade."""
    if upgrade in context.left_behind.get(path, ()):
        return True
    return path in upgrade.old_files and context.files.fact(path, text_digest) == upgrade.old_files[path]


def first_missed_upgrade(context: Context, path: str) -> Upgrade | None:
    return next((upgrade for upgrade in context.record.upgrades if missed_upgrade(context, upgrade, path)), None)


def origin_of(context: Context, path: str) -> Release | None:
    """Returns the release that a file was written for, as far as the options, the record and the manifest tell."""
    missed = None if context.target.origin_is_stated else first_missed_upgrade(context, path)
    return missed.origin if missed else context.target.origin


def upgrade_command(context: Context) -> str:
    """Returns the command, in backticks, that upgrades late files to the project's release."""
    version = context.target.version or context.installed.version or context.record.upgrades[-1].to_release
    return f"`{command_for(context.files.project.root, '--to', version)}`"


def with_rewrite_advice(context: Context, finding: Finding) -> Finding:
    """Returns a finding as one on a line of a script that the upgrade command would mend."""
    return replace(finding, help=f"Run {upgrade_command(context)}, which rewrites it.", is_mended_by_upgrade=True)


def needs_upgrade(context: Context, path: str, upgrade: Upgrade, was_left: bool = False) -> Finding:
    """Returns the error for a file that missed an upgrade. `was_left` means that --force left it out."""
    command = upgrade_command(context)
    if was_left:
        message = f"The upgrade to ML-Agents {upgrade.to_release} was forced, and left this file as it was."
        help = f"Repair it without saving it under the new package, or exclude it if it is unused. Then run {command}."
    else:
        message = f"This file is from before the upgrade to ML-Agents {upgrade.to_release}, as after a merge."
        help = f"Run {command} before Unity saves it."
    return error("needs-upgrade", Location(path), message, help)
