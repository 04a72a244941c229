import re

from tests.migrator.games import UPGRADE, migrate, old_game

SUFFIX = re.compile(r"\.(cs|unity|prefab|asset|nn)(?=(\.meta)?$)")


def test_a_project_with_upper_case_suffixes_gets_the_same_upgrade(tmp_path):
    plain, loud = old_game(tmp_path / "Plain"), old_game(tmp_path / "Loud")
    for file in list(loud.assets.rglob("*.*")):
        file.rename(file.with_name(SUFFIX.sub(lambda found: found[0].upper(), file.name)))
    assert (loud.assets / "RollerAgent.CS").exists()
    assert migrate(loud, *UPGRADE).exit_code == migrate(plain, *UPGRADE).exit_code == 0

    def upgraded(project):
        files = project.snapshot()
        del files["migrate-record.json"]
        return {path.lower(): content.lower() for path, content in files.items()}

    assert upgraded(loud) == upgraded(plain)
    assert migrate(loud, *UPGRADE, "--check").exit_code == migrate(plain, *UPGRADE, "--check").exit_code
