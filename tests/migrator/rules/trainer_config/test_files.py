import json

import pytest

import migrator
from migrator.rules.trainer_config.writer import Writer
from migrator.training.configuration import Configuration
from migrator.training.trainer_yaml import TrainerYaml
from tests.projects import UnityProject, old_behavior, one_object

FLAT = """# Shared by all
default:
    trainer: ppo
    batch_size: 64  # small
    learning_rate_schedule: constant
    max_steps: 5.0e4
    use_recurrent: false
    sequence_length: 16
    memory_size: 32
    reward_signals:
        extrinsic: {strength: 1.0, gamma: 0.9}
        gail: {demo_path: a.demo}

Walker:
    use_recurrent: true
    buffer_size: 1e4
    colour: red
"""
MODERN = "behaviors:\n  Walker:\n    trainer_type: ppo\n"
CURRICULUM = {"measure": "reward", "thresholds": [5], "min_lesson_length": 9, "parameters": {"gap": [1, 2.5]}}


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path / "Game", "1.0.8")
    project.add("Walker.prefab", one_object(old_behavior()))
    return project


def upgrade(project, files):
    for path, content in files.items():
        project.write(path, content)
    plan = project.migrate(to="4.0.0")
    assert project.plan(to="4.0.0").writes == []
    return plan


def read(project, path):
    configuration = Configuration(TrainerYaml((project.root / path).read_bytes()).top)
    assert configuration.problems == []
    return configuration


def test_every_setting_keeps_its_value_and_old_defaults_are_written_out(project):
    upgrade(project, {"config/a.yaml": FLAT})
    values = read(project, "config/a.yaml").behaviors["Walker"].values
    tuning = values["hyperparameters"]
    assert (tuning["batch_size"], tuning["buffer_size"], tuning["beta_schedule"]) == (64, 10_000, "linear")
    assert values["network_settings"]["memory"] == {"sequence_length": 16, "memory_size": 32}
    assert values["reward_signals"]["gail"]["network_settings"]["hidden_units"] == 64
    assert (values["max_steps"], values["reward_signals"]["extrinsic"]["gamma"]) == (50_000, 0.9)


def test_comments_the_bom_and_line_ends_survive(project):
    upgrade(project, {"a.yml": FLAT.replace("\n", "\r\n").encode("utf-8-sig")})
    content = project.snapshot()["a.yml"]
    assert content.startswith(b"\xef\xbb\xbf# Shared by all\r\n")
    assert b"batch_size: 64  # small\r\n" in content
    assert content.count(b"\n") == content.count(b"\r\n")


def test_a_key_without_a_successor_is_named_and_kept_as_a_comment(project):
    plan = upgrade(project, {"a.yaml": FLAT})
    assert [(found.line, found.subject) for found in plan.findings if found.code == "trainer-setting-lost"] == [
        (17, "Walker.colour")
    ]
    assert b"# colour: red" in project.snapshot()["a.yaml"]


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("num_update", "Set steps_per_update"),
        ("train_interval", "Set steps_per_update"),
        ("reward_signal_num_update", "Set steps_per_update"),
        ("colour", "check its spelling"),
    ],
)
def test_a_lost_key_gets_the_advice_for_its_kind(project, key, advice):
    plan = upgrade(project, {"a.yaml": f"Walker:\n  trainer: sac\n  time_horizon: 32\n  {key}: 2\n"})
    assert [advice in found.help for found in plan.findings if found.code == "trainer-setting-lost"] == [True]


def test_a_sections_reward_signals_replace_the_defaults(project):
    upgrade(project, {"a.yaml": FLAT + "    reward_signals:\n        extrinsic: {strength: 2.0}\n"})
    assert list(read(project, "a.yaml").behaviors["Walker"].values["reward_signals"]) == ["extrinsic"]


