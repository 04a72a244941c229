"""Tests what the C# rule does beyond the code of one script: its bytes, the other files, and the report."""

import json
import re

import pytest
from click.testing import CliRunner

import migrator
from migrator.commands.migrate import main
from tests.migrator.rules.csharp_api.upgrading import DISCRETE, agent, project_with, squeezed, upgraded
from tests.projects import behaviour, codes, guid, instance, old_behavior, one_object

OLD = """using UnityEngine;
using MLAgents;

public class Bot : Agent {
\tpublic override void AgentAction(float[] act) { // push
\t\tif (act[0] < 0)
\t\t\tDone();
\t\tAddReward(1);
\t}
}
"""
NEW = """using UnityEngine;
using Unity.MLAgents;
using Unity.MLAgents.Actuators;

public class Bot : Agent {
\tpublic override void OnActionReceived(ActionBuffers actions) { // push
\t\tvar act = actions.ContinuousActions;
\t\tvar episodeIsOver = false;
\t\tif (act[0] < 0)
\t\t\tepisodeIsOver = true;
\t\tAddReward(1);
\t\tif (episodeIsOver)
\t\t\tEndEpisode();
\t}
}
"""
WAYS_TO_SAVE = [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.replace("push", "表ソ").encode("cp932"),
]


@pytest.mark.parametrize("saved", WAYS_TO_SAVE)
def test_new_code_has_the_files_own_style_and_bytes(tmp_path, saved):
    project, _ = upgraded(tmp_path, saved(OLD))
    assert (project.assets / "Bot.cs").read_bytes() == saved(NEW)


def test_a_comment_is_reported_at_its_line_in_a_script_with_old_mac_line_ends(tmp_path):
    script = OLD.replace("Done();", "print(GetReward());")
    both = [
        upgraded(tmp_path / name, script.replace("\n", end).encode())[1] for name, end in (("a", "\n"), ("b", "\r"))
    ]
    usual, mac = ([(one.line, one.message) for one in found if one.code == "api-changed"] for found in both)
    assert len(usual) == 1
    assert mac == usual


def test_changes_are_listed_at_their_lines_on_disk(tmp_path):
    changes = [change for change in project_with(tmp_path, OLD).plan(to="4.0.0").changes if change.rule == "csharp-api"]
    assert {change.line for change in changes if "AgentAction" in change.message} == {5}


def test_a_reset_parameter_has_the_value_that_a_scene_gives_the_academys_prefab(tmp_path):
    project = project_with(tmp_path, agent('float Wind() => resetParameters["wind"];', base="Academy"), actions=None)
    saved = "resetParameters:\n  resetParameters:\n  - key: wind\n    value: 2"
    project.add("Academy.prefab", behaviour(5, 1, guid("Bot.cs"), saved))
    override = (5, "resetParameters.resetParameters.Array.data[0].value", 2.5)
    project.add("Arena.unity", instance(9, "Academy.prefab", [override]))
    project.migrate(to="4.0.0")
    read = 'float Wind() => Academy.Instance.EnvironmentParameters.GetWithDefault("wind", 2.5f);'
    assert project.text("Bot.cs") == agent(read, "using Unity.MLAgents;\nusing UnityEngine;", "MonoBehaviour")


@pytest.mark.parametrize(("user", "severity"), [("class Player { Bot bot; }", "warning"), ("class Player { }", "note")])
def test_a_change_in_an_example_is_a_warning_only_if_the_team_uses_it(tmp_path, user, severity):
    scripts = {"ML-Agents/Examples/Crawler/CrawlerAgent.cs": agent("float Last() => GetReward();"), "Player.cs": user}
    _, findings = upgraded(tmp_path, scripts, actions=None)
    assert [(finding.code, finding.severity) for finding in findings] == [("api-changed", severity)]


def test_a_script_that_does_not_name_ml_agents_follows_an_agents_new_names(tmp_path):
    game = "class Game { Bot a, b; IEnumerator End() { %s yield break; } }"
    project, _ = upgraded(tmp_path, {"Bot.cs": agent(""), "Game.cs": game % "a.Done (); b.Done (); Clear();"})
    assert squeezed(project.text("Game.cs")) == game % "Clear(); a.EndEpisode (); b.EndEpisode ();"


