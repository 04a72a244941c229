import json
import re

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import migrator
from migrator.commands.migrate import main
from tests.migrator.rules.csharp_api.test_rewrites import REWRITES
from tests.migrator.rules.csharp_api.upgrading import agent, project_with, squeezed, upgraded
from tests.projects import behaviour, codes, guid, instance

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
    lambda text: text.replace("push", "表ソ").encode("cp932"),
]


@pytest.mark.parametrize("saved", WAYS_TO_SAVE)
def test_new_code_has_the_files_own_style_and_bytes(tmp_path, saved):
    project, _ = upgraded(tmp_path, saved(OLD))
    assert (project.assets / "Bot.cs").read_bytes() == saved(NEW)


@settings(max_examples=15)
@given(
    st.sampled_from(list(REWRITES.values())), st.sampled_from(["// note\n", "/* note */ ", "#region A\n#endregion\n"])
)
def test_comments_and_line_ends_never_change_the_rewrite(tmp_path_factory, case, extra):
    actions, before, _ = case
    plain, _ = upgraded(tmp_path_factory.mktemp("plain"), agent(before), actions=actions)
    saved, _ = upgraded(tmp_path_factory.mktemp("saved"), WAYS_TO_SAVE[1](agent(extra + before)), actions=actions)
    text = squeezed(saved.text("Bot.cs").removeprefix("\ufeff"))
    assert text.replace(f"{squeezed(extra)} ", "", 1) == squeezed(plain.text("Bot.cs")) != text


def test_changes_are_listed_at_their_lines_on_disk(tmp_path):
    changes = [change for change in project_with(tmp_path, OLD).plan(to="4.0.0").changes if change.rule == "csharp-api"]
    assert {change.line for change in changes if "AgentAction" in change.message} == {5}


def test_an_academy_becomes_a_mono_behaviour_with_its_saved_parameters(tmp_path):
    academy = """using MLAgents;
public class Yard : Academy
{
    public override void InitializeAcademy() { Sow(); }
    public override void AcademyReset() { wind = resetParameters["wind"] + resetParameters["rain"]; }
    public override void AcademyStep() { }
}"""
    project = project_with(tmp_path, {"Yard.cs": academy}, actions=None)
    saved = "resetParameters:\n  resetParameters:\n  - key: wind\n    value: 2"
    project.add("Academy.prefab", behaviour(5, 1, guid("Yard.cs"), saved))
    override = (5, "resetParameters.resetParameters.Array.data[0].value", 2.5)
    project.add("Arena.unity", instance(9, "Academy.prefab", [override]))
    plan = project.migrate(to="4.0.0")
    text = squeezed(project.text("Yard.cs"))
    assert "class Yard : MonoBehaviour { void Awake() { Sow(); }" in text
    assert 'GetWithDefault("wind", 2.5f)' in text
    assert "OnEnvironmentReset += AcademyReset;" in text
    assert "AcademyStep" not in text
    assert ['"rain"' in finding.message for finding in plan.findings if finding.code == "api-changed"] == [True]


@pytest.mark.parametrize(("use", "is_kept"), [("Whiskers whiskers;", True), ("", False)])
def test_the_old_namespace_stays_only_for_the_teams_types_in_it(tmp_path, use, is_kept):
    scripts = {"Bot.cs": agent(use), "Whiskers.cs": "namespace MLAgents { class Whiskers { Agent owner; } }"}
    project, _ = upgraded(tmp_path, scripts)
    assert ("using MLAgents;" in project.text("Bot.cs")) == is_kept
    assert project.text("Whiskers.cs").startswith("using Unity.MLAgents;\n")


@pytest.mark.parametrize(
    ("members", "usings"),
    [
        ("float Roll() => Random.value;", ["UnityEngine", "Unity.MLAgents"]),
        ("NNModel model;", ["Unity.InferenceEngine", "UnityEngine", "Unity.MLAgents"]),
        (
            "NNModel model; float Roll() => Random.value;",
            ["Unity.InferenceEngine", "UnityEngine", "Unity.MLAgents", "Random = UnityEngine.Random"],
        ),
    ],
)
def test_the_engines_namespace_is_named_only_where_needed(tmp_path, members, usings):
    code = agent(members, "using Unity.Barracuda;\nusing UnityEngine;\nusing Unity.MLAgents;")
    lines = upgraded(tmp_path, code, "2.0.1")[0].text("Bot.cs").splitlines()
    assert [line for line in lines if line.startswith("using")] == [f"using {name};" for name in usings]