@pytest.mark.parametrize(
    ("source", "content", "result"),
    [
        ("lessons/Walker.json", json.dumps(CURRICULUM, indent="\t"), "lessons.yaml"),
        ("lessons.yaml", json.dumps({"Walker": CURRICULUM}), "lessons.yaml"),
    ],
)
def test_a_curriculum_becomes_a_trainer_file_of_its_own(project, source, content, result):
    upgrade(project, {"a.yaml": FLAT, source: content})
    lessons = read(project, result).parameters["gap"]
    assert [(lesson["value"], lesson.get("threshold")) for lesson in lessons] == [(1, 5), (2.5, None)]
    assert read(project, "a.yaml").parameters == {}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("config/right.yaml", MODERN),
        ("config/other.yaml", "default:\n  trainer: adam\n  batch_size: 3\n"),
        ("results/run/old.yaml", FLAT),
        ("Library/cache.yaml", FLAT),
        ("env/pyvenv.cfg", ""),
        ("../outside.yaml", FLAT),
    ],
)
def test_other_files_keep_every_byte(project, path, content):
    project.write("env/pyvenv.cfg", "")
    plan = upgrade(project, {path: content, "env/share/a.yaml": FLAT})
    assert [change for change in plan.changes if change.rule == "trainer-config"] == []


def test_a_file_beside_the_project_is_found_from_the_folder_that_holds_both(project):
    file = project.write("../config/a.yaml", FLAT)
    migrator.apply(migrator.plan(project.root.parent, migrator.Options("4.0.0", validate=False)))
    assert "default_settings:" in file.read_text()


def test_a_retired_trainer_is_reported_and_left_alone(project):
    plan = upgrade(project, {"a.yaml": "Walker:\n  trainer: offline_bc\n  batch_size: 8\n"})
    (finding,) = (found for found in plan.findings if found.path == "a.yaml")
    assert (finding.code, finding.severity, "offline_bc" in finding.message) == (
        "trainer-file-outdated",
        "warning",
        True,
    )


def test_another_tools_yaml_is_left_alone(project):
    plan = upgrade(project, {"experiments.yaml": "baseline:\n  trainer: ppo\n  lr: 0.0003\n  batch_size: 64\n"})
    assert "experiments.yaml" not in [item.path for item in (*plan.writes, *plan.findings)]


@pytest.mark.parametrize(
    ("trainer", "cause", "advice"),
    [
        ("", "it names no trainer", "trainer_type"),
        ("trainer: online_bc", "no trainer online_bc any more", "Record a demonstration"),
        ("trainer: dqn", "no trainer dqn any more", "ppo, sac or poca"),
    ],
)
def test_a_section_without_a_usable_trainer_gets_the_advice_for_its_cause(project, trainer, cause, advice):
    plan = upgrade(project, {"a.yaml": f"Runner:\n  trainer: ppo\nWalker:\n  time_horizon: 32\n  {trainer}\n"})
    (lost,) = (found for found in plan.findings if found.code == "trainer-setting-lost")
    assert cause in lost.message
    assert advice in lost.help


def test_a_file_without_a_usable_section_names_the_first_cause(project):
    plan = upgrade(project, {"a.yaml": "Walker:\n  trainer: ppo\n  time_horizon: long\n"})
    (outdated,) = (found for found in plan.findings if found.path == "a.yaml")
    assert "For Walker, the trainer would refuse it" in outdated.message


@pytest.mark.parametrize(("to", "cause"), [("1.1.0", "has no default_settings"), ("4.0.0", "another trainer")])
def test_the_report_says_why_default_could_not_be_shared(project, to, cause):
    project.write("a.yaml", "default:\n  trainer: ppo\n  num_epoch: 3\nWalker:\n  trainer: sac\n")
    (lost,) = (found for found in project.plan(to=to).findings if found.subject == "default")
    assert cause in lost.message


def test_a_file_is_upgraded_although_the_installed_release_is_unknown(tmp_path):
    project = UnityProject(tmp_path, "file:../elsewhere")
    project.add("Walker.prefab", one_object(old_behavior()))
    upgrade(project, {"a.yaml": f"{MODERN}    framework: pytorch\n"})
    assert b"# framework: pytorch" in project.snapshot()["a.yaml"]


