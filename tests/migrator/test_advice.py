"""Follows the help of a finding to the letter, and sees that this cures it without causing another fault."""

import itertools
import re
import shlex

import onnx
import onnx.inliner
import pytest
from click.testing import CliRunner
from onnx import helper

from migrator.commands import migrate_model
from migrator.commands.migrate import main
from migrator.mlagents.components import CAMERA, GRID
from migrator.mlagents.model_meta import NUMBERED_ID
from migrator.project.manifest import EDITOR_VERSION, MANIFEST, PACKAGE
from tests.migrator.agents.walkers import AN_AGENT, SIZE, Walkers, rays, walker
from tests.projects import MODEL_FILE_ID, camera, guid, instance, one_object

UNITY_6 = "6000.0.60f1"
OBSERVED = [("AttributeHandling: 0", "AttributeHandling: 2")]
SECTION = "behaviors:\n  Walker:\n    trainer_type: ppo\n"
FLAT = "Walker:\n  trainer: ppo\n  time_horizon: 64\n"
EYE = CAMERA.guid, "m_Camera: {fileID: 99}\nm_Width: 24\nm_Height: 20\nm_Compression: 1\nm_RuntimeCameraEnable: 0"


@pytest.fixture
def project(tmp_path):
    made = Walkers(tmp_path / "My Game")
    made.add("Walker.prefab", walker(model=made.policy((8,))))
    return made


def install(project, release, editor=UNITY_6, **others):
    project.add_json(MANIFEST, {"dependencies": {PACKAGE: release, **others}})
    project.write(EDITOR_VERSION, f"m_EditorVersion: {editor}\n")


def faults(project, **options):
    return [finding for finding in project.check(**options).findings if finding.severity != "note"]


def help_of(project, code):
    helps = {finding.help for finding in faults(project) if finding.code == code}
    assert len(helps) == 1, faults(project)
    return helps.pop()


def assert_cured(project):
    assert faults(project, strict=True) == []
    assert {agent.status for agent in project.check().agents} <= {"ok", "no-model"}


def edit(project, path, old, new):
    file = project.root / path
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def run_command_in(help):
    words = shlex.split(re.search(r"`migrate (.*?)`", help)[1].replace("\\", "/"))
    done = CliRunner().invoke(main, [*words, "--backend", "cpu"])
    assert done.exit_code == 0, done.output


def paste(project, help):
    """Adds a help's lines to migrate.toml, with names that sort before the agent's own vector."""
    names, file = (f'"A{number}"' for number in itertools.count()), project.root / "migrate.toml"
    lines = re.sub('"NAME"', lambda _: next(names), help.partition("\n")[2])
    project.settings(f"{file.read_text() if file.exists() else ''}\n{lines}\n")


def too_old(project):
    install(project, "4.1.0")
    project.add("Walker.prefab", walker(model=project.add_model("continuous_action_only.onnx")))


def too_new(project):
    install(project, "1.8.1-preview", "2020.3.48f1")


def other_file_id(project):
    edit(project, "Assets/Walker.prefab", str(MODEL_FILE_ID), str(NUMBERED_ID))


def flat_trainer_file(project):
    project.write("config/walker.yaml", FLAT)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("model-too-old", too_old),
        ("model-too-new", too_new),
        ("model-file-id", other_file_id),
        ("trainer-file-outdated", flat_trainer_file),
        ("release-fault", lambda project: install(project, "4.0.3")),
        ("editor-too-new", lambda project: install(project, "3.0.0", "6000.1.12f1")),
    ],
)
def test_the_command_in_a_help_cures_the_finding(project, code, cause):
    cause(project)
    run_command_in(help_of(project, code))
    assert_cured(project)


def test_the_command_for_a_trainer_file_beside_the_project_names_the_folder_of_both(project, tmp_path):
    project.write("../walker.yaml", FLAT)
    (finding,) = (found for found in project.check("../..").findings if found.code == "trainer-file-outdated")
    run_command_in(finding.help)
    assert "behaviors:" in (tmp_path / "walker.yaml").read_text()


