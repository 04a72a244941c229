"""Tells the trainer's files from any other YAML or JSON by their content."""

import re
from typing import Literal

from migrator.mlagents import trainer_keys as keys
from migrator.training.trainer_yaml import Section

Kind = Literal["behaviors", "flat", "curricula", "curriculum", "samplers"]
"""The kinds of trainer file. `curricula` is YAML with a curriculum for each behavior, `curriculum` the JSON of one."""

OLD_PARAMETER_KEYS = ("curriculum", "parameter_randomization")
FLAT_DEFAULT = "default"
IMITATION_TRAINERS = ("imitation", "online_bc", "offline_bc")

_TRAINER_WORDS = re.compile(rb"behaviors|default_settings|trainer|thresholds|sampler-type")
_TRAINER_ONLY_KEY = re.compile(
    rb"(?m)^[ \t]+(?:trainer_type:\s*(?:ppo|sac|poca)\b|(?:time_horizon|reward_signals|summary_freq):)"
)
_FLAT_KEYS = {
    *("time_horizon", "summary_freq", "lambd", "num_epoch", "use_recurrent", "use_curiosity", "reward_signals"),
    *("vis_encode_type", "buffer_init_steps", "init_entcoef", "brain_to_imitate", "batches_per_epoch", "demo_path"),
}
"""Keys that only the flat layout has. Other tools' files may name a `trainer` too, but have none of these."""
_SECTION_KEYS = {*keys.BEHAVIOR, "hyperparameters", "network_settings", "reward_signals", "self_play"}


def is_worth_parsing(content: bytes) -> bool:
    return _TRAINER_WORDS.search(content) is not None


def is_meant_for_trainer(content: bytes) -> bool:
    """Tells whether a file that cannot be parsed has keys that only a trainer file has. It may be UTF-16."""
    return _TRAINER_ONLY_KEY.search(content.replace(b"\0", b"")) is not None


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
    """Tells whether this is the copy of all its settings that the trainer saves with the results of a run."""
    return path.endswith("/configuration.yaml") and "checkpoint_settings" in top and "debug" in top


def _is_curriculum(block: Section) -> bool:
    return block.value("measure") in ("reward", "progress") and "thresholds" in block and "parameters" in block
