"""Turns one section of the flat layout, which trainers up to 0.16 read, into a behavior of today's layout."""

from collections.abc import Mapping

from migrator.mlagents import trainer_keys as keys
from migrator.mlagents.trainer_keys import Keys
from migrator.mlagents.trainers import FIRST_WITH_SIGNAL_NETWORKS, Trainer
from migrator.training.trainer_yaml import Section, Setting

TRAINER_TYPES = ("ppo", "sac")
SWITCHES = ("use_recurrent", "use_curiosity")

_HYPERPARAMETERS = {
    "ppo": "batch_size buffer_size learning_rate learning_rate_schedule beta epsilon lambd num_epoch",
    "sac": "batch_size buffer_size buffer_init_steps learning_rate learning_rate_schedule tau init_entcoef "
    "steps_per_update save_replay_buffer",
}
_NETWORK = "normalize hidden_units num_layers vis_encode_type"
_GENERAL = "max_steps time_horizon summary_freq threaded keep_checkpoints init_path"
_SIGNALS_UNTIL_0_8 = "gamma curiosity_strength curiosity_enc_size"
_BLOCKS = "reward_signals self_play behavioral_cloning pretraining"
KNOWN_KEYS = {
    *" ".join([*_HYPERPARAMETERS.values(), _NETWORK, _GENERAL, _SIGNALS_UNTIL_0_8, _BLOCKS]).split(),
    *("trainer", *SWITCHES, *keys.MEMORY),
}