def radars(project, count, *inputs, **options):
    radar = project.add_script("Radar", "SensorComponent"), ""
    project.add("Walker.prefab", walker(*[radar] * count, model=project.policy(*inputs, **options)))


def arms(project):
    arm = project.add_script("Arm", "ActuatorComponent"), ""
    project.add("Walker.prefab", walker(arm, arm, model=project.policy((8,), continuous=5)))


def scripted(project, body, *inputs, edits=(), **options):
    agent = project.add_script("Runner", body=f"{body} void Update() {{ RequestDecision(); }}"), AN_AGENT[1]
    project.add("Walker.prefab", walker(agent=agent, edits=edits, model=project.policy(*inputs, **options)))


SETS_SIZE = "void Awake() { own.VectorObservationSize = 8; }"
SETS_ACTIONS = "void Awake() { own.ActionSpec = ActionSpec.MakeContinuous(count); }"
ADDS_SENSOR = "void Awake() { gameObject.AddComponent<CameraSensorComponent>(); }"
UNKNOWN_PARTS = {
    "one component": lambda project: radars(project, 1, (5,), (8,)),
    "two components": lambda project: radars(project, 2, (5,), (6,), (8,)),
    "two components in one vector": lambda project: radars(project, 2, (19,), version=2),
    "two components that add nothing": lambda project: radars(project, 2, (8,)),
    "two actuators": arms,
    "a size set in code": lambda project: scripted(project, SETS_SIZE, (8,)),
    "a size set in code, in one vector": lambda project: scripted(project, SETS_SIZE, (8,), version=2),
    "actions set in code": lambda project: scripted(project, SETS_ACTIONS, (8,)),
    "a sensor added in code": lambda project: scripted(project, ADDS_SENSOR, (20, 24, 3), (8,)),
    "observables of both kinds": lambda project: scripted(
        project, "[Observable] Mood mood; [Observable] Vector3 speed;", (4,), (3,), (8,), edits=OBSERVED
    ),
    "observables beside a size set in code": lambda project: scripted(
        project, f"{SETS_SIZE} [Observable] Vector3 speed;", (3,), (8,), edits=OBSERVED
    ),
}


@pytest.mark.parametrize("cause", UNKNOWN_PARTS.values(), ids=UNKNOWN_PARTS)
def test_the_table_in_a_help_gives_the_agent_a_full_verdict(project, cause):
    cause(project)
    paste(project, help_of(project, "agent-unverified"))
    assert_cured(project)


def test_saved_sizes_that_the_code_replaces_have_to_be_entered_first(project):
    scripted(project, SETS_ACTIONS, (8,), continuous=3)
    help = help_of(project, "agent-unverified")
    assert help.startswith("In the Inspector, enter the sizes")
    edit(project, "Assets/Walker.prefab", "m_NumContinuousActions: 2", "m_NumContinuousActions: 3")
    paste(project, help)
    assert_cured(project)


def test_a_table_for_two_components_does_not_vouch_for_an_agent_with_three(project):
    radars(project, 2, (5,), (6,), (8,))
    paste(project, help_of(project, "agent-unverified"))
    radars(project, 3, (5,), (6,), (8,))
    assert (project.agent().status, "`components`" in help_of(project, "agent-unverified")) == ("unverified", True)


def test_a_second_entry_for_replace_goes_into_the_table_that_is_there(project):
    project.add_script("Chest", "MonoBehaviour", "public int a, b, c;")
    project.add_script("Vault", "MonoBehaviour")
    project.settings(f'[replace]\nguid_{"b" * 32} = "Vault"')
    project.add("Chest.prefab", one_object(("a" * 32, "a: 1\nb: 2\nc: 3")))
    paste(project, help_of(project, "script-guid-changed"))
    project.migrate()
    assert guid("Chest.cs") in project.text("Chest.prefab")


