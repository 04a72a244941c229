"""The text report is what a person reads in a terminal or in a hook's output."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from migrator.findings import Finding
from migrator.planning.results import AgentResult, BackendResult, ModelResult
from migrator.report.outcome import (
    SEVERITIES,
    STATUSES,
    Outcome,
    alike_findings,
    backend_details,
    grouped,
    summary_of,
)
from migrator.report.terminal import Screen
from migrator.wording import counted

_COLOURS = {
    **dict.fromkeys(("error", "failed"), "red"),
    **dict.fromkeys(("warning", "unverified", "not-run"), "yellow"),
    **{"ok": "green", "note": "cyan", "no-model": "dim"},
}
_COPY_NUMBER = re.compile(r" \(\d+\)$")
_MODEL_STATUSES = ("failed", "not-run", "ok")
_NO_NAME = ("", "My Behavior")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MOST_PLACES, _MOST_FILES, _MOST_GROUPS = 4, 10, 20
_MOST_MESSAGES = {"error": 10, "warning": 4, "note": 2}

T = TypeVar("T")


def show(outcomes: list[Outcome], with_diff: bool, quiet: bool, verbose: bool) -> None:
    if with_diff:
        _show_diff(outcomes)
    # A piped dry run is a patch and nothing else, while the findings still reach the person.
    screen = Screen(sys.stderr if with_diff and not sys.stdout.isatty() else sys.stdout)
    shown = [outcome for outcome in outcomes if not quiet or _needs_attention(outcome)]
    for number, outcome in enumerate(shown):
        if number:
            screen.line()
        _Summary(screen, outcome, quiet, verbose).write()
    screen.flush()


def _needs_attention(outcome: Outcome) -> bool:
    return bool(outcome.exit_status or outcome.plan.writes) or any(map(_breaks_quiet, outcome.findings))


def _breaks_quiet(finding: Finding) -> bool:
    """An LFS pointer may be only a warning, but it means that a file was not looked at."""
    return finding.severity == "error" or finding.code == "lfs-pointer"


def _show_diff(outcomes: list[Outcome]) -> None:
    from migrator.report.patch import patch_lines, readable_lines

    screen = Screen(sys.stdout)
    for outcome in outcomes:
        for write in sorted(outcome.plan.writes, key=lambda write: write.path):
            path = outcome.from_base(write.path)
            if not sys.stdout.isatty():
                sys.stdout.buffer.writelines(patch_lines(write, path))
                continue
            screen.verbatim("--- /dev/null" if write.before is None else f"--- a/{path}", "bold")
            screen.verbatim(f"+++ b/{path}", "bold")
            for line in readable_lines(write):
                screen.verbatim(line, _DIFF_COLOURS.get(line[0], ""))
            screen.line()
            screen.flush()
    sys.stdout.flush()


class _Summary:
    """One project's part of the report. A quiet one has only changes, their findings, and what fails the run."""

    def __init__(self, screen: Screen, outcome: Outcome, quiet: bool, verbose: bool) -> None:
        self.screen, self.outcome, self.plan = screen, outcome, outcome.plan
        self.quiet, self.verbose = quiet, verbose
        self.was_shortened = False

    def write(self) -> None:
        self._header()
        self._changes()
        self._conversions()
        if not self.quiet:
            self._models()
        self._agents()
        self._findings()
        self._next_steps()
        self.screen.line()
        if self.was_shortened:
            self.screen.line("Long lists are shortened; --verbose shows them whole.", "dim")
        if findings := self._shown_findings():
            self.screen.line(f"For more on any code: migrate --explain {findings[0].code}", "dim")
        self.screen.line(self.outcome.limits(), "dim")
        self.screen.line(self.outcome.verdict(), "red" if self.outcome.exit_status else "green")

    def _first(self, items: Sequence[T], most: int, noun: str, indent: int) -> Iterator[T]:
        """Yields the first few, and then says how many more there are."""
        if self.verbose or len(items) <= most:
            yield from items
            return
        yield from items[:most]
        self.was_shortened = True
        self.screen.line(f"and {counted(len(items) - most, f'more {noun}')}", "dim", indent)

    def _header(self) -> None:
        project = [("Project", f"{self.outcome.name} ({counted(self.plan.assets_read, 'asset')} read)")]
        is_project = self.plan.assets_read or self.plan.installed or self.plan.installed_evidence
        for label, text in (project if is_project else []) + self.outcome.releases():
            self.screen.line(text, "bold", label=f"{label:<11}")

    def _changes(self) -> None:
        if not self.plan.writes:
            return
        title = "Changes" if self.outcome.mode == "write" else "Pending changes"
        self.screen.heading(title, counted(len(self.plan.writes), "file"))
        for rule, changes in grouped(self.plan.changes, lambda change: change.rule).items():
            files = counted(len({change.path for change in changes}), "file")
            self.screen.line(f"{counted(len(changes), 'change')} in {files}", "cyan", 2, f"{rule}: ")
            if self.quiet:
                continue
            self.screen.line(summary_of(rule), "dim", 4)
            alike = sorted(grouped(changes, lambda change: change.message).values(), key=len, reverse=True)
            for same in self._first(alike, 3, "kind", 4):
                self.screen.line(f"{len(same)} x {same[0].message}", indent=4)
        self.screen.line("Files", "cyan", 2)
        unwritten = set(self.outcome.pending) if self.outcome.mode == "write" else set()
        writes = sorted(self.plan.writes, key=lambda write: (write.path not in unwritten, write.path))
        for write in self._first(writes, _MOST_FILES, "file", 4):
            remark = " (not written)" if write.path in unwritten else " (new)" if write.before is None else ""
            self.screen.line(write.path + remark, indent=4)

    def _conversions(self) -> None:
        if self.plan.conversions:
            self.screen.heading("Conversions", f"{counted(len(self.plan.conversions), 'model')}; the originals stay")
        for made in self._first(self.plan.conversions, _MOST_GROUPS, "model", 2):
            folder = made.source.rpartition("/")[0]
            proof = f"largest difference {made.largest_difference:.1e} over {counted(made.steps, 'step')}"
            self.screen.line(f"{made.source} -> {made.destination.removeprefix(f'{folder}/')} ({proof})", indent=2)

    def _models(self) -> None:
        if not self.plan.models:
            return
        self.screen.heading("Models", str(len(self.plan.models)))
        models = sorted(self.plan.models, key=lambda model: (_MODEL_STATUSES.index(_model_status(model)), model.path))
        for model in self._first(models, _MOST_GROUPS, "model", 2):
            results = [
                _backend_result(name, result, with_details=self.verbose or result.status == "failed")
                for name, result in model.backends.items()
            ]
            text = f"{model.path}: {', '.join(results) or 'not run'}{_bracketed(_codes(model.findings))}"
            self._status_line(_model_status(model), text, 8)
        runs = [run for model in self.plan.models for run in model.backends.items() if run[1].status != "failed"]
        for (name, *_), alike in grouped(
            runs, lambda run: (run[0], run[1].status, run[1].detail, run[1].adapter)
        ).items():
            if details := backend_details(_worst([result for _, result in alike])):
                self.screen.line(f"{name}, {counted(len(alike), 'model')}: {details}", "dim", 2)

    def _agents(self) -> None:
        agents = [agent for agent in self.plan.agents if not self.quiet or self.plan.fails(agent)]
        if not agents:
            return
        self.screen.heading("Agents", self.outcome.agent_counts())
        for status in STATUSES:
            groups = grouped((agent for agent in agents if agent.status == status), _describe_agent)
            for description in self._first(sorted(groups), _MOST_GROUPS, "group", 13):
                self._status_line(status, f"{len(groups[description])} x {description}", 11)
                if self.verbose or status in ("failed", "unverified"):
                    self._places(groups[description], 13, most_files=2)

    def _status_line(self, status: str, text: str, width: int) -> None:
        self.screen.line(text, _COLOURS[status], 2, status.replace("-", " ").ljust(width))

    def _findings(self) -> None:
        findings = self._shown_findings()
        # Errors come last, where the eye is when the command ends.
        findings.sort(key=lambda finding: -SEVERITIES.index(finding.severity))
        for (severity, code), same_code in grouped(findings, lambda found: (found.severity, found.code)).items():
            self.screen.line()
            times = f" ({len(same_code)} times)" if len(same_code) > 1 else ""
            self.screen.line(code + times, _COLOURS[severity], label=f"{severity}: ")
            by_help = grouped(same_code, lambda found: found.help).values()
            alike = [same for part in by_help for same in self._alike(part)]
            shown = len(alike) if self.verbose else _MOST_MESSAGES[severity]
            for number, same in enumerate(self._first(alike, shown, "such finding", 2), 1):
                self.screen.line(same[0].message, indent=2)
                self._places(same, 4, _MOST_PLACES)
                if number in (len(alike), shown) or alike[number][0].help != same[0].help:
                    self.screen.line(same[0].help, "green", 2, "help: ")

    def _shown_findings(self) -> list[Finding]:
        # What a rewrite drops is reported only by the run that drops it, so a quiet one must not swallow that.
        changed = {write.path for write in self.plan.writes}
        of_failed = {found for agent in self.plan.agents if self.plan.fails(agent) for found in agent.findings}
        return [
            found
            for found in self.outcome.findings
            if not self.quiet or _breaks_quiet(found) or found.path in changed or found in of_failed
        ]

    def _alike(self, findings: list[Finding]) -> Iterable[list[Finding]]:
        exact = grouped(findings, lambda found: found.message).values()
        alike = exact if self.verbose else alike_findings(findings)
        self.was_shortened |= len(alike) < len(exact)
        return alike

    def _places(self, things: Sequence[Finding] | Sequence[AgentResult], indent: int, most_files: int) -> None:
        """One line for each file, with the first line number in the form that editors open."""
        places = grouped(sorted({(thing.path, thing.line) for thing in things}), lambda place: place[0])
        for (path, line), *others in self._first(list(places.values()), most_files, "file", indent):
            lines = ", ".join(str(other) for _, other in others)
            if len(others) > _MOST_PLACES and not self.verbose:
                self.was_shortened = True
                lines = counted(len(others), "more line")
            self.screen.line(f"{path}:{line}" + (f" (and {lines})" if others else ""), "dim", indent)

    def _next_steps(self) -> None:
        steps = [self.outcome.how_to_apply()] if self.outcome.pending else []
        if not self.outcome.applied.failed:
            steps += self.plan.next_steps or self._usual_steps()
        if steps:
            self.screen.heading("Next")
        for number, step in enumerate(steps, 1):
            self.screen.line(step, indent=2, label=f"{number}. ")

    def _usual_steps(self) -> Iterator[str]:
        """For a run that is no upgrade, whose plan has no steps of its own."""
        outcome = self.outcome
        if self.plan.assets_read and any(finding.severity == "error" for finding in outcome.findings):
            yield "Fix the errors above. To put up with a known one, list it under `ignore` in migrate.toml."
        if any(
            agent.status == "unverified" and (not self.quiet or self.plan.fails(agent)) for agent in self.plan.agents
        ):
            yield "Unverified agents were checked only in part. Their findings say what is missing for a full verdict."
        if outcome.applied.written:
            yield "Review the changed files and commit them."


