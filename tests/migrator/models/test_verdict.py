import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runtime
from fixtures.make_models import FOLDER
from migrator.mlagents.agent_shape import Actions
from migrator.models import ModelFile, read_facts
from migrator.models.verdict import actions_to_run
from tests.migrator.models.graphs import faults, fixture, messages, network, proto_of, verdict

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 1234\n"
ONNX, NN = (FOLDER / "hybrid.onnx").read_bytes(), (FOLDER / "recurrent.nn").read_bytes()


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(
    ("path", "content", "severity", "code", "words"),
    [
        ("m.onnx", POINTER, "error", "lfs-pointer", "git lfs pull"),
        ("m.onnx", b"", "error", "model-unreadable", "empty"),
        ("m.onnx", ONNX[:900], "error", "model-unreadable", "cut off"),
        ("m.nn", NN[:-9], "error", "model-unreadable", "cut off"),
        ("m.nn", b"\x14" + NN[1:], "error", "model-unreadable", "20"),
        ("m.bytes", b"level 1: ###", "error", "model-unreadable", "known format"),
        ("m.Sentis", b"\x01\x02", "warning", "model-unverified", ".sentis"),
    ],
    ids=["pointer", "empty", "cut onnx", "cut nn", "later nn", "text", "sentis"],
)
def test_a_file_that_cannot_be_read(path, content, severity, code, words):
    found = read_facts(ModelFile(path, content), use_cache=False)
    assert (found.path, found.severity, found.code) == (path, severity, code)
    assert words in found.message + found.help
    result = verdict(ModelFile(path, content), backends=["burst"])
    assert (result.format, result.findings, result.backends["burst"].status) == (None, (found,), "not-run")


def test_a_file_that_is_gone(tmp_path):
    assert read_facts(ModelFile("m.onnx", tmp_path / "m.onnx")).code == "model-unreadable"


@given(st.sampled_from([ONNX, NN]), st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_runs_or_has_a_finding(content, changes):
    damaged = bytearray(content)
    for position, value in changes:
        damaged[position % len(damaged)] = value
    result = verdict(bytes(damaged), "2.0.1", ["cpu"], is_policy=True)
    assert result.backends["cpu"].status == "ok" or faults(result)


def test_the_agent_tells_the_branches_only_where_the_model_does_not():
    shown = read_facts(fixture("discrete.nn"), use_cache=False)
    hidden = replace(shown, branches=None)
    assert actions_to_run(shown, Actions(0, (2, 3))) == Actions(0, (3, 2))
    assert actions_to_run(hidden, Actions(0, (2, 3))) == Actions(0, (2, 3))
    assert actions_to_run(hidden, Actions(0, (9,))) == actions_to_run(hidden, None) == Actions(0, (5,))


@pytest.mark.usefixtures("cache")
@pytest.mark.parametrize("content", [ONNX, NN], ids=["onnx", "nn"])
def test_a_cached_verdict_is_the_same_under_any_path(content):
    verdict(ModelFile("Assets/First", content), "2.3.0", ["cpu"], use_cache=True)
    second = ModelFile("Assets/Second", content)
    assert verdict(second, "2.3.0", ["cpu"], use_cache=True) == verdict(second, "2.3.0", ["cpu"])


@pytest.mark.usefixtures("cache")
def test_the_cache_tells_apart_contents_and_engines(tmp_path):
    file = ModelFile("m.onnx", tmp_path / "m.onnx")
    file.source.write_bytes(network(lambda w, x: w.add("Erf", x)))
    assert faults(verdict(file, "2.0.1", use_cache=True)) == [("error", "engine-unsupported")]
    assert faults(verdict(file, "2.0.1", engine="3.0.0", use_cache=True)) == []
    file.source.write_bytes(network(lambda w, x: w.add("Exp", x)))
    assert faults(verdict(file, "2.0.1", use_cache=True)) == []


@pytest.mark.usefixtures("cache")
def test_weights_beside_the_model_are_read_each_time(tmp_path):
    file, weights = ModelFile("m.onnx", tmp_path / "m.onnx"), tmp_path / "m.data"
    onnx.save(proto_of("hybrid.onnx"), file.source, save_as_external_data=True, location="m.data", size_threshold=200)
    assert faults(verdict(file, backends=["cpu"], use_cache=True)) == []
    weights.write_bytes(np.full(weights.stat().st_size // 4, np.nan, np.float32).tobytes())
    assert "NaN in the weights" in messages(verdict(file, backends=["cpu"], use_cache=True))


def test_without_the_cache_nothing_is_written(cache):
    assert verdict(fixture("hybrid.onnx"), backends=["cpu"]).backends["cpu"].status == "ok"
    assert not cache.exists()


@pytest.mark.usefixtures("cache")
def test_a_cached_verdict_imports_no_numerical_library():
    script = """if True:
        import sys
        from migrator.commands.migrate_model import main
        main(["check", sys.argv[1], "--backend", "cpu", "--quiet"], standalone_mode=False)
        print(sorted({"numpy", "onnx"} & set(sys.modules)))"""
    command = [sys.executable, "-c", script, FOLDER / "hybrid.onnx"]
    imported = [subprocess.check_output(command, text=True).strip() for _ in range(2)]
    assert imported == ["['numpy', 'onnx']", "[]"]


@pytest.mark.usefixtures("cache")
def test_a_backends_own_failure_is_not_remembered(monkeypatch):
    def fail(*_):
        raise runtime.RunError("this build of the library is broken")

    with monkeypatch.context() as broken:
        broken.setattr("runtime.backends.onnxruntime.create", fail)
        assert faults(verdict(ONNX, backends=["onnxruntime"], use_cache=True)) == [("error", "model-run-failed")]
    assert faults(verdict(ONNX, backends=["onnxruntime"], use_cache=True)) == []
