"""The rule `sdk-copy` moves a project's copy of ML-Agents to a folder that Unity ignores, so the package can work."""

from pathlib import PurePosixPath

from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.components import BY_NAME
from migrator.mlagents.package_guids import package_guids
from migrator.mlagents.releases import superseded
from migrator.planning.asset_edit import AssetEdit
from migrator.planning.planner import Planner
from migrator.planning.retire import retire
from migrator.project.context import Context
from migrator.project.copy_names import names_only_in_copy
from migrator.project.manifest import PACKAGE
from migrator.project.sdk_copy import has_no_namespace, kept_scripts, sdk_academies, sdk_files
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import SCRIPT_FILE_ID
from migrator.unity.text.values import Reference
from migrator.wording import counted, listed


def retire_copies(planner: Planner) -> None:
    context = planner.context
    if context.has_target_on_disk:
        return
    if academies := sdk_academies(context.files):
        _retire_from_assets(planner, academies[0])
    for name in (PACKAGE, *superseded(context.target.release)):
        if folder := context.packages.embedded.get(name):
            paths = set(context.files.everything_under(folder))
            if stuck := sorted(path for path in {*paths, f"{folder}/package.json"} if not planner.may_write(path)):
                planner.block(_cannot_move(planner, stuck[0], folder))
            else:
                _retire(planner, paths, f"{folder}/package.json")


def _retire_from_assets(planner: Planner, academy: str) -> None:
    context = planner.context
    copied = (sdk_files(context.files) | _with_package_guids(context)) - kept_scripts(context.script_types.scripts)
    stuck = sorted(path for path in copied if not planner.may_write(path))
    if scripts := [path for path in stuck if has_suffix(path, ".cs")]:
        planner.block(_cannot_move(planner, scripts[0], str(PurePosixPath(academy).parent)))
        return
    if stuck:
        message = (
            f"The copy of ML-Agents has {counted(len(stuck), 'file')} that cannot be moved, since they are excluded or "
            f"lie behind a link: {listed(stuck, 3)}. The package brings its own."
        )
        planner.report(warning("package-manual-step", Location(stuck[0]), message, "Take them out of the project."))
    if has_no_namespace(context.files, academy):
        message = "This copy of ML-Agents is from before 0.4. Its agents and scripts can be upgraded only in part."
        help = (
            "Compare each agent with the old project, or bring the project to 0.4 with that release's own guide first."
        )
        planner.report(error("project-too-old", Location(academy), message, help))
    _use_package_scripts(planner, copied)
    _report_missing_scripts(planner, copied)
    _retire(planner, context.files.with_metas(copied.difference(stuck)), academy)


def _cannot_move(planner: Planner, path: str, folder: str) -> Finding:
    if planner.context.settings.excludes(path):
        cause, help = "migrate.toml excludes this file", "Stop excluding it"
    else:
        cause, help = "this file lies behind a link, and other projects may share it", "Replace the link with a copy"
    message = f"The copy of ML-Agents in {folder} has to make way for the package, but {cause}."
    return error("held-back", Location(path), message, f"{help}, then run again.")


def _retire(planner: Planner, paths: set[str], main: str) -> None:
    """Moves the files of one copy. `main` is the file that identifies it: its Academy.cs or its package.json."""
    # Later checks report the uses of what only the copy declared, when the copy itself may be gone.
    planner.record_entry.retired_names.extend(names_only_in_copy(planner.context.script_types.scripts, paths))
    folder = retire(planner, paths)
    message = (
        f"The project's own copy of {PurePosixPath(main).parent} ({counted(len(paths), 'file')}) moves to {folder}/."
    )
    help = "Carry over any changes that you made to it, and delete that folder once you no longer need --undo."
    planner.report(note("package-replaced", Location(main), message, help))


def _with_package_guids(context: Context) -> set[str]:
    """Returns the files and folders in Assets whose GUIDs the package has too. Unity would ignore the package's."""
    files = context.files
    paths = filter(None, map(files.path_of, package_guids(context.target.release)))
    return {path if files.exists(path) else f"{path}.meta" for path in paths if path.startswith("Assets/")}


def _use_package_scripts(planner: Planner, copied: set[str]) -> None:
    """Points components at the package's scripts where the copy's have other GUIDs, from regenerated `.meta` files."""
    project = planner.context.files.project
    layouts = {
        project.guid_of(path): BY_NAME.get(PurePosixPath(path).stem) for path in copied if has_suffix(path, ".cs")
    }
    guids = {old: layout.guid for old, layout in layouts.items() if old and layout and layout.guid not in ("", old)}

    def repoint(_context: Context, edit: AssetEdit) -> None:
        for script, offset in edit.asset.scripted:
            if script in guids:
                document = edit.asset.document_at(offset)
                edit.script_fields_of(document)["m_Script"] = Reference(SCRIPT_FILE_ID, guids[script], 3).as_value()
                edit.describe_change(document.location("m_Script"), "Pointed a component at the package's script")

    users = (path for path in planner.context.rewritable if not guids.keys().isdisjoint(project.guids_in(path)))
    planner.edit_assets(users, repoint)


def _report_missing_scripts(planner: Planner, copied: set[str]) -> None:
    files = planner.context.files
    stems = {files.project.guid_of(path): PurePosixPath(path).stem for path in copied if has_suffix(path, ".cs")}
    for path in sorted(planner.context.rewritable - planner.failed.keys() - copied):
        names = sorted({stems[guid] for guid in files.guids_in(path) if guid in stems} - BY_NAME.keys())
        if not names:
            continue
        message = f"The package has no {listed(names)}, so Unity shows a missing script where this file has one."
        if not has_suffix(path, *INSTANCE_HOLDERS) and any(name.endswith("Brain") for name in names):
            help = "Agents from an older branch take their values from it. Delete it once all branches are merged."
            planner.report(warning("brain-asset-left", Location(path), message, help))
        else:
            help = "Remove those components in Unity. Their values have been carried over or reported."
            planner.report(warning("retired-script", Location(path), message, help))
