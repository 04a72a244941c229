"""Follows the help of the findings about scripts, and about Unity's examples."""

from migrator.mlagents.example_digests import digest_for
from tests.migrator.advice.following import (
    POINTER,
    PREFAB,
    UPGRADE,
    Case,
    add,
    delete,
    each,
    edit,
    follow,
    holds,
    install,
    its_command,
    run,
    script,
    settings,
)
from tests.migrator.agents.walkers import walker
from tests.projects import model_reference, old_behavior, one_object

EXAMPLE = "ML-Agents/Examples/3DBall"
DECISION = f"{EXAMPLE}/Scripts/Ball3DDecision.cs"
BROKEN = "using MLAgents;\npublic class Ball3DDecision { BroadcastHub hub; }\n"
TODO = "    // TODO(migrate): This ran after the step.\n"


def code(members, base="Agent", using="Unity.MLAgents"):
    return add("Bot.cs", f"using {using};\nusing UnityEngine;\n\npublic class Bot : {base}\n{{\n{members}\n}}\n")


def broken_as_shipped(game):
    """Adds a broken script, which stands in for one of Unity's own."""
    game.add(DECISION, BROKEN)
    game.monkeypatch.setattr(
        "migrator.project.example_versions.shipped_digests", lambda: {digest_for(DECISION)(BROKEN.encode())}
    )


CASES = [
    Case("api-removed", code("public override void AgentReset() { }"), "--to 2.0.1", its_command()),
    Case("api-removed", code("BroadcastHub hub;", "MonoBehaviour"), "Brains are gone", code("", "MonoBehaviour")),
    Case(
        "api-too-new",
        [
            install("1.0.8"),
            add(PREFAB, one_object(old_behavior())),
            code("ActionBuffers last;", using="Unity.MLAgents.Actuators"),
        ],
        "--to latest",
        run("--to latest"),
        beside=("editor-too-new",),
    ),
    Case("api-changed", code(f"{TODO}    int steps;"), "delete the TODO(migrate) comment", edit("Bot.cs", TODO, "")),
    Case(
        "unity-api-removed",
        [install("4.1.0"), code("GUIText score;", "MonoBehaviour")],
        "Use UnityEngine.UI.Text",
        edit("Bot.cs", "GUIText", "UnityEngine.UI.Text"),
    ),
    Case(
        "unity-api-removed",
        [install("4.1.0"), code("", "MonoBehaviour", "UnityEngine.Experimental.UIElements")],
        "--to 4.1.0",
        its_command(),
    ),
    Case("script-unreadable", add("Bot.cs", "class Bot : Agent { }".encode("utf-16")), "Save it as UTF-8", code("")),
    Case("examples-broken", broken_as_shipped, "--to 2.0.1", its_command(), beside=("api-removed",)),
    Case(
        "examples-broken",
        add(DECISION, BROKEN),
        "delete the folder",
        delete("ML-Agents/Examples"),
        beside=("api-removed",),
    ),
    Case(
        "examples-broken",
        [broken_as_shipped, script("Coach", body="Ball3DDecision decision;")],
        "stop using what does not compile",
        script("Coach"),
        UPGRADE,
        left=("example-retired",),
    ),
    Case(
        "examples-broken",
        [broken_as_shipped, add("Menu.controller", POINTER)],
        "git lfs pull",
        add("Menu.controller", "--- !u!91 &9100000\nAnimatorController:\n  m_Name: Menu\n"),
        UPGRADE,
        beside=("lfs-pointer",),
        left=("example-retired",),
    ),
    Case(
        "example-retired",
        [broken_as_shipped, add(f"{EXAMPLE}/Kick.cs", BROKEN.replace("Ball3DDecision", "Kick"))],
        f"move ML-Agents-retired/Assets/{EXAMPLE}/Kick.cs back",
        lambda game: game.add(
            "Kick.cs", game.text(f"../ML-Agents-retired/Assets/{EXAMPLE}/Kick.cs").replace("BroadcastHub hub;", "")
        ),
        UPGRADE,
        outcome=holds("Kick.cs", "class Kick"),
    ),
    *(
        Case(
            "example-fails",
            add(f"{EXAMPLE}/Prefabs/Game.prefab", walker(model=model_reference("Lost.onnx"))),
            said,
            cure,
            UPGRADE,
        )
        for said, cure in [
            ("delete the folder", delete("ML-Agents/Examples")),
            ("exclude them", settings('exclude = ["3DBall"]')),
        ]
    ),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)
