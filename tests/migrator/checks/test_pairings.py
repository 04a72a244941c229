"""What is around a model can break an agent too: the editor, other packages, scripts and settings."""

import json

import pytest

from migrator.mlagents.components import CAMERA, GRID, INPUT_ACTUATOR
from migrator.project.manifest import EDITOR_VERSION, LOCK, MANIFEST, PACKAGE
from tests.migrator.agents.walkers import AN_AGENT, Walkers, graded, walker
from tests.projects import camera, instance, one_object

BARRACUDA, SENTIS = "com.unity.barracuda", "com.unity.sentis"


@pytest.fixture
def make(tmp_path):
    def project(installed="2.0.1", editor="2022.3.20f1", others=(), extras=(), sensors=((8,),), agent=AN_AGENT):
        made = Walkers(tmp_path)
        made.add_json(MANIFEST, {"dependencies": {PACKAGE: installed, **dict(others)}})
        made.write(EDITOR_VERSION, f"m_EditorVersion: {editor}\n")
        made.add("Walker.prefab", walker(*extras, agent=agent, model=made.policy(*sensors)) + camera(99, 1))
        return made

    return project


def found(project, *paths, **options):
    return {code: grade for code, grade in graded(project.check(*paths, **options)).items() if grade != "note"}


@pytest.mark.parametrize(
    ("installed", "editor", "expected"),
    [
        ("4.1.0", "6000.0.60f1", {}),
        ("4.0.0", "2022.3.20f1", {"editor-too-old": "warning"}),
        ("3.0.0", "6000.0.40f1", {}),
        ("3.0.0", "6000.1.12f1", {"editor-too-new": "error"}),
        ("2.0.1", "6000.5.0f1", {"editor-too-new": "error"}),
        ("4.0.0", "6000.5.0f1", {"editor-too-new": "warning"}),
        ("2.0.1", "6000.3.1f1", {"editor-too-new": "warning"}),
        ("4.0.3", "6000.0.60f1", {"release-fault": "warning"}),
    ],
)
def test_the_release_is_held_against_the_editor(make, installed, editor, expected):
    assert found(make(installed, editor)) == expected


def test_a_local_copy_states_its_own_lowest_editor(make):
    project = make("file:../sdk", "2022.3.20f1")
    project.add_json("sdk/package.json", {"name": PACKAGE, "version": "3.0.0", "unity": "2022.3"})
    assert found(project) == {}


def test_two_engines_fail(make):
    assert found(make(others={SENTIS: "2.1.0"})) == {"two-engines": "error"}


def test_an_upgrade_names_the_package_that_still_needs_the_old_engine(make):
    project = make(editor="6000.0.60f1", others={"com.studio.pose": "1.0.0"})
    needs = {"version": "1.0.0", "dependencies": {BARRACUDA: "3.0.0"}}
    project.add_json(LOCK, {"dependencies": {"com.studio.pose": needs}})
    assert "Update or remove com.studio.pose." in project.check(to="4.1.0").next_steps


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("Own.cs", '[ScriptedImporter(1, "onnx")] class Own : ScriptedImporter {}', {"two-engines": "error"}),
        ("Own.cs", '[ScriptedImporter(1, null, new[] { "onnx" })] class Own : ScriptedImporter {}', {}),
        ("Plugins/Google.Protobuf.dll", "", {"duplicate-library": "warning"}),
    ],
)
def test_a_second_importer_or_library_is_reported(make, path, content, expected):
    project = make()
    project.add(path, content)
    assert found(project) == expected


@pytest.mark.parametrize(("others", "is_reported"), [({}, True), ({"com.unity.inputsystem": "1.7.0"}, False)])
def test_the_input_actuator_needs_the_input_system(make, others, is_reported):
    assert ("input-system-missing" in found(make(others=others, extras=[(INPUT_ACTUATOR.guid, "")]))) == is_reported


def seeing(make, installed="2.0.1", camera_id=99, compression=1, editor="6000.0.40f1"):
    fields = f"m_Camera: {{fileID: {camera_id}}}\nm_Width: 24\nm_Height: 20\nm_Compression: {compression}"
    fields += "\nm_RuntimeCameraEnable: 0"
    return make(installed, editor, extras=[(CAMERA.guid, fields)], sensors=[(20, 24, 3), (8,)])


def test_a_camera_sensor_needs_a_camera_from_somewhere(make):
    project = seeing(make, camera_id=0)
    assert found(project) == {"camera-missing": "warning"}
    project.add("Arena.unity", instance(7, "Walker.prefab", [(12, "m_Camera", "{fileID: 5}")]) + camera(5, 4))
    assert found(project) == {}
    project.add("Empty.unity", instance(7, "Walker.prefab"))
    assert [finding.path for finding in project.check().findings] == ["Assets/Empty.unity"]
    project.add_script("Rig", "MonoBehaviour", "void Awake() { GetComponent<CameraSensorComponent>().Camera = eye; }")
    assert found(project) == {}


