import json
import re
import shutil

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

from fixtures.make_models import FOLDER
from migrator.commands.migrate_model import main
from migrator.models import ModelFile, read_facts
from tests.migrator.models.graphs import network, policy
from tests.migrator.training.recordings import recording
from tests.projects import walker_project


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(line):
    return CliRunner().invoke(main, line.split())


def test_inspect():
    shown = command("inspect camera.nn").output
    assert "Observations  visual_observation_0: 20 x 24 x 3 (height x width x channels)\n" in shown
    assert "Actions       discrete branches of 3, 2\n" in shown
    assert "Loads in      ML-Agents 0.7.0 to 2.3.0-exp.3\n" in shown
    assert "Memory        16 values for each agent\n" in command("inspect recurrent.onnx").output
    assert "vector_observation: 6 values" in command("inspect scoped_05.bytes --scope Goalie").output


def test_inspect_leaves_out_releases_whose_engine_refuses(folder):
    (folder / "erf.onnx").write_bytes(policy(lambda w, x: {"continuous_actions": w.add("Erf", x)}, continuous=8))
    assert "ML-Agents 2.2.1-exp.1 to " in command("inspect erf.onnx").output


@pytest.mark.parametrize("verb", ["inspect", "check", "run"])
def test_names_from_a_file_stay_text(folder, verb):
    def build(w, x):
        return {"continuous_actions": w.add("Add", x, w.input("\x1b[2J\nPassed", 8))}

    (folder / "odd.onnx").write_bytes(policy(build, continuous=8))
    shown = CliRunner().invoke(main, [verb, "odd.onnx"], color=True).output
    assert "\\x1b[2J\\nPassed" in shown
    assert "\x1b" not in shown


def test_check_reports_each_file_once(folder):
    result = command(f"check hybrid.onnx discrete.nn {folder / 'hybrid.onnx'} --to 4.0 --backend cpu --format json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["target"]) == (1, "4.0.0")
    assert {model["path"]: model["format"] for model in report["models"]} == {
        "hybrid.onnx": "onnx",
        "discrete.nn": "nn",
    }
    assert [(found["path"], found["code"]) for found in report["findings"]] == [("discrete.nn", "model-too-old")]
    assert report["findings"][0]["help"].startswith("`migrate-model convert discrete.nn discrete-converted.onnx")
    assert command("check hybrid.onnx discrete.nn --to 2.0.1").exit_code == 0


def test_check_fails_on_an_unverified_model_only_when_strict(folder):
    (folder / "m.onnx").write_bytes(policy(lambda w, x: {"continuous_actions": w.add("Atan", x)}, continuous=8))
    assert [command(f"check m.onnx {flag}").exit_code for flag in ("", "--strict")] == [0, 1]


def test_check_writes_a_page(folder):
    assert command("check hybrid.onnx --backend cpu --html page.html").exit_code == 0
    assert "hybrid.onnx" in (folder / "page.html").read_text(encoding="utf-8")


def test_run_is_seeded():
    first, again, other = (command(f"run hybrid.onnx --batch 2 --steps 2 --seed {seed}").output for seed in (1, 1, 2))
    assert first == again != other
    assert re.fullmatch(r"(step [12] agent [12]: continuous( [-+]\d\.\d{4}){2}  discrete [012] [01]\n){4}", first)


def test_deterministic_actions_are_the_same_on_every_backend():
    shown = {
        command(f"run recurrent.nn --deterministic --steps 9 --backend {name}").output for name in ("cpu", "burst")
    }
    assert len(shown) == 1
    assert shown.pop().count("discrete") == 9


def test_run_fails_on_actions_that_are_not_finite(folder):
    (folder / "m.onnx").write_bytes(policy(lambda w, x: {"continuous_actions": w.add("Log", x)}, continuous=8))
    assert command("run m.onnx --backend cpu").exit_code == 1


def test_bench_has_a_row_for_each_batch():
    rows = command("bench hybrid.onnx --backend cpu --batch 1 --batch 5").output.splitlines()
    assert [row.split()[:2] for row in rows[:3]] == [["backend", "batch"], ["cpu", "1"], ["cpu", "5"]]


def test_convert_gives_an_input_to_each_sensor(folder):
    result = command("convert camera.nn new.onnx --sensor 5 --sensor 20x24x3 --sensor 3 --branches 3,2")
    assert "Wrote new.onnx, a version-3 model for ML-Agents 4.1.0." in result.output
    facts = read_facts(ModelFile("new.onnx", folder / "new.onnx"), use_cache=False)
    assert (facts.observations, facts.branches) == ({"obs_0": (5,), "obs_1": (20, 24, 3), "obs_2": (3,)}, (3, 2))
    assert command("check new.onnx").exit_code == 0


def test_convert_says_what_it_assumed():
    assert "It assumes that" in command("convert recurrent.nn new.onnx").output


def test_convert_replaces_a_file_only_when_forced(folder):
    (folder / "new.onnx").write_bytes(b"mine")
    assert command("convert discrete.nn new.onnx").exit_code == 2
    assert (folder / "new.onnx").read_bytes() == b"mine"
    assert command("convert discrete.nn new.onnx --force").exit_code == 0
    assert command("check new.onnx --backend cpu").exit_code == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check absent.onnx", "does not exist"),
        ("check hybrid.onnx --to 0.5", "from 1.0.0 on"),
        ("inspect empty.onnx", "empty.onnx: The model cannot be read: the file is empty"),
        ("bench empty.onnx", "empty.onnx: the file is empty"),
        ("inspect scoped_05.bytes --scope Coach", "Choose one of Striker, Goalie"),
        ("run plain.onnx", "gives no ML-Agents actions"),
        ("run discrete.nn --branches 2,3", "has the branches 3,2"),
        ("convert discrete_action_only.onnx ./discrete_action_only.onnx --force", "never overwritten"),
        ("convert discrete.nn new.nn", "does not end in .onnx"),
        ("convert discrete.nn absent/new.onnx", "does not exist"),
        ("convert discrete.nn new.onnx --sensor 5", "takes 8 values, but the sensors give 5 values"),
        ("convert discrete.nn new.onnx --sensor five", "not a list of whole numbers"),
        ("convert plain.onnx new.onnx", "plain.onnx cannot be converted"),
    ],
)
def test_what_cannot_be_done_exits_with_2_and_changes_nothing(folder, line, words):
    (folder / "empty.onnx").touch()
    (folder / "plain.onnx").write_bytes(network(lambda w, x: w.add("Relu", x)))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    result = command(line)
    assert result.exit_code == 2
    assert words in result.stderr
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_inspect_gives_json_for_a_model_and_a_demonstration(folder):
    model = json.loads(command("inspect hybrid.onnx --format json").stdout)
    assert (model["format"], "4.0.0" in model["loads_in"], bool(model["discrete_branches"])) == ("onnx", True, True)
    (folder / "take.demo").write_bytes(recording())
    assert json.loads(command("inspect take.demo --format json").stdout)["observations"] == [[8]]
    assert "Behavior Name Walker?team=0" in command("inspect take.demo").output


