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

_GENERATIONS = ("0.16", "0.26", "1.0")
"""The first trainers of the packages 1.x, 2.x and 3.x. Each changed the models or messages it sends."""


class Limit(NamedTuple):
    """The versions of Python, or of a Python package, that a trainer works with."""

    package: str
    lowest: str = ""
    below: str = ""
    """The first version that does not work."""

    def __str__(self) -> str:
        """Returns it as pip takes it, such as `torch>=1.6,<1.9`."""
        bounds = ((">=", self.lowest), ("<", self.below))
        return self.package + ",".join(sign + version for sign, version in bounds if version)


class Trainer(NamedTuple):
    """One release of `mlagents` on PyPI."""

    name: str
    first_package: str
    python: str
    """The versions of Python to install it on. It has been started on the last of them."""
    stated: tuple[Limit, ...]
    """The limits that pip keeps to by itself, as far as a pin is likely to break them."""
    added: tuple[Limit, ...]
    """What pip has to be told, or else the trainer does not start or cannot export its model."""

    @property
    def version(self) -> Version:
        return version_of(self.name)[:2]

    @property
    def install_command(self) -> str:
        added = (f'"{limit}"' if limit.lowest or limit.below else str(limit) for limit in self.added)
        return " ".join([f"pip install mlagents=={self.name}", *added])


# Each limit that is added has the fault that it avoids beside it. `tests/trainers/try_trainers.py` tries them.
_PROTOBUF = Limit("protobuf", below="3.21")  # "Descriptors cannot be created directly"
_NUMPY = Limit("numpy", below="1.24")  # "module 'numpy' has no attribute 'float'"
_SIX = Limit("six")  # "No module named 'six'", which torch needs for TensorBoard
_SETUPTOOLS = Limit("setuptools", below="81")  # "No module named 'pkg_resources'"
_CATTRS = Limit("cattrs", below="1.1")  # The first trainers with `behaviors` cannot read it with a later one.
_TENSORFLOW = Limit("tensorflow", below="2.4")
_TORCH_1_7, _TORCH_1_8, _TORCH_1_11 = (Limit("torch", "1.6", below) for below in ("1.8", "1.9", "1.12"))
"""On Windows, pip leaves out torch unless it is named."""
_TORCH_EXPORTS_BELOW = "2.9"  # It exports by a route that the trainer's own limits rule out.

# TensorFlow 2.3 and torch 1.7 have no build for Python 3.9, and torch 1.8 has none for 3.10.
_TO_PYTHON_3_8, _TO_PYTHON_3_9 = Limit("python", "3.6.1", "3.9"), Limit("python", "3.6.1", "3.10")
_PYTHON_3_10 = Limit("python", "3.10.1", "3.10.13")
_NUMPY_1_18, _NUMPY_1_21 = Limit("numpy", below="1.19"), Limit("numpy", "1.21.2", "1.21.3")
_GRPC = Limit("grpcio", below="1.48.3")
_FOR_TORCH_1_8 = (_TORCH_1_8, _PROTOBUF, _NUMPY, _SIX)

TRAINERS = (
    Trainer("0.16.1", "1.0", "3.8", (_TO_PYTHON_3_8,), (_TENSORFLOW, _PROTOBUF)),
    Trainer("0.17.0", "1.1", "3.8", (_TO_PYTHON_3_8,), (_TENSORFLOW, _PROTOBUF, _CATTRS)),
    Trainer("0.18.1", "1.2", "3.8", (_TO_PYTHON_3_8, _NUMPY_1_18), (_TENSORFLOW, _PROTOBUF, _CATTRS)),
    Trainer("0.19.0", "1.3", "3.8", (_TO_PYTHON_3_8, _NUMPY_1_18), (_TENSORFLOW, _PROTOBUF, _CATTRS)),
    Trainer("0.20.0", "1.4", "3.8", (_TO_PYTHON_3_8, _NUMPY_1_18), (_TENSORFLOW, _PROTOBUF, _CATTRS)),
    Trainer("0.21.1", "1.5", "3.8", (_TO_PYTHON_3_8, _NUMPY_1_18, _CATTRS), (_TENSORFLOW, _PROTOBUF)),
    Trainer("0.22.0", "1.6", "3.8", (_TO_PYTHON_3_8, _NUMPY_1_18, _CATTRS, _TORCH_1_7), (_TORCH_1_7, _PROTOBUF, _SIX)),
    Trainer("0.23.0", "1.7", "3.8", (_TO_PYTHON_3_8, _NUMPY_1_18, _CATTRS, _TORCH_1_7), (_TORCH_1_7, _PROTOBUF, _SIX)),
    Trainer("0.24.1", "1.8", "3.8", (_TO_PYTHON_3_8, _TORCH_1_7), (_TORCH_1_7, _PROTOBUF, _NUMPY, _SIX)),
    Trainer("0.25.1", "1.9", "3.8", (_TO_PYTHON_3_9, _TORCH_1_8), _FOR_TORCH_1_8),
    Trainer("0.26.0", "2.0", "3.8", (_TO_PYTHON_3_9, _TORCH_1_8), _FOR_TORCH_1_8),
    Trainer("0.27.0", "2.1", "3.8", (_TO_PYTHON_3_9, _TORCH_1_8), _FOR_TORCH_1_8),
    Trainer("0.28.0", "2.2", "3.8", (_TO_PYTHON_3_9, _TORCH_1_8), _FOR_TORCH_1_8),
    Trainer(
        "0.29.0",
        "2.3",
        "3.8",
        (Limit("python", "3.7.2", "3.10"), _NUMPY_1_21, _TORCH_1_8),
        (_TORCH_1_8, _PROTOBUF, _SIX),
    ),
    Trainer(
        "0.30.0",
        "2.3.0-exp.3",
        "3.9",
        (Limit("python", "3.8.13", "3.10.9"), _NUMPY_1_21, _TORCH_1_11),
        (_TORCH_1_11, _PROTOBUF, _SIX, _SETUPTOOLS),
    ),
    Trainer(
        "1.0.0",
        "3.0",
        "3.10.1 to 3.10.12",
        (_PYTHON_3_10, _NUMPY_1_21, _GRPC, Limit("protobuf", below="3.20"), Limit("onnx", "1.12", "1.12.1")),
        (Limit("torch", "1.13.1", _TORCH_EXPORTS_BELOW), _SETUPTOOLS),
    ),
    Trainer(
        "1.1.0",
        "3.0.0-pre",
        "3.10.1 to 3.10.12",
        (_PYTHON_3_10, Limit("numpy", "1.23.5", "1.24"), _GRPC, _PROTOBUF, Limit("onnx", "1.15", "1.15.1")),
        (Limit("torch", "2.1.1", _TORCH_EXPORTS_BELOW), _SETUPTOOLS),
    ),
)
NEWEST = TRAINERS[-1]


def version_of(text: str) -> Version:
    return tuple(map(int, text.split(".")))


def trainer_for(package: Release) -> Trainer:
    """Returns the trainer that was released with this package. A package before 1.0 gets that of 1.0."""
    return next((trainer for trainer in reversed(TRAINERS) if package.since(trainer.first_package)), TRAINERS[0])


def generation_of(trainer: Trainer) -> Limit:
    """Returns the versions of `mlagents` that can stand in for this one."""
    place = sum(trainer.version >= version_of(first) for first in _GENERATIONS)
    return Limit("mlagents", *_GENERATIONS[place - 1 : place + 1])