def _model_status(model: ModelResult) -> str:
    statuses = {result.status for result in model.backends.values()}
    if "failed" in statuses or any(finding.severity == "error" for finding in model.findings):
        return "failed"
    return "ok" if "ok" in statuses else "not-run"


def _backend_result(name: str, result: BackendResult, with_details: bool) -> str:
    return f"{name} {result.status.replace('-', ' ')}" + _bracketed(backend_details(result) if with_details else "")


def _worst(results: list[BackendResult]) -> BackendResult:
    """One backend's results on several models, as one."""
    differences = [result.largest_difference for result in results if result.largest_difference is not None]
    nodes = [result.nodes_on_cpu for result in results if result.nodes_on_cpu is not None]
    return replace(
        results[0], largest_difference=max(differences, default=None), nodes_on_cpu=sum(nodes) if nodes else None
    )


def _describe_agent(agent: AgentResult) -> str:
    text = _COPY_NUMBER.sub("", agent.name if agent.behavior in _NO_NAME else agent.behavior) or "(unnamed)"
    if agent.model:
        text += f" with {agent.model.rpartition('/')[2]}"
    return text + _bracketed(_codes(agent.findings))


def _codes(findings: Iterable[Finding]) -> str:
    return ", ".join(dict.fromkeys(finding.code for finding in findings if finding.severity != "note"))


def _bracketed(text: str) -> str:
    return f" ({text})" if text else ""
