"""Follows the help of the findings about brains, old fields and overrides, which an upgrade reports."""

from migrator.mlagents import components
from tests.migrator.advice.following import (
    NO_MODEL,
    PREFAB,
    PREVIEW,
    SCENE,
    SDK,
    UPGRADE,
    Case,
    add,
    agent,
    brain_game,
    delete,
    each,
    edit,
    export,
    follow,
    holds,
    install,
    its_command,
    restore,
    run,
    script,
    settings,
    type_command,
)
from tests.migrator.agents.walkers import AN_AGENT, walker
from tests.migrator.renames.chests import preset
from tests.migrator.rules.brains.old_projects import (
    AGENT,
    INTERVAL,
    OWNER,
    SCRIPT,
    add_brain,
    agent_object,
    brain_reference,
    old_agent,
)
from tests.projects import behavior, behaviour, camera, game_object, guid, instance, old_behavior, one_object, transform

BRAIN = brain_reference("Mind")
OLD_SIZE, NEW_SIZE = (
    "m_BrainParameters.VectorActionSize.Array.data[0]",
    "m_BrainParameters.m_ActionSpec.m_NumContinuousActions",
)
LISTENERS = "onLost:\n  m_PersistentCalls:\n    m_Calls:" + "\n    - m_Target: {fileID: 11}\n      m_MethodName: %s" * 2
CLIP = "--- !u!74 &7400000\nAnimationClip:\n  m_Events:\n  - time: 1\n    functionName: Done\n    data: \n"
EYE = components.CAMERA.guid, "m_Camera: {fileID: 99}\nm_Width: 24\nm_Height: 20\nm_Compression: 1"
COACH = "public Brain first; void Start() { print(first.brainParameters); }"
SECOND = behaviour(1030, OWNER, SCRIPT, old_agent(BRAIN))
OLD_GRID = "GridNumSideX: 20\nGridNumSideZ: 20\nChannelDepth: 01000000\ngridDepthType: 1"
BY_HAND = behavior(model=NO_MODEL)


def on_0_13(game):
    game.do(install("0.13.0"))
    game.add("Walker.cs", "using MLAgents;\npublic class Walker : Agent\n{\n}\n")


def overriding(*overrides):
    return add(SCENE, instance(7, PREFAB, [(10, *override) for override in overrides]))


def old(code, cause, said, cure, run=UPGRADE, start=brain_game, **others):
    return Case(code, cause, said, cure, run, start, **others)


def add_behavior(game):
    """Saves the agent with Behavior Parameters, and without the keys that Unity no longer knows."""
    game.add(PREFAB, agent_object(AN_AGENT[1], BY_HAND))


on_3 = install("3.0.0", "2023.2.20f1")

