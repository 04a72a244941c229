import json

import pytest

from tests.migrator.unity_6 import TO, found, old_project, script
from tests.projects import codes

PLAYER_LOOP = "UnityEngine.Experimental.PlayerLoop"
WOBBLE = """    TMP_Text label;
    void Update()
    {
        var info = label.textInfo.meshInfo[0];
        Vector2[] corners = info.uvs0;
        Vector2[] later;
        Vector2[] plain = info.mesh.uv;
        later = info.uvs0;
        corners[0] = later[corners.Length - 1];
        info.mesh.uv = info.uvs0;
        info.mesh.uv = plain;
    }"""


@pytest.fixture
def project(tmp_path):
    return old_project(tmp_path)


def upgraded(project, text, path="Probe.cs"):
    """Returns the script after an upgrade, which has to settle and leave no error."""
    project.add(path, text)
    assert not found(project.migrate(to=TO), "unity-api-removed")
    assert project.plan(to=TO).writes == []
    return project.text(path)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_mesh_pros_uvs_get_their_new_type(project, newline):
    before = "\ufeff" + script(WOBBLE, "TMPro").replace("\n", newline)
    expected = before.replace("Vector2[] corners", "Vector4[] corners").replace("Vector2[] later", "Vector4[] later")
    assert upgraded(project, before) == expected.replace("uv = info.uvs0", "SetUVs(0, info.uvs0)")


@pytest.mark.parametrize("use", ["Draw(corners);", "corners = new Vector2[4];", "corners[0] += Offset;"])
def test_uvs_that_go_on_as_vector_2_are_reported(project, use):
    members = f"Vector2 Offset; void Go(TMP_MeshInfo info) {{ Vector2[] corners = info.uvs0; {use} }}"
    project.add("Probe.cs", script(members, "TMPro"))
    assert [finding.severity for finding in found(project.plan(to=TO), "unity-api-removed")] == ["error"]


def test_a_field_of_the_teams_own_that_is_called_uvs0_stays(project):
    before = script("Vector2[] uvs0; void Go(Probe other) { Vector2[] all = other.uvs0; }")
    assert upgraded(project, before) == before


@pytest.mark.parametrize("options", [{"to": "3.0.0"}, {"to": TO, "skip": ("unity-6",)}])
def test_nothing_is_mended_for_an_older_editor_or_without_the_rule(project, options):
    project.add("Probe.cs", script(WOBBLE, "TMPro", PLAYER_LOOP))
    assert "Assets/Probe.cs" not in [write.path for write in project.plan(**options).writes]


@pytest.mark.parametrize(
    ("namespace", "members", "others"),
    [
        (PLAYER_LOOP, "void Update() { FixedUpdate(); } void FixedUpdate() { Invoke(nameof(Update), 1); }", ()),
        ("Boo.Lang", "int[] list;", ()),
        (
            "UnityEngine.Experimental.UIElements",
            "Button ok; UnityEngine.UI.Image face;",
            ("Button = UnityEngine.UI.Button",),
        ),
        ("UnityEngine.Experimental.UIElements.StyleEnums", "int Wrap;", ()),
        ("UnityEngine.VR", "#if UNITY_5\n bool on = VRSettings.enabled;\n#endif", ()),
    ],
)
def test_an_idle_using_of_a_namespace_that_is_gone_is_removed(project, namespace, members, others):
    assert upgraded(project, script(members, namespace, *others)) == script(members, *others)


@pytest.mark.parametrize(
    "text",
    [
        script("System.Type phase = typeof(PreLateUpdate);", PLAYER_LOOP),
        script("PhysicMaterial ice;", "JetBrains.Annotations", "UnityEngine.Networking"),
        f"#if !UNITY_2019_3_OR_NEWER\nusing {PLAYER_LOOP};\n#endif\n{script('')}",
    ],
)
def test_what_unity_mends_or_passes_over_stays(project, text):
    assert upgraded(project, text) == text


