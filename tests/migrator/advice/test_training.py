"""Follows the help of the findings about trainer files, demonstrations and the trainer's version."""

import re

from migrator.mlagents.components import CAMERA
from tests.migrator.advice.following import (
    PREFAB,
    PREVIEW,
    SCENE,
    Case,
    add,
    each,
    edit,
    follow,
    holds,
    install,
    its_command,
    settings,
    write,
)
from tests.migrator.agents.walkers import walker
from tests.migrator.training.recordings import observation, old_recording, recording
from tests.projects import camera, instance

TRAINER, PINS = "../config/walker.yaml", "../requirements.txt"
SECTION = "behaviors:\n  Walker:\n    trainer_type: ppo\n"
FLAT = "Walker:\n  trainer: ppo\n  time_horizon: 64\n"
EYE = CAMERA.guid, "m_Camera: {fileID: 99}\nm_Width: 24\nm_Height: 20\nm_Compression: 1"


def trainer(*lines):
    return write(TRAINER, SECTION + "".join(f"    {line}\n" for line in lines))


def list_pins(game):
    listed = re.search(r"List (.*), and use Python", game.finding.help)[1]
    game.do(write(PINS, "\n".join(re.split(", | and ", listed))))


cloning = trainer("behavioral_cloning:", "  demo_path: Assets/Walk.demo")
record = add("Walk.demo", recording())

CASES = [
    Case("trainer-file-outdated", write(TRAINER, FLAT), "--to 2.0.1", its_command()),
    Case(
        "trainer-file-outdated",
        write("../../walker.yaml", FLAT),
        "migrate . --to 2.0.1",
        its_command(),
        "migrate . --check",
    ),
    Case("trainer-file-unreadable", trainer("max_steps: [5"), "Correct", edit(TRAINER, "[5", "5")),
    Case(
        "trainer-file-unreadable", trainer("max_steps: [5"), "`exclude`", settings('exclude = ["config/walker.yaml"]')
    ),
    Case("trainer-setting-invalid", trainer("max_step: 5"), "max_steps", edit(TRAINER, "max_step", "max_steps")),
    Case(
        "trainer-setting-lost",
        write(TRAINER, f"{FLAT}  colour: red\n"),
        "check its spelling",
        edit(TRAINER, "colour: red", "beta: 0.1"),
        PREVIEW,
        outcome=holds(TRAINER, "beta: 0.1"),
    ),
    Case(
        "trainer-section-unused",
        write(TRAINER, SECTION.replace("Walker", "Walkr")),
        "'Walker'",
        edit(TRAINER, "Walkr", "Walker"),
    ),
    Case(
        "trainer-section-missing",
        [trainer(), add("Goalie.prefab", walker(edits=[("Name: Walker", "Name: Goalie")]))],
        "Add a section",
        edit(TRAINER, "behaviors:\n", SECTION.replace("Walker", "Goalie")),
    ),
    Case(
        "image-too-small",
        [add(PREFAB, walker(EYE) + camera(99, 1)), trainer("network_settings:", "  vis_encode_type: nature_cnn")],
        "simple",
        edit(TRAINER, "nature_cnn", "simple"),
    ),
    Case(
        "self-play-one-team",
        [
            add(SCENE, instance(7, PREFAB) + instance(8, PREFAB, [(10, "TeamId", 0)])),
            trainer("self_play:", "  window: 5"),
        ],
        "another Team Id",
        edit(SCENE, "value: 0", "value: 1"),
    ),
    Case(
        "demo-missing",
        [cloning, add("Demos/Walk.demo", recording())],
        "The project has Assets/Demos/Walk.demo",
        edit(TRAINER, "Assets/", "Assets/Demos/"),
    ),
    Case("demo-unusable", [cloning, add("Walk.demo", old_recording())], "Record it again", record),
    Case("demo-unusable", [cloning, add("Walk.demo", recording(observation([5])))], "Record it again", record),
    Case("demo-unusable", [cloning, add("Walk.demo", recording()[:40])], "record it again", record),
    *(
        Case(
            "trainer-version",
            [install(*versions), write(PINS, "mlagents==0.20.0\n")],
            "List mlagents",
            list_pins,
            outcome=lambda game: not game.findings("--check", "trainer-version"),
        )
        for versions in [("2.0.1", "2022.3.20f1"), ("2.3.0-exp.3", "2022.3.20f1"), ("4.1.0",)]
    ),
]


@each(CASES)
def test_the_help_cures_the_finding(case, game):
    follow(case, game)
