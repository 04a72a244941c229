from unittest.mock import Mock

import pytest

from fixtures.builders.onnx_models import OnnxWriter
from fixtures.make_models import FOLDER, onnx_policy
from migrator.convert import proof
from migrator.mlagents.components import BY_NAME
from migrator.models import ModelFile, read_facts
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.text.values import as_reference
from tests.migrator.rules.brains.old_projects import add_brain, agent_object, brain_component, messages, old_agent
from tests.projects import (
    MODEL_FILE_ID,
    UnityProject,
    behavior,
    behaviour,
    codes,
    game_object,
    guid,
    instance,
    one_object,
)

SIZE = "m_BrainParameters.VectorObservationSize"
BEHAVIOR_ID, SENSOR_ID = 10, 11


@pytest.fixture
def project(tmp_path):
    return UnityProject(tmp_path / "project", "1.9.1")


def old_model(project, name, file_id=11400000, content=None):
    project.add(name, content or (FOLDER / name).read_bytes())
    return f"{{fileID: {file_id}, guid: {guid(name)}, type: 3}}"


def rays(per_direction):
    """With no tags, 2 values for each of the 2n + 1 rays. It sorts before the agent's own vector."""
    fields = f"m_SensorName: Rays\nm_DetectableTags: []\nm_RaysPerDirection: {per_direction}\nm_ObservationStacks: 1"
    return BY_NAME["RayPerceptionSensorComponent3D"].guid, fields


def recurrent_agent(model):
    return one_object(behavior(0, (3, 2), observations=6, model=model), rays(0))


SPLIT_OTHERWISE = [(BEHAVIOR_ID, SIZE, 2), (SENSOR_ID, "m_RaysPerDirection", 1)]


def model_of(project, path, instance_id=None):
    """The file that the asset's agent ends on."""
    view = PlannedFiles(Project(project.root, use_cache=False))
    scope = LoadedPrefab(view, view.asset(f"Assets/{path}"))
    agent = scope.find_in(scope.index.instances[instance_id], BEHAVIOR_ID) if instance_id else scope.find(BEHAVIOR_ID)
    return view.path_of(as_reference(agent.fields["m_Model"]).guid).removeprefix("Assets/")


def inputs_of(project, path):
    return read_facts(ModelFile(path, project.assets / path)).observations


def new_reference(project, path, file_id=MODEL_FILE_ID):
    return f"{{fileID: {file_id}, guid: {project.text(f'{path}.meta').split()[3]},"


def test_a_model_is_converted_beside_the_original_and_relinked(project):
    project.add(
        "Walker.prefab", one_object(behavior(observations=6, model=old_model(project, "continuous.nn")), rays(0))
    )
    before = project.snapshot()
    dry = project.plan(to="4.0.0")
    assert project.snapshot() == before

    plan = project.migrate(to="4.0.0", validate=True)
    assert plan.conversions == dry.conversions
    assert [(one.source, one.destination, one.version) for one in plan.conversions] == [
        ("Assets/continuous.nn", "Assets/continuous.onnx", 3)
    ]
    assert inputs_of(project, "continuous.onnx") == {"obs_0": (2,), "obs_1": (6,)}
    assert new_reference(project, "continuous.onnx") in project.text("Walker.prefab")
    assert "f22407ba6b4157b4a93d0a670bd3dd57" in project.text("continuous.onnx.meta")
    assert project.snapshot()["Assets/continuous.nn"] == before["Assets/continuous.nn"]
    assert [finding for finding in plan.findings if finding.severity == "error"] == []
    assert project.plan(to="4.0.0").writes == []


def test_before_2_0_the_file_id_is_one_that_unity_2018_knows(tmp_path):
    project = UnityProject(tmp_path, "1.0.8")
    project.add("Walker.prefab", one_object(behavior(model=old_model(project, "continuous_05.bytes", 4900000))))
    assert [one.version for one in project.migrate(to="1.8.0").conversions] == [2]
    assert new_reference(project, "continuous_05.onnx", 11400000) in project.text("Walker.prefab")
    assert "11400000: main obj" in project.text("continuous_05.onnx.meta")


@pytest.mark.parametrize(
    ("name", "to", "is_converted"),
    [
        ("discrete.nn", "2.0.1", False),
        ("discrete.nn", "3.0.0", True),
        ("discrete_v2.onnx", "4.0.0", False),
        ("discrete_action_only.onnx", "2.0.1", False),
        ("discrete_action_only.onnx", "4.0.0", True),
        ("recurrent.nn", "1.9.1", False),
        ("recurrent_v2.onnx", "2.0.1", True),
    ],
)
def test_only_what_the_target_cannot_load_is_converted(project, name, to, is_converted):
    project.add("Walker.prefab", one_object(behavior(0, (3, 2), model=old_model(project, name))))
    assert len(project.plan(to=to).conversions) == is_converted


