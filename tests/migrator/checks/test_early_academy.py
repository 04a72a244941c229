import pytest

from migrator.mlagents.editors import newest_release_for
from tests.migrator.agents.walkers import Walkers, walker
from tests.projects import behaviour, codes, instance, one_object

USE = "Academy.Instance.AutomaticSteppingEnabled = false;"


def is_reported(project):
    return "academy-too-early" in codes(project.check())


@pytest.fixture
def project(tmp_path):
    project = Walkers(tmp_path, "2.3.0-exp.2")
    project.add("Walker.prefab", walker())
    return project


@pytest.mark.parametrize(
    ("base", "body", "expected"),
    [
        ("Agent", "void Awake() { Hide(); }", True),
        ("Agent", "protected override void Awake() { Hide(); }", True),
        ("Agent", f"protected override void Awake() {{ {USE} base.Awake(); }}", True),
        ("Agent", f"protected override void Awake() {{ base.Awake(); {USE} }}", False),
        ("Agent", f"public override void Initialize() {{ {USE} }} void Start() {{ {USE} }}", False),
        ("MonoBehaviour", f"void Awake() {{ Hide(); }} void Update() {{ {USE} }}", False),
        ("MonoBehaviour", "StatsRecorder stats = Academy.Instance.StatsRecorder;", True),
        ("MonoBehaviour", f"[RuntimeInitializeOnLoadMethod] static void Boot() {{ {USE} }}", True),
    ],
)
def test_code_that_starts_the_academy_before_an_agents_awake(project, base, body, expected):
    project.add_script("Bot", base, body)
    assert is_reported(project) == expected


def test_another_script_may_use_the_academy_in_a_scene_whose_agents_wake_up_first(project):
    script = project.add_script("Area", "MonoBehaviour", f"void Awake() {{ {USE} }}")
    project.add("Arena.unity", one_object((script, "")))
    assert is_reported(project)
    project.add("Arena.unity", behaviour(5, 4, script) + instance(7, "Walker.prefab"))
    assert not is_reported(project)
    project.add("Area.cs", f"[DefaultExecutionOrder(-100)]\n{project.text('Area.cs')}")
    assert is_reported(project)


def test_a_script_may_register_the_communicator_itself(project):
    project.add_script(
        "Bot", body="void Awake() { CommunicatorFactory.Register<ICommunicator>(RpcCommunicator.Create); }"
    )
    assert not is_reported(project)


def test_the_next_release_is_sound_and_this_one_is_not_recommended(project):
    project.add_script("Bot", body="void Awake() { Hide(); }")
    assert "academy-too-early" not in codes(project.check(to="2.3.0-exp.3"))
    assert newest_release_for("2020.3.48f1").name == "2.2.1-exp.1"
