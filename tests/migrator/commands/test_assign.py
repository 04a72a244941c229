import json
import shutil

import onnx
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import migrator
from fixtures.make_models import FOLDER
from migrator.commands import migrate, migrate_model
from migrator.pipeline import plan_assignment
from tests.migrator.agents.walkers import SIZE, Walkers, walker
from tests.projects import guid, instance, model_reference

OLD, NEW = model_reference("Old.onnx"), model_reference("New.onnx")
NONE = "{fileID: 0}"
NAME = "m_BehaviorName"


def game(root, installed="2.0.1"):
    project = Walkers(root / "Game", installed)
    project.add_model("continuous.onnx", "Old.onnx")
    project.add_model("continuous_v2.onnx", "New.onnx")
    project.add("Walker.prefab", walker(model=OLD))
    return project


@pytest.fixture
def project(tmp_path):
    return game(tmp_path)


def assign(project, model="New.onnx", path="", *options):
    words = [project.assets / model, project.assets / path, "--behavior", "Walker", "--backend", "cpu", *options]
    return CliRunner().invoke(migrate_model.main, ["assign", *map(str, words)])


def said(result):
    return " ".join(result.output.split())


def models(project):
    """Returns each agent's model by its file's name and its ID there."""
    return {(agent.path[7:], int(agent.file_id)): agent.model and agent.model[7:] for agent in project.check().agents}


def test_the_prefab_and_its_overrides_get_the_model_and_no_other_byte_changes(project):
    scene = instance(7, "Walker.prefab") + instance(8, "Walker.prefab", [(10, "m_Model", OLD), (10, "TeamId", 1)])
    project.add("Arena.unity", scene)
    project.add("Arena.unity", "\ufeff" + project.text("Arena.unity").replace("\n", "\r\n"))
    before = project.snapshot()
    assert assign(project).exit_code == 0
    changed = {path: content for path, content in project.snapshot().items() if content != before[path]}
    expected = {path: before[path].replace(OLD.encode(), NEW.encode()) for path in changed}
    assert (sorted(changed), changed) == (["Assets/Arena.unity", "Assets/Walker.prefab"], expected)


def test_a_second_run_changes_nothing_and_undo_takes_back_the_first(project, tmp_path):
    trained = shutil.copy(FOLDER / "continuous_action_only.onnx", tmp_path / "Old.onnx")
    before = project.snapshot()
    assert assign(project, trained).exit_code == 0
    after = project.snapshot()
    assert sorted(after.keys() - before.keys()) == ["Assets/Old-2.onnx", "Assets/Old-2.onnx.meta"]
    assert after["Assets/Old.onnx"] == before["Assets/Old.onnx"]
    assert (models(project), project.agent().status) == ({("Walker.prefab", 10): "Old-2.onnx"}, "ok")
    assert (assign(project, trained).exit_code, project.snapshot()) == (0, after)
    assert CliRunner().invoke(migrate.main, [str(project.root), "--undo"]).exit_code == 0
    assert project.snapshot() == before


@pytest.mark.parametrize(("installed", "name"), [("1.0.8", "continuous.nn"), ("4.1.0", "continuous.onnx")])
def test_a_model_that_unity_has_not_imported_yet_gets_its_meta(tmp_path, installed, name):
    project = game(tmp_path, installed)
    project.write(f"Assets/Models/{name}", (FOLDER / name).read_bytes())
    assert assign(project, f"Models/{name}").exit_code == 0
    assert (project.agent().model, project.agent().status) == (f"Assets/Models/{name}", "ok")


def test_the_reference_has_the_file_id_that_the_meta_gives(project):
    table = "ScriptedImporter:\n  fileIDToRecycleName:\n    11400000: main obj\n"
    project.add("New.onnx", (FOLDER / "continuous.onnx").read_bytes(), table)
    assign(project)
    assert f"m_Model: {{fileID: 11400000, guid: {guid('New.onnx')}, type: 3}}" in project.text("Walker.prefab")


