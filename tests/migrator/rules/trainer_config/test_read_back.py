"""The new text of a trainer file is read again, and refused if it means anything else or has lost a comment."""

import pytest

from migrator.mlagents.releases import first_release_with
from migrator.mlagents.trainers import trainer_for
from migrator.rules.trainer_config.outcome import CannotUpgradeError, Meaning, prove
from migrator.training.configuration import Configuration
from migrator.training.trainer_yaml import TrainerYaml

TRAINER = trainer_for(first_release_with("4.0"))
TEXT = """default_settings:
  trainer_type: ppo
  time_horizon: 32
behaviors:
  Walker:
    time_horizon: 128
    hyperparameters:
      batch_size: 64  # tuned
environment_parameters:
  wind: 2.5
"""


def read_back(old, new):
    source = TrainerYaml(TEXT.encode())
    assert old in TEXT
    prove(TEXT.replace(old, new), TRAINER, Meaning.of(Configuration(source.top, TRAINER.version)), [source])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        pytest.param("batch_size: 64", "batch_size: 65", "same values", id="a behavior's value"),
        pytest.param("time_horizon: 32", "time_horizon: 33", "same values", id="a default"),
        pytest.param("wind: 2.5", "wind: 3.5", "same values", id="a parameter"),
        pytest.param("Walker", "Runner", "same values", id="a behavior's name"),
        pytest.param("behaviors:", "colour: red\nbehaviors:", "same values", id="a key that the trainer refuses"),
        pytest.param("  # tuned", "", "lost a comment", id="a comment"),
        pytest.param("wind: 2.5", "wind: [2.5", "could not be read back", id="the syntax"),
    ],
)
def test_a_text_is_refused_for_a_change_of(old, new, cause):
    read_back(old, old)
    with pytest.raises(CannotUpgradeError, match=cause):
        read_back(old, new)
