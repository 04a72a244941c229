"""These functions write `.demo` files field by field, without the reader's own description of the format."""

import io
import math
import struct


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, list | tuple):
        value = b"".join(map(varint, value))
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + framed(value)


def framed(message):
    return varint(len(message)) + message


def floats(values):
    return struct.pack(f"<{len(values)}f", *values)


def png(height, width, color=(255, 0, 51)):
    from PIL import Image

    Image.new("RGB", (width, height), color).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def observation(shape, image=None, channels_first=False, mapping=()):
    """Without an image, its values count up from 0."""
    content = field(2, 1) + field(3, image) if image else field(4, field(1, floats(range(math.prod(shape)))))
    properties = field(6, [1, 2, 2] if channels_first else [2, 2, 1]) if len(shape) == 3 and not image else b""
    return field(1, shape) + content + field(5, mapping) + properties


def assembled(behavior, steps, name="Take", counted_steps=None):
    count = len(steps) if counted_steps is None else counted_steps
    header = field(1, 1) + field(2, name) + field(3, count) + field(4, 1) + field(5, 0.5)
    return framed(header).ljust(33, b"\0") + framed(behavior) + b"".join(map(framed, steps))


def recording(*observations, continuous=2, branches=(), steps=3, **header):
    """Returns a recording as ML-Agents 1.7 and later write it. By default it has one vector of 8."""
    behavior = field(7, "Walker?team=0") + field(9, field(1, continuous) + field(2, len(branches)) + field(3, branches))
    agent = field(10, 7) + b"".join(field(13, seen) for seen in observations or [observation([8])])
    return assembled(behavior, [field(1, agent) + field(2, b"")] * steps, **header)


def old_recording(release="0.10", steps=2):
    """Returns a recording of a gray 4 x 6 camera and 2 stacked vectors of 3, with branches of 3 and 2."""
    behavior = field(1, 3) + field(2, 2) + field(3, [3, 2]) + field(7, "WalkerLearning")
    step = field(1, floats(range(6))) + field(7, 0.1) + field(10, -42)
    if release == "0.10":
        behavior += field(4, field(1, 6) + field(2, 4) + field(3, 1))
        step += field(2, png(4, 6))
    else:
        step += field(13, observation([4, 6, 1], png(4, 6)))
    return assembled(behavior, [step] * steps)
