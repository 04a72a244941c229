"""Fuzzes the reader of `.demo` files. It needs `pip install atheris`, and takes libFuzzer's options.

python -m tests.fuzz.fuzz_demos -max_total_time=60
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

from tests.migrator.training.recordings import observation, old_recording, png, recording


def exercise(path):
    """A `DemoError` is the right answer to a bad file. Any other exception is a fault of ours."""
    from migrator.training.demo import DemoError, read_demo
    from migrator.training.demo_steps import recorded_observations

    with contextlib.suppress(DemoError):
        demo = read_demo(path)
        json.dumps(demo.as_json(), allow_nan=False)
        demo.describe()
        recorded_observations(path)


def main(*options):
    import atheris

    with atheris.instrument_imports(include=["migrator.training"]):
        import migrator.training.demo_steps  # noqa: F401

    folder = Path(tempfile.mkdtemp(prefix="fuzz-demos-"))
    corpus, tried = folder / "corpus", folder / "tried.demo"
    corpus.mkdir()
    seeds = (
        recording(observation([3]), observation([2, 3]), branches=(3, 2)),
        recording(observation([3, 4, 6], png(4, 6)), observation([2, 2, 2], channels_first=True), steps=2),
        recording(observation([4, 6, 2], png(4, 6) * 2, mapping=[0, 0, 0, 1, 1, 1]), steps=1),
        old_recording("0.10"),
        old_recording("0.11"),
    )
    for number, seed in enumerate(seeds):
        (corpus / f"{number}.demo").write_bytes(seed)

    def try_content(content):
        tried.write_bytes(content)
        exercise(tried)

    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={folder}/", *options], try_content)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
