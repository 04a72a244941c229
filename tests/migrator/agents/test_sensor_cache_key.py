"""Agents that are alike are put together once, and children without sensors are passed over. Neither may show."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrator import Options
from migrator.agents import assembly
from migrator.agents.assembly import Assembler
from migrator.agents.sensor_cache_key import SensorCacheKey
from migrator.project.context import open_project
from migrator.unity.prefabs.component_search import ComponentSearch
from migrator.unity.prefabs.hierarchy import nested_id
from tests.migrator.agents.walkers import SIZE, Walkers, child, rays, sensors, walker
from tests.projects import behaviour, instance, stripped

# Each source, with the IDs that it gives its root and the walker's objects.
SOURCES = {
    "Walker.prefab": (1, lambda file_id: file_id),
    "Area.prefab": (1, lambda file_id: nested_id(4096, file_id)),
    "Variant.prefab": (nested_id(8192, 1), lambda file_id: nested_id(8192, nested_id(4096, file_id))),
}
OVERRIDES = [
    (1, "m_Name", "Runner"),
    (1, "m_IsActive", 0),
    (2, "m_LocalPosition.x", 3),
    (10, "TeamId", 1),
    (10, "m_BehaviorName", "Other"),
    (10, "m_BehaviorType", "many"),
    (10, SIZE, 9),
    (30, "m_IsActive", 0),
]
ADDITIONS = ["", "", "", "component", "child", "plain child", "Eyes.prefab", "Hat.prefab", "Gone.prefab", "removal"]
placed = st.tuples(
    st.sampled_from(list(SOURCES)),
    st.sampled_from(["One", "Two"]),
    st.lists(st.sampled_from(OVERRIDES), max_size=2, unique=True),
    st.sampled_from(ADDITIONS),
)


def add_sources(project):
    project.add("Walker.prefab", walker() + child(20, 2) + child(30, 21, rays()) + child(40, 2) + child(50, 41))
    project.add("Area.prefab", child(1, 0) + instance(4096, "Walker.prefab", parent=2))
    project.add("Variant.prefab", instance(8192, "Area.prefab"))
    project.add("Lens.prefab", child(1, 0, rays("Lens")))
    project.add("Eyes.prefab", child(1, 0) + instance(64, "Lens.prefab", parent=2))
    project.add("Hat.prefab", child(1, 0))


def instance_text(number, source, name, overrides, addition):
    own, (root, id_of) = (number + 1) << 20, SOURCES[source]
    overrides = [(root, "m_Name", name), *((id_of(target), path, value) for target, path, value in overrides)]
    text = instance(own, source, overrides, removed=[id_of(32)] * (addition == "removal"))
    mount, first = stripped(own + 100_001, "Transform", own, source, id_of(51)), own + 200_000
    if addition == "component":
        return text + stripped(first, "GameObject", own, source, id_of(50)) + behaviour(first + 1, first, *rays("New"))
    if addition.endswith("child"):
        return text + mount + child(first, own + 100_001, *[rays("New")] * (addition == "child"))
    return text + mount + instance(first, addition, parent=own + 100_001) if addition.endswith(".prefab") else text


@settings(max_examples=60)
@given(st.lists(st.tuples(placed, st.integers(1, 3)), min_size=1, max_size=4))
def test_each_agent_is_as_if_it_were_put_together_alone(tmp_path_factory, groups):
    project = Walkers(tmp_path_factory.mktemp("project"))
    add_sources(project)
    instances = [
        (source, f"{name}{copy}", overrides, addition)
        for (source, name, overrides, addition), count in groups
        for copy in range(count)
    ]
    project.add("Arena.unity", "".join(instance_text(number, *one) for number, one in enumerate(instances)))
    quickly = project.check("Arena.unity")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SensorCacheKey, "of_parts", lambda *_: (object(), set()))
        patch.setattr(ComponentSearch, "_may_have_more", lambda *_: True)
        plainly = project.check("Arena.unity")
    assert len(plainly.agents) == len(instances)
    assert (quickly.agents, quickly.findings) == (plainly.agents, plainly.findings)


@pytest.mark.parametrize("source", ["Area.prefab", "Variant.prefab"])
def test_areas_that_differ_only_in_name_and_place_are_put_together_once(project, monkeypatch, source):
    add_sources(project)
    places = ([(2, "m_LocalPosition.x", number)] for number in range(5))
    project.add("Arena.unity", "".join(instance_text(n, source, f"Area{n}", at, "") for n, at in enumerate(places)))
    assembled, parts = [], assembly.Parts
    monkeypatch.setattr(assembly, "Parts", lambda *words: assembled.append(words) or parts(*words))
    agents = project.check("Arena.unity").agents
    assert len(assembled) == 1
    assert [(agent.name, len(sensors(agent))) for agent in agents] == [("Agent", 2)] * 5
    assert len({(agent.line, agent.file_id) for agent in agents}) == 5


def test_an_area_is_active_by_its_own_parents_and_not_by_those_of_one_like_it(project):
    project.add("Walker.prefab", walker())
    project.add("Area.prefab", child(1, 0) + instance(4096, "Walker.prefab", parent=2))
    for active, expected in ((0, [True, False]), (1, [True, True])):
        scene = child(60, 0, active=active) + instance(7, "Area.prefab") + instance(8, "Area.prefab", parent=61)
        project.add("Arena.unity", scene)
        assembler = Assembler(open_project(project.root, ["Assets"], Options()))
        assert [agent.is_active for agent in assembler.agents_in("Assets/Arena.unity")] == expected
