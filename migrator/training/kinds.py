"""Tells the trainer's files from any other YAML or JSON by their content."""

import re
from typing import Literal

from migrator.mlagents import trainer_keys as keys
from migrator.training.trainer_yaml import Section

Kind = Literal["behaviors", "flat", "curricula", "curriculum", "samplers"]
"""`curricula` is a YAML file with a curriculum for each behavior, and `curriculum` is the JSON file of one."""

OLD_PARAMETER_KEYS = ("curriculum", "parameter_randomization")
FLAT_DEFAULT = "default"
IMITATION_TRAINERS = ("imitation", "online_bc", "offline_bc")

_TELLING_WORDS = re.compile(rb"behaviors|default_settings|trainer|thresholds|sampler-type")
_CERTAINLY_TRAINERS = re.compile(
    rb"(?m)^[ \t]+(?:trainer_type:\s*(?:ppo|sac|poca)\b|(?:time_horizon|reward_signals|summary_freq):)"
)
_FLAT_KEYS = {
    *("time_horizon", "summary_freq", "lambd", "num_epoch", "use_recurrent", "use_curiosity", "reward_signals"),
    *("vis_encode_type", "buffer_init_steps", "init_entcoef", "brain_to_imitate", "batches_per_epoch", "demo_path"),
}
"""Other tools' files name a trainer too, but none of these keys."""
_SECTION_KEYS = {*keys.BEHAVIOR, "hyperparameters", "network_settings", "reward_signals", "self_play"}


def is_worth_parsing(content: bytes) -> bool:
    return _TELLING_WORDS.search(content) is not None


def is_meant_for_trainer(content: bytes) -> bool:
    """Tells this of a file that cannot be parsed. It may be UTF-16, in which every other byte is 0."""
    return _CERTAINLY_TRAINERS.search(content.replace(b"\0", b"")) is not None


def kind_of(top: Section) -> Kind | None:
    sections = [setting.block for setting in top.values()]
    behaviors = [*(setting.block for setting in top.block("behaviors").values()), top.block("default_settings")]
    if any(not _SECTION_KEYS.isdisjoint(section) for section in behaviors):
        return "behaviors"
    trainers = [section.value("trainer") for section in sections]
    has_own_words = "offline_bc" in trainers or any(not _FLAT_KEYS.isdisjoint(section) for section in sections)
    if has_own_words and any(name in ("ppo", "sac", *IMITATION_TRAINERS) for name in trainers):
        return "flat"
    if _is_curriculum(top):
        return "curriculum"
    if any(map(_is_curriculum, sections)):
        return "curricula"
    return "samplers" if any("sampler-type" in section for section in sections) else None


def is_record(path: str, top: Section) -> bool:
    """The trainer saves all the settings of each run, and that file is history."""
    return path.endswith("/configuration.yaml") and "checkpoint_settings" in top and "debug" in top


def _is_curriculum(block: Section) -> bool:
    return block.value("measure") in ("reward", "progress") and "thresholds" in block and "parameters" in block
