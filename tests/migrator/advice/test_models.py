"""Follows the help of the findings about models and their conversion."""

from dataclasses import replace

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper

from runtime.backends import cpu, onnxruntime
from tests.migrator.advice.following import (
    ITS_MODEL,
    POINTER,
    POLICY,
    PREFAB,
    SCENE,
    SDK,
    UPGRADE,
    Case,
    add,
    agent,
    assert_no_faults,
    brain_game,
    delete,
    each,
    edit,
    export,
    follow,
    follows,
    install,
    its_command,
    model,
    restore,
    run,
    script,
    settings,
    walker_game,
    write,
)
from tests.migrator.models.graphs import ints, policy, with_constant
from tests.migrator.rules.brains.old_projects import agent_object, brain_component, old_agent
from tests.projects import FIXTURES, guid, instance, model_reference, one_object

GRAPH = f"{{fileID: 4900000, guid: {guid('Old.bytes')}, type: 3}}"
RADAR = guid("Radar.cs"), ""
RECURRENT = {"continuous": 0, "branches": (3, 2), "model": model_reference("Old.nn")}
IGNORES_MASKS = policy(lambda w, x: {"discrete_actions": w.add("ArgMax", w.dense(x, 8, 3), axis=1)}, branches=(3,))
BATCH_OF_3 = "  dynamicDimConfigs:\n  - name: batch\n    size: 3\n"


def changed(change):
    """Edits the agent's model. `change` takes its proto."""

    def step(game):
        proto = onnx.load(game.assets / POLICY)
        change(proto)
        onnx.save(proto, game.assets / POLICY)

    return step


def computing(build):
    return write(POLICY, policy(lambda writer, x: {"continuous_actions": build(writer, x)}, continuous=2))


def in_function(proto):
    node = next(node for node in proto.graph.node if node.op_type == "Sigmoid")
    node.op_type, node.domain, proto.ir_version = "Gate", "own", 8
    body = [helper.make_node("Sigmoid", ["x"], ["y"])]
    proto.functions.append(helper.make_function("own", "Gate", ["x"], ["y"], body, list(proto.opset_import)))
    proto.opset_import.append(helper.make_opsetid("own", 1))


def without_constant(proto):
    for values in (proto.graph.output, proto.graph.initializer):
        values.remove(next(value for value in values if value.name == "continuous_action_output_shape"))


def input_named(name):
    def change(proto):
        old, proto.graph.input[0].name = proto.graph.input[0].name, name
        for node in proto.graph.node:
            node.input[:] = [name if one == old else one for one in node.input]

    return changed(change)


def axis(number, **size):
    return changed(lambda proto: proto.graph.input[0].type.tensor_type.shape.dim[number].CopyFrom(Axis(**size)))


def with_nan(proto):
    weights = max(proto.graph.initializer, key=lambda tensor: np.prod(tensor.dims))
    with_constant(proto, weights.name, numpy_helper.to_array(weights) * np.nan)


def to_model_in_help(path, old):
    """Drags the .onnx file that the upgrade has written onto a field."""

    def step(game):
        converted = game.text("Old.onnx.meta").split("guid: ")[1][:32]
        game.do(edit(path, old, f"{{fileID: 5022602860645237092, guid: {converted}, type: 3}}"))

    return step


def recurrent(*extras, observations):
    return [install("1.9.1"), model("recurrent.nn", "Old.nn"), agent(*extras, **RECURRENT, observations=observations)]


