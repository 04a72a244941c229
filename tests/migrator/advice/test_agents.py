"""Follows the help of the findings about agents."""

from click.testing import CliRunner

from migrator.commands.migrate import main
from migrator.mlagents import components
from migrator.mlagents.model_meta import NUMBERED_ID
from tests.migrator.advice.following import (
    ITS_MODEL,
    NO_MODEL,
    POLICY,
    PREFAB,
    SCENE,
    UPGRADE,
    Case,
    add,
    agent,
    brain_game,
    commit,
    delete,
    each,
    edit,
    export,
    follow,
    follows,
    ignoring,
    install,
    its_command,
    model,
    paste,
    restore,
    run,
    script,
    scripted_agent,
    settings,
    walker_game,
)
from tests.migrator.agents.walkers import AN_AGENT, SIZE, rays, walker
from tests.migrator.rules.brains.old_projects import add_brain
from tests.projects import MODEL_FILE_ID, behavior, camera, guid, instance, model_reference, old_behavior, one_object

LOST = model_reference("Lost.onnx")
ASSIGN = its_command(MODEL=f"My Game/Assets/{POLICY}", NAME="Walker")
OBSERVED = [("AttributeHandling: 0", "AttributeHandling: 2")]
DETERMINISTIC = [("m_BehaviorType: 0", "m_DeterministicInference: 1\nm_BehaviorType: 0")]
SETS_SIZE = "void Awake() { own.VectorObservationSize = 8; }"
SETS_ACTIONS = "void Awake() { own.ActionSpec = ActionSpec.MakeContinuous(count); }"
ADDS_SENSOR = "void Awake() { gameObject.AddComponent<CameraSensorComponent>(); }"
OBSERVES_3 = "public override void CollectObservations(VectorSensor s) { s.AddObservation(Vector3.one); }"
RADAR, ARM = (guid("Radar.cs"), ""), (guid("Arm.cs"), "")
EYE = "m_Camera: {fileID: 99}\nm_Width: 24\nm_Height: 20\nm_Compression: 0\nm_RuntimeCameraEnable: 0"
BOARD = (guid("Board.cs"), "")
MATCH3 = components.MATCH3_SENSOR.guid, "m_SensorName: Board\nm_ObservationType: 1"
seeing = add(PREFAB, walker((components.CAMERA.guid, EYE)) + camera(99, 1))


def grid(fields):
    return agent((components.GRID.guid, f"m_DetectableTags:\n- a\n- b\n- c\n- d\n{fields}"))


def pair(*overrides):
    return add(SCENE, instance(7, PREFAB) + instance(8, PREFAB, overrides))


def radars(count, *inputs, **options):
    return [script("Radar", "SensorComponent"), agent(*[RADAR] * count, model=ITS_MODEL), export(*inputs, **options)]


def in_code(body, *inputs, edits=(), **options):
    return [scripted_agent(body, model=ITS_MODEL, edits=edits), export(*inputs, **options)]


def resized(code, inputs, continuous, said, field, value):
    cause = [agent(rays(), model=ITS_MODEL), export(*inputs, continuous=continuous)]
    return Case(code, cause, said, edit(PREFAB, f" {field}: {value}", f" {field}: {said.split()[-1]}"))


UNKNOWN_PARTS = [
    radars(1, (5,), (8,)),
    radars(2, (5,), (6,), (8,)),
    radars(2, (19,), version=2),
    radars(2, (8,)),
    [script("Arm", "ActuatorComponent"), agent(ARM, ARM, model=ITS_MODEL), export(continuous=5)],
    in_code(SETS_SIZE),
    in_code(SETS_SIZE, version=2),
    in_code(SETS_ACTIONS),
    in_code(ADDS_SENSOR, (20, 24, 3), (8,)),
    in_code("[Observable] Mood mood; [Observable] Vector3 speed;", (4,), (3,), (8,), edits=OBSERVED),
    in_code(f"{SETS_SIZE} [Observable] Vector3 speed;", (3,), (8,), edits=OBSERVED),
]
OLD_CELLS = [
    grid("m_GridSize: {x: 20, y: 1, z: 20}"),
    edit(PREFAB, f"l: {NO_MODEL}", f"l: {ITS_MODEL}"),
    export((20, 20, 3), (8,), version=2),
]
OLD_BOARD = [
    install("4.1.0"),
    script("Board", "AbstractBoard"),
    model("camera.nn"),
    agent(BOARD, MATCH3, observations=0, continuous=0, branches=(3, 2), model=model_reference("camera.nn")),
]
TRAIN_ON_BOARD = [
    export((20, 24, 3), branches=(3, 2), name="New.onnx"),
    settings('[scripts.Match3SensorComponent]\nsensors = [{ name = "Board", shape = [20, 24, 3] }]'),
    edit(PREFAB, guid("camera.nn"), guid("New.onnx")),
]

