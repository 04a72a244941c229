"""Lists the files in which Unity may have saved a script's values."""

from collections.abc import Iterable

from migrator.project.context import Context
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.suffixes import has_suffix

OBJECT_HOLDERS = (*INSTANCE_HOLDERS, ".asset", ".controller", ".playable")
"""The suffixes of the files that usually hold components, ScriptableObjects or state machine behaviours."""
_SUFFIXES = (*OBJECT_HOLDERS, ".anim", ".preset")
_SETTINGS_FOLDER = "ProjectSettings"


def value_files(context: Context, only_named: bool = False) -> list[str]:
    """Returns the files that may hold a script's values, either all or only those under the paths of the run.

    A ScriptableObject can be saved under any suffix, or inside a material or another asset, so the `.meta` decides.
    """
    files, project = context.files, context.files.project
    settings = (path for path in files.everything_under(_SETTINGS_FOLDER) if has_suffix(path, ".asset"))
    candidates = [*files.with_suffix(*_SUFFIXES, ".meta"), *settings]
    paths = set()
    for path in (path for path in candidates if not only_named or is_named(context, path)):
        described = path.removesuffix(".meta")
        if path == described:
            paths.add(path)
        elif described in project.files and (holder := project.fact(path, _where_values_are)):
            paths.add(path if holder == "meta" else described)
    return using_scripts(context, paths)


def using_scripts(context: Context, paths: Iterable[str]) -> list[str]:
    """Returns those of the files that may have anything to do with a script. Most clips and materials do not."""
    used = (path for path in paths if not _is_never_used(context, path))
    return sorted(path for path in used if context.files.fact(path, _may_have_scripts))


def is_named(context: Context, path: str) -> bool:
    """Tells whether a file lies under the paths that the run was given."""
    selection = context.selection
    is_setting = path.startswith(f"{_SETTINGS_FOLDER}/") and selection.names_project
    return is_setting or path.removesuffix(".meta") in selection.named


def _is_never_used(context: Context, path: str) -> bool:
    """Tells whether it is a recovered scene or part of ML-Agents itself. An excluded file still holds real values."""
    return context.is_left_out(path) and not context.settings.excludes(path)


def _where_values_are(meta: bytes) -> str:
    """Tells from a `.meta` whether a script's values can be in its "file", in the "meta" itself, or in neither."""
    if b"\nNativeFormatImporter:" in meta:
        return "file"
    has_defaults = b"defaultReferences:" in meta and b"defaultReferences: []" not in meta
    return "meta" if has_defaults or (b"\nScriptedImporter:" in meta and b"fileID: 11500000" in meta) else ""


def _may_have_scripts(content: bytes) -> bool:
    if content.startswith(b"{"):  # Some of the project's settings are JSON.
        return False
    is_text = content.startswith(b"%YAML") and content.endswith(b"\n")
    return not is_text or any(mark in content for mark in (b"fileID: 11500000", b"!u!114 ", b"!u!1001 "))
