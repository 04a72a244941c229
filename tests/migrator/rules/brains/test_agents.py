"""Half-migrated projects, and runs that leave out a file or a rule."""

import pytest

from migrator.mlagents.components import (
    BEHAVIOR,
    CAMERA,
    REQUESTER,
)
from migrator.unity.prefabs.hierarchy import nested_id
from tests.migrator.rules.brains.old_projects import (
    AGENT,
    CAMERAS,
    EYE,
    INTERVAL,
    ON_DEMAND,
    OWNER,
    SCRIPT,
    add_brain,
    agent_object,
    brain_reference,
    messages,
    old_agent,
    old_project,
    read,
    upgrade,
)
from tests.projects import (
    HEADER,
    behavior,
    behaviour,
    codes,
    instance,
    stripped,
)

OWN_REQUESTER = (REQUESTER.guid, "DecisionPeriod: 11")


def test_components_that_are_already_there_win(project):
    brain = add_brain(project, "B", resolutions=[(20, 10, 0)])
    project.add("A.prefab", agent_object(old_agent(brain, [f"{{fileID: {EYE}}}"]), behavior(), OWN_REQUESTER))
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, "brain", add_brain(project, "C")), (AGENT, INTERVAL, 2)]))
    plan = upgrade(project)
    assert project.text("S.unity") == HEADER + instance(7, "A.prefab")
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName") == ["Walker"]
    assert read(project, "S.unity", REQUESTER, "DecisionPeriod") == ["11"]
    assert read(project, "S.unity", CAMERA, "m_Width") == []
    notes = " ".join(messages(plan, "leftover-value"))
    assert all(old in notes for old in (brain, brain_reference("C"), f"{INTERVAL}, 4,", f"{INTERVAL}, 2,", str(EYE)))


def test_components_that_a_variant_adds_win_there_only(project):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B"))))
    owner = nested_id(7, OWNER)
    added = (
        stripped(owner, "GameObject", 7, "A.prefab", OWNER)
        + behaviour(5, owner, *behavior())
        + behaviour(6, owner, *OWN_REQUESTER)
    )
    project.add("V.prefab", instance(7, "A.prefab") + added)
    project.add(
        "S.unity",
        instance(64, "V.prefab", [(nested_id(7, AGENT), "brain", add_brain(project, "C"))]) + instance(128, "A.prefab"),
    )
    assert len(messages(upgrade(project), "leftover-value")) == 1
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName") == ["Walker", "B"]
    assert read(project, "S.unity", REQUESTER, "DecisionPeriod") == ["11", "4"]


def test_a_variant_that_the_first_run_could_not_read_does_not_end_with_two(project):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B"))))
    owner = nested_id(7, OWNER)
    variant = instance(7, "A.prefab") + stripped(owner, "GameObject", 7, "A.prefab", OWNER)
    variant += behaviour(5, owner, *behavior())
    project.add("V.prefab", variant + "<<<<<<< ours\n")
    upgrade(project, force=True)
    project.add("V.prefab", variant)
    upgrade(project)
    assert read(project, "V.prefab", BEHAVIOR, "m_BehaviorName") == ["Walker"]
    assert read(project, "V.prefab", REQUESTER, "DecisionPeriod") == ["4"]


def test_a_variant_that_swaps_the_agents_script_keeps_one_of_each(project):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B"))))
    owner = nested_id(7, OWNER)
    added = stripped(owner, "GameObject", 7, "A.prefab", OWNER) + behaviour(
        5, owner, SCRIPT, old_agent(add_brain(project, "C"), interval=2)
    )
    project.add("V.prefab", instance(7, "A.prefab", removed=[AGENT]) + added)
    upgrade(project)
    assert read(project, "V.prefab", BEHAVIOR, "m_BehaviorName") == ["C"]
    assert read(project, "V.prefab", REQUESTER, "DecisionPeriod") == ["2"]


def test_the_second_agent_of_a_game_object_keeps_its_keys(project):
    second = old_agent(add_brain(project, "C"), interval=400)
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B")), (SCRIPT, second)))
    assert "second-agent" in codes(upgrade(project, force=True))
    assert read(project, "A.prefab", BEHAVIOR, "m_BehaviorName") == ["B"]
    assert brain_reference("C") in project.text("A.prefab")
    assert "numberOfActionsBetweenDecisions: 400" in project.text("A.prefab")


def test_a_prefab_is_held_back_by_a_scene_that_cannot_be_written(project):
    project.add("A.prefab", agent_object(old_agent()))
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, "brain", add_brain(project, "B"))]) + "<<<<<<< ours\n")
    plan = project.plan("A.prefab", to="4.0.0")
    assert (plan.writes, "held-back" in codes(plan)) == ([], True)


