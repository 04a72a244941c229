"""One pass over a project: find its release, plan the edits, and check it as the plan would leave it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from migrator.explain import rule_names, suggest
from migrator.findings import Finding, Location, MigrateError, warning
from migrator.mlagents.components import BY_GUID
from migrator.options import Options
from migrator.planning.planner import Planner, Stage, migrate
from migrator.planning.results import Plan
from migrator.project.context import Context
from migrator.project.installed import Installed, Packages, shown_release
from migrator.project.script_types import ScriptTypes
from migrator.project.selection import Selection, paths_by_project, select
from migrator.project.settings import SETTINGS_FILE, Settings, load_settings
from migrator.project.target import choose_target
from migrator.rules.brains.search import migrate_structure
from migrator.rules.fields import migrate_fields
from migrator.unity.asset import AssetError
from migrator.unity.listing import ASSET_SUFFIXES
from migrator.unity.planned_files import PlannedFiles
from migrator.unity.project import Project

StrPath = str | os.PathLike[str]

STAGES: tuple[Stage, ...] = (migrate_structure, migrate_fields)
_REFERRED_TO = (*ASSET_SUFFIXES, ".cs", ".onnx", ".nn", ".bytes", ".sentis")
_UNREADABLE = ("binary-asset", "lfs-pointer", "malformed-asset", "model-unverified", "unreadable-file")
_ABOUT_MODELS = ("conversion-failed", "retrain-needed")
_DEFAULTS = Options()


def plan(paths: StrPath | Iterable[StrPath], options: Options = _DEFAULTS) -> Plan:
    """Plans a run on paths of one project, and writes nothing. Raises `MigrateError` if it cannot run."""
    projects = paths_by_project([paths] if isinstance(paths, str | os.PathLike) else paths)
    if len(projects) != 1:
        raise MigrateError(f"The paths lie in {len(projects)} Unity projects. Plan one project at a time.")
    return plan_project(*projects.popitem(), options)


def plan_project(root: Path, paths: list[str], options: Options) -> Plan:
    """`paths` are relative to the project's root."""
    for rule in options.skip:
        if rule not in rule_names():
            raise MigrateError(f"{rule!r} is no rule. {suggest(rule, rule_names())}")
    settings, packages = load_settings(root), Packages(root)
    project = Project(root, options.use_cache, packages.local_folders())
    script_types, installed, embedded = (
        ScriptTypes(PlannedFiles(project)),
        packages.installed(project),
        packages.embedded(),
    )
    files, not_ours = PlannedFiles(project), (f"{embedded[0]}/",) if embedded else ()

    def is_left_out(path: str) -> bool:
        return path.startswith(not_ours) or settings.excludes(path)

    target = choose_target(
        installed,
        options.to or settings.to,
        "--to" if options.to else SETTINGS_FILE,
        options.saved_with,
        lambda: shown_release(files, [path for path in project.assets if not is_left_out(path)]),
    )
    selection = select(project, script_types.scripts, paths, is_left_out)
    is_upgrade = bool(options.to) and not {".", "Assets"}.isdisjoint(paths)
    context = Context(files, script_types, target, options, settings, selection.rewritten, is_upgrade)
    planner = migrate(context, STAGES)

    result = _new_plan(context, installed, selection)
    if is_upgrade:
        from migrator.rules.convert_models.conversions import convert_models

        result.conversions = convert_models(planner)
    result.changes, result.writes = planner.changes, planner.writes()
    result.findings = [*target.findings, *packages.findings, *planner.findings]
    result.findings += _file_findings(planner, selection)
    if is_upgrade:
        _finish_upgrade(result, planner, installed, selection, is_left_out)
    if options.validate:
        _check(result, replace(planner.context, files=planner.files_as_planned()), selection)
    _settle_findings(result, settings)
    if is_upgrade:
        from migrator.checks.next_steps import next_steps

        result.next_steps = next_steps(result.findings)
    project.save_index()
    return result


def _new_plan(context: Context, installed: Installed, selection: Selection) -> Plan:
    target = context.target
    return Plan(
        root=context.files.project.root,
        target=target.release.name,
        target_reason=target.reason,
        installed=installed.version if installed.release else None,
        installed_evidence=installed.evidence,
        judged_against=target.judged_against.name,
        is_preview=target.is_preview,
        validated=context.options.validate,
        strict=context.options.strict,
        assets_read=len(selection.checked),
    )


def _check(result: Plan, context: Context, selection: Selection) -> None:
    from migrator.checks.agents import check_project

    result.agents, result.models, findings = check_project(context, selection.checked)
    result.findings += findings


def _finish_upgrade(
    result: Plan, planner: Planner, installed: Installed, selection: Selection, is_left_out: Callable[[str], bool]
) -> None:
    from migrator.checks import upgrade

    context, project = planner.context, planner.context.files.project
    failures = [finding for finding in planner.failed.values() if not _is_baked_data(project, finding)]
    left_old = [one for one in planner.findings if one.severity == "error" and one.code not in _ABOUT_MODELS]
    result.findings += (
        _not_upgraded(path)
        for path in project.assets
        if path not in selection.rewritten and not is_left_out(path) and BY_GUID.keys() & project.guids_in(path)
    )
    upgrade.finish_upgrade(
        result,
        context.target.release,
        installed=installed.release,
        origin=context.target.origin,
        scripts=[path for path in project.with_suffix(".cs", ".asmdef") if not is_left_out(path)],
        held_back=sorted({finding.path for finding in (*failures, *left_old)}),
        edit_packages=context.runs(upgrade.RULE),
    )


def _not_upgraded(path: str) -> Finding:
    message = "This asset has ML-Agents components, but lies in a package or behind a link, and was not upgraded."
    remedy = "For a package inside the project, run on the project's root. Otherwise migrate it in its own project."
    return warning("not-upgraded", Location(path), message, remedy)


def _file_findings(planner: Planner, selection: Selection) -> list[Finding]:
    """What is wrong with the selected files themselves, whatever they hold."""
    context, failed = planner.context, dict(planner.failed)
    project = context.files.project
    for path in sorted(selection.checked - selection.rewritten - failed.keys()):
        try:
            context.files.asset(path)
        except AssetError as failure:
            failed[path] = failure.finding

    def matters(path: str) -> bool:
        return path in selection.named and path.lower().endswith(_REFERRED_TO) and not context.settings.excludes(path)

    findings = [finding for finding in failed.values() if not _is_baked_data(project, finding)]
    listing = [
        one
        for one in project.listing.findings
        if selection.covers(one.path) and not context.settings.excludes(one.path)
    ]
    return findings + listing + project.meta_findings(matters)


def _is_baked_data(project: Project, finding: Finding) -> bool:
    """Unity saves lighting, navigation and terrain as binary `.asset` files even in a text project."""
    if finding.code != "binary-asset" or not finding.path.lower().endswith(".asset"):
        return False
    return b"rainParameters" not in project.read(finding.path)


def _settle_findings(result: Plan, settings: Settings) -> None:
    """Each finding once and in order, without those that the settings ignore."""
    findings = list(dict.fromkeys(result.findings))
    kept = [finding for finding in findings if not settings.ignores(finding)]
    if result.strict:
        kept = [replace(one, severity="error") if one.code in _UNREADABLE else one for one in kept]
    result.ignored += len(findings) - len(kept)
    result.findings = sorted(kept, key=lambda finding: (finding.path, finding.line))
    result.changes.sort(key=lambda change: (change.path, change.line))
