import os
from pathlib import Path

import pytest
from click.testing import CliRunner

import migrator
from migrator.commands.migrate import main
from migrator.csharp.classes import Scripts
from migrator.project.selection import as_listed, paths_by_project, select
from migrator.unity.files import project_files as project_module
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from tests.projects import UnityProject, behavior, codes, guid, instance, old_behavior, one_object


@pytest.fixture
def project(tmp_path):
    project = UnityProject(tmp_path / "games" / "One", "2.0.1")
    project.add_script("Animal")
    project.add(
        "Base.prefab",
        one_object(behavior(model=project.add_model("continuous.onnx")), (project.add_script("Dog", "Animal"), "")),
    )
    project.add("Variant.prefab", instance(7, "Base.prefab"))
    project.add("Levels/Level.unity", instance(7, "Variant.prefab"))
    project.add("Other.prefab", one_object(old_behavior()))
    return project


def selected(project, *paths):
    files = Project(project.root, use_cache=False)
    selection = select(files, Scripts(PlannedFiles(files)), list(paths), files.assets)
    return [
        {path.rpartition("/")[2].partition(".")[0] for path in part}
        for part in (selection.rewritten, selection.checked)
    ]


@pytest.mark.parametrize(
    ("path", "rewritten", "checked"),
    [
        ("Assets/Levels", {"Level"}, {"Level"}),
        ("Assets/Variant.prefab", {"Variant"}, {"Variant", "Level"}),
        ("Assets/continuous.onnx", set(), {"Base", "Variant", "Level"}),
        ("Assets/continuous.onnx.meta", set(), {"Base", "Variant", "Level"}),
        ("Assets/Animal.cs", set(), {"Base", "Variant", "Level"}),
        ("Packages/manifest.json", set(), {"Base", "Variant", "Level", "Other"}),
    ],
)
def test_whatever_depends_on_a_named_file_is_checked(project, path, rewritten, checked):
    assert selected(project, path) == [rewritten, checked]


def test_a_changed_guid_rechecks_what_used_the_old_one(project):
    (project.assets / "continuous.onnx.meta").write_text(f"guid: {guid('other')}\n")
    assert selected(project, "Assets/continuous.onnx.meta")[1] == {"Base", "Variant", "Level"}


def test_projects_are_found_above_and_below_a_path(project, tmp_path):
    second = UnityProject(tmp_path / "games" / "Two")
    project.add("Art/Assets/Rock.prefab", one_object())
    assert paths_by_project([tmp_path]) == {
        project.root.resolve(): [".", "../.."],
        second.root.resolve(): [".", "../.."],
    }
    assert paths_by_project([project.assets / "Art/Assets"]) == {project.root.resolve(): ["Assets/Art/Assets"]}
    with pytest.raises(migrator.MigrateError, match="2 Unity projects"):
        migrator.plan(tmp_path)


def test_a_repositorys_own_assets_folder_hides_no_project(project, tmp_path):
    (tmp_path / "Assets").mkdir()
    for path in (tmp_path, tmp_path / "games"):
        assert {root: inside[0] for root, inside in paths_by_project([path]).items()} == {project.root.resolve(): "."}


def test_a_path_takes_the_spelling_that_its_folders_list(project):
    project.add("Levels/Cafe\u0301.unity", one_object())
    assert as_listed(project.root, Path("assets/levels/caf\xe9.unity")) == "Assets/Levels/Cafe\u0301.unity"


def test_a_path_outside_any_project_is_refused(tmp_path):
    (tmp_path / "stray.onnx").touch()
    for name, cause in (("stray.onnx", "no Unity project"), ("absent", "no such file")):
        with pytest.raises(migrator.MigrateError, match=cause):
            paths_by_project([tmp_path / name])
    assert paths_by_project([tmp_path / "stray.onnx"], ignore_strays=True) == {}


@pytest.fixture
def index_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(project_module, "_SETTLING_NS", -(10**9))
    return tmp_path / "cache" / "index"


def indexed_guid(project):
    files = Project(project.root)
    found = files.guid_of("Assets/Base.prefab")
    files.save_index()
    return found


def test_the_index_spares_reading_a_file_again(project, index_folder, monkeypatch):
    indexed_guid(project)
    monkeypatch.delattr(Project, "read")
    assert indexed_guid(project) == guid("Base.prefab")


def test_a_changed_file_is_read_again(project, index_folder):
    indexed_guid(project)
    meta = project.assets / "Base.prefab.meta"
    meta.write_text(meta.read_text().replace(guid("Base.prefab"), guid("new")))
    os.utime(meta, (1, 1))
    assert indexed_guid(project) == guid("new")


@pytest.mark.parametrize(
    "damage",
    [lambda text: text[:-9], lambda text: b"", lambda text: text.replace(guid("Base.prefab").encode(), b"0" * 32)],
)
def test_a_damaged_index_counts_as_empty(project, index_folder, damage):
    indexed_guid(project)
    (entry,) = index_folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert indexed_guid(project) == guid("Base.prefab")


def test_a_cache_that_cannot_be_written_changes_nothing(project, index_folder):
    index_folder.parent.write_text("a file where the folder should be")
    assert indexed_guid(project) == guid("Base.prefab")


def test_no_cache_writes_none(project, index_folder):
    project.plan(use_cache=False, validate=True, backends=("cpu",))
    assert not index_folder.parent.exists()


def test_an_upgrade_names_the_assets_that_it_leaves_out(project):
    project.add("../Packages/tools/Helper.prefab", one_object(old_behavior()))
    left = [
        [one.path for one in project.plan(path, to="2.0.1").findings if one.code == "not-upgraded"]
        for path in ("", "..")
    ]
    assert left == [["Packages/tools/Helper.prefab"], []]


@pytest.mark.parametrize("to", ["2.0.1", "4.1.0"])
def test_an_asset_in_a_package_is_named_only_until_it_is_upgraded(project, to):
    project.add("../Packages/tools/Helper.prefab", one_object(old_behavior()))
    migrator.apply(project.plan("", to=to))
    assert "not-upgraded" in codes(project.plan("", to=to))
    migrator.apply(project.plan("..", to=to))
    assert "not-upgraded" not in codes(project.plan("", to=to))


def test_a_project_that_needs_a_target_stops_the_run_before_any_project_is_written(project, tmp_path):
    UnityProject(tmp_path / "games" / "Two", "0.15.1").add("Old.prefab", one_object(old_behavior()))
    before = project.snapshot()
    result = CliRunner().invoke(main, [str(tmp_path / "games"), "--no-validate"])
    assert (result.exit_code, project.snapshot()) == (2, before)
    assert "--to" in result.output