@pytest.mark.parametrize(
    ("inputs", "continuous", "cure", "field", "value"),
    [
        (((35,), (12,)), 2, "Space Size to 12", "VectorObservationSize", 8),
        (((35,), (24,)), 2, "Stacked Vectors to 3", "NumStackedVectorObservations", 1),
        (((55,), (8,)), 2, "Rays Per Direction of Rays to 5", "m_RaysPerDirection", 3),
        (((70,), (8,)), 2, "Stacked Raycasts of Rays to 2", "m_ObservationStacks", 1),
        (((35,), (8,)), 4, "Continuous Actions to 4", "m_NumContinuousActions", 2),
    ],
)
def test_the_size_in_a_help_makes_the_model_fit(project, inputs, continuous, cure, field, value):
    project.add("Walker.prefab", walker(rays(), model=project.policy(*inputs, continuous=continuous)))
    (finding,) = faults(project)
    assert cure in finding.help
    edit(project, "Assets/Walker.prefab", f" {field}: {value}", f" {field}: {cure.split()[-1]}")
    assert_cured(project)


def on_gpu(project):
    install(project, "4.0.0")
    edit(project, "Assets/Walker.prefab", "m_InferenceDevice: 2", "m_InferenceDevice: 1")


def grid(project, fields):
    project.add("Walker.prefab", walker((GRID.guid, f"m_DetectableTags:\n- a\n- b\n- c\n- d\n{fields}")))


def small_image(project):
    project.add("Walker.prefab", walker(EYE) + camera(99, 1))
    project.write("walker.yaml", f"{SECTION}    network_settings:\n      vis_encode_type: nature_cnn\n")


def two_sizes(project):
    project.add("Walker.prefab", walker())
    project.add("Arena.unity", instance(7, "Walker.prefab") + instance(8, "Walker.prefab", [(10, SIZE, 9)]))


def one_team(project):
    project.add("Arena.unity", instance(7, "Walker.prefab") + instance(8, "Walker.prefab", [(10, "TeamId", 0)]))
    project.write("walker.yaml", f"{SECTION}    self_play:\n      window: 5\n")


def too_many_observations(project):
    body = "public override void CollectObservations(VectorSensor s) { s.AddObservation(Vector3.one); }"
    scripted(project, body, (8,))
    edit(project, "Assets/Walker.prefab", f"fileID: {MODEL_FILE_ID}, guid: {guid('Policy.onnx')}, type: 3", "fileID: 0")


def deterministic(project):
    install(project, "2.2.1-exp.1", "2021.3.30f1")
    switch = "m_BehaviorType: 0", "m_DeterministicInference: 1\nm_BehaviorType: 0"
    project.add("Walker.prefab", walker(edits=[switch], model=project.add_model("continuous_v2.onnx")))


def like_names(project):
    project.add("Walker.prefab", walker(rays("Eye"), rays("Eye", tags=2), model=project.policy((35,), (28,), (8,))))


def never_decides(project):
    agent = project.add_script("Idle", body="void Update() { Think(); }"), AN_AGENT[1]
    project.add("Walker.prefab", walker(agent=agent, model=project.policy((8,))))


def own_awake(project):
    install(project, "2.3.0-exp.2", "2021.3.30f1")
    scripted(project, "void Awake() {", (8,))
    edit(project, "Assets/Runner.cs", "Awake() {", "Awake() { }")


def both_names(project):
    project.add("Walker.prefab", walker(edits=[("  NumStacked", "  vectorObservationSize: 5\n  NumStacked")]))


def lost_model(project):
    edit(project, PREFAB, guid("Policy.onnx"), "e" * 32)


def own_section_only(project):
    project.write("walker.yaml", SECTION)
    project.add("Goalie.prefab", walker(edits=[("Name: Walker", "Name: Goalie")]))