def layered(root):
    """A prefab, a variant and a scene that each change the brain, the cameras and the interval."""
    project = old_project(root)
    model = project.add_model("continuous.nn")
    first = add_brain(project, "First", f"model: {model}", resolutions=[(20, 10, 0)])
    second = add_brain(project, "Second", observations=3, resolutions=[(30, 15, 1), (40, 25, 0)])
    project.add("A.prefab", agent_object(old_agent(first, [f"{{fileID: {EYE}}}"], on_demand=1)))
    project.add(
        "B.prefab",
        instance(7, "A.prefab", [(AGENT, "brain", second), (AGENT, f"{CAMERAS}.Array.size", 2), (AGENT, ON_DEMAND, 0)]),
    )
    inner = nested_id(7, AGENT)
    project.add(
        "C.unity",
        instance(64, "B.prefab", [(inner, "brain", first), (inner, INTERVAL, 9), (nested_id(7, EYE), "m_Enabled", 0)])
        + instance(128, "B.prefab", [(inner, ON_DEMAND, 1)])
        + instance(256, "A.prefab")
        + behaviour(90, 0, "a" * 32, f"broadcastHub:\n  m_BrainsToControl:\n  - {first}"),
    )
    return project


def outcome(project):
    return (
        read(project, "C.unity", BEHAVIOR, "m_BehaviorName", "m_BehaviorType", "m_InferenceDevice"),
        read(project, "C.unity", CAMERA, "m_Width", "m_RuntimeCameraEnable"),
        read(project, "C.unity", REQUESTER, "DecisionPeriod"),
    )


LAYERED = (
    [("First", "0", "2"), ("Second", "0", "2"), ("First", "0", "2")],
    [("20", "0"), ("30", "1"), ("40", "1"), ("20", "1")],
    ["9"],
)


@pytest.mark.parametrize(
    "late", ["A.prefab", "B.prefab", "C.unity", "A.prefab B.prefab", "A.prefab C.unity", "B.prefab C.unity"]
)
@pytest.mark.parametrize("way", ["merged", "read-only"])
def test_files_that_miss_the_upgrade_end_with_the_same_bytes(tmp_path, late, way):
    undisturbed, project = layered(tmp_path / "a"), layered(tmp_path / "b")
    upgrade(undisturbed)
    assert outcome(undisturbed) == LAYERED
    old = {project.assets / name: (project.assets / name).read_bytes() for name in late.split()}
    for file in old:
        file.chmod(0o444 if way == "read-only" else 0o644)
    upgrade(project, force=True)
    for file, content in old.items():
        file.chmod(0o644)
        file.write_bytes(content)
    assert {found.path for found in project.plan().findings if found.code == "needs-upgrade"} >= {
        f"Assets/{name}" for name in late.split()
    }
    upgrade(project)
    assert project.snapshot() == undisturbed.snapshot()


@pytest.mark.parametrize("first", ["A.prefab", "B.prefab", "C.unity"])
def test_migrating_one_file_first_loses_nothing(tmp_path, first):
    project = layered(tmp_path)
    upgrade(project, first)
    if first == "A.prefab":
        assert outcome(project) == LAYERED
    upgrade(project)
    assert outcome(project) == LAYERED


@pytest.mark.parametrize(("rule", "part"), [("brains", 0), ("cameras", 1), ("decision-interval", 2)])
def test_a_skipped_rule_can_run_later(tmp_path, rule, part):
    project = layered(tmp_path)
    upgrade(project, skip=[rule])
    assert outcome(project) == tuple([] if place == part else values for place, values in enumerate(LAYERED))
    assert "leftover-value" not in codes(upgrade(project))
    assert outcome(project) == LAYERED


def test_a_crlf_copy_gets_the_same_ids(tmp_path):
    plain, windows = layered(tmp_path / "a"), layered(tmp_path / "b")
    paths = ("A.prefab", "B.prefab", "C.unity")
    for path in paths:
        (windows.assets / path).write_bytes(plain.text(path).replace("\n", "\r\n").encode())
    upgrade(plain)
    upgrade(windows)
    assert [windows.text(path) for path in paths] == [plain.text(path).replace("\n", "\r\n") for path in paths]


def test_a_hook_passes_over_a_leftover_override_that_an_upgrade_names(project):
    project.add_json("Packages/manifest.json", {"dependencies": {"com.unity.ml-agents": "2.0.1"}})
    fields = "agentParameters:\n  maxStep: 0\nhasUpgradedFromAgentParameters: 1\nMaxStep: 0"
    project.add("A.prefab", agent_object(fields, behavior()))
    project.add("Bare.prefab", agent_object(fields))
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, "brain", add_brain(project, "C"))]))
    project.add("T.unity", instance(7, "Bare.prefab", [(AGENT, "brain", brain_reference("C"))]))
    assert "leftover-value" not in codes(project.migrate())
    assert read(project, "T.unity", BEHAVIOR, "m_BehaviorName") == ["C"]
    assert codes(project.plan(to="2.0.1")).count("leftover-value") == 1
