import itertools
import timeit

import pytest
from click.testing import CliRunner

import runtime
from benchmarks import backends
from fixtures.make_models import FOLDER, MODELS
from runtime.bench import Timing, bench, decision_outputs


@pytest.fixture(autouse=True)
def _every_call_takes_a_quarter_second(monkeypatch):
    def timed(work, number):
        work()
        return number / 4

    monkeypatch.setattr(timeit, "timeit", timed)
    monkeypatch.setattr(timeit, "repeat", lambda work, number, repeat: [timed(work, number)] * repeat)


def test_a_timing_for_each_backend_and_batch():
    timings = bench(runtime.load(FOLDER / "hybrid.onnx"), ["cpu", "burst"], iter([1, 12]))
    assert timings == [Timing(*each, 0.25) for each in itertools.product(["cpu", "burst"], [1, 12])]
    assert timings[1].decisions_per_second == 48


@pytest.mark.parametrize("file", [*MODELS, "scoped_05.bytes"])
def test_every_kind_of_model_can_be_timed(file):
    (timing,) = bench(runtime.load(FOLDER / file), ["burst"], [3])
    assert timing.latency == (0.75 if file == "recurrent_v2.onnx" else 0.25)  # that one takes a row at a time


def test_only_what_a_decision_needs_is_computed():
    assert decision_outputs(runtime.load(FOLDER / "hybrid.onnx")) == ["continuous_actions", "discrete_actions"]


def test_a_huge_batch_is_refused():
    with pytest.raises(runtime.LimitError):
        bench(runtime.load(FOLDER / "hybrid.onnx"), ["burst"], [2**30])


def test_the_comparison_with_onnxruntime_counts_each_model_once_and_names_those_it_skips(tmp_path):
    for name in ("a.onnx", "b.onnx"):
        (tmp_path / name).write_bytes((FOLDER / "hybrid.onnx").read_bytes())
    (tmp_path / "empty.onnx").touch()
    result = CliRunner().invoke(backends.main, [str(tmp_path)])
    assert result.stdout.splitlines()[-2].split() == ["geometric", "mean", "of", "1", "1.00", "1.00", "1.00"]
    assert "empty.onnx" in result.stderr
