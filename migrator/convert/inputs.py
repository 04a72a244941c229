"""Decides which inputs a converted model has, and which of the old model's observations each of them carries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from migrator.mlagents.agent_shape import AgentShape, Sensor
from migrator.mlagents.releases import Release
from migrator.wording import dimensions

_NEVER_VECTORS = ("camera", "render-texture", "grid", "buffer")
_DEFAULT_HELP = "Export the policy again with a current ML-Agents trainer, or retrain it."

Shapes = Mapping[str, tuple[int, ...]]
"""A model's observation inputs by name, each (size,) or (height, width, channels)."""


class ConversionError(Exception):
    """Raised if a model cannot be converted. `reason` is the message without the file's name, `help` the next step."""

    def __init__(self, reason: str, help: str = _DEFAULT_HELP, file: str = "") -> None:
        super().__init__(f"{file} cannot be converted: {reason}" if file else reason)
        self.reason = reason
        self.help = help


@dataclass(frozen=True, order=True)
class Observation:
    """An input of the new model. Those with the same `source` are that old input's parts, in order."""

    name: str
    source: str
    shape: tuple[int, ...]


@dataclass(frozen=True, order=True)
class ModelInputs:
    version: int
    observations: tuple[Observation, ...]
    assumption: str = ""


def inputs_for(shapes: Shapes, agent: AgentShape | None, target: Release, *, is_recurrent: bool) -> ModelInputs:
    """Chooses version 3 if the target takes it and the agent's sensors are known to fill the model, else 2."""
    images, vectors = _images_and_vectors(shapes)
    if len(vectors) > 1 or len(images) + len(vectors) < len(shapes) or not shapes:
        raise ConversionError("it takes other observations than images and one vector, such as a buffer sensor's")
    if not target.since("2.0"):
        if is_recurrent:
            raise ConversionError(
                f"it is recurrent, and a converted model can carry its memory only from ML-Agents 2.0, not in {target}",
                "Upgrade to 2.0 or later.",
            )
        return _version_2(shapes, images, vectors)
    whole = [(name, shapes[name]) for name in (*images, *vectors)]
    if agent is None and not vectors:
        return _version_3(whole)
    if agent and (parts := _split(shapes, agent.sensors)):
        return _version_3(parts)
    if not is_recurrent:
        return _version_2(shapes, images, vectors)
    if agent is None:
        order = "the cameras in their old order, then " if images else ""
        return _version_3(whole, f"the agent's sensors are {order}one vector sensor of {shapes[vectors[0]][0]} values")
    if parts := _split(shapes, [sensor for sensor in agent.sensors if sensor.shape is not None]):
        return _version_3(parts, "the agent's sensors of unknown size add nothing, since the others fill the model")
    raise ConversionError(
        "a recurrent model needs one input for each sensor, and the agent's sensors are not known to add up to "
        + " and ".join(dimensions(shape) for _, shape in whole),
        "Make the agent's sensors fit the model, or declare those of your own scripts in migrate.toml.",
    )


def split_by(shapes: Shapes, agent: AgentShape) -> tuple[tuple[int, ...], ...] | None:
    """Returns the shape of each sensor's part of the observations, or None unless they are sure to fill them."""
    parts = _split(shapes, agent.sensors)
    return tuple(shape for _, shape in parts) if parts else None


def _images_and_vectors(shapes: Shapes) -> tuple[list[str], list[str]]:
    images = sorted((name for name in shapes if len(shapes[name]) == 3), key=lambda name: (len(name), name))
    return images, [name for name in shapes if len(shapes[name]) == 1]


def _version_2(shapes: Shapes, images: list[str], vectors: list[str]) -> ModelInputs:
    observations = [Observation("vector_observation", name, shapes[name]) for name in vectors]
    observations += [Observation(f"visual_observation_{k}", name, shapes[name]) for k, name in enumerate(images)]
    return ModelInputs(2, tuple(observations))


def _version_3(parts: list[tuple[str, tuple[int, ...]]], assumption: str = "") -> ModelInputs:
    return ModelInputs(3, tuple(Observation(f"obs_{i}", *part) for i, part in enumerate(parts)), assumption)


def _split(shapes: Shapes, sensors: Sequence[Sensor]) -> list[tuple[str, tuple[int, ...]]] | None:
    """Returns each sensor's old input and shape, or None unless the sensors are sure to fill those inputs."""
    images_left, vectors = _images_and_vectors(shapes)
    known = [sensor.shape for sensor in sensors if sensor.shape is not None]
    is_ordered = len(sensors) == 1 or all(sensor.name_is_known for sensor in sensors)
    if not is_ordered or len(sensors) - len(known) > 1:
        return None
    width_left = sum(shapes[name][0] for name in vectors) - sum(shape[0] for shape in known if len(shape) == 1)
    parts: list[tuple[str, tuple[int, ...]]] = []
    for sensor in sensors:
        shape = sensor.shape
        if shape is None and width_left > 0 and sensor.kind not in _NEVER_VECTORS:
            shape, width_left = (width_left,), 0
        if shape is not None and len(shape) == 1 and shape[0] > 0 and vectors:
            parts.append((vectors[0], shape))
        elif images_left and shape in (None, shapes[images_left[0]]):
            image = images_left.pop(0)
            parts.append((image, shapes[image]))
        else:
            return None
    return None if width_left or images_left else parts