@pytest.mark.parametrize(("use", "is_kept"), [("Whiskers whiskers;", True), ("", False)])
def test_the_old_namespace_stays_only_for_the_teams_types_in_it(tmp_path, use, is_kept):
    scripts = {"Bot.cs": agent(use), "Whiskers.cs": "namespace MLAgents { class Whiskers { Agent owner; } }"}
    project, _ = upgraded(tmp_path, scripts)
    assert ("using MLAgents;" in project.text("Bot.cs")) == is_kept
    assert project.text("Whiskers.cs").startswith("using Unity.MLAgents;\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["Unity.Barracuda", "Unity.ML-Agents", "Unity.Sentis"], ["Unity.InferenceEngine", "Unity.ML-Agents"]),
        (["GUID:5c2b5ba89f9e74e418232e154bc5cc7a"], ["GUID:63a57c8b658089e49a173b0f0c4870a7"]),
    ],
)
def test_assembly_references_keep_their_form(tmp_path, old, new):
    project, _ = upgraded(tmp_path, {"Game.asmdef": json.dumps({"references": old}, indent=4)}, "2.0.1", None)
    assert project.text("Game.asmdef") == json.dumps({"references": new}, indent=4)


@pytest.mark.parametrize(
    ("folder", "old", "added"),
    [
        ("Game/", "Unity.ML-Agents", ["Unity.InferenceEngine"]),
        ("Game/", "GUID:85e0054f8e64b47309646d35f8851f81", ["GUID:63a57c8b658089e49a173b0f0c4870a7"]),
        ("Game/", "Unity.TextMeshPro", []),
        ("Game/Tools/", "Unity.ML-Agents", []),
        ("GameOver/", "Unity.ML-Agents", []),
    ],
)
def test_an_assembly_of_agents_gets_the_engine_if_a_script_of_its_own_names_it(tmp_path, folder, old, added):
    files = {
        "Game/Game.asmdef": json.dumps({"references": [old]}),
        "Game/Tools/Tools.asmdef": "{}",
        f"{folder}Shelf.cs": "using Unity.Barracuda;\nclass Shelf { NNModel model; }\n",
    }
    project, _ = upgraded(tmp_path, files, "2.0.1", None)
    assert json.loads(project.text("Game/Game.asmdef")) == {"references": [old, *added]}


def test_axes_are_marked_if_the_package_has_passed_3_without_the_scripts(tmp_path):
    code = "using Unity.MLAgents.Sensors;\nclass Map\n{\n    object Spec() => ObservationSpec.Visual(4, 3, 2);\n}\n"
    scripts = {"Map.cs": code, "Shelf.cs": "using Unity.Barracuda;\nclass Shelf { NNModel model; }\n"}
    project, findings = upgraded(tmp_path, scripts, "3.0.0", None)
    comment = "TODO(migrate): From ML-Agents 3.0 on the channel comes first. If this was written earlier, turn it."
    assert project.text("Map.cs") == code.replace("    object", f"    // {comment}\n    object")
    assert [finding.code for finding in findings] == ["api-changed"]


def test_a_script_on_prefabs_with_both_kinds_of_action_joins_them(tmp_path):
    script = agent("public override void AgentAction(float[] act) { Move(act[0]); }")
    both = project_with(tmp_path / "both", script)
    both.add("Other.prefab", one_object(old_behavior(**DISCRETE), (guid("Bot.cs"), "")))
    both.migrate(to="4.0.0")
    assert both.text("Bot.cs") == upgraded(tmp_path / "no prefab", script, actions=None)[0].text("Bot.cs")


