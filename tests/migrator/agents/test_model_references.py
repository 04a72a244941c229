import pytest

import runtime
from migrator.checks import agents as checking
from migrator.mlagents.model_meta import NAMED_ID, NUMBERED_ID, TEXT_ASSET_ID, main_object_ids
from migrator.wording import command_for
from runtime.backends import gpu
from tests.migrator.agents.walkers import NAMED_META, Walkers, graded, message, walker
from tests.projects import FIXTURES, behaviour, instance, model_reference, old_behavior, one_object

NUMBERED_META = "ScriptedImporter:\n  fileIDToRecycleName:\n    11400000: main obj\n    11400002: model data\n"
LEARNING_BRAIN = "8b23992c8eb17439887f5e944bf04a40"


def fixture(name):
    return (FIXTURES / "models" / name).read_bytes()


@pytest.mark.parametrize(
    ("meta", "ids"),
    [
        (NAMED_META, (NAMED_ID,)),
        (NUMBERED_META.replace("\n", "\r\n"), (NUMBERED_ID,)),
        ("ScriptedImporter:\n  fileIDToRecycleName:\n    11400002: Assets/Walker.nn\n", (11400002,)),
        ("ScriptedImporter:\n  internalIDToNameTable:\n  - first:\n      114: -77\n    second: main obj\n", (-77,)),
        ("ScriptedImporter:\n  userData: \n", (NUMBERED_ID, NAMED_ID)),
        ("TextScriptImporter:\n", (TEXT_ASSET_ID,)),
    ],
)
def test_the_meta_gives_the_file_id(meta, ids):
    assert main_object_ids(meta.encode()) == ids


@pytest.mark.parametrize(
    ("meta", "file_id", "severity"),
    [(NUMBERED_META, NUMBERED_ID, None), (NUMBERED_META, NAMED_ID, "error"), (NAMED_META, NUMBERED_ID, "error")],
)
def test_a_reference_is_held_to_the_meta(project, meta, file_id, severity):
    guid = project.add("Policy.onnx", fixture("continuous.onnx"), meta)
    project.add("Walker.prefab", walker(model=f"{{fileID: {file_id}, guid: {guid}, type: 3}}"))
    assert graded(project.agent()).get("model-file-id") == severity


@pytest.mark.parametrize(("behavior_type", "status", "severity"), [(0, "failed", "error"), (1, "no-model", "warning")])
def test_a_missing_model(project, behavior_type, status, severity):
    project.add("Walker.prefab", walker(model=project.add_model("continuous.onnx"), behavior_type=behavior_type))
    (project.assets / "continuous.onnx").unlink()
    assert (project.agent().status, graded(project.agent())) == (status, {"model-missing": severity})
    assert "Assets/continuous.onnx is missing beside its .meta" in message(project.agent(), "model-missing")
    (project.assets / "continuous.onnx.meta").unlink()
    assert "is not in the project" in message(project.agent(), "model-missing")


def test_each_model_runs_once_whatever_refers_to_it(project, monkeypatch):
    script, shared = project.add_script("Switcher", "MonoBehaviour"), project.add_model("continuous.onnx")
    project.add(
        "Walker.prefab",
        walker((script, f"spares:\n- {project.add_model('discrete.nn')}\nnext: {{fileID: 0}}"), model=shared),
    )
    overrides = [(10, "m_Model", shared), (12, "next", project.add_model("hybrid.onnx"))]
    project.add("Arena.unity", instance(7, "Walker.prefab", overrides))
    project.add_model("camera.onnx")
    examined, examine = [], checking.examine
    monkeypatch.setattr(checking, "examine", lambda file, *more: examined.append(file.path) or examine(file, *more))
    plan = project.check()
    assert examined == ["Assets/continuous.onnx", "Assets/discrete.nn", "Assets/hybrid.onnx"]
    assert [model.backends["cpu"].status for model in plan.models] == ["ok"] * 3


def test_a_bytes_file_is_a_model_only_if_it_is_a_graph(project):
    files = {"Level.bytes": b"\nlevel data", "Old.bytes": fixture("continuous_06.bytes")}
    guids = [project.add(name, content, "TextScriptImporter:\n") for name, content in files.items()]
    fields = "files:\n" + "\n".join(f"- {{fileID: 4900000, guid: {guid}, type: 3}}" for guid in guids)
    project.add("Loader.prefab", one_object((project.add_script("Loader", "MonoBehaviour"), fields)))
    plan = project.check()
    assert ([model.path for model in plan.models], graded(plan)["model-too-old"]) == (["Assets/Old.bytes"], "warning")


def test_a_scripts_field_that_lost_its_model(project):
    script = project.add_script("Switcher", "MonoBehaviour")
    project.add("Switch.prefab", one_object((script, f"spare: {model_reference('Gone.onnx')}")))
    _, finding = project.check().findings
    assert (finding.code, finding.line) == ("model-missing", project.line("Switch.prefab", "spare"))


def test_a_model_that_nothing_uses_any_more_cannot_fail_the_run(tmp_path):
    project = Walkers(tmp_path, "4.0.0")
    old = project.add_model("continuous.nn")
    project.add(
        "Brain.asset",
        behaviour(11400000, 0, LEARNING_BRAIN, f"brainParameters:\n  vectorObservationSize: 8\nmodel: {old}"),
    )
    project.add("Walker.prefab", walker(model=project.add_model("continuous.onnx")))
    project.add(
        "Arena.unity", instance(7, "Walker.prefab", [(999, "m_Model", old), (998, "m_Model", model_reference("Gone"))])
    )
    plan = project.check()
    assert (graded(plan)["model-too-old"], plan.exit_status("dry-run")) == ("note", 0)


