import pytest

from migrator import Options
from migrator.mlagents.components import CAMERA
from migrator.pipeline import plan_project
from tests.migrator.agents.walkers import Walkers, walker
from tests.migrator.training.recordings import observation, old_recording, png, recording
from tests.projects import UnityProject

TRAINING = ("trainer", "demo", "self-play", "image-too")


def section(name="Walker", more=""):
    return f"  {name}:\n    trainer_type: ppo\n{more}"


@pytest.fixture
def project(tmp_path):
    project = Walkers(tmp_path, "4.0.0")
    project.add("Walker.prefab", walker())
    return project


def warnings(project, *sections):
    if sections:
        project.write("config/a.yaml", "behaviors:\n" + "".join(sections))
    findings = project.check().findings
    return {found.code: found for found in findings if found.code.startswith(TRAINING) and found.severity != "note"}


def test_a_sound_file_has_no_finding(project):
    project.write("requirements.txt", "mlagents==1.1.0\ntorch==2.2.1+cu121\n")
    assert warnings(project, section()) == {}


def test_a_misspelt_section_suggests_the_agents_name(project):
    found = warnings(project, section("walkr"))
    assert [(code, finding.help) for code, finding in found.items()] == [
        ("trainer-section-unused", "Did you mean 'Walker'?")
    ]


def test_an_agent_without_a_section_is_named(project):
    project.add("Goalie.prefab", walker(edits=[("m_BehaviorName: Walker", "m_BehaviorName: Goalie")]))
    assert warnings(project, section())["trainer-section-missing"].path == "Assets/Goalie.prefab"


@pytest.mark.parametrize(
    "other",
    [
        "behaviors:\n" + section("Drone", "    typo: 1\n"),
        "Walker:\n  trainer: ppo\n  batch_size: 8\n",
        "  trainer_type: ppo\n[",
    ],
    ids=["another project", "an old experiment", "broken"],
)
def test_files_that_are_not_in_use_make_no_noise(project, other):
    project.write("old/b.yaml", other)
    assert warnings(project, section()) == {}


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("    max_step: 5\n", "refuses this file: max_step"),
        ("    network_settings: {use_recurrent: true}\n", "ignores a key"),
        ("    network_settings: {normalize: flase}\n", "any text counts as true"),
    ],
)
def test_a_key_that_the_trainer_does_not_take(project, more, said):
    assert said in warnings(project, section(more=more))["trainer-setting-invalid"].message


def test_self_play_needs_a_second_team(project):
    playing = section(more="    self_play: {window: 5}\n")
    assert list(warnings(project, playing)) == ["self-play-one-team"]
    project.add("Rival.prefab", walker(edits=[("TeamId: 0", "TeamId: 1")]))
    assert warnings(project, playing) == {}


def test_an_image_must_be_large_enough_for_its_encoder(project):
    project.add("Walker.prefab", walker((CAMERA.guid, "m_SensorName: Eye\nm_Width: 16\nm_Height: 40")))
    assert list(warnings(project, section())) == ["image-too-small"]
    assert warnings(project, section(more="    network_settings: {vis_encode_type: resnet}\n")) == {}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (recording(), None),
        (None, "No demonstration"),
        (recording(continuous=3), "3 continuous actions"),
        (recording(observation([9])), "observations of 9"),
        (recording(observation([4, 6, 3], png(4, 6))), "before ML-Agents 3.0"),
        (old_recording(), "before ML-Agents 0.12"),
        (b"junk", "cannot be read"),
    ],
    ids=range(7),
)
def test_a_demonstration_must_load_and_fit(project, content, said):
    if content:
        project.add("Demos/take.demo", content)
    found = warnings(project, section(more="    behavioral_cloning: {demo_path: Assets\\Demos}\n"))
    assert [said in finding.message for finding in found.values()] == [True] * bool(said)


@pytest.mark.parametrize("has_model", [False, True])
def test_an_agent_needs_a_section_in_the_only_trainer_file(project, has_model):
    if has_model:
        project.add("Walker.prefab", walker(model=project.policy((8,))))
    assert list(warnings(project, section("Drone"))) == ["trainer-section-missing"]
    project.write("config/b.yaml", "behaviors:\n" + section("Plane"))
    assert warnings(project) == {}


@pytest.mark.parametrize("others", [[], ["config/b.yaml"]])
def test_a_bad_key_in_the_defaults_that_an_agent_takes(project, others):
    for path in others:
        project.write(path, "behaviors:\n" + section("Plane"))
    defaults = "default_settings:\n  trainer_type: ppo\n  max_step: 5\n"
    (found,) = warnings(project, section("Drone"), defaults).values()
    assert (found.code, found.line) == ("trainer-setting-invalid", 6)


def test_the_only_trainer_file_must_have_the_trainers_layout(project):
    project.write("trainer_config.yaml", "default:\n  trainer: ppo\n  time_horizon: 64\n")
    assert list(warnings(project)) == ["trainer-file-outdated"]


def test_a_trainer_file_may_be_named_like_a_conda_environment(project):
    project.write("environment_a.yaml", "behaviors:\n" + section(more="    max_step: 5\n"))
    assert list(warnings(project)) == ["trainer-setting-invalid"]


@pytest.mark.parametrize(
    ("path", "has_neighbour", "is_upgraded"),
    [("a.yaml", True, True), ("../a.yaml", False, True), ("../a.yaml", True, False)],
)
def test_a_trainer_file_of_its_own_is_enough_for_a_project_to_be_upgraded(tmp_path, path, has_neighbour, is_upgraded):
    project = UnityProject(tmp_path / "Game")
    project.write(path, "Walker:\n  trainer: ppo\n  time_horizon: 64\n")
    if has_neighbour:
        UnityProject(tmp_path / "Other", "1.0.8")
    plan = plan_project(project.root, [".", ".."], Options(to="4.0.0"))
    assert (path in [write.path for write in plan.writes], bool(plan.target)) == (is_upgraded, is_upgraded)
