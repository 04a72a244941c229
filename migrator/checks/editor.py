"""Checks that the Unity version that last opened the project supports the ML-Agents release."""

from collections.abc import Iterator

from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.editors import Editor, editors_for, releases_for, why_too_new
from migrator.mlagents.releases import Release, recommended_release, version_numbers
from migrator.project.context import Context
from migrator.project.manifest import EDITOR_VERSION, MANIFEST, PACKAGE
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
        message = f"ML-Agents {release} needs {editors_for(release)}, and this file names no editor version."
        yield note("editor-unknown", _VERSION_FILE, message, "Check the version in Unity Hub.")


def _editor_findings(context: Context, editor: Editor, release: Release) -> Iterator[Finding]:
    # Teams lower the minimum in a local copy of the package, and the Package Manager goes by that.
    stated = None if context.is_upgrade else context.packages.description(PACKAGE).get("unity")
    lowest = str(stated) if version_numbers(stated) else release.min_unity
    if not editor.since(lowest):
        message = f"ML-Agents {release} needs Unity {lowest} or later, but the project was last opened in {editor}."
        yield warning("editor-too-old", _VERSION_FILE, message, f"Open the project in {editors_for(release)}.")
    elif too_new := why_too_new(editor, release):
        later = [known for known in releases_for(editor) if release < known]
        help = f"Open the project in {editors_for(release)}"
        help += f", or upgrade with {_upgrade_command(context, later[-1])}." if later else "."
        is_changeable = bool(context.packages.description(PACKAGE)) and not context.is_upgrade
        severity = error if too_new.is_certain and not is_changeable else warning
        yield severity("editor-too-new", _VERSION_FILE, f"ML-Agents {release} {too_new.effect}.", help)


def _upgrade_command(context: Context, release: Release) -> str:
    return f"`{command_for(context.files.project.root, '--to', release.name)}`"