def test_a_model_is_tried_against_an_agent(folder):
    walker_project(folder / "Game")
    check = "check {} --agent Game/Assets/Walker.prefab --backend cpu"
    assert command(check.format("continuous.onnx")).exit_code == 0
    misfit = command(check.format("discrete.onnx"))
    assert (misfit.exit_code, "action-mismatch" in misfit.output) == (1, True)
    assert "Did you mean 'Walker'?" in command(check.format("continuous.onnx --behavior walkr")).output


def test_no_model_is_tried_against_an_agent_of_a_half_written_project(folder):
    journal = {"version": 1, "run": "1", "kind": "upgrade", "steps": []}
    (walker_project(folder / "Game") / ".migrate-journal.json").write_text(json.dumps(journal))
    done = command("check continuous.onnx --agent Game/Assets/Walker.prefab --backend cpu")
    assert (done.exit_code, "is unfinished" in " ".join(done.output.split())) == (2, True)


@pytest.mark.parametrize("name", ["continuous.nn", "discrete_06.bytes", "camera.nn", "recurrent.nn"])
def test_a_model_and_its_conversion_are_the_same_policy(name):
    options = {"continuous.nn": "", "recurrent.nn": "--sensor 8 --branches 3,2"}.get(name, "--branches 3,2")
    assert command(f"convert {name} new.onnx {options}").exit_code == 0
    done = command(f"diff {name} new.onnx")
    assert (done.exit_code, "Outputs:" in done.output) == (0, True)


def test_other_weights_or_actions_are_another_policy(folder):
    model = onnx.load(folder / "continuous.onnx")
    weights = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights) * 1.1, weights.name))
    onnx.save(model, folder / "later.onnx")
    for other, said in (("later.onnx", "actions differed"), ("hybrid.onnx", "different actions")):
        done = command(f"diff continuous.onnx {other}")
        assert (done.exit_code, said in " ".join(done.output.split())) == (1, True)


def test_saved_and_recorded_observations_give_the_same_actions(folder):
    np.savez(folder / "seen.npz", obs_0=np.tile(np.arange(8), (3, 1)))
    (folder / "seen.demo").write_bytes(recording())
    run = "run continuous.onnx --deterministic --backend cpu --format json --obs seen."
    saved, recorded = (json.loads(command(run + suffix).stdout) for suffix in ("npz", "demo"))
    assert (saved, np.shape(saved["continuous_actions"])) == (recorded, (3, 2))


@pytest.mark.parametrize(
    ("arrays", "said"),
    [({"other": np.zeros((1, 8))}, "no array for obs_0"), ({"obs_0": np.zeros(8)}, "one row"), (None, "neither")],
)
def test_observations_that_do_not_fit_are_refused(folder, arrays, said):
    np.savez(folder / "seen.npz", **arrays) if arrays else (folder / "seen.npz").write_text("junk")
    done = command("run continuous.onnx --backend cpu --obs seen.npz")
    assert (done.exit_code, said in done.output) == (2, True)


def test_the_order_of_the_files_does_not_matter_to_diff():
    assert {command(f"diff {pair}").exit_code for pair in ("camera.nn camera.onnx", "camera.onnx camera.nn")} in (
        {0},
        {1},
    )
