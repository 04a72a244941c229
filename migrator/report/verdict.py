"""Writes a run's verdict: whether it passed, what became of the files, and what is wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from migrator.findings import Finding
from migrator.report.left_to_do import left_to_do
from migrator.report.outcome import SEVERITIES, Outcome
from migrator.wording import counted, listed

Tone = Literal["failed", "unfinished", "ok"]


def verdict(outcome: Outcome) -> str:
    """Returns one line that says whether one project passed, and why."""
    if outcome.is_stopped:
        return _stopped_sentence(outcome)
    sentences = [_result_sentence(outcome), _faults_sentence(outcome), *_agent_sentences(outcome)]
    if outcome.plan.assets_read and not outcome.plan.writes and not outcome.exit_status:
        sentences.append("No file needs to change.")
    return " ".join(filter(None, sentences))


def _stopped_sentence(outcome: Outcome) -> str:
    reasons = outcome.reasons_to_stop
    if any(reason.code == "write-interrupted" for reason in reasons):
        return "The run failed: the project has an unfinished run."
    if not outcome.plan.is_blocked:
        return "The run failed: the files could not be written. The project is as it was."
    files = len({reason.path for reason in reasons})
    return f"The upgrade failed: it was stopped by {counted(files, 'file')}. Nothing was written."


def _result_sentence(outcome: Outcome) -> str:
    result = "failed" if outcome.exit_status else "passed"
    written, pending = counted(len(outcome.applied.written), "file"), counted(len(outcome.pending), "file")
    if outcome.pending and outcome.mode == "check":
        return f"The check failed: {pending} would change."
    if outcome.pending:
        return f"{pending} would change. The check of the result {result}."
    if outcome.applied.written:
        return f"{'Upgraded' if outcome.plan.is_upgrade else 'Updated'} {written}. The check of the result {result}."
    return f"The check {result}."


def _faults_sentence(outcome: Outcome) -> str:
    """Counts the errors and warnings. Where the run fails for another reason, it does not boast of having no errors."""
    faults = [cause for cause in outcome.causes if cause[0].severity != "note"]
    if not faults and outcome.exit_status:
        return ""
    if not faults:
        return "Found no new errors." if outcome.plan.baselined else "Found no errors."
    if not outcome.compares_with_before:
        return f"Found {counts_text(faults)}."
    old = [cause for cause in faults if cause[0].existed_before]
    new = [cause for cause in faults if not cause[0].existed_before]
    parts = [] if any(cause[0].severity == "error" for cause in new) else ["no errors"]
    caused = listed(filter(None, [*parts, counts_text(new)]))
    sentence = f"The upgrade {'caused' if outcome.applied.written else 'would cause'} {caused}"
    if old:
        sentence += f"; {counts_text(old)} {'was' if len(old) == 1 else 'were'} there before"
    return f"{sentence}."


def counts_text(causes: Iterable[list[Finding]]) -> str:
    """Counts causes by severity, as in "2 errors and 1 note". A cause counts once, however many places it shows in."""
    counts = Counter(cause[0].severity for cause in causes)
    return listed(counted(counts[severity], severity) for severity in SEVERITIES if counts[severity])


def _agent_sentences(outcome: Outcome) -> Iterator[str]:
    """Says which agents a pass tells nothing about."""
    plan, unverified = outcome.plan, len(outcome.unverified)
    if not (plan.uses_mlagents and outcome.is_project):
        return
    if not plan.validated:
        yield "Agents and models were not checked (--no-validate)."
    elif not plan.agents:
        yield "No agent was checked."
    elif all(agent.status == "no-model" for agent in plan.agents):
        yield "No agent has a model to check."
    if refused := sum(map(plan.fails, outcome.unverified)):
        yield f"--strict does not accept {counted(refused, 'unverified agent')}."
    elif unverified:
        yield f"{counted(unverified, 'agent')} could be checked only in part."


def tone(outcomes: Sequence[Outcome]) -> Tone:
    """Returns how the run is to be shown. One that passes is "unfinished" if it leaves something to do or to read."""
    if any(outcome.exit_status for outcome in outcomes):
        return "failed"
    has_warning = any(finding.severity == "warning" for outcome in outcomes for finding in outcome.findings)
    is_unchecked = any(outcome.plan.uses_mlagents and not outcome.plan.validated for outcome in outcomes)
    return "unfinished" if has_warning or is_unchecked or any(map(left_to_do, outcomes)) else "ok"


def overall_verdict(outcomes: Sequence[Outcome]) -> str:
    if not outcomes:
        return "None of the files is in a Unity project."
    if len(outcomes) == 1:
        return verdict(outcomes[0])
    projects = counted(len(outcomes), "project")
    failed = [outcome.name for outcome in outcomes if outcome.exit_status]
    unfinished = [outcome.name for outcome in outcomes if tone([outcome]) == "unfinished"]
    sentences = []
    if written := sum(len(outcome.applied.written) for outcome in outcomes):
        sentences.append(f"Changed {counted(written, 'file')}.")
    if failed:
        sentences.append(f"{len(failed)} of {projects} failed: {listed(failed)}.")
    elif unfinished:
        sentences.append(f"{projects} passed, but work remains in {listed(unfinished)}.")
    else:
        sentences.append(f"{projects} passed.")
    if unchecked := [outcome.name for outcome in outcomes if outcome.plan.uses_mlagents and not outcome.plan.agents]:
        sentences.append(f"No agent was checked in {listed(unchecked)}.")
    return " ".join(sentences)
