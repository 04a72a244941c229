"""Writes the lines that sum up what a run did. The text report, the page and the CI formats all use the same ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

from migrator.explain import explanations, has_tag
from migrator.findings import Finding
from migrator.project.record import RECORD_FILE
from migrator.report.groups import WORST_FIRST, grouped, shown_status
from migrator.report.outcome import Outcome
from migrator.results import AgentResult, BackendResult, ModelResult, Plan
from migrator.wording import command_for, counted, listed

_MOST_NAMED_FILES = 3
_KINDS_OF_FILE = {
    ".prefab": "prefab",
    ".unity": "scene",
    ".anim": "clip",
    ".preset": "preset",
    ".cs": "script",
    ".onnx": "model",
    ".yaml": "trainer file",
    ".yml": "trainer file",
}
_OTHER_FILE = "other file"


def releases(outcome: Outcome) -> list[tuple[str, str]]:
    """Returns labelled lines that say which release was found and where, and which one the run aims at."""
    plan = outcome.plan
    if not plan.uses_mlagents:
        return []
    lines = []
    if outcome.is_project:
        installed = f"ML-Agents {plan.installed}" if plan.installed else "an unknown ML-Agents release"
        lines.append(("Installed", _with_reason(installed, plan.installed_evidence)))
    target = _with_reason(plan.target, plan.target_reason)
    if plan.models and plan.judged_against not in ("", plan.target):
        target += f"; models were checked against {plan.judged_against}"
    return [*lines, ("Target", target)]


def project_text(outcome: Outcome) -> str:
    """Returns the project's name, with the release that it has if it uses ML-Agents."""
    installed = dict(releases(outcome)).get("Installed")
    return f"{outcome.name}, with {installed}" if installed else outcome.name


def _with_reason(fact: str, reason: str) -> str:
    return f"{fact} ({reason})" if reason else fact


def work_done(outcome: Outcome) -> Iterator[tuple[str, str]]:
    """Yields labelled lines that say what was changed and what was checked."""
    plan = outcome.plan
    if outcome.is_stopped:
        return
    if outcome.applied.written:
        yield "Changed", files_text(outcome, outcome.applied.written)
    if outcome.pending:
        yield "To change", files_text(outcome, outcome.pending)
    if plan.conversions:
        yield "Converted" if outcome.mode == "write" else "To convert", conversions_text(outcome)
    if plan.recorded_values:
        values = f"{counted(plan.recorded_values, 'value')} without a successor, in {RECORD_FILE}"
        yield "Recorded" if outcome.mode == "write" else "To record", values
    if not plan.uses_mlagents:
        yield "Checked", counted(plan.assets_read, "asset")
    elif outcome.is_project or plan.agents:
        yield "Agents", agents_text(outcome)
    if plan.models:
        yield "Models", models_text(plan)
    if left_out := _left_out(outcome):
        yield "Left out", left_out


def files_text(outcome: Outcome, paths: Sequence[str]) -> str:
    """Describes some of a plan's files, with those that only move counted apart."""
    moved = {write.path for write in outcome.plan.writes if write.moved_from}.intersection(paths)
    parts = [_by_kind([path for path in paths if path not in moved])]
    if moved:
        folders = listed(sorted({f"{path.partition('/')[0]}/" for path in moved}))
        parts.append(f"{counted(len(moved), 'file')} moved to {folders}")
    return "; ".join(filter(None, parts))


def _by_kind(paths: Sequence[str]) -> str:
    """Names a few files, or counts many by their kind."""
    if len(paths) <= _MOST_NAMED_FILES:
        return listed(sorted(paths))
    kinds = Counter(_KINDS_OF_FILE.get(PurePosixPath(path).suffix.lower(), _OTHER_FILE) for path in paths)
    in_order = dict.fromkeys([*_KINDS_OF_FILE.values(), _OTHER_FILE])
    if kinds.keys() == {_OTHER_FILE}:
        return counted(len(paths), "file")
    return listed([counted(kinds[kind], kind) for kind in in_order if kinds[kind]])


def conversions_text(outcome: Outcome) -> str:
    first, *others = outcome.plan.conversions
    if others:
        return f"{counted(len(others) + 1, 'model')} to .onnx files that give the same results; the originals stay"
    return f"{first.source} to {PurePosixPath(first.destination).name}, with the same results; the original stays"


