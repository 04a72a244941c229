"""Defines each ONNX operator in NumPy. Every backend must agree with these definitions."""

from collections.abc import Sequence

import numpy as np

from runtime.errors import LimitError, RunError, UnsupportedOperatorError
from runtime.graph import Array, Graph, Node
from runtime.limits import check_size
from runtime.operators import elementwise, layers, recurrent, reductions, sampling, shapes
from runtime.operators.call import Call, Operator

OPERATORS: dict[str, Operator] = {
    **elementwise.OPERATORS,
    **layers.OPERATORS,
    **recurrent.OPERATORS,
    **reductions.OPERATORS,
    **sampling.OPERATORS,
    **shapes.OPERATORS,
}
RANDOM_OPERATORS = frozenset(sampling.OPERATORS)


def require_supported(graph: Graph) -> None:
    if unknown := tuple(sorted({node.op for node in graph.nodes} - OPERATORS.keys())):
        reason = f"unsupported operator {', '.join(unknown)} (opset {graph.opset})"
        raise UnsupportedOperatorError(reason, unknown, graph.opset)


@np.errstate(all="ignore")  # A NaN is a result, for the caller to find.
def evaluate(node: Node, inputs: Sequence[Array | None], opset: int) -> tuple[Array, ...]:
    """Computes a node's results, which may be views of its inputs. An omitted optional input is None."""
    return evaluate_call(Call(node, opset, random=None), inputs)


def evaluate_call(call: Call, inputs: Sequence[Array | None]) -> tuple[Array, ...]:
    """Does the same for a caller that runs many nodes, and so silences NumPy's warnings once for all of them."""
    node = call.node
    try:
        result = OPERATORS[node.op](call, *inputs)
        results = tuple(map(np.asarray, result)) if isinstance(result, tuple) else (np.asarray(result),)
        lacks_outputs = len(results) < len(node.outputs) and any(node.outputs[len(results) :])
        for value in results:
            if lacks_outputs or value.dtype.kind not in "biuf":
                raise ValueError("this form of the operator is not supported")
            check_size(value)
    except (LimitError, MemoryError) as error:
        raise LimitError(f"{node.op} node {node.name!r}: {error}") from error
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        sizes = ", ".join(str(list(value.shape)) for value in inputs if value is not None)
        raise RunError(f"{node.op} node {node.name!r} fails on inputs of shape {sizes}: {error}") from error
    return results
