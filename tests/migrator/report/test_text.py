import io
import sys
from dataclasses import replace

import click
import pytest

from migrator.findings import Location, error, warning
from migrator.report import progress_bar, render, terminal
from migrator.results import BackendResult, Change, FileWrite
from migrator.writing.writer import Applied
from tests.migrator.report.plans import CONFLICT, MODEL, PREFAB, busy_plan, clean_plan, hostile_plan, missing_models


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def text(capsys):
    def printed(plan, mode="check", applied=(), **options):
        render([plan], "text", mode, applied, **options)
        return capsys.readouterr().out

    return printed


@pytest.fixture
def on_terminal(monkeypatch):
    def attach(stream, **environment):
        for name, value in {"TERM": "xterm", "NO_COLOR": "", "PRE_COMMIT": "", "COLUMNS": "100", **environment}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, stream, screen := Terminal())
        return screen

    return attach


def test_what_to_do_comes_first_and_the_verdict_last(tmp_path, text):
    shown = " ".join(text(busy_plan(tmp_path)).split())
    in_order = (
        "with ML-Agents 2.0.1 (Packages/manifest.json) Target 2.0.1 (the installed release)",
        "Left to do 1. To make the changes, run the same command without --check.",
        "The model takes 8; the agent gives 6. --> Assets/Arena.unity:412 help: Set it to 8.",
        "Agents 1 failed, 1 unverified, 3 ok, 1 without a model",
    )
    assert sorted(in_order, key=shown.index) == list(in_order)
    assert shown.count("Unity was not run") == 1
    assert shown.endswith(
        "The check failed: 1 file would change. Found 2 errors. 1 agent could be checked only in part."
    )
    assert not any(words in shown for words in ("\x1b", "A remark.", "SwiftShader"))


def test_verbose_adds_notes_changes_and_models(tmp_path, text):
    shown = " ".join(text(busy_plan(tmp_path), verbose=True).split())
    for words in (
        "A remark.",
        "inference-device: 1 change in 1 file",
        "Assets/Walker.nn -> Walker.onnx (they differ by at most 3.0e-07 over 16 steps)",
        "burst: ran, differs from cpu by at most 2.0e-07",
        "gpu: ran, on SwiftShader, 2 nodes on the CPU",
        "ok Walk: 3 agents with Walker.onnx",
    ):
        assert words in shown


def test_a_clean_check_takes_a_few_lines(tmp_path, text):
    assert len(text(clean_plan(tmp_path)).splitlines()) <= 8


def test_a_run_without_validation_says_so(tmp_path, text):
    assert "not checked, and nor were models" in text(replace(clean_plan(tmp_path), validated=False))


def test_a_file_that_was_not_written_is_not_called_written(tmp_path, text):
    shown = text(busy_plan(tmp_path), "write", [Applied(failed=True)])
    assert "Changed" not in shown
    assert "The run failed: the files could not be written. The project is as it was." in shown


def test_a_value_that_only_this_run_can_report_is_never_cut(tmp_path, text):
    plan = busy_plan(tmp_path)
    plan.findings = [warning("leftover-value", Location(PREFAB, n), f"It was {n}.", "Keep it.") for n in range(40)]
    for quiet in (False, True):
        assert text(plan, "write", [Applied((PREFAB,))], quiet=quiet).count("It was ") == 40


def test_a_failing_hook_takes_at_most_eight_lines(tmp_path, text):
    plan = busy_plan(tmp_path)
    plan.findings = [error("a-fault", Location(PREFAB, n), f"Wrong {n}.", f"Mend {n}.") for n in range(40)]
    shown = text(plan, quiet=True)
    assert len(shown.splitlines()) <= 8
    assert "38 more findings" in shown


def test_quiet_prints_nothing_when_all_is_well(tmp_path, text):
    plan = clean_plan(tmp_path)
    plan.findings = [warning("a-warning", Location(PREFAB), "Odd.", "Look.")]
    assert text(plan, quiet=True) == ""


