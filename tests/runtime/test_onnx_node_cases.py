"""Holds every backend to the node tests that come with the onnx package, for the operators that the runtime claims."""

import functools
import warnings

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

import runtime
from runtime.operators import OPERATORS, RANDOM_OPERATORS
from tests.runtime.support import ALL_BACKENDS

CLAIMED = {*OPERATORS, "Constant"} - RANDOM_OPERATORS
ALWAYS_REFUSED = {"Not", "LayerNormalization"}
"""Every case of the first has opset 1, and every case of the second asks for outputs that only training uses."""


@functools.cache
def node_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases()
    return [case for case in cases if operators_of([case]) <= CLAIMED]


def operators_of(cases):
    return {node.op_type for case in cases for node in case.model.graph.node}


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else value


def outcome(case, backend):
    """Returns "passed", "refused", or what is wrong."""
    graph = case.model.graph
    for inputs, outputs in case.data_sets:
        feed = {declared.name: as_array(value) for declared, value in zip(graph.input, inputs, strict=True)}
        try:
            got = runtime.create_worker(runtime.load_bytes(case.model.SerializeToString()), backend).run(feed)
        except runtime.ModelError:
            return "refused"
        for declared, wanted in zip(graph.output, map(as_array, outputs), strict=True):
            # Half precision is computed in single, so it agrees only as far as the half-precision result is exact.
            types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
            slack = 2e-2 if types & {TensorProto.FLOAT16, TensorProto.BFLOAT16} else 1e-5
            value, wanted = np.asarray(got[declared.name], np.float64), np.asarray(wanted).astype(np.float64)
            if value.shape != wanted.shape:
                return f"{declared.name} has shape {value.shape}, not {wanted.shape}"
            if not np.allclose(value, wanted, max(case.rtol, slack), slack, equal_nan=True):
                return f"{declared.name} has wrong values"
    return "passed"


@pytest.mark.parametrize("backend", ALL_BACKENDS)
def test_each_node_case_passes_or_is_refused(backend):
    outcomes = {case.name: outcome(case, backend) for case in node_cases()}
    assert {name: result for name, result in outcomes.items() if result not in ("passed", "refused")} == {}
    passed = [case for case in node_cases() if outcomes[case.name] == "passed"]
    print(f"{backend}: {len(passed)} of {len(outcomes)} passed, and the others were refused")
    assert len(passed) > len(outcomes) / 2
    if backend in ("cpu", "burst"):  # onnxruntime refuses the cases whose opset is newer than itself.
        assert operators_of(node_cases()) - operators_of(passed) <= ALWAYS_REFUSED
