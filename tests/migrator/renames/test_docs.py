"""The page about renames shows what migrate really accepts and prints."""

import re

from migrator.project.settings import load_settings
from tests.migrator.games import migrate
from tests.projects import FIXTURES

PAGE = (FIXTURES.parent / "docs/renames.md").read_text(encoding="utf-8")


def test_the_settings_load(project):
    project.settings("\n".join(re.findall(r"(?s)```toml\n(.*?)```", PAGE)))
    settings = load_settings(project.root)
    assert (list(settings.renames), len(settings.replacements)) == (["Loot", "Shop.Price"], 2)


def test_the_note_is_real(project):
    project.add("Loot.cs", 'class Loot { [FormerlySerializedAs("gold")] public int coins; }')
    assert re.search("note.*", migrate(project, "--former-names").stdout)[0] in PAGE