def test_only_an_upgrade_converts(project):
    project.add("Walker.prefab", one_object(behavior(model=old_model(project, "continuous.nn"))))
    old_model(project, "discrete.nn")
    assert project.plan("Walker.prefab", to="4.0.0").conversions == []
    assert project.plan(to="4.0.0", skip=("convert-models",)).conversions == []
    assert len(project.plan(to="4.0.0").conversions) == 1


def test_overrides_and_fields_of_the_users_scripts_are_relinked(project):
    model, data = old_model(project, "continuous.nn"), old_model(project, "continuous_05.bytes", 4900000)
    script = project.add_script("Switcher", "MonoBehaviour")
    fields = f"first: {model}\nlevels:\n- name: hard\n  model: {model}\ngraph: {data}"
    project.add("Walker.prefab", one_object(behavior(), (script, fields)))
    overrides = [(BEHAVIOR_ID, "m_Model", model), (11, "first", model), (99, "m_Model", model)]
    project.add("Arena.unity", instance(7, "Walker.prefab", overrides))
    assert len(project.migrate(to="4.0.0").conversions) == 2
    for path, count in (("Walker.prefab", 2), ("Arena.unity", 3)):
        assert project.text(path).count(new_reference(project, "continuous.onnx")) == count
        assert guid("continuous.nn") not in project.text(path)
    assert data in project.text("Walker.prefab")
    assert inputs_of(project, "continuous.onnx") == {"obs_0": (8,)}


def test_a_scripts_model_takes_any_split_where_the_agents_disagree(project):
    model = old_model(project, "continuous.nn")
    project.add("One.prefab", one_object(behavior()))
    project.add("Two.prefab", one_object(behavior(observations=6), rays(0)))
    project.add("Menu.prefab", one_object((project.add_script("Menu", "MonoBehaviour"), f"model: {model}")))
    project.migrate(to="4.0.0")
    assert inputs_of(project, "continuous.onnx") == {"vector_observation": (8,)}


def three_splits(project):
    project.add("Walker.prefab", recurrent_agent(old_model(project, "recurrent.nn")))
    project.add("Variant.prefab", instance(5, "Walker.prefab", SPLIT_OTHERWISE))
    back = [(5 ^ BEHAVIOR_ID, SIZE, 6), (5 ^ SENSOR_ID, "m_RaysPerDirection", 0)]
    arena = instance(7, "Walker.prefab") + instance(8, "Walker.prefab", SPLIT_OTHERWISE)
    project.add("Arena.unity", arena + instance(64, "Variant.prefab", back) + instance(128, "Variant.prefab"))


def test_agents_that_split_the_observations_differently_get_a_file_each(project):
    three_splits(project)
    assert len(project.migrate(to="4.0.0").conversions) == 2
    own, other = model_of(project, "Walker.prefab"), model_of(project, "Variant.prefab", 5)
    assert inputs_of(project, own) == {"obs_0": (2,), "obs_1": (6,)}
    assert inputs_of(project, other) == {"obs_0": (6,), "obs_1": (2,)}
    assert [model_of(project, "Arena.unity", instance_id) for instance_id in (7, 8)] == [own, other]
    assert project.text("Arena.unity").count("propertyPath: m_Model") == 2
    plan = project.plan(to="4.0.0", validate=True)
    assert plan.writes == []
    assert "observation-mismatch" not in codes(plan)


@pytest.mark.parametrize("name", ["Arena.unity", "Variant.prefab", "Walker.prefab"])
def test_a_file_from_an_older_branch_gets_the_same_converted_model(project, name):
    three_splits(project)
    old = project.text(name)
    project.migrate(to="4.0.0")
    upgraded = project.snapshot()
    project.add(name, old)
    project.migrate(to="4.0.0")
    assert project.snapshot() == upgraded


def test_an_instance_that_the_new_model_cannot_serve_keeps_the_old_one(project):
    project.add("Walker.prefab", recurrent_agent(old_model(project, "recurrent.nn")))
    project.add("Arena.unity", instance(7, "Walker.prefab", [(BEHAVIOR_ID, SIZE, 5)]))
    plan = project.migrate(to="4.0.0")
    assert (model_of(project, "Walker.prefab"), model_of(project, "Arena.unity", 7)) == (
        "recurrent.onnx",
        "recurrent.nn",
    )
    assert [finding.path for finding in plan.findings if finding.code == "conversion-failed"] == ["Assets/Arena.unity"]
    assert project.plan(to="4.0.0").writes == []