Axis = onnx.TensorShapeProto.Dimension
on_4 = install("4.0.0")
text_asset = [
    model("continuous_06.bytes", "Old.bytes"),
    script("Coach", body="public TextAsset graph;"),
    add(SCENE, one_object((guid("Coach.cs"), f"graph: {GRAPH}"))),
]
to_model_field = [edit("Coach.cs", "TextAsset", "ModelAsset"), to_model_in_help(SCENE, GRAPH)]
declare_radar = settings('[scripts.Radar]\nsensors = [{ name = "A", shape = [2] }]')
old_nn = [on_4, model("continuous.nn", "Old.nn"), agent(model=model_reference("Old.nn"))]
on_tensorflow = [
    edit("ML-Agents/Scripts/Academy.cs", "API-10", "API-5"),
    add("Old.bytes", (FIXTURES / "models/discrete_05.bytes").read_bytes(), "TextScriptImporter:\n"),
    delete(PREFAB, "Mind.asset"),
    add(
        SCENE,
        agent_object(old_agent("{fileID: 50}"))
        + brain_component(50, "Mind", 3, GRAPH, "graphPlaceholders: []\n", sizes="0300000002000000", space=0),
    ),
]

CASES = [
    Case("model-too-old", [on_4, model("continuous_action_only.onnx", POLICY)], "--to 4.0.0", its_command()),
    Case("model-too-old", [on_4, *text_asset], "TextAsset", [its_command(), *to_model_field]),
    Case("model-too-new", install("1.8.1-preview", "2020.3.48f1"), "--to 2.0.2", its_command()),
    Case(
        "model-too-old",
        [*old_nn, settings('skip = ["convert-models"]')],
        "migrate-model convert",
        [its_command(), run("migrate-model assign 'My Game/Assets/Old-converted.onnx' 'My Game'")],
    ),
    Case(
        "model-too-old",
        [*on_tensorflow, delete(SDK)],
        "--to 4.1.0",
        its_command(),
        start=brain_game,
        beside=("tensorflow-multinomial", "release-unknown"),
    ),
    Case(
        "agent-unverified",
        [model("scoped_05.bytes", "Old.bytes"), agent(model=model_reference("Old.bytes"))],
        "set the Behavior Name to one of them",
        [edit(PREFAB, "Name: Walker", "Name: Striker"), its_command()],
        beside=("model-too-old", "tensorflow-multinomial"),
    ),
    Case("tensorflow-multinomial", on_tensorflow, "cures this", its_command(), start=brain_game),
    Case(
        "tensorflow-ios",
        on_tensorflow,
        "cures this",
        its_command(),
        start=brain_game,
        beside=("tensorflow-multinomial",),
    ),
    Case(
        "model-misnamed",
        model("continuous.nn", POLICY),
        "suffix .nn",
        [delete(POLICY), model("continuous.nn", "Old.nn"), agent(model=model_reference("Old.nn"))],
    ),
    Case(
        "engine-unsupported",
        changed(in_function),
        "onnx.inliner.inline_local_functions",
        changed(lambda proto: proto.CopyFrom(onnx.inliner.inline_local_functions(proto))),
        beside=("model-unverified",),
    ),
    Case(
        "model-tensor-missing",
        [agent(branches=(3,), model=ITS_MODEL), export(continuous=2, branches=(3,)), changed(without_constant)],
        "Export the model again",
        export(continuous=2, branches=(3,)),
    ),
    Case("model-input-unknown", input_named("state"), "Name the observations obs_N", input_named("obs_0")),
    Case("model-shape-mismatch", axis(1, dim_param="n"), "only the batch as a dynamic axis", axis(1, dim_value=8)),
    Case(
        "model-type-mismatch",
        [on_4, changed(lambda proto: with_constant(proto, "version_number", [3], np.int64))],
        "Export the model again",
        export(),
    ),
    Case("model-fixed-batch", [on_4, axis(0, dim_value=3)], "first axis of every input", axis(0, dim_param="batch")),
    Case(
        "model-fixed-batch",
        [on_4, axis(0, dim_value=1), add(SCENE, instance(7, PREFAB) + instance(8, PREFAB))],
        "first axis of every input",
        axis(0, dim_param="batch"),
    ),
    Case(
        "model-fixed-batch",
        [on_4, edit(f"{POLICY}.meta", "[]\n", f"[]\n{BATCH_OF_3}")],
        "back to -1",
        edit(f"{POLICY}.meta", "size: 3", "size: -1"),
    ),
    Case("model-unreadable", write(POLICY, b"\x08\x04\x3a\xff\x01"), "Restore the file", restore(POLICY)),
    Case("lfs-pointer", write(POLICY, POINTER), "git lfs pull", restore(POLICY)),
    Case(
        "model-unverified",
        [on_4, add("Policy.sentis", b"\0" * 16), agent(model=model_reference("Policy.sentis"))],
        "Refer to the .onnx file",
        restore(PREFAB),
    ),
    Case("model-not-finite", changed(with_nan), "checkpoint", export(seed=1)),
    Case(
        "model-run-failed",
        computing(lambda w, x: w.dense(w.add("Reshape", x, ints(w, 1, 8)), 8, 2)),
        "the batch as a dynamic axis",
        computing(lambda w, x: w.add("Tanh", w.dense(w.add("Reshape", x, ints(w, -1, 8)), 8, 2))),
    ),
    Case(
        "model-action-invalid",
        computing(lambda w, x: w.add("Mul", w.dense(x, 8, 2), w.constant(50))),
        "Clip them in the export",
        computing(lambda w, x: w.add("Clip", w.add("Mul", w.dense(x, 8, 2), w.constant(50)), min=-1.0, max=1.0)),
    ),
    Case(
        "model-action-invalid",
        [agent(continuous=0, branches=(3,), model=ITS_MODEL), write(POLICY, IGNORES_MASKS)],
        "check how actions are masked",
        export(branches=(3,)),
    ),
    Case(
        "release-unknown",
        [install("file:../../gone")],
        'to = "2.0.1"',
        settings('to = "2.0.1"'),
        beside=("model-too-new",),
    ),
    Case(
        "conversion-failed",
        recurrent(observations=5),
        "Make the agent's sensors fit",
        edit(PREFAB, "ObservationSize: 5", "ObservationSize: 8"),
        run=UPGRADE,
        beside=("observation-mismatch", "model-too-old"),
    ),
    Case(
        "conversion-failed",
        [script("Radar", "SensorComponent"), *recurrent(RADAR, observations=6)],
        "migrate.toml",
        declare_radar,
        run=UPGRADE,
        beside=("agent-unverified", "model-too-old"),
    ),
    Case(
        "model-too-old",
        recurrent(observations=5),
        "Follow the finding on the file that uses it",
        [edit(PREFAB, "ObservationSize: 5", "ObservationSize: 8"), its_command()],
        run=UPGRADE,
        beside=("observation-mismatch", "conversion-failed"),
    ),
    Case(
        "conversion-assumed",
        [script("Radar", "SensorComponent"), *recurrent(RADAR, observations=8)],
        "declare the sensors in migrate.toml, give the agent Assets/Old.nn again",
        [declare_radar, agent(RADAR, **RECURRENT, observations=6), its_command()],
        run=UPGRADE,
        beside=("agent-unverified",),
        outcome=lambda game: game.agent().model == "Assets/Old-v3.onnx",
    ),
    Case(
        "conversion-unlinked",
        [on_4, *text_asset],
        "Make the field a ModelAsset",
        to_model_field,
        UPGRADE,
        beside=("model-too-old",),
    ),
    Case(
        "conversion-outdated",
        [*old_nn, run(UPGRADE), model("continuous_epsilon.nn", "Old.nn")],
        "--to 4.1.0",
        its_command(),
    ),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)


@follows("backend-disagrees")
def test_the_backend_in_a_help_agrees(game):
    def miscomputing(graph, seed, threads):
        nodes = (replace(node, op="Tanh") if node.op == "Sigmoid" else node for node in graph.nodes)
        return cpu.create(replace(graph, nodes=tuple(nodes)), seed, threads)

    game.do(walker_game)
    game.monkeypatch.setattr(onnxruntime, "create", miscomputing)
    (finding,) = game.findings("--check --no-cache --backend onnxruntime", "backend-disagrees")
    assert_no_faults(game.run(f"--check {finding.help.split('`')[1]}")[0])
