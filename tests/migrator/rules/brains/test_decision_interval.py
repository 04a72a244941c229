import pytest

from migrator.mlagents.components import (
    REQUESTER,
)
from migrator.unity.prefabs.hierarchy import nested_id
from tests.migrator.rules.brains.old_projects import AGENT, INTERVAL, ON_DEMAND, agent_object, old_agent, read, upgrade
from tests.projects import (
    codes,
    instance,
)


def periods(project, path):
    return read(project, path, REQUESTER, "DecisionPeriod")


@pytest.mark.parametrize(
    ("interval", "on_demand", "expected"), [(7, 0, ["7"]), (0, 0, ["1"]), (400, 0, ["400"]), (7, 1, [])]
)
def test_the_period_is_the_old_interval(project, interval, on_demand, expected):
    project.add("A.prefab", agent_object(old_agent(interval=interval, on_demand=on_demand)))
    upgrade(project)
    assert periods(project, "A.prefab") == expected


@pytest.mark.parametrize(
    ("on_demand", "overrides", "expected"),
    [
        (0, {INTERVAL: 9}, ["9"]),
        (0, {ON_DEMAND: 1}, []),
        (1, {ON_DEMAND: 0}, ["4"]),
        (1, {ON_DEMAND: 0, INTERVAL: 2}, ["2"]),
        (1, {INTERVAL: 2}, []),
    ],
)
def test_an_instance_keeps_its_own_way_of_deciding(project, on_demand, overrides, expected):
    project.add("A.prefab", agent_object(old_agent(on_demand=on_demand)))
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, *pair) for pair in overrides.items()]))
    upgrade(project)
    assert periods(project, "S.unity") == expected


def test_an_override_that_equals_the_prefab_stays_an_override(project):
    project.add("A.prefab", agent_object(old_agent(interval=10)))
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, INTERVAL, 10)]) + instance(64, "A.prefab"))
    upgrade(project)
    project.add("A.prefab", agent_object(old_agent(interval=4)))
    upgrade(project)
    assert periods(project, "S.unity") == ["10", "4"]


def test_a_scene_overrides_the_requester_that_its_variant_gains(project):
    project.add("A.prefab", agent_object(old_agent(on_demand=1)))
    project.add("V.prefab", instance(7, "A.prefab", [(AGENT, ON_DEMAND, 0)]))
    project.add("S.unity", instance(64, "V.prefab", [(nested_id(7, AGENT), INTERVAL, 9)]))
    upgrade(project)
    assert [periods(project, path) for path in ("A.prefab", "V.prefab", "S.unity")] == [[], ["4"], ["9"]]


def test_an_interval_that_is_no_number_leaves_the_file_alone(project):
    project.add("A.prefab", agent_object(old_agent(interval="often")))
    plan = project.plan(to="4.0.0")
    assert (plan.is_blocked, "malformed-asset" in codes(plan)) == (True, True)
    assert "Assets/A.prefab" not in [write.path for write in plan.writes]
