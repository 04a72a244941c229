"""Helpers for the runtime's tests."""

import os

import numpy as np
import pytest

import runtime
from runtime.graph import Graph, Node, TensorSpec

needs_adapter = pytest.mark.skipif(
    not os.environ.get("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"), reason="no software adapter is set up"
)
CPU_BACKENDS = ("cpu", "burst", "onnxruntime")
ALL_BACKENDS = (*CPU_BACKENDS, pytest.param("gpu", marks=needs_adapter))


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def ints(*values):
    return np.array(values, np.int64)


def one_node(op, x, *constants, opset=13, outputs=1, **attributes):
    """A model of one operator, on the input `x` and some constants (None to omit one), with outputs y0, y1..."""
    named = {f"c{k}": np.asarray(value) for k, value in enumerate(constants) if value is not None}
    inputs = ("x", *("" if value is None else f"c{k}" for k, value in enumerate(constants)))
    node = Node("node", op, inputs, tuple(f"y{k}" for k in range(outputs)), attributes)
    graph = Graph((node,), {"x": TensorSpec("x", x.shape, x.dtype)}, named, node.outputs, opset)
    return runtime.Model("one-node", "onnx", graph)


def seeded_feed(model, batch=3):
    """Values between 0 and 1 for every input, which are also valid as masks and as previous actions."""
    random = np.random.default_rng(0)
    return {name: random.random((batch, *spec.shape[1:])) for name, spec in model.graph.inputs.items()}


def run(data, feed, outputs=None, backend="cpu"):
    return runtime.create_worker(runtime.load_bytes(data), backend, outputs).run(feed)