def agents_text(outcome: Outcome) -> str:
    plan = outcome.plan
    if not plan.validated:
        return "not checked, and nor were models (--no-validate)"
    if not plan.assets_read and not plan.agents:
        return "none found: no prefab or scene lies at these paths or depends on them"
    if not plan.agents:
        return f"none found in {counted(plan.assets_read, 'asset')}, so no agent was checked"
    return agent_counts(plan.agents) + (", once the changes are made" if outcome.pending else "")


def agent_counts(agents: Sequence[AgentResult]) -> str:
    """Counts the team's agents by their status, and after them those of the examples that it does not use."""
    own = _by_status([agent for agent in agents if not agent.in_unused_example])
    others = _by_status([agent for agent in agents if agent.in_unused_example])
    return "; ".join(filter(None, [own, others and f"in Unity's unused examples, {others}"]))


def _by_status(agents: Sequence[AgentResult]) -> str:
    counts = Counter(map(shown_status, agents))
    words = {"no-model": "without a model", "known-errors": "with known errors"}
    return ", ".join(f"{counts[status]:,} {words.get(status, status)}" for status in WORST_FIRST if counts[status])


def model_status(model: ModelResult) -> Literal["failed", "unusable", "not-run", "ok"]:
    """Returns a model's status. It is "unusable" if the release cannot load it, but that does not fail the run."""
    statuses = {result.status for result in model.backends.values()}
    if "failed" in statuses or any(finding.severity == "error" for finding in model.findings):
        return "failed"
    codes = [*(finding.code for finding in model.findings), *model.hidden_errors]
    if any(has_tag(code, "release-cannot-load") for code in codes):
        return "unusable"
    return "ok" if "ok" in statuses else "not-run"


def shown_model_status(model: ModelResult) -> str:
    """Returns the status to show a person, for whom a model with hidden errors is not simply "ok"."""
    status = model_status(model)
    return "known-errors" if status == "ok" and model.hidden_errors else status


def models_text(plan: Plan) -> str:
    by_status = grouped(plan.models, shown_model_status)
    runs = [
        {name for name, result in model.backends.items() if result.status == "ok"} for model in by_status.get("ok", [])
    ]
    on_backends = Counter(listed(sorted(backends)) for backends in runs)
    faults = {
        "failed": "failed",
        "known-errors": "with known errors",
        "unusable": _unusable_text(plan, by_status.get("unusable", [])),
        "not-run": "not run",
    }
    parts = [f"{len(by_status[status]):,} {words}" for status, words in faults.items() if status in by_status]
    return ", ".join([*parts, *(f"{number:,} ran correctly on {names}" for names, number in on_backends.items())])


def _unusable_text(plan: Plan, models: list[ModelResult]) -> str:
    paths = {model.path for model in models}
    users = sum(agent.model in paths for agent in plan.agents)
    use = f"assigned to {counted(users, 'agent')}" if users else "not assigned to an agent"
    return f"that ML-Agents {plan.judged_against} cannot load ({use})"


def _left_out(outcome: Outcome) -> str:
    hidden = {"that migrate.toml ignores": outcome.plan.ignored, "in the baseline": outcome.plan.baselined}
    return listed([f"{counted(number, 'finding')} {where}" for where, number in hidden.items() if number])


def backend_details(result: BackendResult) -> str:
    details = [result.detail] if result.detail else []
    if result.largest_difference is not None:
        details.append(f"differs from cpu by at most {result.largest_difference:.1e}")
    if result.adapter:
        details.append(f"on {result.adapter}")
    if result.nodes_on_cpu is not None:
        details.append(f"{counted(result.nodes_on_cpu, 'node')} on the CPU")
    return ", ".join(details)


def summary_of(code: str) -> str:
    entry = explanations().get(code)
    return entry.summary if entry else ""


def limits(outcomes: Sequence[Outcome]) -> str:
    """Returns the sentence that says what the run cannot show, since Unity was not run."""
    models = (model for outcome in outcomes if not outcome.is_stopped for model in outcome.plan.models)
    if any(result.status == "ok" for model in models for result in model.backends.values()):
        return "Unity was not run: models ran on this tool's stand-ins for Unity's inference devices."
    return "Unity was not run."


def how_to_undo(outcome: Outcome) -> str:
    """Returns the last words of an upgrade that wrote, and nothing for any other run."""
    is_due = outcome.plan.is_upgrade and outcome.applied.can_be_undone
    return f"To take it all back: {command_for(outcome.plan.root, '--undo')}" if is_due else ""


def note_on_models(cause: list[Finding]) -> str:
    """Returns one line for a note that several models may share."""
    first, paths = cause[0], listed((finding.path for finding in cause), _MOST_NAMED_FILES)
    return f"{first.code} ({paths}): {first.message} {first.help}"
