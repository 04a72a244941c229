"""Reads what a Demonstration Recorder of any release wrote into a `.demo` file."""

import math
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from migrator.findings import MigrateError
from migrator.mlagents.agent_shape import Actions
from migrator.training.demo_messages import DamagedError, decode, is_old_step, messages_in
from migrator.unity.text.intact import LFS_POINTER
from migrator.wording import actions_text, counted, dimensions

MAX_DEMO_BYTES = 4 << 30
MAX_STEPS = 10_000_000
MAX_SENSORS = 1000
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

_RECORD_AGAIN = "Restore it from version control, or record it again."
_CHANNELS_FIRST = [1, 2, 2]
"""The dimension properties of an image from ML-Agents 3.0 on: no property, then two that can be shifted."""

Shape = tuple[int, ...]


class DemoError(MigrateError):
    """Raised for a file that cannot be read as a demonstration."""

    def __init__(self, path: Path, cause: str, help: str = _RECORD_AGAIN) -> None:
        super().__init__(f"{path} cannot be read as a demonstration: {cause}. {help}")
        self.cause, self.help = cause, help


@dataclass(frozen=True)
class Demo:
    """A recording of one agent. The counts and the reward are those that the Inspector shows."""

    name: str
    behavior: str
    steps: int
    episodes: int
    mean_reward: float
    observations: tuple[Shape, ...]
    """The shape of each observation as the file stores it."""
    actions: Actions
    has_channels_first: bool
    """Whether images are stored as (channels, height, width), as they are from ML-Agents 3.0 on."""
    is_old_form: bool
    """Whether it was recorded before ML-Agents 0.12. No later trainer reads that form."""

    @property
    def sensor_shapes(self) -> tuple[Shape, ...]:
        """The observations' shapes with every image as (height, width, channels), like a `Sensor`."""
        return tuple(
            (*shape[1:], shape[0]) if len(shape) == 3 and self.has_channels_first else shape
            for shape in self.observations
        )

    @property
    def has_images(self) -> bool:
        return any(len(shape) == 3 for shape in self.observations)

    def as_json(self) -> dict[str, object]:
        return {
            "format": "demo",
            "name": self.name,
            "behavior": self.behavior,
            "steps": self.steps,
            "episodes": self.episodes,
            "mean_reward": self.mean_reward if math.isfinite(self.mean_reward) else None,
            "observations": [list(shape) for shape in self.observations],
            "continuous_actions": self.actions.continuous,
            "discrete_branches": list(self.actions.branches),
            "channels_first": self.has_channels_first,
            "recorded_before_0_12": self.is_old_form,
        }

    def describe(self) -> list[tuple[str, str]]:
        """Returns a label and a text for each line."""
        length = f"{counted(self.steps, 'step')} in {counted(self.episodes, 'episode')}"
        if self.is_old_form:
            usable = "none from ML-Agents 0.12 on, as it was recorded in an earlier form"
        elif self.has_images:
            usable = "those from ML-Agents 3.0 on" if self.has_channels_first else "those before ML-Agents 3.0"
            usable += f", as its images have the channel {'first' if self.has_channels_first else 'last'}"
        else:
            usable = "all from ML-Agents 0.12 on"
        return [
            ("Name", self.name),
            ("Behavior Name", self.behavior),
            ("Recorded", f"{length}, with a mean reward of {self.mean_reward:.4g}"),
            ("Observations", ", ".join(map(dimensions, self.observations)) or "none"),
            ("Actions", actions_text(self.actions.continuous, self.actions.branches)),
            ("Trainers", usable),
        ]


def is_demo(path: Path) -> bool:
    """Tells whether the file is a demonstration. Like Unity and the trainer, it goes by the suffix."""
    return path.suffix.lower() == ".demo"


