"""`migrate-model bench` times a model on each backend."""

import sys
from pathlib import Path

import click

import runtime
from migrator.commands.model.shared import BATCH_SIZE, file_argument, naming
from migrator.commands.shared import backend_option
from migrator.models import resolve_backends
from migrator.report.terminal import Screen


@click.command()
@file_argument
@backend_option
@click.option(
    "--batch",
    "batches",
    type=BATCH_SIZE,
    multiple=True,
    help="Time this many agents at once. You can repeat it; the default is 1, 12 and 256.",
)
@click.option("--threads", type=click.IntRange(1, 1024), help="Use at most this many threads.")
def bench(file: Path, backends: tuple[str, ...], batches: tuple[int, ...], threads: int | None) -> None:
    """Time a model on each backend, or on those that you name."""
    from runtime.bench import bench as measure

    chosen, screen = resolve_backends(backends or ("all",)), Screen(sys.stdout)
    with naming(file):
        model = runtime.load(file)
        screen.verbatim(f"{'backend':<12}{'batch':>7}{'latency':>14}{'decisions/s':>14}", "bold")
        for backend in chosen:
            try:
                timings = measure(model, [backend], batches or (1, 12, 256), threads)
            except runtime.BackendUnavailableError as fault:
                screen.line(f"not run: {fault.reason}", label=f"{backend:<12}")
                continue
            for timing in timings:
                latency = f"{timing.latency * 1e6:,.1f} us"
                screen.verbatim(f"{backend:<12}{timing.batch:>7}{latency:>14}{timing.decisions_per_second:>14,.0f}")
            screen.flush()
    screen.line("These backends stand in for Unity's devices; times in Unity will differ.", "dim")
    screen.flush()