def test_each_academy_reads_the_value_that_it_had_saved_itself(tmp_path):
    project = project_with(tmp_path, {}, actions=None)
    winds = {"Yard": 2, "Lake": 7}
    for name, wind in winds.items():
        script = project.add_script(name, "MLAgents.Academy", 'float Wind() => resetParameters["wind"];')
        project.add(f"{name}.prefab", behaviour(5, 1, script, f"resetParameters:\n- key: wind\n  value: {wind}"))
    project.migrate(to="4.0.0")
    assert {name: int(re.search(r'"wind", (\d)f', project.text(f"{name}.cs"))[1]) for name in winds} == winds


@pytest.mark.parametrize(
    ("members", "target", "method"),
    [
        ("", 5, "OnEpisodeBegin"),
        ("public override void AgentReset() { }", 5, "OnEpisodeBegin"),
        ("public new void AgentReset() { }", 5, "AgentReset"),
        ("", 0, "AgentReset"),
    ],
)
def test_a_unity_event_that_an_instance_adds_follows_only_the_agents_own_method(tmp_path, members, target, method):
    project = project_with(tmp_path, agent(members))
    project.add("Menu.prefab", behaviour(7, 1, "b" * 32, "m_OnClick:\n  m_Calls: []"))
    call = "m_OnClick.m_Calls.Array.data[0]"
    overrides = [(7, f"{call}.m_Target", f"{{fileID: {target}}}"), (7, f"{call}.m_MethodName", "AgentReset")]
    project.add("Arena.unity", behaviour(5, 1, guid("Bot.cs")) + instance(9, "Menu.prefab", overrides))
    project.migrate(to="4.0.0")
    assert f"m_MethodName\n      value: {method}\n" in project.text("Arena.unity")


def test_unity_events_follow_a_renamed_method_of_an_agent_only(tmp_path):
    project = project_with(tmp_path, {"Bot.cs": agent(""), "Job.cs": "class Job : MonoBehaviour { void Done() {} }"})
    calls = "".join(f"  - m_Target: {{fileID: {target}}}\n    m_MethodName: Done\n" for target in (5, 6))
    button = behaviour(7, 1, "b" * 32, f"m_OnClick:\n  m_Calls:\n{calls}")
    project.add("Menu.prefab", behaviour(5, 1, guid("Bot.cs")) + behaviour(6, 1, guid("Job.cs")) + button)
    project.add(
        "Arena.unity", instance(9, "Menu.prefab", [(7, "m_OnClick.m_Calls.Array.data[0].m_MethodName", "AgentReset")])
    )
    project.migrate(to="4.0.0")
    assert [line.split()[-1] for line in project.text("Menu.prefab").splitlines() if "Method" in line] == [
        "EndEpisode",
        "Done",
    ]
    assert "value: OnEpisodeBegin" in project.text("Arena.unity")


def test_scripts_stay_while_the_package_is_held_back(tmp_path):
    project = project_with(tmp_path, OLD)
    project.add("Broken.prefab", project.text("Bot.prefab").replace("  m_Enabled", "<<<<<<< HEAD\n  m_Enabled", 1))
    plan = project.plan(to="4.0.0")
    assert "package-held-back" in codes(plan)
    assert migrator.apply(plan).written == ()
    assert project.text("Bot.cs") == OLD


def test_an_excluded_script_is_left_alone(tmp_path):
    project = project_with(tmp_path, OLD)
    project.write("migrate.toml", 'exclude = ["Bot.cs"]')
    project.migrate(to="4.0.0")
    assert project.text("Bot.cs") == OLD


@pytest.mark.parametrize(
    ("statement", "found"),
    [
        ("academy.LazyInitialization();", ["api-removed"]),
        ("GetComponent<DecisionRequester>().offsetStep = true;", ["api-removed"]),
        ("LazyInitialization();", []),
    ],
)
def test_a_member_that_became_internal_is_reported(tmp_path, statement, found):
    members = f"void LazyInitialization() {{ }}\nvoid Set(Academy academy) {{ {statement} }}"
    _, findings = upgraded(tmp_path, agent(members))
    assert [finding.code for finding in findings] == found


LEGACY_NAMES = [("Größe", "latin-1"), ("工具", "gbk"), ("道具", "shift_jis"), ("表示", "shift_jis")]


