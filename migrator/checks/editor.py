"""Checks that the Unity version that last opened the project supports the ML-Agents release."""

from collections.abc import Iterator

from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.editor_api import FIRST_WITHOUT_VR, VR_MODULE
from migrator.mlagents.editors import (
    NEWEST_EDITOR,
    UNITY_6,
    Editor,
    needs_unity_6,
    newest_editor_for,
    releases_for,
    why_too_new,
)
from migrator.mlagents.releases import Release, recommended_release, version_numbers
from migrator.project.context import Context
from migrator.project.manifest import EDITOR_VERSION, MANIFEST, PACKAGE, Packages
from migrator.project.unity_6.search import Unity6Search
from migrator.results import Plan
from migrator.wording import command_for

_VERSION_FILE = Location(EDITOR_VERSION)


def check_editor(context: Context, _plan: Plan) -> Iterator[Finding]:
    release = context.target.release if context.is_upgrade else context.installed.release
    if not (release and release.min_unity and context.selection.is_whole_project):
        return
    if release.fault:
        help = f"Upgrade with {_upgrade_command(context, recommended_release())}."
        yield warning("release-fault", Location(MANIFEST), f"ML-Agents {release} {release.fault}.", help)
    editor = context.packages.editor
    if editor:
        yield from _editor_findings(context, editor, release)
    elif context.is_upgrade:
        message = f"ML-Agents {release} needs Unity {release.min_unity}, and this file names no editor version."
        yield note("editor-unknown", _VERSION_FILE, message, _how_to_open(context, release))


def _editor_findings(context: Context, editor: Editor, release: Release) -> Iterator[Finding]:
    # Teams lower the minimum in a local copy of the package, and the Package Manager goes by that.
    stated = None if context.is_upgrade else context.packages.description(PACKAGE).get("unity")
    lowest = str(stated) if version_numbers(stated) else release.min_unity
    if not editor.since(lowest):
        message = f"ML-Agents {release} needs Unity {lowest} or later, but the project was last opened in {editor}."
        yield warning("editor-too-old", _VERSION_FILE, message, _how_to_open(context, release))
    elif too_new := why_too_new(editor, release):
        later = [known for known in releases_for(editor) if release < known]
        help = f"Open the project in Unity {release.min_unity} to {newest_editor_for(release)}"
        help += f", or upgrade with {_upgrade_command(context, later[-1])}." if later else "."
        is_changeable = bool(context.packages.description(PACKAGE)) and not context.is_upgrade
        severity = error if too_new.is_certain and not is_changeable else warning
        yield severity("editor-too-new", _VERSION_FILE, f"ML-Agents {release} {too_new.effect}.", help)


def _upgrade_command(context: Context, release: Release) -> str:
    return f"`{command_for(context.files.project.root, '--to', release.name)}`"


def _how_to_open(context: Context, release: Release) -> str:
    """Names the editor to open the project in, and the newest one that the project allows."""
    first_too_new, cause = min(_limits(context, release), default=("", ""))
    newest = newest_editor_for(release, before=first_too_new)
    text = f"Open the project in Unity {release.min_unity}, and accept when its API Updater offers to update scripts."
    if newest != newest_editor_for(release):
        return f"{text} Go no further than {newest}, since {cause}, which {first_too_new} refuses."
    return f"{text} Nothing is known against editors up to {newest}."


def _limits(context: Context, release: Release) -> Iterator[tuple[str, str]]:
    """Yields each editor that something in the project rules out, with that cause."""
    search = Unity6Search(context.files)
    for path in (path for path in search.paths if not context.is_left_out(path)):
        for problem in search.problems(path, NEWEST_EDITOR):
            # What Unity 6000.0 refuses is reported line by line for a release that needs that editor.
            is_reported = problem.since == UNITY_6 and needs_unity_6(release)
            is_limit = problem.since and problem.is_certain and not is_reported
            if is_limit and search.options.is_compiled(problem.node, problem.since):
                yield problem.since, f"{path} has {problem.subject}"
    if VR_MODULE in Packages(context.files.project.root, context.files).wanted:
        yield FIRST_WITHOUT_VR, f"the manifest lists {VR_MODULE}"
