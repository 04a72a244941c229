"""The keys of a trainer file, block by block, as the newest trainer reads them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from migrator.mlagents.trainers import FIRST_WITH_BEHAVIORS, Version

Kind = Literal["whole number", "number", "step count", "switch", "text", "list"] | tuple[str, ...]
"""The kind of value that a key takes. A tuple lists its choices, and a step count may also be written as 5e6."""


@dataclass(frozen=True)
class Key:
    kind: Kind
    default: bool | float | str | None = None
    """The default, or None if the key is optional, is required, or takes its default from another key."""
    since: Version = FIRST_WITH_BEHAVIORS
    is_required: bool = False


Keys = Mapping[str, Key]

_SCHEDULES = ("linear", "constant")
_DEMO_PATH = Key("text", is_required=True)

SMALLEST_IMAGE = {"simple": 20, "nature_cnn": 36, "resnet": 15, "match3": 5, "fully_connected": 1}
"""The smallest width and height of an image that each visual encoder accepts."""

_POCA: Keys = {
    "batch_size": Key("whole number", 1024),
    "buffer_size": Key("whole number", 10240),
    "learning_rate": Key("number", 3e-4),
    "learning_rate_schedule": Key(_SCHEDULES, "linear"),
    "beta": Key("number", 5e-3),
    "beta_schedule": Key(_SCHEDULES, "linear", since=(0, 28)),
    "epsilon": Key("number", 0.2),
    "epsilon_schedule": Key(_SCHEDULES, "linear", since=(0, 28)),
    "lambd": Key("number", 0.95),
    "num_epoch": Key("whole number", 3),
}
HYPERPARAMETERS: Mapping[str, Keys] = {
    "ppo": {**_POCA, "shared_critic": Key("switch", False, since=(0, 30))},
    "poca": _POCA,
    "sac": {
        "batch_size": Key("whole number", 128),
        "buffer_size": Key("whole number", 50000),
        "buffer_init_steps": Key("whole number", 0),
        "learning_rate": Key("number", 3e-4),
        "learning_rate_schedule": Key(_SCHEDULES, "constant"),
        "tau": Key("number", 5e-3),
        "init_entcoef": Key("number", 1.0),
        "steps_per_update": Key("number", 1),
        "reward_signal_steps_per_update": Key("number"),
        "save_replay_buffer": Key("switch", False),
    },
}
BEHAVIOR: Keys = {
    "trainer_type": Key(tuple(HYPERPARAMETERS), "ppo"),
    "max_steps": Key("step count", 500000),
    "time_horizon": Key("whole number", 64),
    "summary_freq": Key("whole number", 50000),
    "threaded": Key("switch", False),
    "init_path": Key("text"),
    "keep_checkpoints": Key("whole number", 5),
    "checkpoint_interval": Key("whole number", 500000),
    "even_checkpoints": Key("switch", False, since=(0, 30)),
}
NETWORK: Keys = {
    "normalize": Key("switch", False),
    "hidden_units": Key("whole number", 128),
    "num_layers": Key("whole number", 2),
    "vis_encode_type": Key(tuple(SMALLEST_IMAGE), "simple"),
    "goal_conditioning_type": Key(("hyper", "none"), "hyper", since=(0, 26)),
    "deterministic": Key("switch", False, since=(0, 28)),
}
MEMORY: Keys = {"sequence_length": Key("whole number", 64), "memory_size": Key("whole number", 128)}

_EXTRINSIC: Keys = {"strength": Key("number", 1.0), "gamma": Key("number", 0.99)}
_LEARNED: Keys = {**_EXTRINSIC, "learning_rate": Key("number", 3e-4), "encoding_size": Key("whole number")}
REWARD_SIGNALS: Mapping[str, Keys] = {
    "extrinsic": _EXTRINSIC,
    "curiosity": _LEARNED,
    "rnd": {**_LEARNED, "learning_rate": Key("number", 1e-4)},
    "gail": {
        **_LEARNED,
        "use_actions": Key("switch", False),
        "use_vail": Key("switch", False),
        "demo_path": _DEMO_PATH,
    },
}
ENCODING_SIZE = 64
"""The default size of every reward signal's network from trainer 0.17 to 0.24."""
FLAT_ENCODING_SIZES = {"curiosity": 128, "gail": 64}

SELF_PLAY: Keys = {
    "save_steps": Key("whole number", 20000),
    "swap_steps": Key("whole number", 2000),
    "team_change": Key("whole number"),
    "window": Key("whole number", 10),
    "play_against_latest_model_ratio": Key("number", 0.5),
    "initial_elo": Key("number", 1200.0),
}
FLAT_SELF_PLAY_DEFAULTS = {"swap_steps": 20000, "team_change": 100000}
CLONING: Keys = {
    "demo_path": _DEMO_PATH,
    "strength": Key("number", 1.0),
    "steps": Key("whole number", 0),
    "samples_per_update": Key("whole number", 0),
    "batch_size": Key("whole number"),
    "num_epoch": Key("whole number"),
}

COMPLETION_CRITERIA: Keys = {
    "behavior": Key("text", is_required=True),
    "measure": Key(("reward", "progress"), "reward"),
    "threshold": Key("number", 0.0),
    "min_lesson_length": Key("whole number", 0),
    "signal_smoothing": Key("switch", True),
    "require_reset": Key("switch", False),
}
_SEED = Key("whole number", -1)
SAMPLERS: Mapping[str, Keys] = {
    "constant": {"value": Key("number", 0.0), "seed": _SEED},
    "uniform": {"min_value": Key("number", 0.0), "max_value": Key("number", 1.0), "seed": _SEED},
    "gaussian": {"mean": Key("number", 1.0), "st_dev": Key("number", 1.0), "seed": _SEED},
    "multirangeuniform": {"intervals": Key("list"), "seed": _SEED},
}


def _keys_of_kind(kind: Kind, names: str) -> dict[str, Key]:
    return dict.fromkeys(names.split(), Key(kind))


RUN_BLOCKS: Mapping[str, Keys] = {
    "env_settings": _keys_of_kind("text", "env_path")
    | _keys_of_kind("list", "env_args")
    | _keys_of_kind("whole number", "base_port num_envs num_areas seed timeout_wait")
    | _keys_of_kind("whole number", "max_lifetime_restarts restarts_rate_limit_n restarts_rate_limit_period_s"),
    "engine_settings": _keys_of_kind("whole number", "width height quality_level target_frame_rate capture_frame_rate")
    | _keys_of_kind("number", "time_scale")
    | _keys_of_kind("switch", "no_graphics no_graphics_monitor"),
    "checkpoint_settings": _keys_of_kind("text", "run_id initialize_from results_dir")
    | _keys_of_kind("switch", "load_model train_model resume force inference"),
    "torch_settings": _keys_of_kind("text", "device"),
}
"""The blocks that hold the command line's options. Their defaults are not needed here."""
