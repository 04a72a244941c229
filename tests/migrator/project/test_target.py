import pytest

import migrator
from migrator.mlagents.components import VECTOR
from tests.projects import UnityProject, behavior, codes, old_behavior, one_object

PACKAGE = "com.unity.ml-agents"


@pytest.mark.parametrize(
    ("installed", "target", "judged", "is_preview"),
    [
        ("0.15.1-preview", "1.8.0-preview", "0.15.1", True),
        ("1.0.8", "1.0.8", "1.0.8", False),
        ("1.7.2-preview", "1.8.0-preview", "1.7.2-preview", False),
        ("1.9.1-preview", "1.9.1-preview", "1.9.1-preview", False),
        ("4.0.0", "4.0.0", "4.0.0", False),
    ],
)
def test_without_a_target_the_installed_release_decides(tmp_path, installed, target, judged, is_preview):
    plan = UnityProject(tmp_path, installed).plan()
    assert (plan.target, plan.judged_against, plan.is_preview) == (target, judged, is_preview)


@pytest.mark.parametrize(
    ("component", "target", "is_preview"),
    [
        (old_behavior(), "1.8.0-preview", True),
        (behavior(), "1.8.0-preview", False),
        ((VECTOR.guid, "m_ObservationSize: 1"), "2.0.0-exp.1", False),
        ((VECTOR.guid, "m_ObservationStacks: 1"), "2.1.0-exp.1", False),
    ],
)
def test_where_the_release_cannot_be_told_the_assets_decide(tmp_path, component, target, is_preview):
    project = UnityProject(tmp_path, "file:../../elsewhere")
    project.add("A.prefab", one_object(component))
    plan = project.plan()
    assert (plan.installed, plan.target, plan.is_preview) == (None, target, is_preview)


def test_a_preview_cannot_be_written(tmp_path):
    project = UnityProject(tmp_path, "0.15.1")
    project.add("A.prefab", one_object(old_behavior()))
    with pytest.raises(migrator.MigrateError, match="--to"):
        migrator.apply(project.plan())


@pytest.mark.parametrize(
    ("chosen", "target", "is_noted"),
    [
        ("1.8", "1.8.0-preview", False),
        ("2.2.1", "2.2.1-exp.1", False),
        ("2.2", "2.2.1-exp.1", False),
        ("2.0.0-exp", "2.0.0-exp.1", False),
        ("3.0.0-exp", "3.0.0-exp.1", False),
        ("1.8.0-exp", "1.8.0-preview", False),
        ("1.0.2-preview", "1.0.2-preview", False),
        ("3.0.0", "3.0.0", False),
    ],
)
def test_a_target_needs_no_suffix_and_an_unlisted_one_takes_the_release_before(tmp_path, chosen, target, is_noted):
    plan = UnityProject(tmp_path, "0.15.1-preview").plan(to=chosen)
    assert (plan.target, "unlisted-release" in codes(plan)) == (target, is_noted)


@pytest.mark.parametrize(
    "options", [{"to": "0.15.1"}, {"to": "newest"}, {"saved_with": "old"}, {"skip": ("action-specs",)}]
)
def test_a_bad_option_is_refused(tmp_path, options):
    with pytest.raises(migrator.MigrateError):
        UnityProject(tmp_path).plan(**options)


def lock(version, source, **dependencies):
    return {
        "Packages/packages-lock.json": {
            "dependencies": {PACKAGE: {"version": version, "source": source, "dependencies": dependencies}}
        }
    }


