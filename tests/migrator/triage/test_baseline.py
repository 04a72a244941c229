import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import migrator
from migrator.pipeline import plan_baseline
from migrator.triage.baseline import Baseline, Fault, load_baseline
from migrator.unity.files.project_files import Project
from tests.projects import UnityProject, behavior, codes, game_object, instance, one_object

FILE = "migrate-baseline.json"
STACKED = [(10, "m_BrainParameters.NumStackedVectorObservations", 2)]
OPTIONS = {"validate": True, "backends": ("cpu",)}


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    agent = project.add_script("Walker", "Unity.MLAgents.Agent"), "hasUpgradedFromAgentParameters: 1\nMaxStep: 0"
    project.add("Walker.prefab", one_object(behavior(model=project.add_model("continuous.onnx")), agent))
    project.add("Arena.unity", instance(50, "Walker.prefab", STACKED) + instance(51, "Walker.prefab"))
    project.migrate()
    return project


def record(project, paths=(".",), **options):
    plan = plan_baseline(project.root, list(paths), migrator.Options(**{**OPTIONS, **options}))
    migrator.apply(plan)
    return plan


def check(project, *paths, **options):
    return project.plan(*paths, **OPTIONS, **options)


def test_a_listed_fault_passes_wherever_its_line_moves(project):
    assert check(project).exit_status("check") == 1
    assert record(project).baselined >= 1
    project.add("Arena.unity", game_object(7, [], "Sun") + instance(50, "Walker.prefab", STACKED))
    plan = check(project)
    assert plan.exit_status("check") == 0
    assert "errors-ignored" in codes(plan)
    assert "observation-mismatch" not in [finding.code for agent in plan.agents for finding in agent.findings]


def move(project, old, new, keep=False):
    for suffix in ("", ".meta"):
        project.write(f"Assets/{new}{suffix}", project.text(old + suffix).encode())
        if not keep:
            (project.assets / f"{old}{suffix}").unlink()


def test_a_listed_fault_follows_its_file(project):
    record(project)
    move(project, "Arena.unity", "Levels/Pit.unity")
    plan = check(project)
    assert (plan.exit_status("check"), "baseline-outdated" in codes(plan)) == (0, False)
    assert check(project, "Levels/Pit.unity").exit_status("check") == 0


def test_it_does_not_cover_another_file_that_takes_the_old_name(project):
    record(project)
    move(project, "Arena.unity", "Pit.unity")
    project.write("Assets/Arena.unity", instance(50, "Walker.prefab", STACKED))
    project.write("Assets/Arena.unity.meta", f"fileFormatVersion: 2\nguid: {'a' * 32}\n")
    assert [agent.path for agent in check(project).agents if agent.status == "failed"] == ["Assets/Arena.unity"]


def test_it_does_not_cover_a_copy_with_the_same_guid(project):
    record(project)
    move(project, "Arena.unity", "A Copy.unity", keep=True)
    assert [agent.path for agent in check(project).agents if agent.status == "failed"] == ["Assets/A Copy.unity"]


def test_format_1_still_hides_its_faults(project):
    entry = {"path": "Assets/Arena.unity", "code": "observation-mismatch", "subject": "50/10", "count": 1}
    project.add_json(FILE, {"version": 1, "faults": [entry]})
    plan = check(project)
    assert plan.exit_status("check") == 0
    assert [agent.hidden_errors for agent in plan.agents if agent.file_id == "50"] == [("observation-mismatch",)]


@pytest.mark.parametrize("first", [STACKED, []])
def test_the_same_fault_on_another_agent_fails(project, first):
    record(project)
    project.add("Arena.unity", instance(50, "Walker.prefab", first) + instance(51, "Walker.prefab", STACKED))
    assert [agent.file_id for agent in check(project).agents if agent.status == "failed"] == ["51"]