PREFAB = "Assets/Walker.prefab"
EDITS = [
    ("device-throws", on_gpu, "m_InferenceDevice: 2", PREFAB, "Device: 1", "Device: 2"),
    (
        "model-required",
        lambda p: p.add("Walker.prefab", walker(behavior_type=2)),
        "Default",
        PREFAB,
        "rType: 2",
        "rType: 0",
    ),
    ("sensor-invalid", lambda p: grid(p, "m_GridSize: {x: 20, y: 2, z: 20}"), "y to 1", PREFAB, "y: 2,", "y: 1,"),
    (
        "grid-stack-compressed",
        lambda p: grid(p, "m_CompressionType: 1\nm_ObservationStacks: 2"),
        *("Compression Type to None", PREFAB, "CompressionType: 1", "CompressionType: 0"),
    ),
    ("behavior-sizes-differ", two_sizes, "same sizes", "Assets/Arena.unity", "value: 9", "value: 8"),
    ("observation-count", too_many_observations, "Space Size to 3", PREFAB, "ObservationSize: 8", "ObservationSize: 3"),
    ("image-too-small", small_image, "simple", "walker.yaml", "nature_cnn", "simple"),
    ("self-play-one-team", one_team, "another Team Id", "Assets/Arena.unity", "value: 0", "value: 1"),
    (
        "trainer-section-unused",
        lambda p: p.write("walker.yaml", SECTION.replace("Walker", "Walkr")),
        *("'Walker'", "walker.yaml", "Walkr", "Walker"),
    ),
    (
        "editor-too-old",
        lambda p: install(p, "4.1.0", "2022.3.20f1"),
        "6000.0",
        EDITOR_VERSION,
        "2022.3.20",
        "6000.0.60",
    ),
    ("deterministic-unsupported", deterministic, "Switch it off", PREFAB, "Inference: 1", "Inference: 0"),
    (
        "order-uncertain",
        like_names,
        "names that differ",
        PREFAB,
        "Eye\n  m_DetectableTags:\n  - tag0\n  - tag1\n  m_",
        "Eye2\n  m_DetectableTags:\n  - tag0\n  - tag1\n  m_",
    ),
    ("never-decides", never_decides, "call RequestDecision", "Assets/Idle.cs", "Think", "RequestDecision"),
    (
        "academy-too-early",
        own_awake,
        "base.Awake()",
        "Assets/Runner.cs",
        "void Awake() {",
        "protected override void Awake() { base.Awake();",
    ),
    ("field-conflict", both_names, "delete the old line", PREFAB, "    vectorObservationSize: 5\n", ""),
    ("model-missing", lost_model, "clear the field", PREFAB, f"{MODEL_FILE_ID}, guid: {'e' * 32}, type: 3", "0"),
    (
        "trainer-section-missing",
        own_section_only,
        "Add a section",
        "walker.yaml",
        "behaviors:\n",
        SECTION.replace("Walker", "Goalie"),
    ),
    (
        "trainer-setting-invalid",
        lambda p: p.write("walker.yaml", f"{SECTION}    max_step: 5\n"),
        "max_steps",
        "walker.yaml",
        "max_step",
        "max_steps",
    ),
    (
        "two-engines",
        lambda p: install(p, "2.0.1", **{"com.unity.sentis": "2.1.0"}),
        "Remove",
        MANIFEST,
        ',\n    "com.unity.sentis": "2.1.0"',
        "",
    ),
    (
        "module-removed",
        lambda p: install(p, "4.1.0", "6000.5.0f1", **{"com.unity.modules.vr": "1.0.0"}),
        "Remove this line",
        MANIFEST,
        ',\n    "com.unity.modules.vr": "1.0.0"',
        "",
    ),
    (
        "unused-setting",
        lambda p: p.settings("[scripts.Decisionrequester]"),
        "Correct the entry",
        "migrate.toml",
        "requester",
        "Requester",
    ),
    ("older-target", lambda p: p.settings('to = "1.8.0"'), "set it to 2.0.1", "migrate.toml", "1.8.0", "2.0.1"),
]


