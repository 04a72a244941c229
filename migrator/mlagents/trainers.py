"""The releases of the Python trainer, `mlagents`, and the Unity package that each goes with."""

from typing import NamedTuple

from migrator.mlagents.releases import Release

Version = tuple[int, ...]

FIRST_WITH_BEHAVIORS: Version = (0, 17)
"""Earlier trainers read the flat layout, which has a top-level section for each behavior."""
FIRST_WITH_LESSONS: Version = (0, 18)
"""From this trainer on, curricula and samplers are written under `environment_parameters`."""
FIRST_WITH_DEFAULT_SETTINGS: Version = (0, 20)
FIRST_WITHOUT_FRAMEWORK: Version = (0, 24)
FIRST_WITH_SIGNAL_NETWORKS: Version = (0, 25)
"""From this trainer on, a reward signal has `network_settings` in place of `encoding_size`."""
FIRST_NEEDING_SECTIONS: Version = (0, 26)
"""From this trainer on, a behavior without settings stops the run."""
FIRST_WITH_CHANNELS_FIRST: Version = (1, 0)

_GENERATIONS: tuple[Version, ...] = ((0, 16), (0, 26), (1, 0))
"""The first trainers of the packages 1.x, 2.x and 3.x. Each changed the models or messages it sends."""


class Trainer(NamedTuple):
    """One release of `mlagents` on PyPI."""

    name: str
    first_package: str
    python: str
    torch: tuple[str, str] | None = None
    """The lowest version of torch that works, and the first that does not. None for a trainer that uses TensorFlow."""

    @property
    def version(self) -> Version:
        return version_of(self.name)[:2]

    @property
    def torch_requirement(self) -> str | None:
        return f"torch>={self.torch[0]},<{self.torch[1]}" if self.torch else None

    @property
    def install_command(self) -> str:
        command = f"pip install mlagents=={self.name}"
        return f'{command} "{self.torch_requirement}"' if self.torch else command

    def takes_torch(self, version: Version) -> bool:
        return self.torch is None or version_of(self.torch[0]) <= version < version_of(self.torch[1])


# The limits are those that each wheel states, with three exceptions. TensorFlow 2.3 and torch 1.7 have no build for
# Python 3.9, torch 1.8 has none for 3.10, and torch 2.9 exports models by a route that the trainer's own pins rule out.
TRAINERS = (
    Trainer("0.16.1", "1.0", "3.6.1 to 3.8"),
    Trainer("0.17.0", "1.1", "3.6.1 to 3.8"),
    Trainer("0.18.1", "1.2", "3.6.1 to 3.8"),
    Trainer("0.19.0", "1.3", "3.6.1 to 3.8"),
    Trainer("0.20.0", "1.4", "3.6.1 to 3.8"),
    Trainer("0.21.1", "1.5", "3.6.1 to 3.8"),
    Trainer("0.22.0", "1.6", "3.6.1 to 3.8", ("1.6", "1.8")),
    Trainer("0.23.0", "1.7", "3.6.1 to 3.8", ("1.6", "1.8")),
    Trainer("0.24.1", "1.8", "3.6.1 to 3.8", ("1.6", "1.8")),
    Trainer("0.25.1", "1.9", "3.6.1 to 3.9", ("1.6", "1.9")),
    Trainer("0.26.0", "2.0", "3.6.1 to 3.9", ("1.6", "1.9")),
    Trainer("0.27.0", "2.1", "3.6.1 to 3.9", ("1.6", "1.9")),
    Trainer("0.28.0", "2.2", "3.6.1 to 3.9", ("1.6", "1.9")),
    Trainer("0.29.0", "2.3", "3.7.2 to 3.9", ("1.6", "1.9")),
    Trainer("0.30.0", "2.3.0-exp.3", "3.8.13 to 3.10.8", ("1.6", "1.12")),
    Trainer("1.0.0", "3.0", "3.10.1 to 3.10.12", ("1.13.1", "2.9")),
    Trainer("1.1.0", "3.0.0-pre", "3.10.1 to 3.10.12", ("2.1.1", "2.9")),
)
NEWEST = TRAINERS[-1]


def version_of(text: str) -> Version:
    return tuple(map(int, text.split(".")))


def trainer_for(package: Release) -> Trainer:
    """Returns the trainer that was released with this package. A package before 1.0 gets that of 1.0."""
    return next((trainer for trainer in reversed(TRAINERS) if package.since(trainer.first_package)), TRAINERS[0])


def trainer_numbered(version: Version) -> Trainer | None:
    return next((trainer for trainer in TRAINERS if trainer.version == version[:2]), None)


def generation_of(version: Version) -> int:
    """Returns the number of a trainer's generation. Trainers of one generation can stand in for each other."""
    return sum(version >= first for first in _GENERATIONS)
