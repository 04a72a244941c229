"""Graphs written in a line or two, and their comparison with the reference backend."""

import numpy as np

import runtime
from runtime.graph import Graph, Node, TensorSpec


def node(op, inputs, outputs, **attributes):
    return Node(outputs, op, tuple(inputs.split()), tuple(outputs.split()), attributes)


def model_of(nodes, feed, outputs=None, opset=13, **constants):
    inputs = {name: TensorSpec(name, None, value.dtype) for name, value in feed.items()}
    constants = {name: np.asarray(value) for name, value in constants.items()}
    return runtime.Model("test", "onnx", Graph(tuple(nodes), inputs, constants, outputs or nodes[-1].outputs, opset))


def run(model, feed, backend="burst", **options):
    return runtime.create_worker(model, backend, **options).run(feed)


def assert_agrees(model, feed, rtol=1e-4, atol=1e-5):
    """Shapes, types, values, and the places of NaN and of each infinity."""
    wanted, got = run(model, feed, "cpu"), run(model, feed)
    assert list(got) == list(wanted)
    for name, value in wanted.items():
        exact = value.dtype.kind != "f"
        if exact:
            np.testing.assert_array_equal(got[name], value, strict=True, err_msg=name)
        else:
            np.testing.assert_allclose(got[name], value, rtol, atol, strict=True, err_msg=name)