def test_a_camera_that_an_instance_gives_to_another_component_does_not_count(make):
    project = seeing(make, camera_id=0)
    project.add("Screen.prefab", one_object(("f" * 32, "m_Camera: {fileID: 0}")))
    screen = instance(8, "Screen.prefab", [(10, "m_Camera", "{fileID: 5}")])
    project.add("Arena.unity", instance(7, "Walker.prefab") + screen + camera(5, 4))
    assert [finding.path for finding in project.check().findings] == ["Assets/Arena.unity", "Assets/Walker.prefab"]


def test_a_camera_may_be_assigned_through_a_prefab_in_between(make):
    project = seeing(make, camera_id=0)
    project.add("Area.prefab", instance(7, "Walker.prefab"))
    project.add("Arena.unity", instance(8, "Area.prefab", [(7 ^ 12, "m_Camera", "{fileID: 5}")]) + camera(5, 4))
    assert found(project) == {}


@pytest.mark.parametrize(
    ("installed", "compression", "expected"),
    [("3.0.0", 0, {"image-order": "warning"}), ("3.0.0", 1, {}), ("4.1.0", 0, {}), ("2.0.1", 0, {})],
)
def test_uncompressed_images_are_reported_where_they_are_scrambled(make, installed, compression, expected):
    assert found(seeing(make, installed, compression=compression)) == expected


def grid(tags=4, stacks=2, compression=1):
    listed = "".join(f"- Kind{number}\n" for number in range(tags))
    return GRID.guid, f"m_DetectableTags:\n{listed}m_CompressionType: {compression}\nm_ObservationStacks: {stacks}"


@pytest.mark.parametrize(
    ("sensor", "behavior_type", "is_reported"),
    [(grid(), 0, True), (grid(), 1, False), (grid(3), 0, False), (grid(4, 1), 0, False), (grid(4, 2, 0), 0, False)],
)
def test_a_stacked_png_grid_of_many_tags_cannot_be_trained(make, sensor, behavior_type, is_reported):
    project = make()
    project.add("Walker.prefab", walker(sensor, behavior_type=behavior_type))
    assert found(project) == ({"grid-stack-compressed": "warning"} if is_reported else {})


@pytest.mark.parametrize("compression", [0, 1])
def test_where_no_compression_of_such_a_grid_works_neither_help_leads_to_the_other_fault(make, compression):
    project = make("4.0.0", "6000.0.60f1")
    project.add("Walker.prefab", walker(grid(compression=compression)))
    (finding,) = project.check().findings
    assert "to 4.1.0" in finding.help and "PNG" not in finding.help


@pytest.mark.parametrize(("editor", "expected"), [("6000.4.1f1", {}), ("6000.5.0f1", {"module-removed": "warning"})])
def test_the_vr_module_is_gone_from_unity_6_5(make, editor, expected):
    assert found(make("4.1.0", editor, {"com.unity.modules.vr": "1.0.0"})) == expected


@pytest.mark.parametrize(
    ("installed", "guid", "is_reported"),
    [("2.0.1", "b20b0226063034686a6cf92ade284285", True), ("2.0.1", GRID.guid, True), ("1.0.8", GRID.guid, False)],
)
def test_a_leftover_must_not_have_the_guid_of_a_file_of_the_installed_package(make, installed, guid, is_reported):
    project = make(installed)
    project.write("Assets/ML-Agents/Leftover.colors", "")
    project.write("Assets/ML-Agents/Leftover.colors.meta", f"fileFormatVersion: 2\nguid: {guid}\n")
    assert ("package-guid-taken" in found(project)) == is_reported


def test_settings_that_cannot_be_read_are_not_taken_for_empty(make):
    project = make(editor="6000.0.60f1")
    (project.root / "ProjectSettings/ProjectSettings.asset").mkdir()
    project.write("Assets/csc.rsp", "-nowarn:0414\r\n-define:ENABLE_TENSORFLOW\r\n")
    assert found(project, to="4.1.0") == {"unreadable-file": "warning", "tensorflow-leftover": "warning"}


def test_an_agent_whose_script_is_gone_is_never_ok(make):
    project = make(agent=("f" * 32, AN_AGENT[1]))
    assert (project.agent().status, project.check(strict=True).exit_status("dry-run")) == ("unverified", 1)
    project.settings(project.agent().findings[0].help.partition("\n")[2])
    assert project.agent().status == "ok"


def test_a_model_that_is_named_is_read(make):
    project = make()
    project.add("New.onnx", "not a model")
    assert (found(project), found(project, "New.onnx")) == ({}, {"model-unreadable": "error"})