@pytest.mark.parametrize(
    ("files", "right", "wrong"),
    [
        ({"a.yaml": FLAT}, "batch_size: 64", "batch_size: 65"),
        ({"a.yaml": FLAT}, "  # small", ""),
        ({"a.yaml": f"{MODERN}curriculum:\n  Walker: {json.dumps(CURRICULUM)}\n"}, "2.5", "3.5"),
        ({"b.yaml": FLAT, "a.yaml": json.dumps({"Walker": CURRICULUM})}, "2.5", "3.5"),
        ({"b.yaml": FLAT, "a.yaml": f"# Easy first.\n{json.dumps({'Walker': CURRICULUM})}"}, "# Easy first.", ""),
    ],
    ids=["flat", "a comment", "a curriculum in the file", "a joined curriculum", "a curriculum's comment"],
)
def test_a_file_that_would_come_out_wrong_is_left_as_it_is(project, monkeypatch, files, right, wrong):
    write = Writer.write
    monkeypatch.setattr(Writer, "write", lambda *given: [line.replace(right, wrong) for line in write(*given)])
    plan = upgrade(project, files)
    (outdated,) = (found for found in plan.findings if found.code == "trainer-file-outdated")
    assert (project.snapshot()["a.yaml"].decode(), "by hand" in outdated.help) == (files["a.yaml"], True)


def test_the_trainer_file_is_written_only_together_with_its_curriculum(project):
    plan = upgrade(project, {"a.yaml": FLAT, "lessons/Walker.json": json.dumps(CURRICULUM)})
    assert [write.needs for write in plan.writes if write.path == "a.yaml"] == [("lessons.yaml",)]


@pytest.mark.parametrize(
    ("prefab", "severity"), [("Walker.prefab", "warning"), ("ML-Agents/Examples/Walker/Walker.prefab", "note")]
)
@pytest.mark.parametrize("rest", ["colour: red", "trainer: offline_bc"], ids=["a key", "the whole file"])
def test_a_loss_is_a_warning_only_for_an_agent_of_the_teams(tmp_path, prefab, severity, rest):
    project = UnityProject(tmp_path, "1.0.8")
    project.add(prefab, one_object(old_behavior()))
    trainer = "" if "trainer" in rest else "trainer: ppo, "
    project.write("a.yaml", "".join(f"{name}: {{{trainer}time_horizon: 8, {rest}}}\n" for name in ("Other", "Walker")))
    findings = [found for found in project.plan(to="4.0.0").findings if found.path == "a.yaml"]
    assert [found.severity for found in findings if "Other" not in found.subject] == [severity]
    assert {found.severity for found in findings if "Other" in found.subject} <= {"note"}


@pytest.mark.parametrize(
    ("files", "to", "advice"),
    [
        ({"b.yaml": FLAT, "a.yaml": json.dumps({"Walker": CURRICULUM})}, "1.1.0", "under curriculum"),
        ({"a.yaml": json.dumps({"Walker": CURRICULUM})}, "4.0.0", "under environment_parameters"),
        ({"a.yaml": "Walker:\n  trainer: offline_bc\n  batch_size: 8\n"}, "4.0.0", "Record a demonstration"),
        ({"a.yaml": f"{FLAT}Runner: 3\n"}, "4.0.0", "Delete it"),
        ({"a.yaml": f"{FLAT}Runner:\n    time_horizon: long\n"}, "4.0.0", "Add the section again"),
    ],
)
def test_what_is_not_upgraded_gets_the_advice_for_its_cause(project, files, to, advice):
    for path, text in files.items():
        project.write(path, text)
    assert any(advice in found.help for found in project.plan(to=to).findings if found.path == "a.yaml")


def test_a_flat_file_is_upgraded_although_the_installed_release_is_unknown(tmp_path):
    project = UnityProject(tmp_path, "file:../elsewhere")
    project.add("Walker.prefab", one_object(old_behavior()))
    upgrade(project, {"a.yaml": FLAT})
    assert b"default_settings:" in project.snapshot()["a.yaml"]


def test_naming_one_prefab_leaves_the_trainer_file_alone(project):
    project.write("Assets/a.yaml", FLAT)
    assert "Assets/a.yaml" not in [write.path for write in project.plan("Walker.prefab").writes]