@pytest.mark.parametrize(("name", "encoding"), LEGACY_NAMES)
def test_the_old_using_stays_for_a_class_of_the_team_whose_name_is_not_utf_8(tmp_path, name, encoding):
    scripts = {"Bot.cs": agent(f"{name} tool;"), "Tool.cs": f"namespace MLAgents {{ class {name} {{ }} }}"}
    project, _ = upgraded(tmp_path, {path: text.encode(encoding) for path, text in scripts.items()})
    assert b"using MLAgents;" in (project.root / "Assets/Bot.cs").read_bytes()


@pytest.mark.parametrize(("name", "encoding"), LEGACY_NAMES)
def test_a_helper_whose_name_is_not_utf_8_is_rewritten_like_any_other(tmp_path, name, encoding):
    script = agent("public override void CollectObservations() { Help(); }\nvoid Help() { AddVectorObs(1f); }")
    plain, _ = upgraded(tmp_path / "plain", script)
    legacy, _ = upgraded(tmp_path / "legacy", script.replace("Help", name).encode(encoding))
    assert "Help(sensor);" in plain.text("Bot.cs")
    assert (legacy.root / "Assets/Bot.cs").read_bytes() == plain.text("Bot.cs").replace("Help", name).encode(encoding)


@pytest.mark.parametrize("report_format", ["text", "json", "sarif", "junit", "github"])
def test_each_report_can_quote_a_name_that_is_not_utf_8(tmp_path, report_format):
    script = agent("MLAgents.Größe size;\nvoid Start() { var größe = this; größe.agentParameters.maxStep = 1; }")
    project, page = project_with(tmp_path / "Game", script.encode("latin-1"), "4.0.0"), tmp_path / "report.html"
    for arguments in (["--check"], ["--check"], ["--from", "0.13.0", "--to", "4.0.0", "--dry-run"]):
        run = CliRunner().invoke(main, [str(project.root), *arguments, "--format", report_format, "--html", str(page)])
        assert run.exit_code in (0, 1), run.output
        assert "Bot.cs" in run.output and "Bot.cs" in page.read_text("utf-8")


@pytest.mark.parametrize("text", ['@"Agent\nreward: "', '$@"Agent {name}\nreward: "', '/* two\nlines */ ""'])
def test_a_comment_is_not_put_inside_a_string_or_another_comment(tmp_path, text):
    project = project_with(
        tmp_path, f"using MLAgents;\nclass Bot : Agent\n{{\n    string Text() =>\n        {text} + GetReward();\n}}\n"
    )
    project.migrate(to="4.0.0")
    assert re.search(rf"TODO\(migrate\).*(\n *//.*)*\n +{re.escape(text)} \+ GetCum", project.text("Bot.cs"))


def test_done_is_not_moved_for_a_package_of_unknown_version(tmp_path):
    script = agent("void Fall()\n{\n    Done();\n    AddReward(-1);\n}")
    project, _ = upgraded(tmp_path, script, installed="file:D:/tools/com.unity.ml-agents")
    assert "EndEpisode(); AddReward(-1);" in squeezed(project.text("Bot.cs"))


def test_scenes_with_different_time_scales_each_keep_their_own(tmp_path):
    project = project_with(tmp_path, agent("", base="Academy"), "0.8.0", actions=None)
    for name, scale in (("Slow", 0.5), ("Fast", 4)):
        project.add(f"{name}.unity", one_object((guid("Bot.cs"), f"inferenceConfiguration: {{timeScale: {scale}}}")))
    project.migrate(to="4.0.0")
    code = project.text("Bot.cs")
    assert "[SerializeField] protected PlaySettings inferenceConfiguration" in code
    assert "Time.timeScale = inferenceConfiguration.timeScale;" in code
    assert "inferenceConfiguration: {timeScale: 4}" in project.text("Fast.unity")


