import pytest

from migrator.checks.scripts import script_findings
from migrator.mlagents.releases import release
from migrator.project.sdk_copy import own_scripts
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project


@pytest.fixture
def scan(tmp_path):
    def findings(files, to="4.0.0"):
        files = {"Assets/A.cs": files} if isinstance(files, str) else files
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        planned = PlannedFiles(Project(tmp_path, use_cache=False))
        own = own_scripts(planned, files)
        return script_findings(planned, own, own, release(to))

    return findings


def uses(findings):
    return [(finding.line, finding.message.split("`")[1]) for finding in findings]


OLD_AGENT = """using MLAgents;
public class Runner : Agent {
    public override void CollectObservations() {
        AddVectorObs(1f); /* AddVectorObs(2f);
        */ Debug.Log($"Done() at {GetStepCount()}" + @"AgentReset
        ""Done()"" " + '"');
    }
    public override void AgentAction(float[] action) { // Done();
        if (agentParameters.maxStep > 0) { Done(); }
    }
}"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_uses_are_listed_by_line_but_not_in_comments_or_strings(scan, saved):
    assert uses(scan(saved(OLD_AGENT))) == [
        (1, "MLAgents"),
        (3, "CollectObservations"),
        (4, "AddVectorObs"),
        (5, "GetStepCount"),
        (8, "AgentAction"),
        (9, "agentParameters"),
        (9, "Done"),
    ]


@pytest.mark.parametrize(("to", "advice"), [("1.0.8", "SetMask"), ("2.0.1", "SetActionEnabled")])
def test_the_replacement_is_the_targets(scan, to, advice):
    (finding,) = scan("class A : Agent { void F() { SetActionMask(1); } }", to=to)
    assert (finding.severity, advice in finding.help) == ("error", True)


def test_a_member_is_followed_through_the_users_classes_and_variables(scan):
    files = {
        "Assets/Base.cs": "class Base : Unity.MLAgents.Agent { protected CameraSensorComponent eye; }",
        "Assets/Car.cs": "class Car : Base, IThing {\n int F() => eye.width + maxStep; }",
        "Assets/Goal.cs": "class Goal { Car[] cars; void F() {\n cars[0].Done();\n GetComponent<Car>()?.Done(); } }",
    }
    found = scan(files)
    assert uses(found) == [(2, "maxStep"), (2, "width"), (2, "Done"), (3, "Done")]
    assert found[1].help == "Use Width."


@pytest.mark.parametrize(
    "code",
    [
        "class Job : MonoBehaviour { int maxStep; void Done() {} void F() { Done(); } }",
        "class A : Agent { Texture t; Job job; void F() { job.Done(); var w = t.width + Screen.height; } }",
        "class A : Agent { int maxStep; void Done() {} void F() { Done(); maxStep++; } }",
        "class A : Agent { class Inner { void F() { Done(); } } }",
        "class Agent {} class A : Agent { void F() { Done(); } }",
        "class Brain {} class A { Brain mind; void F() { Monitor.Enter(this); } }",
        "class A : Agent { void F(int[,,] grid) { grid[0, 1, 2] = Academy.Instance.StepCount; } }",
    ],
)
def test_look_alikes_are_left_alone(scan, code):
    assert scan(f"using Unity.MLAgents;\n{code}") == []


def test_a_script_that_is_ahead_of_its_package_is_an_error(scan):
    found = scan("using Unity.MLAgents.Actuators; class A { ActionBuffers last; }", to="1.0.8")
    assert [(finding.code, finding.severity) for finding in found] == [("api-too-new", "error")]


@pytest.mark.parametrize(
    ("condition", "severity"),
    [
        ("OLD", "note"),
        ("UNITY_ANDROID", "note"),
        ("UNITY_2018", "note"),
        ("!OLD", "error"),
        ("UNITY_EDITOR || OLD", "error"),
        ("UNITY_STANDALONE", "error"),
    ],
)
def test_a_use_is_only_a_note_if_the_editor_may_pass_over_it(scan, condition, severity):
    found = scan(f"class A : Agent {{ void F() {{\n#if {condition}\nDone();\n#endif\n}} }}")
    assert [finding.severity for finding in found] == [severity]


def test_what_the_target_still_has_is_not_listed(scan):
    code = "using Unity.Barracuda; class A : Agent { NNModel m; public override void OnActionReceived(float[] a) {} }"
    assert scan(code, "1.9.1") == []
    assert len(scan(code, "3.0.0")) == 3


def test_assembly_references(scan):
    found = scan({"Assets/Game.asmdef": '{"references": [\n"Unity.ML-Agents",\n"Unity.Barracuda"]}'})
    assert [(finding.line, finding.help) for finding in found] == [(3, "Refer to Unity.InferenceEngine.")]


def test_a_vendored_sdk_is_not_searched_but_the_users_scripts_inside_it_are(scan):
    files = {
        "Assets/SDK/Scripts/Academy.cs": "using Barracuda; namespace MLAgents { class Academy {} }",
        "Assets/SDK/Scripts/Agent.cs": "namespace MLAgents { class Agent { void Done() {} } }",
        "Assets/SDK/Editor/AgentEditor.cs": "using MLAgents; class AgentEditor : Editor {}",
        "Assets/SDK/Scripts/Mine.cs": "class Mine : Agent { void F() { Done(); } }",
    }
    assert [finding.path for finding in scan(files)] == ["Assets/SDK/Scripts/Mine.cs"]


def test_a_script_that_cannot_be_searched_is_named(scan):
    assert [finding.code for finding in scan({"Assets/A.cs": OLD_AGENT.encode("utf-16")})] == ["script-unreadable"]


def test_a_parameter_or_an_overload_hides_the_sdks_member_only_where_it_applies(scan):
    code = """class Arm : Agent {
        void GiveBrain(object brain, int speed) { Use(brain); base.GiveBrain(null); }
        void Grab() { var maxStep = 3; if (brain != null) { GiveBrain(null, maxStep); } }
    }"""
    assert uses(scan(code)) == [(2, "GiveBrain"), (3, "brain")]


def test_a_decision_script_and_a_search_for_the_academy_are_named(scan):
    code = "using Unity.MLAgents;\nclass Rule : Decision {\nobject a = FindObjectOfType(typeof(Academy));\n}"
    assert uses(scan(code)) == [(2, "Decision"), (3, "Academy")]


def network(statement):
    fields = "ModelAsset asset; Model model; Worker worker; Tensor plain; Tensor<float> typed; string text;"
    return f"using Unity.InferenceEngine;\nclass Net {{ {fields}\nstring Run() {{ {statement} }} }}"


@pytest.mark.parametrize(
    ("statement", "use"),
    [
        ("text = model.outputs[model.outputs.Count - 1];", "Model.outputs"),
        ("List<string> all = ModelLoader.Load(asset).outputs;", "Model.outputs"),
        ("string[] all = model.outputs.ToArray();", "Model.outputs"),
        ("foreach (string one in model.outputs) { }", "Model.outputs"),
        ("foreach (var one in model.outputs) worker.PeekOutput(one);", "Model.outputs"),
        ("var last = model.outputs.Last(); text = last;", "Model.outputs"),
        ('if (model.outputs.Contains("action")) { }', "Model.outputs"),
        ('if (model.outputs[0] == "action") { }', "Model.outputs"),
        ("return model.outputs[0];", "Model.outputs"),
        ("worker.Execute(typed);", "Execute"),
        ("worker.SetInput(typed);", "SetInput"),
        ("worker.CopyOutput(text);", "CopyOutput"),
        ("ModelLoader.Load(asset, true);", "Load"),
        ("asset.CreateWorker();", "CreateWorker"),
        ("var best = worker.PeekOutput().ArgMax();", "ArgMax"),
        ("var all = typed.ToReadOnlyArray();", "ToReadOnlyArray"),
        ("var size = plain.shape.channels;", "channels"),
        ("plain[0, 1] = 2f;", "Tensor"),
        ("var output = worker.PeekOutput(); var first = output[0];", "Tensor"),
    ],
)
def test_the_engines_old_members_are_reported(scan, statement, use):
    assert uses(scan(network(statement))) == [(3, use)]


@pytest.mark.parametrize(
    "statement",
    [
        "text = model.outputs[0].name; var count = model.outputs.Count;",
        "foreach (var one in model.outputs) worker.PeekOutput(one.name);",
        'var first = model.outputs[0]; text = "First: " + first; text += first; Debug.Log(model.outputs[0]);',
        "worker.SetInput(Name(0, 1), typed); worker.Schedule(); worker.CopyOutput(text, ref plain);",
        "typed[0] = typed.shape.length; text = asset.name; ModelLoader.Load(Path.Combine(text, text));",
        "var output = worker.PeekOutput() as Tensor<float>; var first = output[0];",
    ],
)
def test_the_engines_new_members_are_not_reported(scan, statement):
    assert scan(network(statement)) == []


def test_the_teams_own_models_workers_and_extension_methods_are_not_the_engines(scan):
    files = {
        "Assets/Net.cs": network("worker.Execute(); text = model.outputs[0]; plain.ArgMax();"),
        "Assets/Own.cs": "class Worker {} class Model {} static class More { static int ArgMax(this Tensor t) => 0; }",
    }
    assert scan(files) == []


def test_a_tensor_of_another_library_is_not_the_engines(scan):
    assert scan("using Numerics;\nclass Net { Tensor t; float F() { return t.data[0] + t[1]; } }") == []


def test_the_engines_members_are_reported_only_from_the_release_that_lost_them(scan):
    script = "using Unity.Sentis;\nclass Net { IWorker w; Model m; string F() { w.Execute(); return m.outputs[0]; } }"
    assert scan(script, to="3.0.0-exp.1") == []
    assert {use for _, use in uses(scan(script, to="3.0.0"))} == {"IWorker", "Execute", "Model.outputs"}