SENSOR = """using Unity.MLAgents.Sensors;
class Map : ISensor
{
    public int[] GetObservationShape() { return new[] { 4, 3, 2 }; }
    public SensorCompressionType GetCompressionType() => SensorCompressionType.None;
    public int Write(ObservationWriter writer) { writer[y, x, 0] = 1; return 1; }
    public void Reset() { }
}
class MapComponent : SensorComponent
{
    public override ISensor CreateSensor() => new Map();
    public override int[] GetObservationShape() => null;
}"""


def test_a_sensor_gets_its_specs_and_names_its_axes(tmp_path):
    project, findings = upgraded(tmp_path, {"Map.cs": SENSOR}, "1.0.8", None)
    text = squeezed(project.text("Map.cs"))
    assert "GetObservationSpec() { return ObservationSpec.Visual(height: 4, width: 3, channels: 2); }" in text
    assert "CompressionSpec GetCompressionSpec() => CompressionSpec.Default();" in text
    assert "writer[h: y, w: x, ch: 0]" in text
    assert text.endswith("{ public override ISensor[] CreateSensors() => new ISensor[] { new Map() }; }")
    assert findings == []


def test_axes_that_were_written_for_3_are_not_turned(tmp_path):
    code = "using Unity.MLAgents.Sensors; class Map { object Spec() => ObservationSpec.Visual(1, 4, 3); }"
    assert upgraded(tmp_path, {"Map.cs": code}, "3.0.0", None)[0].text("Map.cs") == code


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


def test_the_examples_model_overrider_compiles_and_says_what_it_lost(tmp_path):
    code = """using Unity.Barracuda;
using Unity.Barracuda.ONNX;
class ModelOverrider
{
    NNModel Load(byte[] raw)
    {
        var model = new ONNXModelConverter(true).Convert(raw);
        return Wrap(model);
    }
}"""
    project, findings = upgraded(tmp_path, {"ModelOverrider.cs": code}, "2.0.1", None)
    assert "ONNX" not in project.text("ModelOverrider.cs")
    assert [finding.code for finding in findings] == ["api-changed"]


@pytest.mark.parametrize(
    ("read", "expected", "found"),
    [
        ('TryGetValue("wind", out x) ? x : 1f', 'GetWithDefault("wind", 2f);', []),
        ('TryGetValue("rain", out x) ? x : Usual()', 'GetWithDefault("rain", Usual());', []),
        ("TryGetValue(key, out x) ? x : 1f", "GetWithDefault(key, 1f);", ["api-changed"]),
        ('TryGetValue("wind", out y) ? y : 1f', 'TryGetValue("wind", out y)', ["api-removed"]),
    ],
)
def test_a_reset_parameter_with_a_fallback_keeps_its_saved_value(tmp_path, read, expected, found):
    academy = agent(f"void Read(string key)\n{{\n    x = resetParameters.{read};\n}}", base="Academy")
    project = project_with(tmp_path, academy, "0.11.0", None)
    saved = "resetParameters:\n  resetParameters:\n  - key: wind\n    value: 2"
    project.add("Academy.prefab", behaviour(5, 1, guid("Bot.cs"), saved))
    plan = project.migrate(to="4.0.0")
    assert f"x = Academy.Instance.EnvironmentParameters.{expected}" in project.text("Bot.cs")
    assert [finding.code for finding in plan.findings if finding.path.endswith(".cs")] == found


def test_a_created_sensor_is_only_taken_from_the_array_where_it_is_used(tmp_path):
    members = "public override ISensor CreateSensor() { base.CreateSensor(); return other.CreateSensor(); }"
    script = agent(f"SensorComponent other;\n{members}", "using Unity.MLAgents.Sensors;", "CameraSensorComponent")
    project, findings = upgraded(tmp_path, script, "1.8.0", None)
    assert "{ base.CreateSensors(); return new ISensor[] { other.CreateSensors()[0] }; }" in project.text("Bot.cs")
    assert findings == []


@pytest.mark.parametrize(
    "search", ["FindObjectOfType(typeof(Academy)) as Academy", "(Academy)FindObjectOfType(typeof(Academy))"]
)
def test_a_search_for_the_academy_by_its_type_becomes_the_singleton(tmp_path, search):
    project, findings = upgraded(tmp_path, agent(f"void Start() {{ Academy academy = {search}; }}"))
    assert "Academy academy = Academy.Instance;" in project.text("Bot.cs")
    assert findings == []


def test_a_cameras_compression_is_renamed_and_a_field_of_the_teams_is_not(tmp_path):
    members = "int compression;\nvoid Set(CameraSensorComponent eye) { eye.compression = 0; compression = 1; }"
    project, findings = upgraded(tmp_path, agent(members, "using MLAgents;\nusing MLAgents.Sensors;"), "0.15.0")
    assert "{ eye.CompressionType = 0; compression = 1; }" in project.text("Bot.cs")
    assert findings == []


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