def test_a_hook_sees_that_a_model_lost_its_meta(make):
    project = make()
    (project.assets / "Policy.onnx.meta").unlink()
    assert found(project, "Policy.onnx") == {"model-missing": "error"}


@pytest.mark.parametrize(
    "settings", ["[scripts.Runer]", "[renames.Runer]", 'exclude = ["Assets/Runer"]', 'ignore = [{ path = "Runer" }]']
)
def test_a_setting_that_matches_nothing_is_reported(make, settings):
    project = make()
    project.add_script("Runner")
    project.settings(settings)
    (finding,) = project.check().findings
    assert (finding.code, finding.severity, finding.subject[-5:]) == ("unused-setting", "warning", "Runer")


def test_a_run_that_finds_no_agent_says_so(tmp_path):
    assert found(Walkers(tmp_path)) == {"no-agents": "warning"}


@pytest.mark.parametrize(
    ("code", "is_noted"),
    [
        ("gameObject.AddComponent<Runner>();", True),
        ('runner.SetModel("Run", model);', True),
        ("gameObject.AddComponent<Rigidbody>(); view.SetModel(model);", False),
    ],
)
def test_agents_that_scripts_make_get_a_note(make, code, is_noted):
    project = make()
    project.add_script("Runner")
    project.add_script("Spawner", "MonoBehaviour", f"Runner runner; View view; void Start() {{ {code} }}")
    assert graded(project.check()) == ({"agent-from-code": "note"} if is_noted else {})


@pytest.mark.parametrize("code", ["gameObject.AddComponent<Runner>();", 'runner.SetModel("Run", model);'])
@pytest.mark.parametrize("folder", ["Packages/com.unity.ml-agents", "Assets/ML-Agents"])
def test_the_source_of_the_package_hides_no_agent_that_a_script_makes(make, folder, code):
    project = make()
    with_source_of_package(project, folder, "2.0.1")
    project.add_script("Runner", "Unity.MLAgents.Agent")
    project.add_script("Spawner", "MonoBehaviour", f"Runner runner; void Start() {{ {code} }}")
    (finding,) = (finding for finding in project.check().findings if finding.code == "agent-from-code")
    assert (finding.severity, "PROJECT" in finding.help) == ("note", False)


def test_an_embedded_package_hides_no_agent_that_replaces_awake(make):
    project = make()
    with_source_of_package(project, "Packages/com.unity.ml-agents", "2.3.0-exp.2")
    project.add_script("Runner", "Unity.MLAgents.Agent", "void Awake() { }")
    assert graded(project.check())["academy-too-early"] == "warning"


def with_source_of_package(project, folder, version):
    project.add_json(f"{folder}/package.json", {"name": "com.unity.ml-agents", "version": version})
    for name, body in (("Agent", "public void SetModel(string a, object b) { }"), ("Academy", "k_PackageVersion = 1;")):
        project.write(f"{folder}/Runtime/{name}.cs", f"namespace Unity.MLAgents {{ public class {name} {{ {body} }} }}")


@pytest.mark.parametrize(
    ("size", "code", "expected"),
    [
        (8, 'SetModel("Run", models[level]);', {}),
        (9, 'SetModel("Run", models[level]);', {"observation-mismatch": "warning"}),
        (9, 'models = Load(); SetModel("Run", models[level]);', {"agent-from-code": "note"}),
    ],
)
def test_the_models_that_an_agent_gives_itself_from_a_field_are_compared_with_it(make, size, code, expected):
    project = make()
    script = project.add_script("Runner", body=f"public NNModel[] models; void Go() {{ {code} RequestDecision(); }}")
    fields = f"{AN_AGENT[1]}\nmodels:\n- {project.policy((8,))}\n- {project.policy((size,), name='Hard.onnx')}"
    project.add("Walker.prefab", walker(agent=(script, fields)))
    assert graded(project.check()) == expected


def test_the_examples_model_overrider_is_no_sensor(make):
    assert make(extras=[("3a6da8f78a394c6ab027688eab81e04d", "debugCommandLineOverride: ")]).agent().status == "ok"


def test_a_scene_that_unity_recovered_fails_nothing(make):
    project = make()
    project.add("_Recovery/0.unity", instance(7, "Walker.prefab", [(10, "m_BrainParameters.VectorObservationSize", 3)]))
    assert found(project) == {}


def test_an_unknown_release_is_not_judged_as_if_known_and_the_timers_tell_it(make):
    project = make("file:C:/Tools/ml-agents/com.unity.ml-agents")
    assert found(project) == {"model-too-new": "warning", "release-unknown": "warning"}
    assert project.agent().status == "unverified"
    project.add("ML-Agents/Timers/Arena_timers.json", json.dumps({"metadata": {f"{PACKAGE}_version": "2.0.1"}}))
    assert (found(project), project.agent().status) == ({}, "ok")
