"""--strict and `errors` in migrate.toml make some warnings fail the run."""

import pytest

import migrator
from migrator.pipeline import plan_baseline
from tests.migrator.agents.walkers import Walkers, graded, walker
from tests.projects import old_behavior, one_object

CONFLICT = "class Menu\n{\n<<<<<<< HEAD\n    int page = 1;\n=======\n    int page = 2;\n>>>>>>> mate\n}\n"


@pytest.fixture
def project(tmp_path):
    made = Walkers(tmp_path)
    made.add("Walker.prefab", walker(model=made.policy((8,))))
    return made


def status(project, *paths, **options):
    return project.check(*paths, **options).exit_status("check")


def record_baseline(project):
    migrator.apply(plan_baseline(project.root, ["."], migrator.Options(backends=("cpu",))))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_conflict_markers_in_any_script_fail(project, newline):
    project.add("Menu.cs", CONFLICT.replace("\n", newline))
    assert graded(project.check()) == graded(project.check("Menu.cs")) == {"merge-conflict": "error"}


def test_a_script_that_cannot_be_read_fails_only_under_strict(project):
    project.add("Menu.cs", "class Menu { }".encode("utf-16"))
    assert graded(project.check()) == {"script-unreadable": "warning"}
    assert [status(project), status(project, strict=True), status(project, "Menu.cs", strict=True)] == [0, 1, 1]


def test_a_listed_warning_fails_unless_it_is_ignored_or_in_the_baseline(project):
    project.write("requirements.txt", "mlagents==1.0.0\n")
    assert status(project) == 0
    project.settings('errors = ["trainer-version"]')
    assert (status(project), graded(project.check())) == (1, {"trainer-version": "error"})
    project.settings('errors = ["trainer-version"]\nignore = [{ path = "requirements.txt" }]')
    assert status(project) == 0
    project.settings('errors = ["trainer-version", "baseline-outdated"]')
    record_baseline(project)
    assert status(project) == 0
    (project.root / "requirements.txt").unlink()
    assert graded(project.check()) == {"baseline-outdated": "error"}


def test_a_listed_warning_fails_its_agent(project):
    project.add(
        "Walker.prefab", walker((project.add_script("Radar", "SensorComponent"), ""), model=project.policy((8,)))
    )
    project.settings('errors = ["agent-unverified"]')
    assert (project.agent().status, status(project)) == ("failed", 1)


def test_a_note_stays_a_note(project):
    project.write("requirements.txt", "mlagents==0.26.0\n")
    project.settings('errors = ["trainer-version"]')
    assert (status(project), graded(project.check())) == (0, {"trainer-version": "note"})


def test_a_listed_warning_of_the_write_keeps_it_from_starting(project):
    project.add("Old.prefab", one_object(old_behavior()))
    project.write("Temp/UnityLockfile", "")
    project.settings('errors = ["editor-open"]')
    before, applied = project.snapshot(), migrator.apply(project.plan())
    assert (applied.failed, graded(applied), project.snapshot()) == (True, {"editor-open": "error"}, before)


def test_a_mistyped_code_is_refused(project):
    project.settings('errors = ["trainer-verison"]')
    with pytest.raises(migrator.MigrateError, match="Did you mean 'trainer-version'"):
        project.check()