def test_a_broken_model_is_an_error_only_where_an_agent_loads_it(project):
    project.add("Policy.onnx", b"", NAMED_META)
    project.add("Manual.prefab", walker(model=model_reference("Policy.onnx"), behavior_type=1))
    assert graded(project.check()) == {"model-unreadable": "warning"}
    project.add("Walker.prefab", walker(model=model_reference("Policy.onnx")))
    plan = project.check()
    assert [(one.code, one.severity) for one in plan.findings] == [("model-unreadable", "error")]
    assert [agent.status for agent in plan.agents] == ["unverified", "failed"]


def test_the_agent_backend_follows_each_agents_device(project):
    project.add("Walker.prefab", walker(model=project.add_model("continuous.onnx"), device=3))
    assert list(project.check(backends=("agent",)).models[0].backends) == ["cpu"]


@pytest.mark.parametrize(
    ("source", "name", "is_misnamed"),
    [
        ("continuous.onnx", "Policy.nn", True),
        ("continuous.nn", "Policy.onnx", True),
        ("continuous.onnx", "Policy.bytes", True),
        ("continuous.onnx", "Policy.ONNX", False),
    ],
)
def test_unity_imports_a_model_by_its_suffix(project, source, name, is_misnamed):
    project.add(name, fixture(source), NAMED_META)
    project.add("Walker.prefab", walker(model=model_reference(name)))
    assert graded(project.agent()) == ({"model-misnamed": "error"} if is_misnamed else {})


def test_a_reference_in_a_list_keeps_its_line_in_a_file_that_the_run_would_change(project):
    script = project.add_script("Switcher", "MonoBehaviour")
    gone = model_reference("Gone.onnx")
    spares = f"spares:\n- {gone}\n- {{fileID: 0}}\n- {gone}"
    project.add("Walker.prefab", one_object(old_behavior(), (script, spares)))
    plan = project.check()
    first = project.line("Walker.prefab", gone)
    assert plan.writes
    assert [one.line for one in plan.findings if one.code == "model-missing"] == [first, first + 2]


def helps(plan):
    return {one.code: one.help for one in plan.findings if one.code in ("model-too-old", "tensorflow-ios")}


def test_an_upgrade_never_advises_itself(project):
    graph = project.add("Old.bytes", fixture("continuous_06.bytes"), "TextScriptImporter:\n")
    reference = f"{{fileID: {TEXT_ASSET_ID}, guid: {graph}, type: 3}}"
    brain = f"brainParameters:\n  vectorObservationSize: 8\nmodel: {reference}"
    project.add("Brain.asset", behaviour(11400000, 0, LEARNING_BRAIN, brain))
    project.add("Walker.prefab", walker(model=reference))
    command = f"`{command_for(project.root, '--to', '2.0.1')}`"
    assert [command in help for help in helps(project.check()).values()] == [True, True]
    assert [help[:20] for help in helps(project.check(to="2.0.1")).values()] == ["No agent is assigned"]
    skipped = helps(project.check(to="2.0.1", skip=("convert-models",)))
    assert ["`migrate-model convert" in help for help in skipped.values()] == [True, True]


def test_a_graph_in_a_text_asset_field_has_to_be_assigned_by_hand(project):
    graph = project.add("Old.bytes", fixture("continuous_06.bytes"), "TextScriptImporter:\n")
    fields = f"graph: {{fileID: {TEXT_ASSET_ID}, guid: {graph}, type: 3}}"
    project.add("Loader.prefab", one_object((project.add_script("Loader", "MonoBehaviour"), fields)))
    assert ["Make the field a ModelAsset" in help for help in helps(project.check()).values()] == [True, True]


def test_an_agent_whose_own_backend_did_not_run_is_unverified(project, monkeypatch):
    def refuse(*_):
        raise runtime.BackendUnavailableError("there is no adapter")

    monkeypatch.setattr(gpu, "create", refuse)
    model = project.add_model("continuous.onnx")
    project.add("OnCpu.prefab", walker(model=model, device=3))
    project.add("OnGpu.prefab", walker(model=model, device=1))
    assert [agent.status for agent in project.check(backends=("agent",)).agents] == ["ok", "unverified"]


@pytest.mark.parametrize(
    ("size", "statuses"), [(-1, ["ok", "ok", "ok"]), (1, ["failed", "failed", "ok"]), (4, ["failed"] * 3)]
)
def test_import_settings_that_fix_the_batch(tmp_path, size, statuses):
    project = Walkers(tmp_path, "4.0.0")
    meta = f"{NAMED_META}  dynamicDimConfigs:\n  - name: batch\n    size: {size}\n"
    project.add("Policy.onnx", fixture("continuous.onnx"), meta)
    project.add("Walker.prefab", walker(model=model_reference("Policy.onnx")))
    project.add("Arena.unity", instance(7, "Walker.prefab") + instance(8, "Walker.prefab"))
    assert [agent.status for agent in project.check().agents] == statuses
