"""Reports problems in Unity's example scripts separately from the team's own code, and says if the team uses them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from migrator.findings import Finding, Location, error
from migrator.project.context import Context
from migrator.project.sdk_copy import example_folder, own_scripts
from migrator.wording import counted, listed

_MOST_NAMED = 3


def summarize_examples(context: Context, findings: list[Finding]) -> list[Finding]:
    """Returns the findings with those in the examples turned into notes, plus one error that sums up their errors.

    A warning stays a warning if the team's own files use its script.
    """
    if not context.selection.is_whole_project:
        return findings
    broken = [found for found in findings if found.severity == "error" and example_folder(found.path)]
    warned = sorted({found.path for found in findings if found.severity == "warning" and example_folder(found.path)})
    used = dict(_used_by_team(context, warned)) if warned else {}
    apart = [
        replace(found, severity="note")
        if example_folder(found.path) and not (found.severity == "warning" and found.path in used)
        else found
        for found in findings
    ]
    return [*apart, _summary(context, broken)] if broken else apart


def _summary(context: Context, broken: list[Finding]) -> Finding:
    scripts = sorted({finding.path for finding in broken})
    folders = sorted(set(filter(None, map(example_folder, scripts))))
    top = str(PurePosixPath(folders[0]).parent)
    verb = "does" if len(broken) == 1 else "do"
    message = (
        f"{counted(len(broken), 'place')} in {counted(len(scripts), 'script')} of Unity's examples "
        f"({listed((PurePosixPath(folder).name for folder in folders), 2 * _MOST_NAMED)}) {verb} not compile."
    )
    if used := dict(_used_by_team(context, scripts)):
        script, user = next(iter(used.items()))
        names = listed(map(_file_name, used), _MOST_NAMED)
        message += f" Your own files use {names}; for example, {user} uses {_file_name(script)}."
        help = "Fix the examples' scripts that you use, and delete the others that do not compile. -v lists each place."
    else:
        message += " Nothing of yours uses those scripts."
        help = f"Delete the examples that do not compile from {top}. -v lists their scripts."
        if any(folder.endswith("/SharedAssets") for folder in folders):
            help += " In SharedAssets, delete only those scripts."
    return error("examples-broken", Location(top), message, help)


def _used_by_team(context: Context, scripts: list[str]) -> Iterator[tuple[str, str]]:
    """Yields each of these scripts that a script or an asset outside the examples refers to, with that file."""
    files, project = context.files, context.files.project
    own = [path for path in own_scripts(files, files.with_suffix(".cs")) if not example_folder(path)]
    assets = [path for path in project.assets if not example_folder(path)]
    for script in scripts:
        name = PurePosixPath(script).stem
        in_code = (path for path in own if context.script_types.scripts.script(path).identifiers(name))
        if user := min(project.dependents([script], assets), default=None) or next(in_code, None):
            yield script, user


def _file_name(path: str) -> str:
    return PurePosixPath(path).name
