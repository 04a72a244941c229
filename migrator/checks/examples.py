"""Reports what is wrong in Unity's examples apart from the team's own files, and picks the examples to retire."""

from dataclasses import replace
from pathlib import PurePosixPath

from migrator.explain import has_tag
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.api import REQUIRED_METHODS
from migrator.project.context import Context, Retirement
from migrator.project.examples import Examples
from migrator.project.late_files import origin_of, rewrite_advice, upgrade_command
from migrator.project.sdk_copy import example_folder
from migrator.results import Plan
from migrator.unity.files.listing import RETIRED
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix
from migrator.wording import counted, listed

RULE = "unused-examples"
_MOST_NAMED = 3
_OF_CODE = ("api-removed", "api-too-new", "api-changed", "unity-api-removed", "script-unreadable", "merge-conflict")
_NOT_THE_EXAMPLES_FAULT = ("read-only", "outside-project", "package-held-back")


def examples_to_retire(context: Context, plan: Plan) -> Retirement | None:
    """Returns the examples that this upgrade would leave broken and that the team does not use, if there are any."""
    if not context.is_upgrade or context.skips(RULE):
        return None
    errors = [found for found in plan.findings if found.severity == "error" and _is_broken_by_upgrade(found)]
    errors = [found for found in errors if not _was_required_already(context, found)]
    causes = [found for found in (*plan.obstacles, *errors) if found.code not in _NOT_THE_EXAMPLES_FAULT]
    causes = [found for found in causes if example_folder(found.path)]
    if not causes:
        return None
    files = PlannedFiles(context.files.project)
    paths = Examples(context, files).to_retire(found.path for found in causes)
    causes = [found for found in causes if found.path in paths]
    return Retirement(frozenset(files.with_metas(paths)), tuple(causes)) if paths else None


def _is_broken_by_upgrade(finding: Finding) -> bool:
    return (
        _is_of_code(finding)
        or finding.code in ("retrain-needed", "conversion-failed")
        or has_tag(finding, "release-cannot-load")
    )


def _was_required_already(context: Context, finding: Finding) -> bool:
    """Tells whether a script lacks a method that its old release may have needed too, before any upgrade."""
    origin = origin_of(context, finding.path)
    required = (method for _, method, since in REQUIRED_METHODS if not origin or origin.since(since))
    return finding.code == "api-removed" and finding.subject in required


def _is_of_code(finding: Finding) -> bool:
    return finding.code in _OF_CODE and has_suffix(finding.path, ".cs")


def summarize_examples(context: Context, plan: Plan) -> list[Finding]:
    """Returns the plan's findings, with those on Unity's examples set apart from the team's own."""
    if not context.selection.is_whole_project or not any(example_folder(found.path) for found in plan.findings):
        return plan.findings
    examples = Examples(context, context.files)
    findings = _summarize_code(context, examples, plan.findings)
    return _summarize_agents(examples, plan, findings) if context.is_upgrade else findings


def _summarize_agents(examples: Examples, plan: Plan, findings: list[Finding]) -> list[Finding]:
    """Turns the errors of agents and models in examples that the team does not use into notes and one warning.

    Such an example opens and stays, but must not fail the upgrade of the team's game. Often its model was never
    committed.
    """
    of_agents = {found for agent in plan.agents for found in agent.findings}
    of_agents.update(found for model in plan.models for found in model.findings)
    errors = (found for found in of_agents - set(plan.obstacles) if found.severity == "error")
    apart = {found for found in errors if example_folder(found.path) and found.path not in examples.users}
    if not apart:
        return findings
    folders = sorted({str(example_folder(found.path)) for found in apart})
    names = listed(map(_file_name, folders), 2 * _MOST_NAMED)
    message = (
        f"Agents of Unity's examples ({names}) cannot use their models: "
        f"{listed(sorted({found.code for found in apart}))}. Nothing of yours uses them."
    )
    help = f"Delete the unused examples {names} or exclude them in migrate.toml, since a later check fails on them."
    summary = warning("example-fails", Location(str(PurePosixPath(folders[0]).parent)), message, help)
    return [*(replace(found, severity="note") if found in apart else found for found in findings), summary]


def _summarize_code(context: Context, examples: Examples, findings: list[Finding]) -> list[Finding]:
    """Returns the findings with those on the examples' code turned into notes, and one error that sums them up.

    A warning stays a warning if the team's own files use its script. So does an error that the upgrade command mends.
    """
    of_examples = [found for found in findings if _is_of_code(found) and example_folder(found.path)]
    of_examples = [found for found in of_examples if examples.is_unitys(found.path)]
    of_examples = [found for found in of_examples if found.severity != "note" and not _is_late(context, found)]
    if not of_examples:
        return findings
    users = examples.users
    apart = {found for found in of_examples if found.severity == "error" or found.path not in users}
    broken = [found for found in of_examples if found.severity == "error"]
    summarized = [replace(found, severity="note") if found in apart else found for found in findings]
    return [*summarized, _summary(context, broken, users)] if broken else summarized


def _knows_command(context: Context) -> bool:
    return not context.is_upgrade and bool(context.installed.release and context.installed.release.since("1.0"))


def _is_late(context: Context, finding: Finding) -> bool:
    return _knows_command(context) and finding.help == rewrite_advice(context)


def _summary(context: Context, broken: list[Finding], users: dict[str, str]) -> Finding:
    scripts = sorted({finding.path for finding in broken})
    folders = sorted(set(filter(None, map(example_folder, scripts))))
    top = str(PurePosixPath(folders[0]).parent)
    verb = "does" if len(broken) == 1 else "do"
    message = (
        f"{counted(len(broken), 'place')} in {counted(len(scripts), 'script')} of Unity's examples "
        f"({listed(map(_file_name, folders), 2 * _MOST_NAMED)}) {verb} not compile."
    )
    if used := [script for script in scripts if script in users]:
        names = listed(map(_file_name, used), _MOST_NAMED)
        message += f" Your own files use {names}; for example, {users[used[0]]} uses {_file_name(used[0])}."
        help = f"Fix {names} of Unity's examples, or stop using what does not compile. -v lists each place."
    else:
        message += " Nothing of yours uses those scripts."
        if _knows_command(context) and not context.skips(RULE):
            help = f"Run {upgrade_command(context)}, which moves those examples to {RETIRED}/."
        else:
            help = f"Fix those scripts, or upgrade without skipping {RULE}. -v lists each place."
    return error("examples-broken", Location(top), message, help)


def _file_name(path: str) -> str:
    return PurePosixPath(path).name
