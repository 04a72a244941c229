"""The rule `sdk-copy` moves a project's own copy of ML-Agents out of Unity's sight, to make room for the package."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from migrator.findings import Location, note, warning
from migrator.mlagents.components import BY_NAME
from migrator.mlagents.sdk_files import SELF_CONTAINED_SCRIPTS
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.manifest import PACKAGE
from migrator.project.sdk_copy import RETIRED, own_scripts, sdk_academies, sdk_files
from migrator.rules.package_version import can_move_package, has_target_on_disk, superseded
from migrator.unity.asset import SCRIPT_FILE_ID
from migrator.unity.listing import INSTANCE_HOLDERS
from migrator.unity.values import Reference
from migrator.wording import counted, listed


def retire_copies(planner: Planner) -> None:
    """A copy is told by its Academy.cs or its package.json, so that file moves last and a second run can finish."""
    context = planner.context
    if not can_move_package(planner) or has_target_on_disk(context):
        return
    if (academies := sdk_academies(context.files)) and all(map(planner.may_write, academies)):
        copied = sdk_files(context.files) - kept_scripts(context)
        _use_package_scripts(planner, copied)
        _report_missing_scripts(planner, copied)
        _retire(planner, _with_metas(context, copied), last=academies)
    for name in (PACKAGE, *superseded(context.target.release)):
        folder = context.packages.embedded.get(name)
        if folder and planner.may_write(f"{folder}/package.json"):
            _retire(planner, set(_files_under(context.files.project.root, folder)), last=[f"{folder}/package.json"])


def kept_scripts(context: Context) -> set[str]:
    """Returns the SDK's scripts that stay as the team's own, because it uses them and the package has no such class."""
    files, project = context.files, context.files.project
    candidates = [path for path in sdk_files(files) if PurePosixPath(path).name in SELF_CONTAINED_SCRIPTS]
    own = (
        [context.script_types.scripts.script(path) for path in own_scripts(files, files.with_suffix(".cs"))]
        if candidates
        else []
    )
    return {
        path
        for path in candidates
        if project.dependents([path], project.assets)
        or any(f"{PurePosixPath(path).stem}.".encode() in script.source for script in own)
    }


def _retire(planner: Planner, paths: set[str], last: list[str]) -> None:
    root, earlier = planner.context.files.project.root, planner.planned_paths
    names = itertools.chain([RETIRED], (f"{RETIRED}/{number}" for number in itertools.count(2)))
    folder = next(name for name in names if not any(os.path.lexists(root / name / path) for path in paths))
    first, *others = sorted(paths, key=lambda path: (path in last, path))
    planner.move_file(first, f"{folder}/{first}", after=earlier)
    for path in others:
        needs = [first, *(other for other in others if other not in last)] if path in last else [first]
        planner.move_file(path, f"{folder}/{path}", after=(f"{folder}/{other}" for other in needs))
    message = (
        f"The project's own copy of {PurePosixPath(last[0]).parent} ({counted(len(paths), 'file')}) moves to {folder}/."
    )
    remedy = "Carry over any changes that you made to it, then delete that folder."
    planner.report(note("package-replaced", Location(last[0]), message, remedy))


def _with_metas(context: Context, paths: set[str]) -> set[str]:
    """Adds each file's `.meta`, and that of each folder which ends up empty."""
    root = context.files.project.root
    leaving = paths | {f"{path}.meta" for path in paths if f"{path}.meta" in context.files.project.files}
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents if len(folder.parts) > 1}
    emptied = set[str]()
    for folder in sorted(folders, key=len, reverse=True):
        if all(
            f"{folder}/{entry.name}" in leaving or f"{folder}/{entry.name}" in emptied
            for entry in (root / folder).iterdir()
        ):
            emptied.add(folder)
            leaving.update([f"{folder}.meta"] if (root / f"{folder}.meta").is_file() else ())
    return leaving


def _files_under(root: Path, folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(root / folder):
        yield from (Path(parent, name).relative_to(root).as_posix() for name in names)


def _use_package_scripts(planner: Planner, copied: set[str]) -> None:
    """A copy whose `.meta` files were made anew has other GUIDs than the package."""
    project = planner.context.files.project
    layouts = {project.guid_of(path): BY_NAME.get(PurePosixPath(path).stem) for path in copied if path.endswith(".cs")}
    guids = {old: layout.guid for old, layout in layouts.items() if old and layout and layout.guid not in ("", old)}

    def repoint(_context: Context, edit: AssetEdit) -> None:
        for script, offset in edit.asset.scripted:
            if script in guids:
                document = edit.asset.document_at(offset)
                edit.script_fields_of(document)["m_Script"] = Reference(SCRIPT_FILE_ID, guids[script], 3).as_value()
                edit.changed(document.location("m_Script"), "Pointed a component at the package's script")

    users = (path for path in planner.context.rewritable if not guids.keys().isdisjoint(project.guids_in(path)))
    planner.edit_assets(users, repoint)


def _report_missing_scripts(planner: Planner, copied: set[str]) -> None:
    files = planner.context.files
    stems = {files.project.guid_of(path): PurePosixPath(path).stem for path in copied if path.endswith(".cs")}
    holders = (path for path in sorted(planner.context.rewritable) if path.lower().endswith(INSTANCE_HOLDERS))
    for path in holders:
        names = {stems[guid] for guid in files.guids_in(path) if guid in stems} - BY_NAME.keys()
        if names and path not in planner.failed:
            message = (
                f"The package has no {listed(sorted(names))}, so Unity shows a missing script where this file has one."
            )
            remedy = "Remove those components in Unity. Their values have been carried over or reported."
            planner.report(warning("retired-script", Location(path), message, remedy))