def test_an_lfs_pointer_never_passes_quietly(tmp_path, text):
    plan = clean_plan(tmp_path)
    plan.findings = [warning("lfs-pointer", Location(PREFAB), "A pointer.", "Run git lfs pull.")]
    assert "Run git lfs pull." in text(plan, quiet=True)


def test_quiet_shows_only_changes_and_failures(tmp_path, text):
    shown = text(busy_plan(tmp_path), quiet=True)
    assert all(words in shown for words in ("observation-mismatch", "Set it to 8.", PREFAB))
    assert not any(words in shown for words in ("A remark.", "SwiftShader", "3 x Walk"))


def test_hundreds_of_repeats_take_a_few_lines_unless_verbose(tmp_path, text):
    plan = busy_plan(tmp_path)
    plan.findings = [error("a-fault", Location(f"Assets/{n}.prefab", 9), "Wrong.", "Mend it.") for n in range(300)]
    plan.changes = [Change(PREFAB, n, "field-renames", f"field{n % 50} is renamed") for n in range(500)]
    shown = text(plan)
    assert len(shown.splitlines()) < 60
    assert (shown.count("Wrong."), shown.count("Mend it.")) == (1, 1)
    assert all(words in shown for words in ("Assets/0.prefab:9", "and 298 more places (-v lists them)"))
    assert text(plan, verbose=True).count(".prefab:9") == 300


def test_findings_that_differ_only_in_the_lines_that_they_cite_are_grouped(tmp_path, text):
    plan = clean_plan(tmp_path)
    cases = [(10, 6), (20, 6), (30, 7)]
    plan.findings = [error("a-fault", Location(PREFAB, n), f"Gives {size} ({PREFAB}:{n}).", "") for n, size in cases]
    shown = text(plan)
    assert (shown.count("Gives 6"), shown.count("Gives 7")) == (1, 1)
    assert f"{PREFAB}:10, {PREFAB}:20" in shown


@pytest.mark.parametrize("number", [9, 10, 11])
def test_every_finding_that_is_shown_has_its_help(tmp_path, text, number):
    plan = clean_plan(tmp_path)
    plan.findings = [error("a-fault", Location(PREFAB, n), f"Wrong {n}.", "Mend it.") for n in range(number)]
    assert text(plan).count("help: Mend it.") == 1


def test_names_cannot_steer_a_terminal(tmp_path, on_terminal):
    screen = on_terminal("stdout", NO_COLOR="1")
    render([hostile_plan(tmp_path)], "text", "dry-run")
    assert not {"\x1b", "\x00", "\u202e"} & set(screen.getvalue())
    assert "\\x1b[2J\\n::error" in screen.getvalue()


def test_a_terminal_gets_a_coloured_diff_and_then_the_summary(tmp_path, on_terminal):
    screen = on_terminal("stdout")
    render([busy_plan(tmp_path)], "text", "dry-run")
    shown = screen.getvalue()
    assert shown.index(click.style("+m_InferenceDevice: 2", fg="green")) < shown.index("Unity was not run")


def test_a_narrow_terminal_loses_no_word(tmp_path, text, on_terminal):
    piped = text(busy_plan(tmp_path))
    screen = on_terminal("stdout", COLUMNS="40")
    render([busy_plan(tmp_path)], "text", "check")
    shown = click.unstyle(screen.getvalue())
    assert shown.split() == piped.split()
    assert all(len(line) <= 40 or tmp_path.name in line for line in shown.splitlines())


def test_there_is_no_progress_bar_off_a_terminal(capsys):
    with progress_bar() as progress:
        assert progress is None


@pytest.mark.parametrize(("delay", "is_shown"), [(0, True), (3600, False)])
def test_a_progress_bar_is_for_long_work(on_terminal, monkeypatch, delay, is_shown):
    screen = on_terminal("stderr")
    monkeypatch.setattr(terminal, "PROGRESS_DELAY_SECONDS", delay)
    with progress_bar() as progress:
        progress("Running [red] models", 1, 4)
    assert ("Running [red] models" in screen.getvalue()) is is_shown