@pytest.mark.parametrize("taken", ["continuous.onnx", "CONTINUOUS.onnx", "continuous.onnx.meta"])
def test_no_other_file_is_overwritten(project, taken):
    project.add("Walker.prefab", one_object(behavior(model=old_model(project, "continuous.nn"))))
    (project.assets / taken).write_bytes(b"guid: " + b"5" * 32)
    project.migrate(to="4.0.0")
    assert (model_of(project, "Walker.prefab"), project.text(taken)) == ("continuous-v3.onnx", "guid: " + "5" * 32)


def test_a_converted_file_that_the_user_replaced_is_left_alone(project):
    prefab = one_object(behavior(model=old_model(project, "continuous.nn")))
    project.add("Walker.prefab", prefab)
    project.migrate(to="4.0.0")
    (project.assets / "continuous.onnx").write_bytes(retrained := onnx_policy(continuous=2))
    project.add("Late.prefab", prefab)
    project.migrate(to="4.0.0")
    assert [model_of(project, path) for path in ("Walker.prefab", "Late.prefab")] == [
        "continuous.onnx",
        "continuous-v3.onnx",
    ]
    assert (project.assets / "continuous.onnx").read_bytes() == retrained


def test_each_brain_of_a_graph_gets_its_own_file(project):
    model = old_model(project, "scoped_05.bytes", 4900000)
    for name, agent in (("Striker", behavior(model=model)), ("Goalie", behavior(0, (4,), 6, model=model))):
        project.add(f"{name}.prefab", one_object(agent).replace("m_BehaviorName: Walker", f"m_BehaviorName: {name}"))
    project.add("Stranger.prefab", one_object(behavior(model=model)))
    plan = project.migrate(to="4.0.0")
    assert [model_of(project, f"{name}.prefab") for name in ("Striker", "Goalie", "Stranger")] == [
        "scoped_05-Striker.onnx",
        "scoped_05-Goalie.onnx",
        "scoped_05.bytes",
    ]
    assert codes(plan).count("conversion-failed") == 1


@pytest.mark.parametrize("validate", [False, True])
def test_a_policy_that_learned_from_the_old_grid_sensor_is_not_converted(project, validate):
    grid = BY_NAME["GridSensorComponent"].guid, "m_GridSize: {x: 20, y: 1, z: 24}\nm_DetectableTags:\n- a\n- b\n- c"
    project.add("Walker.prefab", one_object(behavior(0, (3, 2), model=old_model(project, "camera.nn")), grid))
    plan = project.plan(to="4.0.0", validate=validate)
    assert (plan.conversions, codes(plan).count("retrain-needed")) == ([], 1)


def test_an_asset_with_a_merge_conflict_keeps_its_reference(project):
    prefab = one_object(behavior(model=old_model(project, "continuous.nn")))
    project.add("Walker.prefab", prefab + "<<<<<<< HEAD\n=======\n>>>>>>> other\n")
    assert not any(write.path.startswith("Assets/") for write in project.plan(to="4.0.0", force=True).writes)


def test_the_scope_of_an_old_brain_picks_its_part_of_the_graph(project):
    model = old_model(project, "scoped_05.bytes", 4900000)
    brain = game_object(20, [21], "Walker") + behaviour(
        21, 20, "c" * 32, "brainParameters: {}\nCoreBrains:\n- {fileID: 22}"
    )
    core = behaviour(22, 0, "d" * 32, f"graphModel: {model}\ngraphScope: Striker")
    project.add("Arena.unity", one_object(behavior(model=model)) + brain + core)
    project.migrate(to="4.0.0")
    assert model_of(project, "Arena.unity") == "scoped_05-Striker.onnx"
    assert core in project.text("Arena.unity")


def test_a_model_that_loads_but_that_the_engine_gets_wrong_is_converted(project):
    writer = OnnxWriter()
    for name, value in (("version_number", 2), ("memory_size", 0), ("continuous_action_output_shape", 2)):
        writer.constant_output(name, [value])
    weights = writer.constant(writer.weights(8, 2)), writer.constant(writer.weights(2))
    halved = writer.add("Gemm", writer.input("vector_observation", 8), *weights, alpha=0.5)
    writer.output("continuous_actions", halved, ["batch", 2])
    project.add("Walker.prefab", one_object(behavior(model=old_model(project, "odd.onnx", content=writer.to_bytes()))))
    assert "engine-unsupported" in codes(project.plan(validate=True))
    plan = project.plan(to="2.0.1", validate=True)
    assert (len(plan.conversions), "engine-unsupported" in codes(plan)) == (1, False)