@pytest.mark.parametrize(
    ("overrides", "code"),
    [
        ([(10, SIZE, 9)], "observation-mismatch"),
        ([(10, SIZE, 9), (10, "m_BehaviorType", 1)], "observation-mismatch"),
        ([(10, SIZE, "many")], "malformed-asset"),
    ],
)
@pytest.mark.parametrize("path", ["", "Walker.prefab"])
def test_nothing_is_written_if_one_instance_would_not_fit(project, overrides, code, path):
    project.add("Arena.unity", instance(7, "Walker.prefab") + instance(8, "Walker.prefab", overrides))
    before, done = project.snapshot(), assign(project, "New.onnx", path)
    assert (done.exit_code, project.snapshot()) == (1, before)
    assert f"error[{code}]" in said(done) and "nothing was written" in said(done)


def test_nothing_is_written_while_a_scene_cannot_be_read(project):
    project.add("Arena.unity", f"{instance(7, 'Walker.prefab')}<<<<<<< HEAD\n=======\n>>>>>>> mate\n")
    before, done = project.snapshot(), assign(project)
    assert (done.exit_code, "merge-conflict" in said(done), project.snapshot()) == (1, True, before)
    project.settings('exclude = ["Assets/Arena.unity"]')
    assert assign(project).exit_code == 0


@pytest.mark.parametrize("model", [OLD, NONE])
def test_a_variant_of_another_behavior_keeps_its_model(project, model):
    project.add("Walker.prefab", walker(model=model))
    project.add("Goalie.prefab", instance(7, "Walker.prefab", [(10, NAME, "Goalie"), (10, SIZE, 3)]))
    project.add("Arena.unity", instance(8, "Goalie.prefab"))
    before, scene = models(project), project.text("Arena.unity")
    assert assign(project, "New.onnx", "Walker.prefab").exit_code == 0
    assert (models(project), project.text("Arena.unity")) == (before | {("Walker.prefab", 10): "New.onnx"}, scene)


def test_an_excluded_variant_of_another_behavior_stops_it(project):
    project.add("Goalie.prefab", instance(7, "Walker.prefab", [(10, NAME, "Goalie")]))
    project.settings('exclude = ["Assets/Goalie.prefab"]')
    before, done = project.snapshot(), assign(project)
    assert (done.exit_code, "held-back" in said(done), project.snapshot()) == (1, True, before)


def test_a_scene_gets_overrides_and_its_prefab_stays(project):
    project.add("Arena.unity", instance(7, "Walker.prefab"))
    assert assign(project, "New.onnx", "Arena.unity").exit_code == 0
    assert models(project) == {("Arena.unity", 7): "New.onnx", ("Walker.prefab", 10): "Old.onnx"}


def test_an_override_outside_the_path_stays_and_is_named(project):
    project.add("Arena.unity", instance(7, "Walker.prefab", [(10, "m_Model", OLD)]))
    done = assign(project, "New.onnx", "Walker.prefab")
    assert (done.exit_code, "model-not-assigned" in said(done)) == (0, True)
    assert models(project) == {("Arena.unity", 7): "Old.onnx", ("Walker.prefab", 10): "New.onnx"}


def test_only_strict_refuses_an_agent_that_can_be_checked_only_in_part(project):
    project.add("Walker.prefab", walker((project.add_script("Radar", "SensorComponent"), ""), model=OLD))
    assert (assign(project, "New.onnx", "", "--strict").exit_code, project.agent().model) == (1, "Assets/Old.onnx")
    assert (assign(project).exit_code, project.agent().model) == (0, "Assets/New.onnx")


def test_a_dry_run_shows_the_change_and_writes_nothing(project):
    before, done = project.snapshot(), assign(project, "New.onnx", "", "--dry-run")
    assert (done.exit_code, f"+  m_Model: {NEW}" in done.stdout, project.snapshot()) == (0, True, before)


