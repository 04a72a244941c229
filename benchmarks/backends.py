"""The burst backend's time as a ratio to onnxruntime's: python benchmarks/backends.py MODEL_OR_FOLDER..."""

import functools
import hashlib
import statistics
import timeit
from collections.abc import Callable, Iterable
from pathlib import Path

import click
import onnxruntime

import runtime
from runtime.backends.onnxruntime import session_options
from runtime.bench import decision_outputs
from runtime.policy import TensorRoles
from runtime.sample_inputs import sample_feed

BATCHES = (1, 12, 256)
ROUNDS = 7
ROUND_SECONDS = 0.005


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--threads", default=1, type=click.IntRange(1), show_default=True, help="For both sides.")
def main(paths: tuple[Path, ...], threads: int) -> None:
    """Time each distinct .onnx file under PATHS on burst, and in a plain onnxruntime session."""
    click.echo(_line("model", [f"batch {batch}" for batch in BATCHES]))
    ratios = []
    for file in distinct_models(paths):
        try:
            results = compare(file, threads)
        except Exception as error:  # onnxruntime's errors share no base class
            click.echo(f"skipped {file}: {str(error).strip().splitlines()[0]}", err=True)
            continue
        ratios.append([ratio for _, ratio in results])
        click.echo(_line(file.name, [f"{seconds * 1e6:,.1f} us  {ratio:.2f}" for seconds, ratio in results]))
    if not ratios:
        raise click.ClickException("there is no .onnx file under these paths that both sides can run")
    by_batch = list(zip(*ratios, strict=True))
    click.echo(_line(f"geometric mean of {len(ratios)}", [f"{statistics.geometric_mean(of):.2f}" for of in by_batch]))
    click.echo(_line("worst", [f"{max(of):.2f}" for of in by_batch]))


def distinct_models(paths: Iterable[Path]) -> list[Path]:
    files = [file for path in paths for file in (sorted(path.rglob("*.onnx")) if path.is_dir() else [path])]
    return list({hashlib.sha256(file.read_bytes()).digest(): file for file in files}.values())


def compare(file: Path, threads: int) -> list[tuple[float, float]]:
    """For each batch size, burst's seconds and their ratio to onnxruntime's."""
    model = runtime.load(file)
    if TensorRoles.of(model, "").takes_one_row:
        raise ValueError("it has a batch of 1 built in")
    outputs = decision_outputs(model)
    worker = runtime.create_worker(model, "burst", outputs, threads=threads)
    session = onnxruntime.InferenceSession(file, session_options(threads))
    feeds = (sample_feed(model.graph, batch) for batch in BATCHES)
    return [race(functools.partial(worker.run, feed), functools.partial(session.run, outputs, feed)) for feed in feeds]


def race(ours: Callable[[], object], theirs: Callable[[], object]) -> tuple[float, float]:
    """The sides take turns, so that a busy machine slows both alike."""
    ours()
    calls = max(1, int(ROUND_SECONDS / min(timeit.repeat(theirs, number=1, repeat=3))))
    rounds = [[timeit.timeit(side, number=calls) / calls for side in (ours, theirs)] for _ in range(ROUNDS)]
    return statistics.median(a for a, _ in rounds), statistics.median(a / b for a, b in rounds)


def _line(name: str, cells: Iterable[str]) -> str:
    return f"{name:<48}" + "".join(f"{cell:>20}" for cell in cells)


if __name__ == "__main__":
    main()
