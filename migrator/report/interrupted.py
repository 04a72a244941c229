"""A run that is cut short after it began to write still reports the values that its writes have dropped."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator, Sequence

from migrator.report.finding_text import show_causes, tells_of_lost_value
from migrator.report.outcome import command_for, outcomes_of
from migrator.report.terminal import Screen
from migrator.results import FileWrite, Plan


@contextlib.contextmanager
def keeping_lost_values(plans: Sequence[Plan]) -> Iterator[None]:
    """Guards the writing and the report after it against Ctrl-C, a closed pipe and any other fault."""
    try:
        yield
    except BaseException:
        with _without_interrupts():
            _show_lost_values(plans)
        raise


def _show_lost_values(plans: Sequence[Plan]) -> None:
    screen = Screen(sys.stderr)
    for outcome in outcomes_of(plans, "write"):
        plan = outcome.plan
        lost = [cause for cause in outcome.causes if tells_of_lost_value(cause[0])]
        if lost and any(_may_be_written(plan, write) for write in plan.writes):
            screen.line(f"Files in {outcome.name} were written, so a later run may not be able to report this:", "bold")
            show_causes(screen, outcome, lost)
            screen.line()
            screen.verbatim(f"To take the written files back: {command_for(plan.root, '--undo')}")
    screen.flush()


def _may_be_written(plan: Plan, write: FileWrite) -> bool:
    try:
        return (plan.root / write.path).read_bytes() == write.after
    except OSError as fault:
        return not isinstance(fault, FileNotFoundError)


@contextlib.contextmanager
def _without_interrupts() -> Iterator[None]:
    """People press Ctrl-C more than once. Only the main thread gets the signal, or may change its handler."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
