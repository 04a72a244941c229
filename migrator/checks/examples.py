"""Reports what is wrong in Unity's examples apart from the team's own files, and picks the examples to retire."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from migrator.checks.example_deletion import how_to_delete
from migrator.explain import has_tag
from migrator.findings import Finding, Location, error, warning, with_origin_of
from migrator.project.context import Context, Retirement
from migrator.project.examples import Examples
from migrator.project.late_files import upgrade_command
from migrator.project.sdk_copy import example_folder
from migrator.results import AgentResult, ModelResult, Plan, UnusedExamples
from migrator.unity.files.listing import RETIRED
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix
from migrator.wording import counted, listed

RULE = "unused-examples"
_MOST_NAMED = 3
_OF_CODE = ("api-removed", "api-too-new", "api-changed", "unity-api-removed", "script-unreadable", "merge-conflict")
_NOT_THE_EXAMPLES_FAULT = ("read-only", "outside-project", "package-held-back")

_Result = TypeVar("_Result", AgentResult, ModelResult)


def examples_to_retire(context: Context, plan: Plan) -> Retirement | None:
    """Returns the examples that this upgrade would leave broken and that the team does not use, if there are any.

    Unity's own files worked with their release, so it is an upgrade that breaks them. An edited file never leaves.
    """
    if not context.is_upgrade or context.skips(RULE):
        return None
    errors = [found for found in plan.findings if found.severity == "error" and _is_broken_by_upgrade(found)]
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


def _is_of_code(finding: Finding) -> bool:
    return finding.code in _OF_CODE and has_suffix(finding.path, ".cs")


def summarize_examples(context: Context, plan: Plan) -> None:
    """Sets the plan's findings on Unity's examples apart from the team's own: they become notes under a summary."""
    paths = {*(found.path for found in plan.findings), *(agent.path for agent in plan.agents)}
    if not context.selection.is_whole_project or not any(map(example_folder, paths)):
        return
    examples = Examples(context, context.files, {made.destination: made.source for made in plan.conversions})
    # If the project has no other agents, the examples are its game.
    unused = frozenset() if all(agent.path in examples.unused for agent in plan.agents) else examples.unused
    of_agents, in_code = _errors_of_agents(plan, unused), _findings_in_code(context, examples, plan.findings)
    if context.is_upgrade:
        faulty = unused.intersection(found.path for found in plan.findings if found.severity != "note")
        plan.unused_examples = UnusedExamples(unused, how_to_delete(context, examples, faulty))
    else:
        plan.unused_examples = UnusedExamples(unused)
    plan.agents = [replace(agent, in_unused_example=agent.path in unused) for agent in plan.agents]
    plan.agents = [_with_hidden(agent, of_agents) for agent in plan.agents]
    plan.models = [_with_hidden(model, of_agents) for model in plan.models]
    apart = of_agents.union(in_code)
    plan.replace_findings(lambda found: replace(found, severity="note") if found in apart else found)
    if of_agents:
        plan.findings.append(with_origin_of(of_agents, _failing_examples(context, examples, of_agents)))
    broken = [found for found in in_code if found.severity == "error"]
    for origin in dict.fromkeys(found.existed_before for found in broken):
        places = [found for found in broken if found.existed_before is origin]
        # The subject keeps a baseline's entry for the old places from hiding those that an upgrade breaks.
        subject = "upgrade" if origin is False else ""
        plan.findings.append(replace(_summary(context, examples, places), subject=subject, existed_before=origin))


def _errors_of_agents(plan: Plan, unused: frozenset[str]) -> set[Finding]:
    """Returns the errors of agents and models in examples that the team does not use, which do not harm its game."""
    found = {found for agent in plan.agents for found in agent.findings}
    found.update(found for model in plan.models for found in model.findings)
    return {one for one in found - set(plan.obstacles) if one.severity == "error" and one.path in unused}


def _with_hidden(result: _Result, hidden: set[Finding]) -> _Result:
    codes = tuple(dict.fromkeys(found.code for found in result.findings if found in hidden))
    return replace(result, hidden_errors=codes) if codes else result


def _failing_examples(context: Context, examples: Examples, errors: set[Finding]) -> Finding:
    folders = sorted({str(example_folder(found.path)) for found in errors})
    names = listed(map(_file_name, folders), 2 * _MOST_NAMED)
    message = (
        f"Agents of Unity's examples ({names}) cannot use their models: "
        f"{listed(sorted({found.code for found in errors}))}. Nothing of yours uses them."
    )
    help = "If you work in one, add its scene to the build settings. If not, exclude them in migrate.toml."
    help = f"{help} {how_to_delete(context, examples, (found.path for found in errors))}".rstrip()
    return warning("example-fails", Location(str(PurePosixPath(folders[0]).parent)), message, help)


def _findings_in_code(context: Context, examples: Examples, findings: list[Finding]) -> list[Finding]:
    """Returns the findings on the examples' code that need no entry of their own.

    A warning does need one if the team's own files use its script. So does an error that the upgrade command mends.
    """
    in_code = [found for found in findings if _is_of_code(found) and example_folder(found.path)]
    in_code = [found for found in in_code if examples.is_unitys(found.path)]
    in_code = [found for found in in_code if found.severity != "note"]
    if _knows_command(context):
        in_code = [found for found in in_code if not found.is_mended_by_upgrade]
    return [found for found in in_code if found.severity == "error" or found.path not in examples.users]


def _knows_command(context: Context) -> bool:
    return not context.is_upgrade and bool(context.installed.release and context.installed.release.since("1.0"))


def _summary(context: Context, examples: Examples, broken: list[Finding]) -> Finding:
    scripts, users = sorted({finding.path for finding in broken}), examples.users
    folders = sorted(set(filter(None, map(example_folder, scripts))))
    top = str(PurePosixPath(folders[0]).parent)
    verb = "does" if len(broken) == 1 else "do"
    message = (
        f"{counted(len(broken), 'place')} in {counted(len(scripts), 'script')} of Unity's examples "
        f"({listed(map(_file_name, folders), 2 * _MOST_NAMED)}) {verb} not compile."
    )
    if used := [script for script in scripts if script in users]:
        names = listed(map(_file_name, used), _MOST_NAMED)
        user = users[used[0]]
        if examples.is_unreadable(user):
            message += f" They are not retired, because {user} cannot be read and may use {names}."
            help = f"Restore {user}, with `git lfs pull` if it is in Git LFS, and run again."
        else:
            message += f" Your own files use {names}; for example, {user} uses {_file_name(used[0])}."
            help = f"Fix {names} of Unity's examples, or stop using what does not compile. -v lists each place."
    elif not examples.to_retire(scripts).issuperset(scripts):
        message += " They are not retired, because those examples have files that Unity did not ship in that form."
        help = f"Fix those scripts; -v lists each place. {how_to_delete(context, examples, scripts)}".rstrip()
    else:
        message += " Nothing of yours uses those scripts."
        if _knows_command(context) and not context.skips(RULE):
            help = f"Run {upgrade_command(context)}, which moves those examples to {RETIRED}/."
        else:
            help = f"Fix those scripts, or upgrade without skipping {RULE}. -v lists each place."
    return error("examples-broken", Location(top), message, help)


def _file_name(path: str) -> str:
    return PurePosixPath(path).name