@pytest.mark.parametrize("key", ["graph", "m_Model", "graphModel"])
def test_a_text_asset_field_keeps_its_graph_and_is_told_of_the_new_file(project, key):
    field = f"{key}: {old_model(project, 'continuous_05.bytes', 4900000)}"
    project.add("Menu.prefab", one_object((project.add_script("Menu", "MonoBehaviour"), field)))
    project.migrate(to="4.0.0")
    assert field in project.text("Menu.prefab")
    again = project.plan(to="4.0.0")
    assert again.writes == []
    [message] = messages(again, "conversion-unlinked")
    assert "Assets/continuous_05.onnx" in message


def test_a_model_that_only_a_brain_names_is_converted_once(project):
    model = old_model(project, "recurrent.nn")
    add_brain(project, "Spare", f"model: {model}")
    assert "conversion-unlinked" in codes(project.migrate(to="4.0.0"))
    assert model in project.text("Spare.asset")
    assert inputs_of(project, "recurrent.onnx") == {"obs_0": (8,)}
    again = project.plan(to="4.0.0")
    assert (again.writes, again.conversions) == ([], [])


def test_a_leftover_brain_adds_no_file_beside_its_agents(project):
    model = old_model(project, "recurrent.nn")
    add_brain(project, "Leftover", f"model: {model}")
    project.add("Walker.prefab", recurrent_agent(model))
    assert len(project.migrate(to="4.0.0").conversions) == 1
    assert project.plan(to="4.0.0").writes == []


def test_a_graph_is_read_by_the_names_that_its_brain_gave(project):
    standard = (FOLDER / "continuous_05.bytes").read_bytes()
    content = standard.replace(b"vector_observation", b"my_own_observation").replace(b"action", b"motion")
    core = "VectorObservationPlacholderName: my_own_observation\nActionPlaceholderName: motion\n"
    project.add_script("Walker")
    for name, graph, names in (("Own", content, core), ("Standard", standard, "")):
        brain = brain_component(50, name, 3, old_model(project, f"{name}.bytes", 4900000, graph), names)
        project.add(f"{name}.unity", agent_object(old_agent("{fileID: 50}")) + brain)
    plan = project.migrate(to="4.0.0", validate=True)
    assert [(agent.model, agent.status) for agent in plan.agents] == [
        ("Assets/Own.onnx", "ok"),
        ("Assets/Standard.onnx", "ok"),
    ]
    assert (project.assets / "Own.onnx").read_bytes() == (project.assets / "Standard.onnx").read_bytes()
    assert project.plan(to="4.0.0").writes == []


@pytest.mark.parametrize(("channels", "is_old"), [(6, True), (2, False)])
def test_a_grid_models_channels_tell_its_age_where_the_release_is_unknown(tmp_path, channels, is_old):
    project = UnityProject(tmp_path)
    model = old_model(project, "grid.onnx", content=onnx_policy([(20, 24, channels)], continuous=2, version=2))
    grid = BY_NAME["GridSensorComponent"].guid, "m_GridSize: {x: 20, y: 1, z: 24}\nm_DetectableTags:\n- food\n- wall"
    project.add("Walker.prefab", one_object(behavior(observations=0, model=model), grid))
    assert ("retrain-needed" in codes(project.plan(to="4.0.0", validate=True))) == is_old


def test_the_nn_files_that_nothing_refers_to_get_one_note(project):
    project.add("A.prefab", one_object(behavior(model=old_model(project, "continuous.nn"))))
    for name in ("Spare.nn", "Tried.nn", "ByHand.nn", "ByHand.onnx"):
        project.add(name, (FOLDER / "continuous.nn").read_bytes())
    assert not messages(project.plan(to="2.0.1"), "model-not-converted")
    for _ in range(2):
        [note] = [found for found in project.migrate(to="4.0.0").findings if found.code == "model-not-converted"]
        assert (
            "2 .nn files that no prefab, scene or asset refers to: Assets/Spare.nn and Assets/Tried.nn." in note.message
        )
        assert note.help.endswith("migrate-model convert Assets/Spare.nn Assets/Spare.onnx --to 4.0.0")


def test_a_conversion_is_proved_again_only_for_other_files_or_without_the_cache(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    prove = Mock(wraps=proof.largest_difference)
    monkeypatch.setattr(proof, "largest_difference", prove)
    model = old_model(project, "continuous.nn")
    project.add("Walker.prefab", one_object(behavior(observations=6, model=model), rays(0)))
    conversions = project.plan(to="4.0.0").conversions
    assert (project.plan(to="4.0.0").conversions, prove.call_count) == (conversions, 1)
    assert (project.plan(to="4.0.0", use_cache=False).conversions, prove.call_count) == (conversions, 2)
    project.add("Walker.prefab", one_object(behavior(observations=2, model=model), rays(1)))
    assert (len(project.plan(to="4.0.0").conversions), prove.call_count) == (1, 3)