def test_a_fault_that_occurs_more_often_than_listed_shows_everywhere(project):
    def calling_done(times):
        project.add_script("Runner", "Unity.MLAgents.Agent", "void Fall()\n{\n" + "Done();\n" * times + "}")

    calling_done(2)
    record(project)
    for times, shown in ((1, 0), (2, 0), (3, 3)):
        calling_done(times)
        plan = check(project)
        assert (codes(plan).count("api-removed"), plan.exit_status("check")) == (shown, 1 if shown else 0)


def test_a_fixed_fault_is_reported_at_its_line_by_a_whole_check_only(project):
    record(project)
    project.add("Arena.unity", instance(50, "Walker.prefab"))
    plan = check(project)
    outdated = next(finding for finding in plan.findings if "observation-mismatch" in finding.message)
    assert (outdated.code, plan.exit_status("check")) == ("baseline-outdated", 0)
    assert "observation-mismatch" in (project.root / FILE).read_text().splitlines()[outdated.line - 1]
    assert "baseline-outdated" not in codes(check(project, "Walker.prefab")) + codes(project.plan())


def test_a_listed_unverified_agent_passes_strict(project):
    radar = project.add_script("Radar", "Unity.MLAgents.Sensors.SensorComponent"), ""
    agent = project.add_script("Walker", "Unity.MLAgents.Agent"), "hasUpgradedFromAgentParameters: 1\nMaxStep: 0"
    project.add("Walker.prefab", one_object(behavior(model=project.add_model("continuous.onnx")), agent, radar))
    project.migrate()
    assert check(project, strict=True).exit_status("check") == 1
    record(project)
    assert check(project, strict=True).exit_status("check") == 0


def test_writing_it_changes_no_other_file_and_a_second_time_nothing(project):
    project.add("Old.prefab", one_object((project.add_script("Old", "Unity.MLAgents.Agent"), "maxStep: 5")))
    before = project.snapshot()
    record(project)
    assert {path for path, content in project.snapshot().items() if before.get(path) != content} == {FILE}
    assert record(project).writes == []


@pytest.mark.parametrize("asked", [{"paths": ["Assets/Arena.unity"]}, {"validate": False}, {"to": "4.0.0"}])
def test_only_a_whole_check_can_be_recorded(project, asked):
    with pytest.raises(migrator.MigrateError, match="whole project"):
        record(project, **asked)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"version": 1, "faults": [\n<<<<<<< ours\n=======\n', "merge-conflict"),
        (b'{"version": 3}', "later release"),
        (b"[]", "version"),
        (b'{"version": 1, "faults": [{"path": 3}]}', "entry 1"),
        (b"[" * 100_000, "nested"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_baseline_that_cannot_be_read_stops_the_run_and_can_be_made_anew(project, content, cause):
    project.write(FILE, content)
    with pytest.raises(migrator.MigrateError, match=cause):
        project.plan()
    record(project)
    assert check(project).exit_status("check") == 0


def test_a_baseline_saved_on_windows_works_and_keeps_its_line_endings(project):
    record(project)
    windows = (project.root / FILE).read_bytes().replace(b"\n", b"\r\n")
    project.write(FILE, windows)
    assert record(project).writes == []
    project.write(FILE, b"\xef\xbb\xbf" + windows)
    assert check(project).exit_status("check") == 0


@given(st.dictionaries(st.builds(Fault, st.text(), st.text(), st.text()), st.integers(1, 9), max_size=4))
def test_any_faults_read_back_as_written_one_to_a_line(tmp_path_factory, counts):
    root = tmp_path_factory.mktemp("project")
    (write,) = Baseline(Counter(counts)).writes(Project(root, use_cache=False))
    (root / FILE).write_bytes(write.after)
    assert load_baseline(Project(root, use_cache=False)).counts == counts
    assert [json.loads(line.rstrip(b","))["path"] for line in write.after.split(b"\n")[3:-3]] == [
        fault.path for fault in sorted(counts)
    ]
