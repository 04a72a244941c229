import pytest

from migrator.mlagents.model_meta import NAMED_ID, NUMBERED_ID
from tests.migrator.agents.walkers import Walkers, graded, walker
from tests.projects import FIXTURES, instance, one_object

TABLE = "ScriptedImporter:\n  fileIDToRecycleName:\n    11400000: main obj\n    11400002: model data\n  userData: \n"
EMPTIED = "ScriptedImporter:\n  internalIDToNameTable: []\n  userData: \n"


def linked(tmp_path, meta, file_id, installed="2.0.1", model="continuous.onnx"):
    project = Walkers(tmp_path, installed)
    guid = project.add(model, (FIXTURES / "models" / model).read_bytes(), meta)
    link = f"{{fileID: {file_id}, guid: {guid}, type: 3}}"
    project.add("Walker.prefab", walker(model=link))
    project.add("Arena.unity", instance(7, "Walker.prefab", [(10, "m_Model", link)]))
    project.add("Switch.prefab", one_object((project.add_script("Switch", "MonoBehaviour"), f"spare: {link}")))
    return project


def has_only(project, file_id):
    return all(
        f"{{fileID: {file_id}," in project.text(path) for path in ("Walker.prefab", "Arena.unity", "Switch.prefab")
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_name_table_and_its_references_move_together(tmp_path, line_end):
    project = linked(tmp_path, TABLE.replace("\n", line_end), NUMBERED_ID)
    project.migrate(to="4.1.0")
    assert project.text("continuous.onnx.meta").endswith(EMPTIED.replace("\n", line_end))
    assert has_only(project, NAMED_ID)
    assert "model-file-id" not in graded(project.check())


def test_a_name_table_stays_while_the_engine_does(tmp_path):
    project = linked(tmp_path, TABLE, NUMBERED_ID)
    project.migrate(to="2.0.2")
    assert project.text("continuous.onnx.meta").endswith(TABLE)
    assert has_only(project, NUMBERED_ID)


@pytest.mark.parametrize("meta", [TABLE, EMPTIED])
def test_a_link_that_the_new_engine_breaks_fails_the_check_until_an_upgrade(tmp_path, meta):
    project = linked(tmp_path, meta, NUMBERED_ID, "4.1.0")
    assert graded(project.check())["model-file-id"] == "error"
    assert "model-file-id" not in graded(project.check(to="4.1.0"))


def test_an_id_made_from_the_models_path_is_repaired(tmp_path):
    importer = "  script: {fileID: 11500000, guid: 83221ad3db87f4b3b91b041047cb2bc5, type: 3}\n"
    project = linked(tmp_path, EMPTIED + importer, 6131602950383612938, model="continuous.nn")
    project.migrate(to="2.0.1")
    assert has_only(project, NAMED_ID)