@pytest.mark.parametrize(
    ("wanted", "files", "installed"),
    [
        ("2.0.1", {"Packages/copy/package.json": {"name": PACKAGE, "version": "3.0.0"}}, "3.0.0"),
        ("2.0.0", lock("2.0.1", "registry"), "2.0.1"),
        ("3.0.0", lock("2.0.1", "registry"), "3.0.0"),
        ("file:../../sdk", {"../sdk/package.json": {"name": PACKAGE, "version": "1.9.1-preview"}}, "1.9.1-preview"),
        ("file:C:\\src\\ml-agents-release_3\\com.unity.ml-agents", {}, "1.1.0-preview"),
        (f"file:{'x' * 300}/ml-agents-release_3", {}, "1.1.0-preview"),
        ("file:/src/ml-agents-0.15.1/com.unity.ml-agents", {}, "0.15.1"),
        (
            "file:../../gone",
            lock("file:../../gone", "local", **{"com.unity.barracuda": "2.3.1-preview"}),
            "2.2.1-exp.1",
        ),
        (f"git+https://example.com/ml-agents.git?path={PACKAGE}#release_22", {}, "3.0.0"),
        (f"https://example.com/ml-agents.git?path={PACKAGE}#develop", {}, None),
    ],
    ids=[
        "embedded",
        "lock",
        "stale lock",
        "folder",
        "folder's tag",
        "impossible folder",
        "folder's version",
        "engine",
        "git tag",
        "git branch",
    ],
)
def test_each_way_to_declare_the_release(tmp_path, wanted, files, installed):
    project = UnityProject(tmp_path / "Game", wanted)
    for path, value in files.items():
        project.add_json(path, value)
    assert project.plan().installed == installed


@pytest.mark.parametrize(
    ("constant", "installed"),
    [('k_KApiVersion = "API-10"', "0.10.0"), ('k_PackageVersion = "1.0.2-preview"', "1.0.2-preview")],
)
def test_a_vendored_copy_names_its_release(tmp_path, constant, installed):
    project = UnityProject(tmp_path)
    project.add("SDK/Academy.cs", f"namespace MLAgents {{ class Academy {{ const string {constant}; }} }}")
    assert project.plan().installed == installed


def test_a_broken_manifest_is_a_finding(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    (tmp_path / "Packages/manifest.json").write_text('{\n"dependencies": ')
    (finding,) = project.plan().findings
    assert (finding.path, finding.line) == ("Packages/manifest.json", 2)


def test_a_manifest_in_conflict_is_named_as_such(tmp_path):
    project = UnityProject(tmp_path, "2.0.1")
    (tmp_path / "Packages/manifest.json").write_text("{\n<<<<<<< ours\n}\n")
    plan = project.plan()
    assert [(one.code, one.line) for one in plan.findings] == [("merge-conflict", 2)]
    assert "cannot be read" in plan.installed_evidence


@pytest.mark.parametrize(("folder", "written"), [("Local", ["Local/Assets/A.prefab"]), ("../Local", [])])
def test_a_local_package_is_rewritten_only_inside_the_project(tmp_path, folder, written):
    project = UnityProject(tmp_path / "Game")
    UnityProject(project.root / folder).add("A.prefab", one_object(old_behavior()))
    project.add_json("Packages/manifest.json", {"dependencies": {PACKAGE: "2.0.1", "dogs": f"file:../{folder}"}})
    assert [write.path for write in project.plan("..").writes] == written


def test_a_local_package_is_read_by_its_absolute_path(tmp_path):
    library, project = UnityProject(tmp_path / "Library"), UnityProject(tmp_path / "Game")
    script = library.add_script("Dog")
    project.add_json("Packages/manifest.json", {"dependencies": {PACKAGE: "2.0.1", "dogs": f"file:{library.assets}"}})
    project.add("A.prefab", one_object((script, "maxStep: 70")))
    assert not project.migrate().findings
    assert "MaxStep: 70" in project.text("A.prefab")


@pytest.mark.parametrize("version", ["2.0.7", "2.2.0", "3.1.0", "4.0.4", "2.0.1-preview"])
def test_a_version_between_two_releases_is_never_written(tmp_path, version):
    project = UnityProject(tmp_path, "1.0.8")
    with pytest.raises(migrator.MigrateError, match=f"There is no ML-Agents {version}. The nearest releases are"):
        project.plan(to=version)
    project.write("migrate.toml", f'to = "{version}"')
    assert "unlisted-release" in codes(project.plan())


def test_the_hook_and_the_gate_agree_where_the_assets_show_1_7(tmp_path):
    project = UnityProject(tmp_path, "file:../../com.unity.ml-agents")
    project.add("Walker.prefab", one_object(behavior(device=0)))
    project.migrate("Walker.prefab")
    assert "m_InferenceDevice: 2" in project.text("Walker.prefab")
    assert project.plan().writes == []