def test_a_using_that_is_needed_is_reported(project):
    project.add("Probe.cs", script("List<int> scores;", "Boo.Lang"))
    (finding,) = found(project.migrate(to=TO), "unity-api-removed")
    assert (finding.line, finding.help) == (1, "Use System.Collections.Generic.")


def agent(members, name="Probe", base="Agent"):
    return script(members, "Unity.MLAgents", name=name, base=base)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("void Awake() { Go(); }", "protected override void Awake() { base.Awake(); Go(); }"),
        ("protected virtual void Awake() { }", "protected override void Awake() { base.Awake(); }"),
        ("public virtual void Awake() { }", "public new virtual void Awake() { }"),
        ("IEnumerator Awake() { yield break; }", "new IEnumerator Awake() { yield break; }"),
        ("new void Awake() { }", "new void Awake() { }"),
        ("void Awake(int times) { }", "void Awake(int times) { }"),
    ],
)
def test_an_agents_awake_compiles_where_warnings_are_errors(project, before, after):
    project.add("csc.rsp", "-warnaserror+")
    assert upgraded(project, agent(before)) == agent(after)


def test_the_awake_of_a_base_class_does_not_start_to_run(project):
    project.add("csc.rsp", "-warnaserror+")
    project.add("Animal.cs", agent("void Awake() { }", name="Animal"))
    assert upgraded(project, agent("void Awake() { }", base="Animal")) == agent("new void Awake() { }", base="Animal")


@pytest.mark.parametrize(
    ("path", "options", "is_mended"),
    [
        ("csc.rsp", "\ufeff/warnaserror:CS0114,618\r\n", True),
        ("Game/csc.rsp", "-warnaserror", True),
        ("Other/csc.rsp", "-warnaserror", False),
        ("csc.rsp", "-warnaserror+ -nowarn:0114", False),
        ("csc.rsp", "-warnaserror+\n-warnaserror-:114", False),
        ("csc.rsp", "# -warnaserror+\n-unsafe", False),
    ],
)
def test_awake_is_mended_only_if_its_warning_is_an_error(project, path, options, is_mended):
    project.add(path, options)
    project.add("Game/Game.asmdef", '{"name": "Game", "references": ["Unity.ML-Agents"]}')
    assert ("override" in upgraded(project, agent("void Awake() { }"), "Game/Probe.cs")) == is_mended


def test_names_that_become_obsolete_stay_warnings(project):
    project.add("csc.rsp", "-warnaserror+\r\n-unsafe")
    before = script("void Start() { FindObjectOfType<Probe>(); }")
    assert upgraded(project, before) == before
    assert project.text("csc.rsp") == "-warnaserror+\r\n-unsafe\r\n-warnaserror-:618\r\n"


def test_a_check_names_the_command_for_a_script_from_an_older_branch(project):
    project.migrate(to=TO)
    project.add("Probe.cs", script("", PLAYER_LOOP))
    (finding,) = found(project.plan(), "unity-api-removed")
    assert f"--to {TO}" in finding.help
    project.migrate(to=TO)
    assert "unity-api-removed" not in codes(project.plan())


@pytest.mark.parametrize(("to", "is_kept"), [("2.0.1", True), (TO, False)])
def test_editor_tools_that_unity_6_does_not_compile_leave_the_manifest(tmp_path, to, is_kept):
    tools = {"com.unity.package-manager-ui": "2.0.8", "com.unity.package-validation-suite": "0.7.15-preview"}
    project = old_project(tmp_path, others=tools)
    stamp = project.snapshot()["ProjectSettings/ProjectVersion.txt"]
    project.migrate(to=to)
    after = project.snapshot()
    assert [name in json.loads(after["Packages/manifest.json"])["dependencies"] for name in tools] == [is_kept] * 2
    assert after["ProjectSettings/ProjectVersion.txt"] == stamp
