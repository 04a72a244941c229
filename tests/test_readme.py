"""The README shows what the sample's upgrade really prints and changes."""

import re
import shutil

from click.testing import CliRunner

from migrator.commands.migrate import main
from tests.projects import FIXTURES

README = (FIXTURES.parent / "README.md").read_text(encoding="utf-8")


def test_the_output_and_the_diffs_are_real(tmp_path, monkeypatch):
    sample = FIXTURES / "projects/Rollers"
    shutil.copytree(sample, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    assert f"```text\n{CliRunner().invoke(main, ['demo', '--to', 'latest']).stdout}```" in README
    for name, diff in zip(
        ("Roller.prefab", "RollerAgent.cs"), re.findall(r"(?s)```diff\n(.*?)```", README), strict=True
    ):
        for folder, left_out in ((sample, "+"), (tmp_path / "demo", "-")):
            lines = "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != left_out)
            assert lines in (folder / "Assets" / name).read_text()