def test_names_cannot_steer_a_workflow_through_its_log(tmp_path, text):
    plan = clean_plan(tmp_path)
    plan.findings = [error("a-fault", Location("::group::.prefab"), "::error::a ##[error]b", "Mend it.")]
    shown = text(plan)
    assert [line for line in shown.splitlines() if line.lstrip().startswith("::") or "##[" in line] == []
    assert "::error::a ## [error]b" in shown


def test_quiet_says_why_an_agent_fails_when_strict(tmp_path, text):
    plan = clean_plan(tmp_path)
    plan.findings = [warning("agent-unverified", Location(PREFAB), "Made in code.", "Declare it.")]
    plan.agents = [replace(plan.agents[0], status="unverified", findings=tuple(plan.findings))]
    assert text(plan, quiet=True) == ""
    assert "Declare it." in text(replace(plan, strict=True), quiet=True)


def test_a_hook_s_advice_names_no_option_that_the_user_never_typed(tmp_path, text, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT", "1")
    shown = text(busy_plan(tmp_path), quiet=True)
    assert "run `migrate` on these files" in shown
    assert "--check" not in shown


def test_the_failed_models_are_listed_first(tmp_path, text):
    plan = clean_plan(tmp_path)
    plan.models.append(replace(plan.models[0], path="Assets/Z.onnx", backends={"burst": BackendResult("failed")}))
    shown = text(plan, verbose=True)
    assert shown.index("Assets/Z.onnx") < shown.index("Assets/Walker.onnx")


@pytest.mark.parametrize(
    ("changes", "wanted"),
    [
        ({}, "The check passed. Found no errors. No file needs to change."),
        ({"baselined": 2}, "The check passed. Found no new errors. No file needs to change."),
        ({"writes": [FileWrite(PREFAB, b"a", b"b")]}, "The check failed: 1 file would change."),
        ({"agents": []}, "The check passed. Found no errors. No agent was checked. No file needs to change."),
        (
            {"agents": [], "validated": False, "findings": [CONFLICT]},
            "The check failed. Found 1 error. Agents and models were not checked (--no-validate).",
        ),
    ],
)
def test_the_verdict_says_whether_the_check_passed_and_what_it_left_out(tmp_path, text, changes, wanted):
    assert text(replace(clean_plan(tmp_path), **changes)).splitlines()[-1] == wanted


@pytest.mark.parametrize("quiet", [False, True])
def test_many_missing_models_take_one_entry(tmp_path, text, quiet):
    plan = replace(clean_plan(tmp_path), findings=missing_models(14))
    shown = text(plan, quiet=quiet)
    assert shown.count("error[model-missing]") == 1
    assert "The same goes for Assets/My Models/1.onnx, Assets/My Models/2.onnx and 11 more (14 errors in all)." in shown
    assert "Found 14 errors." in shown
    assert text(plan, verbose=True).count("error[model-missing]") == 14


@pytest.mark.parametrize(("path", "help"), [("Assets/Bot.cs", "Mend it."), (PREFAB, "Paste this:\n[table]")])
def test_a_warning_that_asks_for_an_edit_is_shown_after_any_number_of_others(tmp_path, text, path, help):
    plan = clean_plan(tmp_path)
    plan.findings = [warning("a-warning", Location("Assets/A.prefab", n), f"Odd {n}.", "Look.") for n in range(9)]
    plan.findings.append(warning("a-warning", Location(path), "The last.", help))
    shown = text(plan)
    assert (shown.count("Odd "), "The last." in shown, "-v shows 4 more warnings" in shown) == (5, True, True)


def test_a_model_that_cannot_be_loaded_is_not_called_unused_while_agents_have_it(tmp_path, text):
    plan = clean_plan(tmp_path)
    too_old = warning("model-too-old", Location(MODEL), "Too old.", "Convert it.")
    plan.models = [replace(plan.models[0], findings=(too_old,))]
    assert "1 that ML-Agents 2.0.1 cannot load (assigned to 1 agent)" in text(plan)
    assert "(not assigned to an agent)" in text(replace(plan, agents=[]))
