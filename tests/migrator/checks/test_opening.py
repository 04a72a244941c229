import pytest

from tests.migrator.games import migrate
from tests.migrator.unity_6 import TO, found, old_project, script
from tests.projects import one_object


@pytest.fixture
def project(tmp_path):
    return old_project(tmp_path)


def removed(project, text):
    project.add("Probe.cs", text)
    return [(finding.subject, finding.severity) for finding in found(project.plan(to=TO), "unity-api-removed")]


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        (script("GUIText caption;"), "GUIText"),
        (script("object Go() => GetComponent<GUITexture>();"), "GUITexture"),
        ("class Probe { UnityEngine.MovieTexture film; }", "MovieTexture"),
        (script("bool Go() => Network.isServer;"), "Network"),
        (script("[RPC] void Go() { }"), "RPC"),
        (script("[SyncVar] int score;", "UnityEngine.Networking"), "SyncVarAttribute"),
        (script("void Go() { Handles.SphereCap(0); }", "UnityEditor"), "Handles.SphereCap"),
        (script("object logo = PlayerSettings.WSA.packageLogo;", "UnityEditor"), "WSA.packageLogo"),
        (
            "class Probe { object a = UnityEditor.TextureImporterFormat.AutomaticHDR; }",
            "TextureImporterFormat.AutomaticHDR",
        ),
        (script("void Go() { GetComponent<Rigidbody2D>().fixedAngle = true; }"), "Rigidbody2D.fixedAngle"),
        (script("Random dice = new Random();"), "new Random()"),
        ("class Probe { object a = UnityEngine.VR.VRSettings.enabled; }", "UnityEngine.VR"),
    ],
)
def test_what_unity_6_has_removed_is_an_error(project, text, subject):
    assert removed(project, text) == [(subject, "error")]


@pytest.mark.parametrize(
    "text",
    [
        script('string a = "GUIText"; // GUIText'),
        script("int Network; int Go() => Network + 1;"),
        script("class Particle { } Particle one;"),
        script("ParticleSystem.Particle[] all;"),
        script("Particle[] all;", "static UnityEngine.ParticleSystem"),
        script("void Go<Particle>(Particle one) { }"),
        script("delegate void RPC(); RPC call;"),
        script("object a = new { Network = 1 }; (int Particle, int b) c; bool Go() => a is Agent { Network: 1 };"),
        script("bool fixedAngle; Rigidbody2D body; void Go(Probe other) { other.fixedAngle = true; }"),
        script("object a = new Random();", "Random = System.Random"),
        script("object a = new System.Random();"),
        script("PhysicMaterial ice; float Go(Rigidbody body) => body.drag; WWW page;"),
        script("int id => GetInstanceID();"),
        "class Probe { Particle fromSomeLibrary; }",
        "using UnityEngine;\nnamespace Game.Network { class Probe { Network.Probe next; } }",
    ],
)
def test_a_look_alike_is_not_reported(project, text):
    assert removed(project, text) == []


def test_a_type_of_the_teams_hides_unitys_only_within_its_reach(project):
    project.add("Effects.cs", "namespace Effects { class Particle { } }")
    assert removed(project, script("Particle one;", "Effects")) == []
    assert removed(project, script("Particle one;")) == [("Particle", "error")]


@pytest.mark.parametrize(("editor", "expected"), [("2018.4.1f1", [("NetworkPlayer", "warning")]), ("6000.0.1f1", [])])
def test_a_name_that_a_package_may_bring_is_no_error(tmp_path, editor, expected):
    assert removed(old_project(tmp_path, editor), script("NetworkPlayer one;", "Mirage")) == expected


@pytest.mark.parametrize(
    ("condition", "severities"),
    [
        ("!UNITY_2019_1_OR_NEWER", []),
        ("UNITY_2018 || UNITY_5_6", []),
        ("UNITY_6000_0_OR_NEWER && UNITY_EDITOR_OSX", ["error"]),
        ("OLD_HUD && FROM_OPTIONS && !OTHER", ["error"]),
        ("UNITY_ANDROID", ["note"]),
        ("PHONE_HUD", ["note"]),
    ],
)
def test_an_if_is_honoured(project, condition, severities):
    symbols = "PlayerSettings:\r\n  scriptingDefineSymbols:\r\n    7: PHONE_HUD\r\n    1: FAST;OLD_HUD\r\n  next: 1\r\n"
    project.write("ProjectSettings/ProjectSettings.asset", symbols)
    project.add("csc.rsp", "-define:FROM_OPTIONS")
    assert [severity for _, severity in removed(project, script(f"#if {condition}\nGUIText a;\n#endif"))] == severities


@pytest.mark.parametrize(
    ("folder", "settings", "severities"),
    [
        ("Hud", '"defineConstraints": ["!UNITY_2019_1_OR_NEWER"]', []),
        ("Hud", '"defineConstraints": ["OLD_HUD"]', ["note"]),
        ("Hud", '"includePlatforms": ["Android"]', ["note"]),
        ("Hud", '"includePlatforms": ["Editor"], "defineConstraints": ["UNITY_INCLUDE_TESTS", "A || !B"]', ["error"]),
        ("Hud", "not JSON", ["error"]),
        ("StreamingAssets", '"references": []', []),
    ],
)
def test_a_script_counts_only_if_the_editor_compiles_its_folder(project, folder, settings, severities):
    project.add(f"{folder}/Hud.asmdef", f'\ufeff{{"name": "Hud", {settings}}}')
    project.add(f"{folder}/Score.cs", script("GUIText a;"))
    assert [finding.severity for finding in found(project.plan(to=TO), "unity-api-removed")] == severities


