"""Finds the scripts whose code cannot be read, and that can therefore be neither rewritten nor checked."""

from migrator.findings import Finding, Location, warning
from migrator.mlagents.api import api_changes
from migrator.mlagents.releases import Release
from migrator.project.api_uses import ApiUses, may_use_api
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError
from migrator.unity.text.intact import LFS_POINTER, merge_conflict

_CAUSES = {
    "unopened": ("it cannot be opened", "Check its permissions."),
    "not UTF-8": ("it is not UTF-8", "Save it as UTF-8."),
    "pointer": ("it is a Git LFS pointer", "Fetch it with `git lfs pull`."),
}


def is_text(files: PlannedFiles, path: str) -> bool:
    """Tells whether a script or an assembly definition is text that can be edited."""
    return not _fault(files, path)


def unreadable_script(uses: ApiUses, path: str, release: Release | None) -> Finding | None:
    """Returns a finding if the script cannot be read. A syntax error counts only if it may hide an old API."""
    files = uses.scripts.files
    fault = _fault(files, path)
    if fault == "conflict":
        return merge_conflict(path, files.read(path))
    if fault:
        cause, help = _CAUSES[fault]
        return warning("script-unreadable", Location(path), f"This script cannot be read: {cause}.", help)
    if release is None or not has_suffix(path, ".cs") or not uses.may_use_api(path):
        return None
    old_names = {
        word for change in api_changes() if change.breaks_in(release) and not change.is_common for word in change.words
    }
    if old_names.isdisjoint(uses.words(path)) or not (broken := uses.scripts.script(path).broken_class()):
        return None
    message = "This script cannot be read: the class that starts here has a syntax error."
    help = "Correct the error. If an #if splits a declaration, write the whole declaration in each branch."
    return warning("script-unreadable", Location(path, broken.line), message, help)


def could_use_api(files: PlannedFiles, path: str) -> bool:
    """Tells whether a script that cannot be read may need an upgrade. Zero bytes are dropped to search UTF-16."""
    return _fault(files, path) in ("unopened", "pointer") or may_use_api(files.read(path).replace(b"\0", b""))


def _fault(files: PlannedFiles, path: str) -> str:
    """Returns "conflict" or a key of `_CAUSES` if the script cannot be read, and otherwise an empty string."""
    fault = files.fact(path, _fault_in)
    if fault == "empty":  # A file that cannot be opened counts as empty.
        try:
            files.read(path)
        except AssetError:
            return "unopened"
        return ""
    return fault


def _fault_in(source: bytes) -> str:
    if not source:
        return "empty"
    if b"\0" in source:
        return "not UTF-8"
    if source.startswith(LFS_POINTER):
        return "pointer"
    return "conflict" if merge_conflict("", source) else ""
