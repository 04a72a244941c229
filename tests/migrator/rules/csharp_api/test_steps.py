"""Runs the cases in `cases/`, and checks that they cover every step and every renamed name."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrator.mlagents.api import api_changes
from migrator.rules.csharp_api import steps
from migrator.rules.csharp_api.steps import STEPS
from tests.migrator.rules.csharp_api.step_cases import CASES, as_diff
from tests.migrator.rules.csharp_api.upgrading import flagged, squeezed, upgraded

NAMES = [step.name for step in STEPS]
RENAMES = [change for change in api_changes() if change.becomes]


def findings_on_scripts(project, plan):
    findings = [finding for finding in plan.findings if finding.path.endswith(".cs")]
    return [f"{code}: {line}" for code, line in flagged(project, findings)]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_upgrade_gives_exactly_this_script(tmp_path, case):
    project = case.project(tmp_path)
    plan = project.migrate(to=case.to, lines_as_planned=True)
    after = project.text(case.path)
    if after != case.after:
        pytest.fail(f"The upgrade gave this instead:\n{as_diff(case.before, after)}", pytrace=False)
    assert findings_on_scripts(project, plan) == list(case.findings)
    assert project.plan(to=case.to).writes == [], "a second upgrade must change nothing"
    assert findings_on_scripts(project, project.plan()) == list(case.findings), "a later check must say the same"
    project.write(f"Assets/{case.path}", case.before)
    project.migrate(to=case.to)
    assert project.text(case.path) == case.after, "a script from an older branch must get the same"


@pytest.mark.parametrize("case", [case for case in CASES if not case.is_look_alike], ids=str)
def test_a_script_from_windows_keeps_its_line_ends_and_its_byte_order_mark(tmp_path, case):
    before, after = ("\ufeff" + text.replace("\n", "\r\n") for text in (case.before, case.after))
    assert case.upgraded(tmp_path, before) == after


@settings(max_examples=15)
@given(st.sampled_from(CASES), st.sampled_from(["// note", "/* note */", "#region A\n#endregion"]))
def test_a_comment_or_a_region_in_the_class_never_changes_the_rewrite(tmp_path_factory, case, extra):
    after = case.upgraded(tmp_path_factory.mktemp("project"), case.before.replace("\n{\n", f"\n{{\n{extra}\n", 1))
    assert extra in after
    assert squeezed(after.replace(extra, "")) == squeezed(case.after)


def replace_step(monkeypatch, name, run):
    monkeypatch.setattr(steps, "STEPS", [step._replace(run=run) if step.name == name else step for step in STEPS])


@pytest.mark.parametrize("name", NAMES)
def test_each_step_has_a_case_that_fails_without_it(tmp_path_factory, monkeypatch, name):
    replace_step(monkeypatch, name, lambda _rewrite: None)
    cases = [case for case in CASES if case.step == name and not case.is_look_alike]
    is_shown = any(case.upgraded(tmp_path_factory.mktemp("project")) != case.after for case in cases)
    assert is_shown, f"cases/{name}.toml needs a script that this step changes"


@pytest.mark.parametrize("name", NAMES)
def test_each_step_has_a_look_alike_that_it_sees(tmp_path_factory, monkeypatch, name):
    seen = []
    replace_step(monkeypatch, name, lambda rewrite: seen.extend(rewrite.scripts))
    for case in CASES:
        if case.step == name and case.is_look_alike:
            case.project(tmp_path_factory.mktemp("project")).plan(to=case.to)
    assert seen, f"cases/{name}.toml needs a script that this step sees, and that stays as it is"


def test_each_file_of_cases_is_named_after_a_step():
    assert {case.step for case in CASES} - set(NAMES) == set()


def test_each_step_has_a_name_of_its_own_and_follows_only_earlier_steps():
    for position, step in enumerate(STEPS):
        assert step.name not in NAMES[:position]
        assert set(step.follows) <= set(NAMES[:position]), step.name


def words_in(text):
    return set(re.findall(r"\w+", text))


@pytest.mark.parametrize(
    ("old", "change"), [pytest.param(old, change, id=old) for change in RENAMES for old in sorted(change.words)]
)
def test_each_name_that_the_table_renames_has_a_case(old, change):
    new = change.new_name(old)
    cases = [case for case in CASES if case.step == "rename" and old in words_in(case.before)]
    of_its_type = [case for case in cases if not change.of or words_in(case.before) & set(change.of)]
    is_shown = any(new in words_in(case.after) for case in of_its_type)
    assert is_shown, f"cases/rename.toml needs a script in which {old} becomes {new}"


@pytest.mark.parametrize("change", RENAMES, ids=lambda change: min(change.words))
def test_a_member_or_a_type_of_the_teams_with_a_renamed_name_stays(tmp_path, change):
    names = sorted(change.words)
    if change.of:
        own = "".join(f"public int {name}; int Twice{name}(Own other) => {name} + other.{name}; " for name in names)
        script = f"using Unity.MLAgents;\n// This is no {change.of[0]}.\nclass Own {{ {own}}}\n"
    else:
        script = "using Unity.MLAgents;\n" + "".join(f"class {name} {{ {name} next; }}\n" for name in names)
    project, _ = upgraded(tmp_path, script, actions=None)
    assert project.text("Bot.cs") == script
