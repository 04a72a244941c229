"""Turns the steps of a demonstration into arrays that a model can be run on."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from migrator.training.demo import PNG_SIGNATURE, Demo, DemoError, Shape, read_demo
from migrator.training.demo_messages import DamagedError

MAX_VALUES = 1 << 29
"""The most 32-bit values that a recording may unpack to, which is 2 GB."""
MAX_IMAGE_VALUES = 1 << 25

Values = NDArray[np.float32]


def recorded_observations(path: Path, limit: int | None = None) -> list[Values]:
    """Returns an array for each sensor, with a row for each of the first `limit` steps. Raises `DemoError`.

    Images are (height, width, channels), from 0 to 1, whichever release recorded them. Empty vectors are left out.
    """
    demo = read_demo(path)
    values_per_step = sum(map(math.prod, demo.observations))
    rows: list[list[Values]] = []

    def keep(step: Any) -> None:
        if limit is None or len(rows) < max(limit, 1):
            if values_per_step * (len(rows) + 1) > MAX_VALUES:
                cause = f"its observations take more than the limit of {MAX_VALUES >> 18} MB once unpacked"
                raise DemoError(path, cause, "Use a shorter recording.")
            rows.append(_arrays_of_old_step(step, demo) if demo.is_old_form else _arrays_of_step(step, demo))

    read_demo(path, keep)
    return [np.stack(column)[:limit] for column in zip(*rows, strict=True) if column[0].size]


def _arrays_of_step(step: Any, demo: Demo) -> list[Values]:
    arrays = []
    for observation, stored, shape in zip(step.agent.observations, demo.observations, demo.sensor_shapes, strict=True):
        if observation.png:
            arrays.append(_image(observation.png, shape, observation.channel_mapping))
        else:
            values = _floats(observation.floats.values, stored)
            arrays.append(np.moveaxis(values, 0, -1) if len(shape) == 3 and demo.has_channels_first else values)
    return arrays


def _arrays_of_old_step(step: Any, demo: Demo) -> list[Values]:
    pngs = [*(observation.png for observation in step.observations), *step.camera_images]
    image_shapes = [shape for shape in demo.observations if len(shape) == 3]
    if len(pngs) != len(image_shapes):
        raise DamagedError("a step does not hold an image for each camera")
    images = [_image(png, shape, ()) for png, shape in zip(pngs, image_shapes, strict=True)]
    return images + [_floats(step.vector, shape) for shape in demo.observations if len(shape) == 1]


def _floats(values: Sequence[float], shape: Shape) -> Values:
    if len(values) != math.prod(shape) or math.prod(filter(None, shape)) > MAX_VALUES:
        raise DamagedError("an observation does not hold as many values as its shape says")
    return np.array(values, np.float32).reshape(shape)


def _image(pngs: bytes, shape: Shape, channel_mapping: Sequence[int]) -> Values:
    """Decodes an image. One with more than three channels is stored as several PNG files in a row."""
    parts = pngs.split(PNG_SIGNATURE)[1:]
    if len(shape) != 3 or not parts or not all(shape):
        raise DamagedError("an image is damaged")
    if shape[0] * shape[1] * 3 * len(parts) > MAX_IMAGE_VALUES:
        raise DamagedError(f"an image has more than the limit of {MAX_IMAGE_VALUES:,} values")
    channels = np.concatenate([_pixels(PNG_SIGNATURE + part, shape) for part in parts], axis=-1)
    stored, wanted = channels.shape[-1], shape[2]
    # The mapping names the channel that each stored one belongs to. Gray is stored as three, which are averaged.
    mapping = np.array(channel_mapping or ([0] * stored if wanted == 1 else range(stored)))
    if len(mapping) != stored or wanted > stored or not np.isin(range(wanted), mapping).all():
        raise DamagedError("an image does not have the channels that its shape says")
    return np.stack([channels[..., mapping == channel].mean(axis=-1) for channel in range(wanted)], axis=-1)


def _pixels(png: bytes, shape: Shape) -> Values:
    from PIL.PngImagePlugin import PngImageFile

    try:
        image = PngImageFile(io.BytesIO(png))
        if (image.height, image.width) != shape[:2]:
            raise DamagedError("an image does not have the size that its shape says")
        return np.asarray(image.convert("RGB"), np.float32) / np.float32(255)
    except (OSError, SyntaxError, ValueError):
        raise DamagedError("an image is damaged") from None
