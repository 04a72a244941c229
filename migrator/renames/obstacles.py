"""Decides whether a change that migrate.toml asks for can be made in all of its files, or has to wait."""

from collections.abc import Iterable, Sequence

from migrator.findings import Finding, Location, error, note, warning
from migrator.project.context import Context
from migrator.renames.unreadable import Unreadable


def obstacles(
    context: Context,
    change: str,
    subject: str,
    places: Sequence[tuple[Location, bool]],
    unreadable: Iterable[Unreadable],
) -> tuple[bool, list[Finding]]:
    """Tells whether the change must be held back, and returns a finding for each file in which it cannot be made.

    `change` completes a sentence, as "rename Chest.gold to coins" does. `places` are those that have to change, each
    with whether it is an override. The team has chosen to leave an excluded file behind, so it holds nothing back
    unless it overrides the value in a prefab that would change.
    """
    excludes, linked = context.settings.excludes, context.files.project.listing.linked
    is_due = any(not excludes(where.path) and where.path not in linked for where, _ in places)
    blockers: dict[str, tuple[Location, str, str]] = {}
    for file in unreadable:
        if not excludes(file.path):
            help = f"{file.finding.help} If it has no such value, list it under `exclude` in migrate.toml."
            cause = f"may hold such a value, and cannot be read. {file.finding.message}"
            blockers[file.path] = Location(file.path, file.finding.line), cause, help
    left: dict[str, Location] = {}
    for where, is_override in places:
        if not excludes(where.path) and where.path in linked:
            help = "Run migrate on the project that owns the file first, or list the file under `exclude`."
            blockers.setdefault(where.path, (where, "holds such a value, and lies outside the project.", help))
        elif excludes(where.path) and is_override and is_due:
            cause = "overrides such a value, and migrate.toml excludes it."
            blockers.setdefault(where.path, (where, cause, "Stop excluding the file for one run."))
        elif excludes(where.path):
            left.setdefault(where.path, where)
    if is_due:
        start, report = f"No file was changed to {change}, because this one", error
    else:
        start, report = f"This file was not changed to {change}. It", warning
    findings = [
        report("rename-held-back", where, f"{start} {cause}", help, subject) for where, cause, help in blockers.values()
    ]
    message = f"This file was not changed to {change}, because migrate.toml excludes it."
    help = "If you need the values in it, stop excluding it for one run, before Unity saves it."
    findings += (
        (warning if is_due else note)("rename-left-out", where, message, help, subject) for where in left.values()
    )
    return bool(blockers), findings
