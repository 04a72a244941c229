"""A fault at any step of an upgrade or an undo leaves a project that the next run finishes or takes back."""

import functools
import itertools
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import migrator
from migrator.rules.convert_models import conversions
from tests.migrator.faults import fault_at, seen_by_unity
from tests.migrator.games import PREFAB, SCENE, UPGRADE, migrate, old_game
from tests.projects import codes

KINDS = ["kill", "ctrl-c", "error", "outage"]


@pytest.fixture
def game(tmp_path, monkeypatch):
    monkeypatch.setenv("MIGRATE_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setattr(conversions, "convert", functools.cache(conversions.convert))
    return old_game(tmp_path / "Game")


@pytest.fixture
def states(game):
    before = game.snapshot()
    assert migrate(game, *UPGRADE).exit_code == 0
    after = game.snapshot()
    assert migrate(game, "--undo").exit_code == 0
    assert game.snapshot() == before
    return before, after


def assert_honest(game, states):
    """The project is whole, or else every command says that it is not."""
    if seen_by_unity(game.snapshot()) not in states:
        for words in (["--check"], ["--dry-run", *UPGRADE], ["--status"], ["--write-baseline"], ["--quiet"]):
            result = migrate(game, *words)
            assert "unfinished" in result.output
            assert result.exit_code or words == ["--status"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_at_any_step_of_an_upgrade(game, states, tmp_path, kind):
    (before, after), choices, half_written = states, random.Random(20), 0
    plan = migrator.plan(game.root, migrator.Options(to="4.1.0", validate=False))
    plan.saved_since = None  # The same plan serves each step, although undoing gives the files new dates.
    for step in itertools.count():
        with fault_at(step, tmp_path, kind) as struck:
            try:
                applied = migrator.apply(plan)
            except KeyboardInterrupt:
                applied = None
            if kind == "error":
                assert seen_by_unity(game.snapshot()) == (before if applied.failed else after)
        if not struck:
            break
        left = seen_by_unity(game.snapshot())
        half_written += left not in states
        assert_honest(game, states)
        if left == before or choices.random() < 0.5:
            assert migrate(game, *UPGRADE).exit_code == 0
            assert game.snapshot() == after
        assert migrate(game, "--undo").exit_code == 0
        assert game.snapshot() == before
        assert not (game.root / "ML-Agents-retired").exists()
        assert "nothing to undo" in migrate(game, "--undo").output
    assert step > 30
    assert half_written >= 8 if kind in ("kill", "outage") else half_written == 0


@pytest.mark.parametrize("kind", ["kill", "error"])
def test_a_fault_at_any_step_of_an_undo(game, states, tmp_path, kind):
    for step in itertools.count():
        assert migrate(game, *UPGRADE).exit_code == 0
        with fault_at(step, tmp_path, kind) as struck:
            migrate(game, "--undo")
        if not struck:
            break
        assert_honest(game, states)
        migrate(game, "--undo")
        assert game.snapshot() == states[0]
    assert step > 20


def killed_midway(game, tmp_path):
    for step in itertools.count():
        with fault_at(step, tmp_path, "kill"):
            migrate(game, *UPGRADE)
        if "MaxStep" in game.text(SCENE):
            return


def test_a_file_that_was_edited_after_the_kill_is_not_rolled_back(game, states, tmp_path):
    killed_midway(game, tmp_path)
    game.write(f"Assets/{SCENE}", edited := game.text(SCENE).replace("250", "300"))
    for words in (UPGRADE, ["--undo"]):
        result = migrate(game, *words)
        assert (result.exit_code, f"  Assets/{SCENE}\n" in result.output) == (2, True)
    assert migrate(game, *UPGRADE, "--force").exit_code == 0
    assert (game.text(SCENE), game.snapshot()[f"Assets/{PREFAB}"]) == (edited, states[1][f"Assets/{PREFAB}"])


def test_the_journal_travels_with_the_project(game, states, tmp_path):
    killed_midway(game, tmp_path)
    shutil.rmtree(tmp_path / "state")
    game.root = game.root.rename(tmp_path / "Moved")
    assert codes(migrator.plan(game.root)) == ["write-interrupted"]
    assert migrate(game, *UPGRADE).exit_code == 0
    assert game.snapshot() == states[1]


def test_a_journal_cannot_reach_a_file_outside_the_project(game, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    steps = [{"path": "../notes.txt", "before": None, "after": None, "moved_from": "Assets/notes.txt"}]
    game.write(".migrate-journal.json", json.dumps({"version": 1, "run": "1", "kind": "update", "steps": steps}))
    result = migrate(game, "--undo")
    assert (result.exit_code, "damaged" in result.output, (tmp_path / "notes.txt").exists()) == (2, True, True)


def test_a_process_that_really_dies(game, states):
    program = (
        "import os, sys; from migrator.commands.migrate import main;"
        f"is_last = lambda event, words: event == 'os.rename' and str(words[1]).endswith('{PREFAB}');"
        "sys.addaudithook(lambda event, words: is_last(event, words) and os._exit(9));"
        "main()"
    )
    assert (
        subprocess.run([sys.executable, "-c", program, game.root, *UPGRADE], cwd=Path(__file__).parents[3]).returncode
        == 9
    )
    assert seen_by_unity(game.snapshot()) not in states
    assert migrate(game, *UPGRADE).exit_code == 0
    assert game.snapshot() == states[1]
