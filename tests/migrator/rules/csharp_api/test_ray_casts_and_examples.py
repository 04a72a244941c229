import pytest

from tests.migrator.rules.csharp_api.upgrading import agent, flagged, squeezed, upgraded

EXAMPLE = "ML-Agents/Examples/SharedAssets/Scripts/Eyes.cs"
ARGUMENTS = "5f, angles, tags, 0f, 1f, 0.5f, transform, RayPerceptionSensor.CastType.Cast2D, seen"


def eyes(*calls):
    statements = "".join(f"        RayPerceptionSensor.PerceiveStatic({arguments});\n" for arguments in calls)
    return (
        "using MLAgents.Sensor;\n\npublic class Eyes : UnityEngine.MonoBehaviour\n{\n"
        f"    void Look(float[] angles, string[] tags, float[] seen, bool ray)\n    {{\n{statements}    }}\n}}\n"
    )


def test_perceive_static_fills_the_same_array(tmp_path):
    project, findings = upgraded(tmp_path, {"Eyes.cs": eyes(ARGUMENTS)}, "0.14.0", None)
    expected = """
        var rayInput = new RayPerceptionInput {
            RayLength = 5f, Angles = angles, DetectableTags = tags, StartOffset = 0f, EndOffset = 1f, CastRadius = 0.5f,
            Transform = transform, CastType = RayPerceptionCastType.Cast2D, LayerMask = Physics.DefaultRaycastLayers,
        };
        var rayOutputs = RayPerceptionSensor.Perceive(rayInput, batched: false).RayOutputs;
        System.Array.Clear(seen, 0, seen.Length);
        for (var ray2 = 0; ray2 < rayOutputs.Length; ray2++) {
            rayOutputs[ray2].ToFloatArray(rayInput.DetectableTags.Count, ray2, seen);
        }"""
    assert squeezed(expected) in squeezed(project.text("Eyes.cs"))
    assert "using UnityEngine;" in project.text("Eyes.cs")
    assert findings == []


@pytest.mark.parametrize(
    ("flag", "condition"),
    [("true", "if (!rayOutputs[ray2].HitTaggedObject)"), ("ray", "if (ray && !rayOutputs[ray2].HitTaggedObject)")],
)
def test_the_legacy_distance_of_a_miss_stays_zero_and_the_new_scaling_is_flagged(tmp_path, flag, condition):
    project, findings = upgraded(tmp_path, {"Eyes.cs": eyes(f"{ARGUMENTS}, {flag}")}, "0.13.0", None)
    assert f"{condition} rayOutputs[ray2].HitFraction = 0f;" in squeezed(project.text("Eyes.cs"))
    assert [finding.code for finding in findings] == ["api-changed"]


def test_two_casts_in_one_method_each_get_a_block(tmp_path):
    project, _ = upgraded(tmp_path, {"Eyes.cs": eyes(ARGUMENTS, ARGUMENTS)}, "0.14.0", None)
    assert squeezed(project.text("Eyes.cs")).count("{ var rayInput") == 2


@pytest.mark.parametrize(
    "arguments", [f"{ARGUMENTS}, mask", ARGUMENTS.replace("seen", "Next()"), ARGUMENTS.replace("5f", "/* far */ 5f")]
)
def test_any_other_cast_is_left_to_a_person(tmp_path, arguments):
    project, findings = upgraded(tmp_path, {"Eyes.cs": eyes(arguments)}, "0.14.0", None)
    assert ("api-removed", f"RayPerceptionSensor.PerceiveStatic({arguments});") in flagged(project, findings)


@pytest.mark.parametrize(
    ("user", "severity"), [("class Player { Eyes eyes; }", "warning"), ("class Player { }", "note")]
)
def test_a_change_in_an_example_is_a_warning_only_if_the_team_uses_it(tmp_path, user, severity):
    _, findings = upgraded(tmp_path, {EXAMPLE: eyes(ARGUMENTS), "Player.cs": user}, "0.13.0", None)
    assert [(finding.code, finding.severity) for finding in findings] == [("api-changed", severity)]


@pytest.mark.parametrize(("folder", "is_dropped"), [("ML-Agents/Examples/Crawler/", True), ("Game/", False)])
def test_only_the_examples_lose_their_test_of_is_done(tmp_path, folder, is_dropped):
    script = agent("void Step(bool a, bool b) { if (a && !IsDone() && b) AddReward(1); }")
    project, _ = upgraded(tmp_path, {f"{folder}Bot.cs": script}, actions=None)
    assert ("if (a && b)" in project.text(f"{folder}Bot.cs")) == is_dropped
