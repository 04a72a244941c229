"""A new release is only rows in the tables. These tests invent one, and change no other code."""

from dataclasses import replace

import pytest

from migrator.mlagents import releases
from migrator.mlagents.components import AGENT, REQUESTER
from migrator.mlagents.layouts import Field
from tests.projects import UnityProject, codes, instance, one_object

TODAY = (
    (AGENT.guid, "agentParameters:\n  maxStep: 0\nhasUpgradedFromAgentParameters: 1\nMaxStep: 500"),
    (REQUESTER.guid, "DecisionPeriod: 7\nDecisionStep: 2\nTakeActionsBetweenDecisions: 1"),
)
FUTURE = (
    (AGENT.guid, "StepLimit: 500\nPatience: 3"),
    (REQUESTER.guid, "Period: 7\nTakeActionsBetweenDecisions: 1\nJitter: 0"),
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    def set_fields(layout, *fields):
        monkeypatch.setitem(vars(layout), "fields", fields)
        monkeypatch.setitem(vars(layout), "by_any_name", {name: known for known in fields for name in known.names})

    monkeypatch.setattr(releases, "RELEASES", (*releases.RELEASES, replace(releases.RELEASES[-1], name="9.0.0")))
    set_fields(
        AGENT,
        replace(AGENT["agentParameters"], removed_in="9.0"),
        replace(AGENT["hasUpgradedFromAgentParameters"], removed_in="9.0", default="1"),
        replace(AGENT["MaxStep"], name="StepLimit", former_names={"maxStep": "0.16", "MaxStep": "9.0"}),
        Field("Patience", "3", since="9.0"),
    )
    set_fields(
        REQUESTER,
        Field("Period", "5", former_names={"DecisionPeriod": "9.0"}),
        replace(REQUESTER["DecisionStep"], removed_in="9.0"),
        REQUESTER["TakeActionsBetweenDecisions"],
        Field("Jitter", since="9.0"),
    )
    project = UnityProject(tmp_path)
    project.add("Walker.prefab", one_object(*TODAY))
    project.add("Arena.unity", instance(5, "Walker.prefab", [(10, "MaxStep", 9), (11, "DecisionPeriod", 4)]))
    return project


def test_renamed_new_and_removed_fields_follow_the_table(project):
    plan = project.migrate("Walker.prefab", "Arena.unity", to="9.0.0")
    assert project.text("Walker.prefab").endswith(one_object(*FUTURE))
    assert project.text("Arena.unity").endswith(instance(5, "Walker.prefab", [(10, "StepLimit", 9), (11, "Period", 4)]))
    assert codes(plan).count("no-successor") == 1
    assert project.plan("Walker.prefab", "Arena.unity", to="9.0.0").writes == []


def test_an_earlier_target_keeps_what_a_later_release_removes(project):
    assert project.plan("Walker.prefab", "Arena.unity", to="4.0.0").writes == []


def test_a_step_limit_from_before_0_14_reaches_its_future_name(project):
    project.add("Walker.prefab", one_object((AGENT.guid, "agentParameters:\n  maxStep: 500")))
    project.add("Arena.unity", instance(5, "Walker.prefab", [(10, "agentParameters.maxStep", 9)]))
    project.migrate("Walker.prefab", to="9.0.0")
    assert project.text("Walker.prefab").endswith(one_object(FUTURE[0]))
    assert "propertyPath: StepLimit\n      value: 9" in project.text("Arena.unity")
