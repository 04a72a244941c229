"""Lists every change, conversion, model and agent, for the text report with --verbose."""

from collections.abc import Iterable

from migrator.report.groups import behavior_name, by_behavior, grouped, shown_status
from migrator.report.outcome import Outcome
from migrator.report.summary import backend_details, shown_model_status, summary_of
from migrator.report.terminal import Screen
from migrator.results import AgentResult, ModelResult
from migrator.wording import counted


def show(screen: Screen, outcome: Outcome) -> None:
    plan = outcome.plan
    sections = (
        ("Changes", plan.changes, _show_changes),
        ("Files", plan.writes, _show_files),
        ("Conversions", plan.conversions, _show_conversions),
        ("Models", plan.models, _show_models),
        ("Agents", plan.agents, _show_agents),
    )
    for title, items, show_section in sections:
        if items:
            screen.heading(title)
            show_section(screen, outcome)


def show_behavior(screen: Screen, agents: list[AgentResult]) -> None:
    """Prints one line for agents that share a status, a behavior and a model."""
    first = agents[0]
    model = f" with {first.model.rpartition('/')[2]}" if first.model else ""
    codes = _codes(agents)
    _show_status(screen, shown_status(first), f"{behavior_name(first)}: {counted(len(agents), 'agent')}{model}{codes}")


def _show_changes(screen: Screen, outcome: Outcome) -> None:
    for rule, changes in grouped(outcome.plan.changes, lambda change: change.rule).items():
        files = counted(len({change.path for change in changes}), "file")
        screen.line(f"{counted(len(changes), 'change')} in {files}. {summary_of(rule)}", "note", 2, f"{rule}: ", hang=4)
        for alike in sorted(grouped(changes, lambda change: change.message).values(), key=len, reverse=True):
            screen.line(alike[0].message, "dim", 4, f"{len(alike)} x ")


def _show_files(screen: Screen, outcome: Outcome) -> None:
    unwritten = set(outcome.pending) if outcome.mode == "write" else set()
    for write in sorted(outcome.plan.writes, key=lambda write: write.path):
        if write.path in unwritten:
            remark = " (not written)"
        elif write.moved_from:
            remark = f" (moved from {write.moved_from})"
        else:
            remark = " (new)" if write.before is None else ""
        screen.line(write.path + remark, indent=2)


def _show_conversions(screen: Screen, outcome: Outcome) -> None:
    for conversion in outcome.plan.conversions:
        agreement = (
            f"they differ by at most {conversion.largest_difference:.1e} over {counted(conversion.steps, 'step')}"
        )
        screen.line(f"{conversion.source} -> {conversion.destination.rpartition('/')[2]} ({agreement})", indent=2)


def _show_models(screen: Screen, outcome: Outcome) -> None:
    for model in sorted(outcome.plan.models, key=lambda model: (shown_model_status(model) == "ok", model.path)):
        _show_status(screen, shown_model_status(model), model.path + _codes([model]))
        for name, result in model.backends.items():
            what_happened = "ran" if result.status == "ok" else result.status.replace("-", " ")
            screen.line(", ".join(filter(None, [f"{name}: {what_happened}", backend_details(result)])), "dim", 13)


def _show_agents(screen: Screen, outcome: Outcome) -> None:
    for agents in by_behavior(outcome.plan.agents):
        show_behavior(screen, agents)
        for path, in_file in grouped(agents, lambda agent: agent.path).items():
            lines = sorted({agent.line for agent in in_file})
            screen.line(f"{path}:{', '.join(map(str, lines))}", "dim", 13)


def _show_status(screen: Screen, status: str, text: str) -> None:
    screen.line(text, status, 2, status.replace("-", " ").ljust(10) + " ")


def _codes(results: Iterable[AgentResult | ModelResult]) -> str:
    codes: list[str] = []
    for result in results:
        codes += (*(finding.code for finding in result.findings if finding.severity != "note"), *result.hidden_errors)
    return f" ({', '.join(dict.fromkeys(codes))})" if codes else ""