def test_the_error_has_its_line_and_outlasts_the_upgrade(project):
    project.add("Probe.cs", script("GUIText caption;", "Boo.Lang"))
    assert [finding.line for finding in found(project.plan(to=TO), "unity-api-removed")] == [6]
    assert not found(project.plan(to="3.0.0"), "unity-api-removed")
    project.migrate(to=TO)
    assert [finding.line for finding in found(project.plan(), "unity-api-removed")] == [5]


def test_a_later_editor_is_stricter(tmp_path):
    project = old_project(tmp_path, "6000.5.0f1")
    assert removed(project, script("int id => GetInstanceID();")) == [("GetInstanceID", "error")]


def opening_step(project):
    (step,) = (step for step in project.plan(to=TO).next_steps if step.startswith("Open the project in Unity 6000.0"))
    return step


@pytest.mark.parametrize(
    ("members", "newest"),
    [
        ("", "up to 6000.5"),
        ("int id => GetInstanceID();", "than 6000.4, since Assets/Probe.cs has GetInstanceID"),
        ("bool on => gameObject.active;", "than 6000.4"),
        ("[SerializeField] public int Lives { get; set; }", "than 6000.2"),
        ("[field: SerializeField] public int Lives { get; set; }", "up to 6000.5"),
        ("#if !UNITY_6000_4_OR_NEWER\nint id => GetInstanceID();\n#endif", "up to 6000.5"),
    ],
)
def test_the_steps_name_the_newest_editor_that_the_scripts_allow(project, members, newest):
    project.add("Probe.cs", script(members))
    assert newest in opening_step(project)


def test_the_manifest_can_rule_out_an_editor(tmp_path):
    assert "than 6000.4" in opening_step(old_project(tmp_path, others={"com.unity.modules.vr": "1.0.0"}))


@pytest.mark.parametrize("editor", ["2022.3.1f1", None])
def test_the_steps_say_to_accept_the_script_update(tmp_path, editor):
    assert "API Updater" in opening_step(old_project(tmp_path, editor))


@pytest.mark.parametrize(
    ("editor", "installed", "second"),
    [("2019.4.1f1", "1.0.8", "2.1.0-exp.1"), ("2019.4.1f1", "2.1.0-exp.1", None), ("6000.0.60f1", "2.0.2", None)],
)
def test_the_status_gives_the_present_editor_as_the_second_choice(tmp_path, editor, installed, second):
    first, _, other = migrate(old_project(tmp_path, editor, installed), "--status").output.partition("\nOr, to stay")
    assert first.rstrip().endswith(f"--to {TO} --dry-run")
    assert f"--to {second} --dry-run" in other if second else not other


@pytest.mark.parametrize(
    ("name", "spec", "is_reported"),
    [
        ("com.example.tracks", "file:Q:/old laptop/tracks", True),
        ("com.example.tracks", "file:../Lost/tracks.tgz", True),
        ("com.example.tracks", "file:../Assets", True),
        ("com.example.tracks", "file:../Here", False),
        ("com.example.tracks", "file:///srv/tracks.git#v1", False),
        ("com.unity.ml-agents.extensions", "file:../../lost", False),
        ("com.unity.render-pipelines.lightweight", "4.10.0-preview", True),
    ],
)
def test_a_package_that_the_editor_cannot_use_is_an_error(tmp_path, name, spec, is_reported):
    project = old_project(tmp_path, others={name: spec})
    project.add_json("Here/package.json", {"name": name})
    errors = [(finding.subject, finding.line) for finding in found(project.plan(to=TO), "package-unusable")]
    assert errors == ([(name, 4)] if is_reported else [])


def test_what_opens_but_plays_differently_gets_a_warning(project):
    project.write("Assets/NavMeshSurface.cs", "class NavMeshSurface { }")
    project.write("Assets/NavMeshSurface.cs.meta", "guid: 7a5ac11cc976e418e8d13136b07e1f52\n")
    project.add("Probe.cs", script('Font font = Resources.GetBuiltinResource<Font>("Arial.ttf");'))
    project.add("Quiet.cs", script('// Resources.GetBuiltinResource<Font>("Arial.ttf")', name="Quiet"))
    project.add("Spin.prefab", one_object((project.add("Spin.js", "#pragma strict"), "")))
    project.add("WebGLTemplates/page.js", "let a;")
    project.add("Hud.prefab", "--- !u!132 &1\nGUIText:\n  m_Text: Go\n")
    project.add("TextMesh Pro/Shaders/TMP_SDF.shader", "Shader")
    warned = {finding.path.rpartition("/")[2] for finding in found(project.plan(to=TO), "plays-differently")}
    assert warned == {"NavMeshSurface.cs", "Probe.cs", "Spin.js", "Hud.prefab", "TMP_SDF.shader"}
    assert not found(project.plan(to="2.0.1"), "plays-differently")
