"""Models that a release loads, but that its engine gets wrong."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto

import runtime
from fixtures.builders.onnx_models import OnnxWriter
from migrator.convert import convert
from migrator.mlagents.releases import release
from migrator.models import ModelFile
from tests.migrator.agents.walkers import NAMED_META, Walkers, walker
from tests.migrator.models.graphs import faults, ints, policy, proto_of, verdict
from tests.projects import FIXTURES, model_reference

REFUSED = [("error", "engine-unsupported")]
WEIGHTS = np.arange(24, dtype=np.float32).reshape(12, 2) / 24


def buffer_policy(for_barracuda):
    writer = OnnxWriter()
    for name, value in (("version_number", 3), ("memory_size", 0), ("continuous_action_output_shape", 2)):
        writer.constant_output(name, [value])
    rows = writer.input("obs_0", 4, 3)
    if for_barracuda:
        rows = writer.add("Reshape", writer.add("Transpose", rows, perm=[0, 2, 1]), ints(writer, -1, 4, 3))
    flat = writer.add("Reshape", rows, ints(writer, -1, 12))
    writer.output("continuous_actions", writer.add("MatMul", flat, writer.constant(WEIGHTS)), None)
    return writer.to_bytes()


def twins(writer, x):
    mean = writer.add("Tanh", writer.add("Slice", x, axes=[1], starts=[0], ends=[2]))
    return dict.fromkeys(("continuous_actions", "deterministic_continuous_actions", "action"), mean)


def converted(tmp_path, content, target):
    (tmp_path / "old.onnx").write_bytes(content)
    return convert(tmp_path / "old.onnx", release(target)).content


@pytest.mark.parametrize("version", ["2.0.1", "3.0.0-exp.1", "4.1.0"])
@pytest.mark.parametrize("for_barracuda", [True, False])
def test_a_buffer_model_works_on_one_side_of_3_0(version, for_barracuda):
    is_right = for_barracuda == (version == "2.0.1")
    assert faults(verdict(buffer_policy(for_barracuda), version)) == ([] if is_right else REFUSED)


def test_a_repaired_buffer_model_reads_its_entities_row_by_row(tmp_path):
    content = converted(tmp_path, buffer_policy(for_barracuda=True), "4.1.0")
    entities = np.random.default_rng(0).random((5, 4, 3), np.float32)
    got = runtime.create_worker(runtime.load_bytes(content), "cpu").run({"obs_0": entities})["continuous_actions"]
    assert np.allclose(got, entities.reshape(5, 12) @ WEIGHTS)


def test_equal_outputs_stop_only_sentis_2_1_0(tmp_path):
    model = policy(twins, continuous=2)
    assert [faults(verdict(model, "3.0.0", engine=engine)) for engine in ("2.1.0", "2.1.1")] == [REFUSED, []]
    assert faults(verdict(converted(tmp_path, model, "3.0.0"), "3.0.0")) == []


def test_an_upgrade_to_3_0_0_cures_equal_outputs(tmp_path):
    project = Walkers(tmp_path)
    project.add("Policy.onnx", policy(twins, continuous=2), NAMED_META)
    project.add("Walker.prefab", walker(model=model_reference("Policy.onnx")))
    agent = project.agent(to="3.0.0")
    assert (agent.model, agent.status) == ("Assets/Policy-v3.onnx", "ok")


@pytest.mark.parametrize("name", ["continuous.nn", "discrete.nn", "continuous_05.bytes"])
@pytest.mark.parametrize("target", ["1.0.8", "3.0.0"])
def test_no_conversion_writes_equal_outputs(name, target):
    content = convert(FIXTURES / "models" / name, release(target)).content
    assert "equal-outputs" not in {finding.subject for finding in verdict(content, "3.0.0").findings}


def test_barracuda_cannot_read_weights_from_a_second_file(tmp_path):
    file = tmp_path / "Split.onnx"
    onnx.save(proto_of("hybrid.onnx"), file, save_as_external_data=True, location="Split.onnx.data", size_threshold=64)
    assert [faults(verdict(ModelFile("Split.onnx", file), to)) for to in ("2.0.1", "4.0.0")] == [REFUSED, []]


def test_a_cast_to_bool_keeps_the_number():
    def build(writer, x):
        truth = writer.add("Cast", x, to=TensorProto.BOOL)
        return {"continuous_actions": writer.add("Cast", truth, to=TensorProto.FLOAT)}

    assert faults(verdict(policy(build, continuous=8))) == REFUSED


def test_an_lstm_state_may_have_any_input_name():
    model = proto_of("recurrent_v2.onnx")
    next(tensor for tensor in model.graph.input if tensor.name == "recurrent_in").name = "memories"
    for node in model.graph.node:
        node.input[:] = ["memories" if name == "recurrent_in" else name for name in node.input]
    assert faults(verdict(model, "1.8.0")) == []