class FlatSection:
    """The conversion of one section of PPO or SAC, which has already been merged with `default`."""

    def __init__(self, flat: Section, trainer: Trainer) -> None:
        self._flat, self._trainer = flat, trainer
        self.unknown = [setting for name, setting in flat.items() if name not in KNOWN_KEYS]
        """The keys that have no place in the result."""
        self.old_defaults: list[str] = []
        """The keys that were written out because the new trainer has another default."""
        settings = [
            flat["trainer"].renamed("trainer_type"),
            _group("hyperparameters", self._hyperparameters()),
            _group("network_settings", self._network()),
            self._reward_signals(),
            *_picked(flat, _GENERAL, keys.BEHAVIOR),
            self._self_play(),
            self._cloning(),
        ]
        self.block = Section.of(filter(None, settings))

    def _hyperparameters(self) -> list[Setting]:
        trainer_type = self._flat["trainer"].value
        table = keys.HYPERPARAMETERS[trainer_type]
        settings = _picked(self._flat, _HYPERPARAMETERS[trainer_type], table)
        if trainer_type == "sac":
            signal_rate = self._flat.block("reward_signals").get("reward_signal_steps_per_update")
            # Written out, since a value that default_settings has derived no longer follows a section's own rate.
            if rate := signal_rate or self._flat.get("steps_per_update"):
                settings.append(signal_rate or Setting("reward_signal_steps_per_update", rate.value, 0, rate.spelling))
        elif self._flat.value("learning_rate_schedule") == "constant":
            schedules = ("beta_schedule", "epsilon_schedule")
            linear = {name: "linear" for name in schedules if table[name].since <= self._trainer.version}
            settings += self._old_defaults(linear, Section())
        return settings

    def _network(self) -> list[Setting]:
        network = _picked(self._flat, _NETWORK, keys.NETWORK)
        if self._flat.value("use_recurrent"):
            memory = Section.of(_picked(self._flat, " ".join(keys.MEMORY), keys.MEMORY))
            network.append(self._flat["use_recurrent"].renamed("memory").holding(memory))
        return network

    def _reward_signals(self) -> Setting | None:
        if "reward_signals" not in self._flat:
            return self._signals_until_0_8()
        given, signals = self._flat["reward_signals"], []
        for name, signal in given.block.items():
            if (name == "extrinsic" or name in keys.FLAT_ENCODING_SIZES) and (signal.block or not signal.value):
                signals.append(self._signal(signal))
            elif name != "reward_signal_steps_per_update":
                self.unknown.append(signal)
        return given.holding(Section.of(signals)) if given.block else given

    def _signals_until_0_8(self) -> Setting | None:
        gamma = [self._flat["gamma"]] if "gamma" in self._flat else []
        signals = [Setting("extrinsic", Section.of([Setting("strength", 1.0), *gamma]))]
        if self._flat.value("use_curiosity"):
            new_names = {"curiosity_strength": "strength", "curiosity_enc_size": "encoding_size"}
            own = [self._flat[old].renamed(new) for old, new in new_names.items() if old in self._flat]
            curiosity = self._flat["use_curiosity"].renamed("curiosity").holding(Section.of([*own, *gamma]))
            signals.append(self._signal(curiosity))
        return _group("reward_signals", signals)

    def _signal(self, signal: Setting) -> Setting:
        block = self._known_keys(signal.block, keys.REWARD_SIGNALS[signal.key])
        if signal.key == "extrinsic":
            return signal.holding(block)
        has_network = self._trainer.version >= FIRST_WITH_SIGNAL_NETWORKS
        new_default = keys.NETWORK["hidden_units"].default if has_network else keys.ENCODING_SIZE
        size = block.pop("encoding_size", None)
        if size is None and keys.FLAT_ENCODING_SIZES[signal.key] != new_default:
            size = Setting("encoding_size", keys.FLAT_ENCODING_SIZES[signal.key])
            self.old_defaults.append(f"the size of {signal.key}")
        if size and has_network:
            block["network_settings"] = Setting("network_settings", Section.of([size.renamed("hidden_units")]))
        elif size:
            block["encoding_size"] = size
        return signal.holding(block)

    def _self_play(self) -> Setting | None:
        if not isinstance(self._flat.value("self_play"), Section):
            return None
        given = Section(self._flat["self_play"].block)
        if ratio := given.pop("play_against_current_self_ratio", None):
            given.setdefault("play_against_latest_model_ratio", ratio.renamed("play_against_latest_model_ratio"))
        block = self._known_keys(given, keys.SELF_PLAY)
        block.update(Section.of(self._old_defaults(keys.FLAT_SELF_PLAY_DEFAULTS, block)))
        return self._flat["self_play"].holding(block)

    def _cloning(self) -> Setting | None:
        given = self._flat.get("behavioral_cloning") or self._flat.get("pretraining")
        if given is None or not given.block:
            return None
        return given.renamed("behavioral_cloning").holding(self._known_keys(given.block, keys.CLONING))

    def _known_keys(self, block: Section, table: Keys) -> Section:
        """Returns the keys that the table has, and adds the others to `unknown`."""
        self.unknown += (setting for name, setting in block.items() if name not in table)
        return Section.of(_respelled(setting, table) for name, setting in block.items() if name in table)

    def _old_defaults(self, defaults: Mapping[str, object], given: Section) -> list[Setting]:
        settings = [Setting(name, value) for name, value in defaults.items() if name not in given]
        self.old_defaults += (setting.key for setting in settings)
        return settings


def _group(name: str, settings: list[Setting]) -> Setting | None:
    return Setting(name, Section.of(settings)) if settings else None


def _picked(block: Section, names: str, table: Keys) -> list[Setting]:
    return [_respelled(block[name], table) for name in names.split() if name in block]


def _respelled(setting: Setting, table: Keys) -> Setting:
    """Returns the setting in a spelling that today's trainer reads as the old one did.

    Old trainers took `1e4` for a whole number, which today's refuses. For a switch, they took any text as true.
    """
    kind = table[setting.key].kind
    if kind == "switch" and not isinstance(setting.value, bool):
        return setting.holding(bool(setting.value))
    if kind == "whole number" and isinstance(setting.value, str):
        try:
            return setting.holding(int(float(setting.value)))
        except (ValueError, OverflowError):
            pass  # The section is then refused, with this value named.
    return setting
