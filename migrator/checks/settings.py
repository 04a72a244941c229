"""Reports the entries of migrate.toml that match nothing in the project, which usually means a typing mistake."""

import os
from collections.abc import Iterator

from migrator.explain import suggest
from migrator.findings import Finding, Location, note, warning
from migrator.mlagents.components import BY_NAME
from migrator.project.context import Context
from migrator.project.settings import GUID_PREFIX, SETTINGS_FILE, Ignore, location_under, matches
from migrator.renames.entries import classes_of_table
from migrator.results import Plan

_HELP = "Correct the entry, or remove it."


def check_settings(context: Context, plan: Plan) -> Iterator[Finding]:
    """Reports the unused entries. It must run last, since it compares `ignore` with what the other checks found."""
    settings, project = context.settings, context.files.project
    if not context.selection.is_whole_project:
        return
    yield from (_no_class(context, "scripts", name) for name in settings.sensors if not _is_known_script(context, name))
    yield from (_no_class(context, "renames", name) for name in settings.renames if not classes_of_table(context, name))
    paths = {*project.files, *(finding.path for finding in plan.findings)}
    patterns = [*settings.exclude, *(entry.path for entry in settings.ignore if entry.path)]
    unmatched = [
        pattern
        for pattern in patterns
        if not any(matches(pattern, path) for path in paths) and not os.path.lexists(project.root / pattern.lstrip("/"))
    ]
    for pattern in unmatched:
        message = f"The path {pattern!r} has no effect, because it matches no file of the project."
        where = _where(context, "exclude" if pattern in settings.exclude else "ignore", pattern)
        yield warning("unused-setting", where, message, _HELP, pattern)
    if not context.checks_everything:
        return
    for entry in settings.ignore:
        if entry.path not in unmatched and not any(map(entry.hides, plan.findings)):
            yield _hides_nothing(context, entry)


def _no_class(context: Context, table: str, name: str) -> Finding:
    declared = context.script_types.scripts.type_names
    help = f"{suggest(name.rpartition('.')[2], declared)} {_HELP}" if declared else _HELP
    message = f"[{table}.{name}] has no effect, because the project has no class of that name."
    return warning("unused-setting", _where(context, table, name), message, help, name)


def _hides_nothing(context: Context, entry: Ignore) -> Finding:
    name = entry.path or entry.code or ""
    message = f"The `ignore` entry for {' in '.join(filter(None, (entry.code, entry.path)))} hides nothing in this run."
    where = _where(context, "ignore", name)
    return note("unused-setting", where, message, "Remove it if the fault is fixed.", name)


def _is_known_script(context: Context, name: str) -> bool:
    if name.startswith(GUID_PREFIX):
        return any(
            name.removeprefix(GUID_PREFIX) in context.files.guids_in(path) for path in context.files.project.assets
        )
    return name in BY_NAME or context.script_types.scripts.declares(name)


def _where(context: Context, key: str, name: str) -> Location:
    return location_under(context.files.read(SETTINGS_FILE), key, name)