CASES = [
    *(Case("agent-unverified", cause, "this to migrate.toml", paste) for cause in UNKNOWN_PARTS),
    Case(
        "agent-unverified",
        in_code(SETS_ACTIONS, continuous=3),
        "In the Inspector, enter the sizes",
        [edit(PREFAB, "ContinuousActions: 2", "ContinuousActions: 3"), paste],
    ),
    resized("observation-mismatch", [(35,), (12,)], 2, "Space Size to 12", "VectorObservationSize", 8),
    resized("observation-mismatch", [(35,), (24,)], 2, "Stacked Vectors to 3", "NumStackedVectorObservations", 1),
    resized("observation-mismatch", [(55,), (8,)], 2, "Rays Per Direction of Rays to 5", "m_RaysPerDirection", 3),
    resized("observation-mismatch", [(70,), (8,)], 2, "Stacked Raycasts of Rays to 2", "m_ObservationStacks", 1),
    resized("action-mismatch", [(35,), (8,)], 4, "Continuous Actions to 4", "m_NumContinuousActions", 2),
    Case("observation-mismatch", agent(rays(), model=ITS_MODEL), "Restore the sensors", restore(PREFAB)),
    Case("action-mismatch", agent(branches=(3,), model=ITS_MODEL), "train again", export(continuous=2, branches=(3,))),
    Case("model-missing", delete(POLICY), "Restore the file", restore(POLICY)),
    Case("model-missing", agent(model=LOST), "migrate-model assign", ASSIGN),
    Case("model-missing", agent(model=LOST), "clear the field", edit(PREFAB, LOST, NO_MODEL)),
    Case(
        "model-missing",
        agent(model=LOST, behavior_type=2),
        "clear the field and set Behavior Type to Default",
        [edit(PREFAB, LOST, NO_MODEL), edit(PREFAB, "BehaviorType: 2", "BehaviorType: 0")],
    ),
    Case(
        "model-missing",
        [script("Coach", body="public NNModel hard;"), add(SCENE, one_object((guid("Coach.cs"), f"hard: {LOST}")))],
        "choose another model in the Inspector",
        edit(SCENE, LOST, ITS_MODEL),
    ),
    Case(
        "model-missing",
        [lambda game: add_brain(game, "Mind", f"model: {LOST}"), export()],
        "NAME` after the upgrade",
        [run(UPGRADE), its_command(MODEL=f"My Game/Assets/{POLICY}", NAME="Mind")],
        start=brain_game,
    ),
    Case("model-required", agent(behavior_type=2), "migrate-model assign", ASSIGN),
    Case("model-required", agent(behavior_type=2), "Type to Default", edit(PREFAB, "rType: 2", "rType: 0")),
    Case("model-file-id", edit(PREFAB, str(MODEL_FILE_ID), str(NUMBERED_ID)), "--to 2.0.1", its_command()),
    Case(
        "model-not-assigned",
        [export(name="New.onnx", seed=1), add(SCENE, instance(7, PREFAB, [(10, "m_Model", ITS_MODEL)]))],
        "migrate-model assign",
        its_command(),
        run="migrate-model assign 'My Game/Assets/New.onnx' 'My Game/Assets/Walker.prefab'",
    ),
    Case("retrain-needed", OLD_BOARD, "Train this", TRAIN_ON_BOARD, beside=("model-too-old", "agent-unverified")),
    Case(
        "model-too-old",
        OLD_BOARD,
        "would not help",
        TRAIN_ON_BOARD,
        UPGRADE,
        beside=("retrain-needed", "agent-unverified"),
    ),
    Case("observation-mismatch", OLD_CELLS, "Train this", export((20, 20, 4), (8,)), beside=("retrain-needed",)),
    Case(
        "device-throws", [install("4.0.0"), agent(model=ITS_MODEL, device=1)], "Burst", edit(PREFAB, "ice: 1", "ice: 2")
    ),
    Case(
        "deterministic-unsupported",
        [
            install("2.2.1-exp.1", "2021.3.30f1"),
            model("continuous_v2.onnx", POLICY),
            agent(edits=DETERMINISTIC, model=ITS_MODEL),
        ],
        "Switch it off",
        edit(PREFAB, "Inference: 1", "Inference: 0"),
    ),
    Case(
        "runner-shared",
        [
            install("2.2.1-exp.1", "2021.3.30f1"),
            model("continuous.onnx", POLICY),
            pair((10, "m_DeterministicInference", 1)),
        ],
        "the same Deterministic Inference",
        edit(SCENE, "value: 1", "value: 0"),
        run="--dry-run",
    ),
    Case("sensor-invalid", grid("m_GridSize: {x: 20, y: 2, z: 20}"), "y to 1", edit(PREFAB, "y: 2,", "y: 1,")),
    Case(
        "grid-stack-compressed",
        grid("m_CompressionType: 1\nm_ObservationStacks: 2"),
        "Compression Type to None",
        edit(PREFAB, "CompressionType: 1", "CompressionType: 0"),
    ),
    Case("image-order", [install("4.0.0"), seeing], "Compression to PNG", edit(PREFAB, "ssion: 0", "ssion: 1")),
    Case("image-order", [install("4.0.0"), seeing], "--to 4.1.0", run(UPGRADE)),
    Case("camera-missing", [seeing, edit(PREFAB, "a: {fileID: 99}", "a: {fileID: 0}")], "Assign a camera", seeing),
    Case(
        "order-uncertain",
        [agent(rays("Eye"), rays("Eye", tags=2), model=ITS_MODEL), export((35,), (28,), (8,))],
        "names that differ",
        agent(rays("Eye"), rays("Eye2", tags=2), model=ITS_MODEL),
    ),
    Case("behavior-sizes-differ", [agent(), pair((10, SIZE, 9))], "same sizes", edit(SCENE, "value: 9", "value: 8")),
    Case("observation-count", scripted_agent(OBSERVES_3), "Space Size to 3", edit(PREFAB, "nSize: 8", "nSize: 3")),
    Case(
        "never-decides",
        [*in_code(""), edit("Runner.cs", "RequestDecision", "Think")],
        "call RequestDecision",
        edit("Runner.cs", "Think", "RequestDecision"),
    ),
    Case(
        "academy-too-early",
        [install("2.3.0-exp.2", "2021.3.30f1"), *in_code("void Awake() { }")],
        "base.Awake()",
        edit("Runner.cs", "void Awake() {", "protected override void Awake() { base.Awake();"),
    ),
    Case("script-missing", [*in_code(""), commit, delete("Runner.cs")], "Restore the script", restore("Runner.cs")),
    Case("script-missing", [*in_code(""), delete("Runner.cs")], "add this to migrate.toml", paste),
    Case(
        "errors-ignored",
        [delete(POLICY), ignoring("model-missing")],
        "Fix them, then remove",
        [restore(POLICY), settings("")],
    ),
    Case("agent-absent", add(PREFAB, one_object(behavior(model=ITS_MODEL))), "Add the Agent script", restore(PREFAB)),
    Case("no-agents", delete(PREFAB), "to `ignore`", ignoring("no-agents")),
    Case(
        "action-mismatch",
        [
            install("1.9.1", "2022.3.20f1"),
            export(version=2),
            add(PREFAB, one_object(old_behavior(model=ITS_MODEL), AN_AGENT)),
        ],
        "saves them anew",
        its_command(),
        run="--check --skip action-spec",
    ),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)


@follows("strict-unverified")
def test_declaring_its_scripts_lets_an_agent_pass_strict(game):
    def annotations():
        return CliRunner().invoke(main, [game.root.name, "--check", "--strict", "--format", "github"]).stdout

    game.do([walker_game, *radars(1, (5,), (8,))])
    assert "Declare what its scripts add in migrate.toml" in annotations()
    (game.finding,) = game.findings("--check", "agent-unverified")
    game.do(paste)
    assert "::error" not in annotations()


def test_a_table_for_two_components_does_not_vouch_for_an_agent_with_three(game):
    follow(Case("agent-unverified", radars(2, (5,), (6,), (8,)), "components = 2", paste), game)
    game.do(radars(3, (5,), (6,), (8,)))
    (finding,) = game.findings("--check", "agent-unverified")
    assert (game.agent().status, "`components`" in finding.help) == ("unverified", True)