CASES = [
    Case(
        "field-conflict",
        agent(edits=[("  NumStacked", "  vectorObservationSize: 5\n  NumStacked")]),
        "delete the old line",
        edit(PREFAB, "    vectorObservationSize: 5\n", ""),
    ),
    Case("dead-override", overriding((OLD_SIZE, 5)), "delete this entry of m_Modifications", overriding()),
    Case(
        "dead-override",
        [agent(), overriding((OLD_SIZE, 5))],
        "set it in the Inspector",
        overriding((OLD_SIZE, 5), (NEW_SIZE, 5)),
    ),
    Case(
        "override-conflict",
        overriding(("m_BrainParameters.vectorObservationSize", 5), ("m_BrainParameters.VectorObservationSize", 8)),
        "delete the old one",
        overriding(("m_BrainParameters.VectorObservationSize", 8)),
    ),
    Case("ambiguous-device", [on_3, agent(device=3)], "--from 2.0.1", run("--from 2.0.1")),
    Case("ambiguous-device", [on_3, agent(device=3)], "m_InferenceDevice: 2", edit(PREFAB, "Device: 3", "Device: 2")),
    Case(
        "changed-default",
        [on_3, add(PREFAB, walker(EYE) + camera(99, 1))],
        "with --undo, and run with --from",
        [lambda game: type_command(["migrate", "My Game", "--undo"]), run("--from 2.0.1")],
        run="",
        outcome=holds(PREFAB, "m_RuntimeCameraEnable: 1"),
    ),
    old(
        "brain-unreadable",
        delete("Mind.asset"),
        "Restore or repair the brain",
        restore("Mind.asset"),
        beside=("package-held-back",),
    ),
    old(
        "brain-unreadable",
        delete("Mind.asset"),
        "clear the agent's Brain field",
        edit(PREFAB, BRAIN, NO_MODEL),
        beside=("package-held-back",),
        outcome=holds(PREFAB, "m_BehaviorName"),
    ),
    old(
        "second-agent",
        add(PREFAB, agent_object(old_agent(BRAIN), (SCRIPT, old_agent(BRAIN)))),
        "a GameObject of its own",
        [
            edit(PREFAB, "  - component: {fileID: 1030}\n", ""),
            edit(PREFAB, SECOND, game_object(5, [6, 1030]) + transform(6, 5, 1001) + SECOND.replace(str(OWNER), "5")),
        ],
        beside=("package-held-back",),
    ),
    old(
        "project-too-old",
        add(PREFAB, agent_object(f"brain: {BRAIN}\nobservations: []\nmaxStep: 5\nresetOnDone: 1")),
        "add Behavior Parameters after the upgrade",
        add_behavior,
    ),
    old(
        "brain-left",
        add(PREFAB, agent_object(f"brain: {brain_reference('Lost')}")),
        "add Behavior Parameters",
        add_behavior,
    ),
    old(
        "no-brain",
        add(SCENE, agent_object(old_agent())),
        "enter the name and the sizes",
        [
            export(),
            edit(SCENE, "ObservationSize: 1", "ObservationSize: 8"),
            edit(SCENE, "Actions: 0", "Actions: 2"),
            edit(SCENE, "Sizes: 01000000", "Sizes: "),
            edit(SCENE, "My Behavior", "Roller"),
            run("migrate-model assign 'My Game/Assets/Policy.onnx' 'My Game' --behavior Roller"),
        ],
        outcome=lambda game: game.agent(SCENE).status == "ok",
    ),
    old(
        "brain-field",
        [
            add("Coach.cs", f"using MLAgents;\npublic class Coach : MonoBehaviour {{ {COACH} }}"),
            add(SCENE, one_object((guid("Coach.cs"), f"first: {BRAIN}"))),
        ],
        "Make the field hold",
        [script("Coach", body="public ModelAsset first;"), edit(SCENE, BRAIN, NO_MODEL)],
        beside=("api-removed",),
    ),
    old(
        "leftover-value",
        [
            add(PREFAB, agent_object(old_agent(BRAIN), BY_HAND, (components.REQUESTER.guid, "DecisionPeriod: 5"))),
            add(SCENE, instance(7, PREFAB, [(AGENT, INTERVAL, 2), (1031, "DecisionPeriod", 3)])),
        ],
        "The override can then be deleted",
        add(SCENE, instance(7, PREFAB, [(1031, "DecisionPeriod", 3)])),
        PREVIEW,
    ),
    old(
        "retired-script",
        [
            add(f"{SDK}/BCTeacherHelper.cs", "namespace MLAgents { class BCTeacherHelper {} }"),
            add(SCENE, one_object((guid(f"{SDK}/BCTeacherHelper.cs"), ""))),
        ],
        "Remove those components",
        add(SCENE, one_object()),
        PREVIEW,
    ),
    old(
        "brain-asset-left",
        [
            add(f"{SDK}/LearningBrain.cs", "namespace MLAgents { class LearningBrain {} }"),
            lambda game: add_brain(game, "Mind", script=guid(f"{SDK}/LearningBrain.cs")),
        ],
        "Delete it once all branches are merged",
        delete("Mind.asset"),
        outcome=holds(PREFAB, "m_BehaviorName: Mind"),
    ),
    old(
        "held-back",
        settings(f'exclude = ["Assets/{SDK}"]'),
        "Stop excluding it",
        settings(""),
        beside=("package-held-back",),
    ),
    old("package-manual-step", settings('skip = ["sdk-copy"]'), "without skipping sdk-copy", settings("")),
    old("needs-upgrade", [run(UPGRADE), restore(PREFAB)], "--to 4.1.0", its_command(), "--check"),
    old(
        "edited-after-upgrade",
        [run(UPGRADE), edit("Mind.asset", "ObservationSize: 8", "ObservationSize: 9")],
        "make the same change to the agents' Behavior Parameters",
        [edit(PREFAB, "ObservationSize: 8", "ObservationSize: 9"), its_command()],
        "--check",
    ),
    old(
        "listener-order",
        add(PREFAB, one_object(old_behavior(), (SCRIPT, LISTENERS % ("Done", "Freeze")))),
        "last listener",
        add(PREFAB, one_object(old_behavior(), (SCRIPT, LISTENERS % ("Freeze", "Done")))),
        PREVIEW,
        on_0_13,
    ),
    old(
        "animation-event",
        [
            script("Oven", body="void Done() { }"),
            add("Fall.anim", CLIP),
            add(PREFAB, one_object(old_behavior(), (SCRIPT, ""))),
        ],
        "change its function to EndEpisode",
        edit("Fall.anim", "Done", "EndEpisode"),
        PREVIEW,
        on_0_13,
    ),
    old(
        "preset-outdated",
        [
            add("Bot.preset", preset(SCRIPT, {"agentParameters.maxStep": 9})),
            add(PREFAB, one_object(old_behavior(), (SCRIPT, ""))),
        ],
        "save the preset again",
        add("Bot.preset", preset(SCRIPT, {"MaxStep": 9})),
        start=on_0_13,
    ),
    Case(
        "no-successor",
        [
            install("1.9.1"),
            script("Board", "AbstractBoard"),
            agent((guid("Board.cs"), "Rows: 8\nColumns: 9\nNumCellTypes: 3\nNumSpecialTypes: 0")),
        ],
        "Declare fields of these names",
        script("Board", "AbstractBoard", "public int Rows, Columns, NumCellTypes, NumSpecialTypes;"),
        PREVIEW,
        outcome=holds(PREFAB, "Rows: 8"),
    ),
    Case(
        "grid-subclass",
        [install("1.9.1"), script("FoodGrid", "GridSensor"), agent((guid("FoodGrid.cs"), OLD_GRID))],
        "Derive it from GridSensorComponent",
        [script("FoodGrid", "GridSensorComponent"), agent((guid("FoodGrid.cs"), "m_GridSize: {x: 20, y: 1, z: 20}"))],
        UPGRADE,
        beside=("sensor-invalid",),
    ),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)
