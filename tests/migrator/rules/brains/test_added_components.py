from migrator.mlagents.components import REQUESTER
from tests.migrator.rules.brains.old_projects import (
    AGENT,
    ON_DEMAND,
    OWNER,
    SCRIPT,
    agent_object,
    old_agent,
    old_project,
    upgrade,
    values_in,
)
from tests.projects import behaviour, game_object, guid, instance, one_object, stripped, transform

OLD_LINKS = "  m_ObjectHideFlags: 1\n  m_PrefabParentObject: {fileID: 0}\n  m_PrefabInternal: {fileID: 100100000}\n"


def old_format_instance(overrides):
    text = instance(7, "A.prefab", overrides).replace("PrefabInstance:", "Prefab:")
    return text.replace("m_SourcePrefab", "m_ParentPrefab").replace("type: 3", "type: 2")


def requester_in(project, path):
    [values] = values_in(project, path, REQUESTER)
    return values.component.document


def test_a_prefab_of_unity_2017_gets_that_editors_header_and_ids(project):
    project.add("A.prefab", agent_object(old_agent()).replace("  m_ObjectHideFlags: 0\n", OLD_LINKS))
    upgrade(project)
    requester = requester_in(project, "A.prefab")
    assert requester.text.startswith(
        f"MonoBehaviour:\n{OLD_LINKS}  m_GameObject: {{fileID: {OWNER}}}\n  m_Enabled: 1\n"
    )
    assert requester.file_id // 10**15 == 114
    assert f"  - component: {{fileID: {requester.file_id}}}\n  m_Name: Agent\n" in project.text("A.prefab")


def test_an_instance_of_unity_2017_gets_a_stripped_game_object(project):
    project.add("A.prefab", agent_object(old_agent(on_demand=1)))
    project.add("S.unity", old_format_instance([(AGENT, ON_DEMAND, 0)]))
    upgrade(project)
    requester = requester_in(project, "S.unity")
    owner = requester.asset.get(requester.reference("m_GameObject").file_id)
    assert requester.file_id < 2**31
    assert owner.is_stripped
    assert owner.fields == {
        "m_PrefabParentObject": {"fileID": str(OWNER), "guid": guid("A.prefab"), "type": "2"},
        "m_PrefabInternal": {"fileID": "7"},
    }
    assert list(requester.fields)[:4] == [
        "m_ObjectHideFlags",
        "m_PrefabParentObject",
        "m_PrefabInternal",
        "m_GameObject",
    ]


def test_a_recent_instance_lists_the_components_that_it_adds(project):
    project.add("A.prefab", one_object())
    added = instance(7, "A.prefab").replace("  m_SourcePrefab", "    m_AddedComponents: []\n  m_SourcePrefab")
    project.add(
        "S.unity", added + stripped(40, "GameObject", 7, "A.prefab", 1) + behaviour(41, 40, SCRIPT, old_agent())
    )
    upgrade(project)
    requester = requester_in(project, "S.unity")
    assert requester.asset.get(7).fields["m_Modification"]["m_AddedComponents"][-1] == {
        "targetCorrespondingSourceObject": {"fileID": "1", "guid": guid("A.prefab"), "type": "3"},
        "insertIndex": "-1",
        "addedObject": {"fileID": str(requester.file_id)},
    }
    assert project.text("S.unity").count(" stripped") == 1


def test_an_id_that_is_taken_is_passed_over(tmp_path):
    free, taken = old_project(tmp_path / "a"), old_project(tmp_path / "b")
    free.add("S.unity", agent_object(old_agent()))
    upgrade(free)
    file_id = requester_in(free, "S.unity").file_id
    taken.add("S.unity", agent_object(old_agent()) + game_object(file_id, []))
    upgrade(taken)
    assert requester_in(taken, "S.unity").file_id != file_id


def test_an_instance_written_out_in_full_is_linked_to_its_prefabs_new_component(project):
    project.add("A.prefab", agent_object(old_agent()))
    links = f"  m_PrefabParentObject: {{fileID: {AGENT}, guid: {guid('A.prefab')}, type: 2}}\n"
    links += "  m_PrefabInternal: {fileID: 7}\n"
    copy = game_object(1, [2, 3]) + "  m_PrefabInternal: {fileID: 7}\n" + transform(2, 1)
    copy += behaviour(3, 1, SCRIPT, old_agent()).replace("  m_ObjectHideFlags: 0\n", links)
    project.add("S.unity", old_format_instance([]) + copy)
    upgrade(project)
    source = requester_in(project, "S.unity").reference("m_PrefabParentObject")
    assert source == (requester_in(project, "A.prefab").file_id, guid("A.prefab"), 2)