def test_a_scene_that_is_saved_meanwhile_stops_it(project):
    plan = plan_assignment(project.assets / "New.onnx", project.root, None, migrator.Options(backends=("cpu",)))
    project.add("Arena.unity", instance(7, "Walker.prefab", [(10, SIZE, 9)]))
    assert [finding.code for finding in migrator.apply(plan).findings] == ["file-changed"]


def test_what_cannot_be_assigned_is_refused_with_the_cause(project, tmp_path):
    onnx.save(
        onnx.load(FOLDER / "continuous.onnx"), tmp_path / "Split.onnx", save_as_external_data=True, size_threshold=0
    )
    shutil.copy(FOLDER / "continuous.onnx", tmp_path / "policy.pt")
    (tmp_path / "Junk.onnx").write_text("junk")
    project.write("Assets/Twin.onnx", (FOLDER / "continuous.onnx").read_bytes())
    project.write("Assets/Twin.onnx.meta", project.text("Old.onnx.meta"))
    before = project.snapshot()
    for model, status, cause in [
        (tmp_path / "Split.onnx", 2, "weights in another file"),
        (tmp_path / "policy.pt", 2, "does not import"),
        ("Twin.onnx", 2, "same GUID"),
        (tmp_path / "Junk.onnx", 1, "model-unreadable"),
        (FOLDER / "continuous_06.bytes", 1, "migrate-model convert"),
    ]:
        done = assign(project, model)
        assert (done.exit_code, cause in said(done), project.snapshot()) == (status, True, before)


def test_a_project_from_before_1_0_must_be_upgraded_first(tmp_path):
    done = assign(game(tmp_path, "0.15.0"))
    assert (done.exit_code, "Upgrade it first" in said(done)) == (2, True)


def test_check_tries_a_model_on_every_agent_of_a_behavior_in_a_project(project):
    def check(*options):
        words = ["check", project.assets / "New.onnx", "--agent", project.root, "--backend", "cpu", *options]
        return CliRunner().invoke(migrate_model.main, list(map(str, words)))

    goalie = instance(8, "Walker.prefab", [(10, NAME, "Goalie"), (10, SIZE, 3)])
    project.add("Arena.unity", instance(7, "Walker.prefab") + goalie)
    before, report = project.snapshot(), json.loads(check("--behavior", "Walker", "--format", "json").stdout)
    assert [(agent["path"], agent["status"]) for agent in report["agents"]] == [
        ("Assets/Arena.unity", "ok"),
        ("Assets/Walker.prefab", "ok"),
    ]
    assert (check("--behavior", "Goalie").exit_code, project.snapshot()) == (1, before)
    assert "Goalie and Walker. Choose one with --behavior" in said(check())


OVERRIDES = st.fixed_dictionaries(
    {}, optional={NAME: st.sampled_from(["Walker", "Goalie"]), "m_Model": st.sampled_from([OLD, NEW, NONE])}
)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 3), OVERRIDES), min_size=1, max_size=4), st.integers(0, 5))
def test_in_any_tree_of_variants_only_the_behavior_gets_the_model(tmp_path_factory, variants, named):
    project, sources = game(tmp_path_factory.mktemp("tree")), [("Walker.prefab", 10)]
    for number, (base, overrides) in enumerate(variants, 1):
        (source, target), instance_id = sources[base % number], 1000 * number
        changes = [(target, *override) for override in overrides.items()]
        project.add(f"Variant{number}.prefab", instance(instance_id, source, changes))
        sources.append((f"Variant{number}.prefab", instance_id ^ target))
    path = sources[named][0] if named < len(sources) else ""
    before = project.check().agents
    assign(project, "New.onnx", path)
    for old, new in zip(before, project.check().agents, strict=True):
        if old.behavior != "Walker":
            assert new.model == old.model
        elif path in ("", old.path[7:]):
            assert new.model == "Assets/New.onnx"
        else:
            assert new.model in (old.model, "Assets/New.onnx")