@pytest.mark.parametrize(("code", "cause", "said", "path", "old", "new"), EDITS, ids=[case[0] for case in EDITS])
def test_the_edit_in_a_help_cures_the_finding(project, code, cause, said, path, old, new):
    cause(project)
    assert said in help_of(project, code)
    edit(project, path, old, new)
    assert_cured(project)


@pytest.mark.parametrize("release", ["2.0.1", "2.3.0-exp.3", "4.1.0"])
def test_the_requirements_in_a_help_leave_nothing_to_note(project, release):
    install(project, release, UNITY_6 if release == "4.1.0" else "2022.3.20f1")
    project.write("requirements.txt", "mlagents==0.20.0\n")
    listed = re.search(r"List (.*), and use Python", help_of(project, "trainer-version"))[1]
    project.write("requirements.txt", "\n".join(re.split(", | and ", listed)))
    assert "trainer-version" not in [finding.code for finding in project.check().findings]


def test_a_model_with_the_suffix_in_the_help_loads(project):
    project.add("Walker.prefab", walker(model=project.add_model("continuous.nn", "Old.onnx")))
    assert "suffix .nn" in help_of(project, "model-misnamed")
    project.add("Walker.prefab", walker(model=project.add_model("continuous.nn", "Old.nn")))
    assert_cured(project)


def test_deleting_the_meta_of_a_copy_cures_a_duplicate_guid(project):
    for suffix in ("", ".meta"):
        project.write(f"Assets/Walker 1.prefab{suffix}", project.text(f"Walker.prefab{suffix}"))
    assert "Delete the .meta" in help_of(project, "duplicate-guid")
    (project.assets / "Walker 1.prefab.meta").unlink()
    assert_cured(project)


def test_a_layer_in_a_function_works_once_it_is_inlined(project):
    model = onnx.load(project.assets / "Policy.onnx")
    node = next(node for node in model.graph.node if node.op_type == "Sigmoid")
    node.op_type, node.domain, model.ir_version = "Gate", "own", 8
    body = [helper.make_node("Sigmoid", ["x"], ["y"])]
    model.functions.append(helper.make_function("own", "Gate", ["x"], ["y"], body, list(model.opset_import)))
    model.opset_import.append(helper.make_opsetid("own", 1))
    onnx.save(model, project.assets / "Policy.onnx")
    assert "onnx.inliner.inline_local_functions" in help_of(project, "engine-unsupported")
    onnx.save(onnx.inliner.inline_local_functions(model), project.assets / "Policy.onnx")
    assert_cured(project)


def test_a_model_that_lacks_a_constant_is_not_blamed_on_the_agents_actions(project):
    project.add("Walker.prefab", walker(branches=(3,), model=project.policy((8,), continuous=2, branches=(3,))))
    model = onnx.load(project.assets / "Policy.onnx")
    for values in (model.graph.output, model.graph.initializer):
        values.remove(next(value for value in values if value.name == "continuous_action_output_shape"))
    onnx.save(model, project.assets / "Policy.onnx")
    assert [finding.code for finding in faults(project)] == ["model-tensor-missing"]


def test_assigning_another_model_cures_a_missing_one(project):
    lost_model(project)
    assert "`migrate-model assign`" in help_of(project, "model-missing")
    words = ["assign", str(project.assets / "Policy.onnx"), str(project.root), "--backend", "cpu"]
    assert CliRunner().invoke(migrate_model.main, words).exit_code == 0
    assert_cured(project)


def test_the_setting_in_a_help_names_a_release_that_cannot_be_told(project):
    install(project, "file:../../gone")
    (finding,) = (found for found in project.check().findings if found.code == "release-unknown")
    project.settings(re.search(r"`(.*)`", finding.help)[1])
    assert "release-unknown" not in [found.code for found in project.check().findings]