def test_a_heuristic_on_agents_of_two_sizes_gives_each_as_many_actions_as_it_has(tmp_path):
    project = project_with(tmp_path, agent("public override float[] Heuristic() { return new[] { 1f, 2f, 3f }; }"))
    project.add("Wide.prefab", one_object(old_behavior(space=1, sizes=(3,)), (guid("Bot.cs"), "")))
    project.migrate(to="4.0.0")
    assert "var chosen = new[] { 1f, 2f, 3f };" in project.text("Bot.cs")
    assert "i < actionsOut.Length && i < chosen.Length; i++) actionsOut[i] = chosen[i];" in project.text("Bot.cs")


def test_a_removed_type_that_a_static_using_brought_is_reported(tmp_path):
    usings = "using MLAgents;\nusing static MLAgents.Sensor.RayPerceptionSensor;"
    _, findings = upgraded(tmp_path, agent("DebugDisplayInfo rays;", usings))
    assert [(found.code, "DebugDisplayInfo" in found.message) for found in findings] == [("api-removed", True)]


ENDS_WITH_A_FLAG = """
    void Update()
    {
        if (transform.position.y < 0f)
            Done();
        AddReward(0.1f);
    }
"""


def merged(tmp_path, members, old, new):
    """Upgrades a script, puts an old line into it as a merge would, and upgrades it again."""
    project, _ = upgraded(tmp_path, agent(members))
    assert old in project.text("Bot.cs")
    project.write("Assets/Bot.cs", project.text("Bot.cs").replace(old, new))
    project.migrate(to="4.0.0")
    assert project.plan(to="4.0.0").writes == []
    return squeezed(project.text("Bot.cs"))


def test_a_done_that_a_merge_brings_raises_the_flag_that_is_there(tmp_path):
    text = merged(tmp_path, ENDS_WITH_A_FLAG, "AddReward(0.1f);", "if (Input.anyKey) Done(); AddReward(0.1f);")
    assert "if (Input.anyKey) episodeIsOver = true; AddReward(0.1f); if (episodeIsOver) EndEpisode(); }" in text


@pytest.mark.parametrize(
    ("members", "old", "new"),
    [
        ("void Update() { if (Input.anyKey) Done(); }", "if (", "if (name == null) Done();\nif ("),
        (ENDS_WITH_A_FLAG, "AddReward(0.1f);", "if (Input.anyKey) { Done(); return; }\nAddReward(0.1f);"),
        (ENDS_WITH_A_FLAG, "EndEpisode();", "EndEpisode();\nif (Input.anyKey) Done();"),
    ],
    ids=["there is no flag", "a return comes first", "the flag has been looked at"],
)
def test_a_done_that_a_merge_brings_beside_another_ending_is_marked(tmp_path, members, old, new):
    assert "can end the episode in another place too" in merged(tmp_path, members, old, new)


def test_a_line_that_is_left_to_a_person_does_not_make_its_script_old_again(tmp_path):
    members = """
        void Start() { agentParameters.agentCameras.Clear(); }
        public override void AgentReset() { AddReward(1f); }
    """
    project, _ = upgraded(tmp_path, agent(members))
    reviewed = re.sub(r" *//.*\n", "", project.text("Bot.cs"))
    assert reviewed != project.text("Bot.cs")
    project.write("Assets/Bot.cs", reviewed)
    assert project.plan(to="4.0.0").writes == []


@pytest.mark.parametrize("value", [".", "1.2.3", "NaN"])
def test_a_saved_value_that_is_no_number_never_gets_into_the_code(tmp_path, value):
    script = 'using MLAgents;\nclass Yard : Academy { float Wind => resetParameters["wind"]; }\n'
    project = project_with(tmp_path, {"Yard.cs": script}, "0.8.0", None)
    parameters = f"resetParameters:\n  resetParameters:\n  - key: wind\n    value: {value}"
    saved = f"maxSteps: {value}\ninferenceConfiguration: {{timeScale: {value}}}\n{parameters}"
    project.add("Arena.unity", one_object((guid("Yard.cs"), saved)))
    project.migrate(to="4.0.0")
    assert 'GetWithDefault("wind", 0f)' in project.text("Yard.cs")
    assert "No saved value" in project.text("Yard.cs")
