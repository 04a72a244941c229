import pytest

from fixtures.make_models import FOLDER, nn_policy
from migrator.mlagents.generations import loads_in, releases_that_load
from migrator.mlagents.model_facts import TensorFacts
from migrator.mlagents.releases import release
from migrator.models import ModelFile, read_facts
from tests.migrator.models.graphs import fixture, network, proto_of

VECTOR, CAMERA = {"vector_observation": (8,)}, {"vector_observation": (8,), "visual_observation_0": (20, 24, 3)}


@pytest.mark.parametrize(
    ("name", "generation", "observations", "continuous", "branches", "memory", "first", "last"),
    [
        ("continuous_05.bytes", "G0", VECTOR, 2, (), 0, "0.3.0", "0.5.0"),
        ("recurrent_05.bytes", "G0", VECTOR, 0, (3, 2), 16, "0.3.0", "0.5.0"),
        ("camera_06.bytes", "G1", CAMERA, 0, (3, 2), 0, "0.6.0", "0.6.0"),
        ("continuous_epsilon.nn", "G2-nn", VECTOR, 2, (), 0, "0.7.0", "2.3.0-exp.3"),
        ("camera.nn", "G2-nn", CAMERA, 0, (3, 2), 0, "0.7.0", "2.3.0-exp.3"),
        ("recurrent.nn", "G2-nn", VECTOR, 0, (3, 2), 16, "0.7.0", "1.9.1-preview"),
        ("discrete_action_only.onnx", "G2-old", VECTOR, 0, (3, 2), 0, "0.12.0", "2.3.0-exp.3"),
        ("continuous_v2.onnx", "G2-new", VECTOR, 2, (), 0, "0.12.0", "4.2.0"),
        ("recurrent_v2.onnx", "G2-new", VECTOR, 0, (3, 2), 16, "0.12.0", "1.9.1-preview"),
        ("hybrid.onnx", "G3", {"obs_0": (8,)}, 2, (3, 2), 0, "2.0.0-exp.1", "4.2.0"),
        ("camera.onnx", "G3", {"obs_0": (20, 24, 3), "obs_1": (8,)}, 0, (3, 2), 0, "2.0.0-exp.1", "4.2.0"),
    ],
)
def test_every_generation(name, generation, observations, continuous, branches, memory, first, last):
    facts = read_facts(fixture(name), use_cache=False)
    assert (facts.generation, facts.observations, facts.memory_size) == (generation, observations, memory)
    assert (facts.continuous_size, facts.branches, facts.discrete_size) == (continuous, branches, sum(branches))
    assert facts.file_size == (FOLDER / name).stat().st_size
    loading = releases_that_load(facts)
    assert (loading[0].name, loading[-1].name) == (first, last)


def test_branches_keep_their_order():
    model = ModelFile("m.nn", nn_policy(branches=(2, 7, 2, 4)))
    assert read_facts(model, use_cache=False).branches == (2, 7, 2, 4)


def test_branches_are_unknown_where_the_graph_does_not_show_them():
    model = proto_of("discrete_v2.onnx")
    for node in model.graph.node:
        if node.op_type == "Softmax":
            node.op_type = "Sigmoid"
    facts = read_facts(ModelFile("m.onnx", model.SerializeToString()), use_cache=False)
    assert (facts.discrete_size, facts.branches) == (5, None)


def test_each_brain_of_a_graph_has_its_own_facts():
    striker, goalie = (read_facts(fixture("scoped_05.bytes")._replace(scope=scope)) for scope in ("", "Goalie/"))
    assert striker.scopes == goalie.scopes == ("Striker", "Goalie")
    assert (striker.observations, striker.continuous_size) == (VECTOR, 2)
    assert (goalie.observations, goalie.branches) == ({"vector_observation": (6,)}, (4,))
    assert read_facts(fixture("scoped_05.bytes")._replace(scope="Coach")).help == "Choose one of Striker, Goalie."


def test_tf2onnx_names_lose_their_suffix():
    model = proto_of("continuous_action_only.onnx")
    model.producer_name, graph = "tf2onnx", model.graph
    for named in (*graph.input, *graph.output, *graph.initializer):
        named.name += ":0"
    for node in graph.node:
        node.input[:], node.output[:] = [f"{name}:0" for name in node.input], [f"{name}:0" for name in node.output]
    facts = read_facts(ModelFile("m.onnx", model.SerializeToString()), use_cache=False)
    assert (facts.generation, facts.observations) == ("G2-tf", VECTOR)
    assert facts.output("action") == TensorFacts("action", (None, 2))


def test_a_network_that_is_no_policy():
    facts = read_facts(ModelFile("m.onnx", network(lambda w, x: w.dense(x, 8, 3))), use_cache=False)
    assert (facts.generation, facts.version, facts.observations, facts.parameters) == ("", None, {}, 27)
    assert [loads_in(facts, release(version)) for version in ("0.11", "0.12", "4.0.0")] == [False, True, True]