def read_demo(path: Path, on_step: Callable[[Any], None] | None = None, most_steps: int | None = None) -> Demo:
    """Reads the file and hands each decoded step to `on_step`. Raises `DemoError` for a bad file."""
    try:
        if not path.is_file():
            raise DemoError(path, "there is no such file", "Check the path.")
        if (size := path.stat().st_size) > MAX_DEMO_BYTES:
            cause = f"it has {size >> 20} MB, which is over the limit of {MAX_DEMO_BYTES >> 20} MB"
            raise DemoError(path, cause, "Record several shorter demonstrations into one folder.")
        with path.open("rb") as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise DemoError(path, "it is a Git LFS pointer", "Fetch the file itself with `git lfs pull`.")
            file.seek(0)
            return _read(file, on_step, most_steps)
    except OSError as failure:
        raise DemoError(path, str(failure.strerror), "Check its permissions.") from None
    except DamagedError as failure:
        raise DemoError(path, str(failure)) from None


def _read(file: BinaryIO, on_step: Callable[[Any], None] | None, most_steps: int | None) -> Demo:
    messages = messages_in(file)
    header = decode("Header", next(messages))
    if header.version not in (0, 1) or min(header.steps, header.episodes) < 0:
        raise DamagedError("its header is damaged, or is of a version that no known release writes")
    behavior_message, first_message = next(messages, None), next(messages, None)
    if behavior_message is None or first_message is None:
        raise DamagedError("it holds no step")
    behavior, is_old_form = decode("Behavior", behavior_message), is_old_step(first_message)
    step_kind = "OldStep" if is_old_form else "Step"
    first_step = decode(step_kind, first_message)
    observations = first_step.observations if is_old_form else first_step.agent.observations
    shapes = [tuple(observation.shape) for observation in observations[: MAX_SENSORS + 1]]
    if is_old_form:
        shapes += _old_shapes(behavior)
    actions = _actions(behavior)
    if len(shapes) > MAX_SENSORS:
        raise DamagedError(f"it has more than the limit of {MAX_SENSORS} observations in a step")
    if min(chain([actions.continuous], actions.branches, *shapes)) < 0 or not all(0 < len(s) <= 3 for s in shapes):
        raise DamagedError("the sizes of its observations or actions are damaged")

    # Like the trainer, this stops at the header's count, which is 0 if Unity quit before the recording ended.
    step_messages = islice(chain([first_message], messages), most_steps or header.steps or None)
    for count, message in enumerate(step_messages, 1):
        if max(count, header.steps) > MAX_STEPS:
            raise DamagedError(f"it has more than the limit of {MAX_STEPS:,} steps")
        step = decode(step_kind, message)
        if not message or not (is_old_form or len(step.agent.observations) == len(shapes)):
            raise DamagedError(f"step {count} does not hold the observations that the first step holds")
        if on_step:
            on_step(step)
    return Demo(
        name=header.name.decode(errors="replace"),
        behavior=behavior.name.decode(errors="replace"),
        steps=header.steps,
        episodes=header.episodes,
        mean_reward=header.mean_reward,
        observations=tuple(shapes),
        actions=actions,
        has_channels_first=not is_old_form and _has_channels_first(observations),
        is_old_form=is_old_form,
    )


def _old_shapes(behavior: Any) -> list[Shape]:
    """Returns the observations' shapes that a recording from before 0.12 lists with its behavior."""
    cameras = behavior.old_cameras[: MAX_SENSORS + 1]
    images: list[Shape] = [(camera.height, camera.width, 1 if camera.is_grayscale else 3) for camera in cameras]
    vector_size = behavior.old_vector_size * behavior.old_stacked_vectors
    return [*images, (vector_size,)] if vector_size else images


def _actions(behavior: Any) -> Actions:
    if behavior.actions.continuous or behavior.actions.branches:
        return Actions(behavior.actions.continuous, tuple(behavior.actions.branches))
    sizes = tuple(behavior.old_action_sizes)
    return Actions(sum(sizes[:1])) if behavior.old_space_type == 1 else Actions(0, sizes)


def _has_channels_first(observations: Sequence[Any]) -> bool:
    """Tells whether the images are stored as (channels, height, width).

    The file does not name its release, but a PNG states its own size, and newer files describe each dimension.
    """
    for image in (observation for observation in observations if len(observation.shape) == 3):
        if list(image.dimension_properties) == _CHANNELS_FIRST:
            return True
        if image.png.startswith(PNG_SIGNATURE) and len(image.png) >= 24:
            width, height = struct.unpack_from(">II", image.png, 16)
            return tuple(image.shape[:2]) != (height, width)
    return False
