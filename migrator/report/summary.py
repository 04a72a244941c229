"""Writes the sentences that sum up a run. The text report, the page and the CI formats all use the same ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

from migrator.explain import explanations, has_tag
from migrator.project.record import RECORD_FILE
from migrator.report.groups import WORST_FIRST
from migrator.report.left_to_do import left_to_do
from migrator.report.outcome import Outcome
from migrator.results import AgentResult, BackendResult, ModelResult
from migrator.wording import command_for, counted, listed

Tone = Literal["failed", "unfinished", "ok"]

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
        yield "Models", models_text(plan.models)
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
    counts = Counter(agent.status for agent in agents)
    words = {status: "without a model" if status == "no-model" else status for status in WORST_FIRST}
    return ", ".join(f"{counts[status]:,} {words[status]}" for status in WORST_FIRST if counts[status])


def model_status(model: ModelResult) -> Literal["failed", "unusable", "not-run", "ok"]:
    """Returns a model's status. It is "unusable" if the release cannot load it, but no agent runs it."""
    statuses = {result.status for result in model.backends.values()}
    if "failed" in statuses or any(finding.severity == "error" for finding in model.findings):
        return "failed"
    if any(has_tag(finding, "release-cannot-load") for finding in model.findings):
        return "unusable"
    return "ok" if "ok" in statuses else "not-run"


def models_text(models: Sequence[ModelResult]) -> str:
    counts = Counter[str](map(model_status, models))
    working = [model for model in models if model_status(model) == "ok"]
    runs = [{name for name, result in model.backends.items() if result.status == "ok"} for model in working]
    on_backends = Counter(listed(sorted(backends)) for backends in runs)
    faults = {"failed": "failed", "unusable": "that the release cannot load (no agent runs them)", "not-run": "not run"}
    parts = [f"{counts[status]:,} {words}" for status, words in faults.items() if counts[status]]
    return ", ".join([*parts, *(f"{number:,} ran correctly on {names}" for names, number in on_backends.items())])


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


def verdict(outcome: Outcome) -> str:
    """Returns one line that says what became of the files, and what is wrong."""
    if outcome.is_stopped:
        return _stopped_sentence(outcome)
    sentences = [_files_sentence(outcome), _faults_sentence(outcome)]
    if outcome.plan.strict and outcome.unverified:
        sentences.append(f"--strict does not accept {counted(len(outcome.unverified), 'unverified agent')}.")
    if outcome.plan.assets_read and not outcome.plan.writes and not outcome.exit_status:
        sentences.append("No file needs to change.")
    return " ".join(filter(None, sentences))


def _stopped_sentence(outcome: Outcome) -> str:
    reasons = outcome.reasons_to_stop
    if any(reason.code == "write-interrupted" for reason in reasons):
        return "The project has an unfinished run."
    if not outcome.plan.is_blocked:
        return "The files could not be written. The project is as it was."
    files = len({reason.path for reason in reasons})
    return f"The upgrade was stopped by {counted(files, 'file')}. Nothing was written."


def _files_sentence(outcome: Outcome) -> str:
    written, pending = counted(len(outcome.applied.written), "file"), counted(len(outcome.pending), "file")
    if outcome.pending:
        return f"{pending} would change."
    if outcome.applied.written:
        return f"{'Upgraded' if outcome.plan.is_upgrade else 'Updated'} {written}."
    return ""


def _faults_sentence(outcome: Outcome) -> str:
    """Counts the errors and warnings in a sentence. A cause counts once, however many places it shows in."""
    causes = Counter(cause[0].severity for cause in outcome.causes)
    errors, warnings = causes["error"], causes["warning"]
    parts = [counted(errors, "error") if errors else "no errors"]
    if warnings:
        parts.append(counted(warnings, "warning"))
    if not outcome.applied.written:
        return f"Found {listed(parts)}."
    if warnings and not errors:
        parts.remove("no errors")
    return f"{listed(parts).capitalize()} {'remains' if errors + warnings == 1 else 'remain'}."


def tone(outcomes: Sequence[Outcome]) -> Tone:
    """Returns how the run is to be shown. One that passes is "unfinished" if it leaves something to do or to read."""
    if any(outcome.exit_status for outcome in outcomes):
        return "failed"
    has_warning = any(finding.severity == "warning" for outcome in outcomes for finding in outcome.findings)
    return "unfinished" if has_warning or any(map(left_to_do, outcomes)) else "ok"


def overall_verdict(outcomes: Sequence[Outcome]) -> str:
    if len(outcomes) == 1:
        return verdict(outcomes[0])
    projects = counted(len(outcomes), "project")
    if any(outcome.applied.written for outcome in outcomes) and not any(outcome.pending for outcome in outcomes):
        faulty = [outcome.name for outcome in outcomes if outcome.exit_status]
        done = f"Changed {counted(sum(len(outcome.applied.written) for outcome in outcomes), 'file')} in {projects}."
        return f"{done} Errors remain in {listed(faulty)}." if faulty else done
    if failed := [outcome.name for outcome in outcomes if outcome.exit_status]:
        return f"{len(failed)} of {projects} failed: {listed(failed)}."
    if unfinished := [outcome.name for outcome in outcomes if tone([outcome]) == "unfinished"]:
        return f"{projects} passed, but work remains in {listed(unfinished)}."
    return f"{projects} passed." if outcomes else "None of the files is in a Unity project."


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
