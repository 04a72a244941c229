"""Installs the trainer as an upgrade says to, and has it train from the upgraded trainer file. It needs Linux.

    python -m tests.trainers.try_trainers             # one target for each trainer
    python -m tests.trainers.try_trainers 2.0.1 latest

For each target it upgrades a sample project, and takes the Python version and the `pip` line from the report. It runs
that line in a new conda environment and in a new venv, which come with different versions of pip and setuptools. Then
`mlagents-learn` trains against `game.py`, and `migrate-model` checks the exported model against the sample's agent.

It needs `micromamba`, `mamba` or `conda`, about 8 GB of disk at a time, and several minutes for each environment.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from migrator.mlagents.releases import RELEASES
from migrator.mlagents.trainers import trainer_for
from tests.projects import FIXTURES

HERE = Path(__file__).parent
KINDS = ("conda", "venv")
INSTRUCTION = re.compile(r"use Python (?:[\d.]+ to )?([\d.]+) and run: (pip install .*)")


class FailedError(Exception):
    pass


def run(*words, folder=None, passing=(0,), limit=3600):
    """Returns a command's output. The trainer must not see this project's own Python path."""
    is_ours = words[0] == sys.executable
    variables = {name: value for name, value in os.environ.items() if is_ours or name != "PYTHONPATH"}
    try:
        done = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True, timeout=limit)
    except subprocess.TimeoutExpired as late:
        raise FailedError(str(late)) from None
    if done.returncode not in passing:
        last_lines = (done.stdout + done.stderr).strip().splitlines()[-12:]
        raise FailedError("\n    ".join([shlex.join(map(str, words)), *last_lines]))
    return done.stdout


def run_ours(module, *words):
    return run(sys.executable, "-c", f"from migrator.commands.{module} import main; main()", *words)


def upgraded_sample(folder, target):
    """Upgrades a project of ML-Agents 0.10. Returns the Python version and the line that the report names."""
    shutil.copytree(FIXTURES / "projects/Brains", folder)
    shutil.copy(HERE / "trainer_config.yaml", folder)
    report = json.loads(run_ours("migrate", folder, "--to", target, "--format", "json"))
    return INSTRUCTION.search("\n".join(report["projects"][0]["next_steps"])).groups()


def new_environment(conda, folder, kind, python):
    """Makes an environment, and returns the folder with its commands."""
    run(conda, "create", "-q", "-y", "-p", folder / "conda", "-c", "conda-forge", f"python={python}", "pip")
    if kind == "venv":
        run(folder / "conda/bin/python", "-m", "venv", folder / "venv")
    return folder / kind / "bin"


def train(commands, project):
    """Trains for a few hundred steps, and returns the exported model."""
    game = project / "game.x86_64"
    game.write_text(f'#!/bin/sh\nexec {shlex.join([str(commands / "python"), str(HERE / "game.py")])} "$@"\n')
    game.chmod(0o755)
    with socket.create_server(("localhost", 0)) as unused:
        port = str(unused.getsockname()[1])
    options = ("--env", game.name, "--base-port", port, "--run-id", "trial")
    run(commands / "mlagents-learn", "trainer_config.yaml", *options, folder=project, limit=600)
    exported = [file for suffix in ("nn", "onnx") for file in project.glob(f"*/trial/RollerLearning.{suffix}")]
    if not exported:
        raise FailedError("The trainer exported no model.")
    return exported[0]


def try_trainer(conda, target, kind):
    """Prints what was tried and how it went. Returns whether the trainer works."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "Game")
        os.environ["MIGRATE_STATE_DIR"] = str(Path(scratch, "state"))
        try:
            python, line = upgraded_sample(project, target)
            commands = new_environment(conda, Path(scratch), kind, python)
            print(f"{target}, {kind}, {run(commands / 'python', '--version').strip()}: {line}", flush=True)
            run(commands / "pip", *shlex.split(line)[1:])
            model = train(commands, project)
            run_ours("migrate_model", "check", model, "--agent", project / "Assets/Roller.prefab")
        except FailedError as failure:
            print(f"  {target} failed: {failure}", flush=True)
            return False
    print(f"  trained, and {model.name} fits the agent", flush=True)
    return True


def main():
    newest_targets = {trainer_for(known): known.name for known in RELEASES if known.since("1.0")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=list(newest_targets.values()))
    parser.add_argument("--only", choices=KINDS, help="try only this kind of environment")
    options = parser.parse_args()
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        parser.error("install micromamba, mamba or conda first")
    kinds = [options.only] if options.only else KINDS
    outcomes = [try_trainer(conda, target, kind) for target in options.targets for kind in kinds]
    print(f"{sum(outcomes)} of {len(outcomes)} worked.")
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
