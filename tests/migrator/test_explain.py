"""Keeps the codes in the source, their explanations and the docs in step."""

import ast
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import get_args

import pytest

from docs.make_rules_page import PAGE, page
from migrator import pipeline
from migrator.explain import Tag, explain, explanations, rule_names
from migrator.planning.rule import Rule
from migrator.project.settings import Settings, load_settings
from migrator.rules import RULES
from tests.projects import UnityProject

REPOSITORY = Path(__file__).parents[2]
NODES = [node for file in (REPOSITORY / "migrator").rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
CODE = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


def texts_in(nodes):
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_every_finding_in_the_source_is_explained():
    calls = [node for node in NODES if isinstance(node, ast.Call) and node.args]
    makers = [call for call in calls if re.search(r"\b(error|warning|note|severity|Finding)$", ast.unparse(call.func))]
    codes = {text for call in makers for text in texts_in(ast.walk(call.args[0])) if CODE.fullmatch(text)}
    assert "read-only" in codes
    assert codes - explanations().keys() == set()


def test_the_rules_and_their_explanations_are_the_same():
    assert sorted(rule.name for rule in RULES) == rule_names()


def test_every_tag_is_known_and_in_use():
    assert {tag for entry in explanations().values() for tag in entry.tags} == set(get_args(Tag))


def test_under_test_the_product_cannot_use_an_unknown_code(tmp_path, monkeypatch):
    project = UnityProject(tmp_path, "2.0.1")
    monkeypatch.setattr(pipeline, "RULES", [Rule("no-such-rule", project=lambda planner: planner.add_file("A", b""))])
    with pytest.raises(AssertionError, match="no-such-rule"):
        project.plan()


def test_every_explanation_is_of_something_in_the_source():
    assert explanations().keys() - texts_in(NODES) == set()


def test_no_code_is_explained_twice():
    files = (REPOSITORY / "migrator/explain").glob("*.toml")
    counts = Counter(code for file in files for code in tomllib.loads(file.read_text(encoding="utf-8")))
    assert [code for code, times in counts.items() if times > 1] == []


def test_every_explanation_prints():
    for code, entry in explanations().items():
        assert CODE.fullmatch(code)
        assert entry.kind in ("rule", "finding")
        whole = f"{code} ({entry.kind}): {entry.summary} {entry.text} {entry.with_mlagents}"
        assert explain(code).split() == whole.split()


def test_the_promised_rule_names_stay():
    assert {"action-spec", "inference-device", "field-renames", "convert-models"} <= set(rule_names())


def test_the_docs_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python docs/make_rules_page.py"


@pytest.mark.parametrize(
    "example", re.findall(r"(?s)```toml\n(.*?)```", (REPOSITORY / "docs/settings.md").read_text(encoding="utf-8"))
)
def test_the_settings_in_the_docs_load(tmp_path, example):
    (tmp_path / "migrate.toml").write_text(example, encoding="utf-8")
    assert load_settings(tmp_path) != Settings()


def test_what_any_unity_project_can_get_is_explained_without_ml_agents():
    folder = REPOSITORY / "migrator/explain"
    files = (tomllib.loads((folder / f"{name}.toml").read_text("utf-8")) for name in ("files", "renames", "writing"))
    codes = {code for file in files for code in file}
    codes -= {"not-upgraded", "model-not-staged", "held-back", "strict-unverified", "prefab-missing"}
    codes |= {"field-renames", "field-conflict", "override-conflict", "script-unreadable", "lfs-pointer"}
    entries = (explanations()[code] for code in sorted(codes))
    assert [entry.code for entry in entries if re.search("(?i)agent|brain|model", entry.summary + entry.text)] == []
