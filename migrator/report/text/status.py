"""`migrate --status` shows on one screen where a project stands, and what an upgrade would take."""

from collections.abc import Iterator
from dataclasses import dataclass

from migrator.mlagents.editors import Editor, newest_release_for
from migrator.mlagents.releases import recommended_release, release, release_for
from migrator.report import summary
from migrator.report.groups import by_behavior
from migrator.report.outcome import Outcome
from migrator.report.terminal import Screen
from migrator.report.text.details import show_behavior
from migrator.report.verdict import verdict
from migrator.wording import command_for, counted

MOST_LINES = 23
"""The most lines to print. With the prompt after them, they fill a terminal of 24 rows."""

_MOST_BEHAVIORS = 6


@dataclass(frozen=True)
class Status:
    today: Outcome
    """A check of the project on its installed release."""
    upgrade: Outcome | None
    """A dry run of the upgrade, or None if the project is on the newest release already."""


def show(screen: Screen, status: Status) -> None:
    """Prints the status, with its lists shortened until it fits. The command that it names shows them in full."""
    steps = len(status.upgrade.plan.steps) if status.upgrade else 0
    sizes = [(behaviors, steps) for behaviors in range(_MOST_BEHAVIORS, 2, -1)]
    for most_behaviors, most_steps in [*sizes, *((3, fewer) for fewer in range(steps - 1, 0, -1))]:
        screen.clear()
        _show_today(screen, status, most_behaviors)
        if status.upgrade:
            _show_upgrade(screen, status.upgrade, most_steps)
        screen.line()
        screen.verbatim(f"Next: {_next_command(status)}", "bold")
        if second_choice := _second_choice(status):
            screen.verbatim(second_choice)
        if len(screen) <= MOST_LINES:
            break
    screen.flush()


def _show_today(screen: Screen, status: Status, most_behaviors: int) -> None:
    today, plan = status.today, status.today.plan
    screen.fact("Project", summary.project_text(today))
    screen.fact("Editor", f"Unity {plan.editor}" if plan.editor else "not known")
    if plan.uses_mlagents:
        screen.fact("Newest", _newest(plan.editor))
    screen.fact("Check", f"{verdict(today)} Unity was not run.")
    if plan.uses_mlagents:
        screen.fact("Agents", summary.agents_text(today))
    groups = by_behavior(plan.agents)
    shown = groups if len(groups) <= most_behaviors else groups[: most_behaviors - 1]
    for agents in shown:
        show_behavior(screen, agents)
    if rest := groups[len(shown) :]:
        counts = summary.agent_counts([agent for agents in rest for agent in agents])
        screen.line(f"and {counted(len(rest), 'more behavior')} (agents: {counts})", "dim", 13)


def _newest(editor: str | None) -> str:
    newest = recommended_release()
    fitting = newest_release_for(editor) if editor else None
    if fitting == newest:
        return f"ML-Agents {newest}, which works in this editor"
    in_general = f"{newest} needs Unity {newest.min_unity}"
    return f"ML-Agents {fitting} for this editor; {in_general}" if fitting else f"ML-Agents {in_general}"


def _show_upgrade(screen: Screen, upgrade: Outcome, most_steps: int) -> None:
    screen.heading(f"An upgrade to {upgrade.plan.target} would")
    for text in _automatic_work(upgrade):
        screen.line(text, indent=2, label="- ")
    steps = upgrade.plan.steps
    if steps:
        screen.line("and leave this to you", "bold")
    for number, step in enumerate(steps[:most_steps], 1):
        screen.line(step.text, indent=2, label=f"{number}. ")
    if len(steps) > most_steps:
        screen.line(f"and {counted(len(steps) - most_steps, 'more step')}, which the command below lists", "dim", 2)


def _automatic_work(upgrade: Outcome) -> Iterator[str]:
    yield f"change {summary.files_text(upgrade, upgrade.pending)}" if upgrade.pending else "change no file"
    if upgrade.plan.conversions:
        yield f"convert {summary.conversions_text(upgrade)}"
    if upgrade.plan.agents:
        yield f"end with these agents: {summary.agent_counts(upgrade.plan.agents)}"


def _next_command(status: Status) -> str:
    root = status.today.plan.root
    if status.upgrade:
        return command_for(root, "--to", status.upgrade.plan.target, "--dry-run")
    if status.today.plan.writes:
        return command_for(root, "--dry-run")
    return command_for(root, "--check")


def _second_choice(status: Status) -> str:
    """Returns the command for the newest release that the present editor takes, if the upgrade needs another editor."""
    plan = status.today.plan
    if not (status.upgrade and plan.editor):
        return ""
    fitting, installed = newest_release_for(plan.editor), release_for(plan.installed or "")
    is_a_choice = (
        fitting and fitting < release(status.upgrade.plan.target) and not (installed and not installed < fitting)
    )
    if not is_a_choice or Editor(plan.editor).since(release(status.upgrade.plan.target).min_unity):
        return ""
    return f"Or, to stay on this editor: {command_for(plan.root, '--to', str(fitting), '--dry-run')}"
