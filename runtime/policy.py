"""Reads a model as ML-Agents does: which brains it holds, what each tensor is for, and what its constants say."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from runtime import tensor_names as names
from runtime.backends import create_worker
from runtime.errors import InputError, ModelError, UnsupportedModelError
from runtime.graph import Array, Graph, Node, TensorSpec
from runtime.limits import MAX_TENSOR_ELEMENTS
from runtime.model import Memory, Model


@dataclass(frozen=True)
class TensorRoles:
    """Finds a model's tensors by their roles, which are the names that ML-Agents knows them by."""

    model: Model
    tensors: dict[str, str]
    """For each role, this holds the tensor's name in the file, which may have a scope or tf2onnx's `:0`."""

    @classmethod
    def of(cls, model: Model, scope: str | None = None) -> "TensorRoles":
        """Reads the brain named `scope`. None stands for the only brain, and "" for the tensors outside any scope."""
        if scope is None:
            scopes = ("",) if names.ACTION in model.graph.outputs else scopes_of(model)
            if len(scopes) > 1:
                reason = f"{model.name} holds several brains: {', '.join(scopes)}"
                raise InputError(reason, "Choose one of them as the scope.")
            scope = scopes[0] if scopes else ""
        prefix, graph = scope_prefix(scope), model.graph
        in_scope = (name for name in (*graph.inputs, *graph.constants, *graph.outputs) if name.startswith(prefix))
        return cls(model, {name.removeprefix(prefix).removesuffix(":0"): name for name in in_scope})

    @property
    def inputs(self) -> dict[str, TensorSpec]:
        declared = self.model.graph.inputs
        return {role: declared[name] for role, name in self.tensors.items() if name in declared}

    @property
    def observations(self) -> dict[str, TensorSpec]:
        specs = {role: spec for role, spec in self.inputs.items() if names.is_observation(role)}
        return dict(sorted(specs.items(), key=lambda item: (len(item[0]), item[0])))

    @property
    def memories(self) -> dict[str, str]:
        """Maps each input that is fed from the step before to the output that feeds it."""
        if self.model.memories:  # Beside a memory table, recurrent_in and recurrent_out carry nothing.
            return {memory.input: memory.output for memory in self.model.memories}
        if names.MEMORY_IN not in self.inputs:
            return {}
        if names.MEMORY_OUT not in self.tensors:
            if self.number(names.MEMORY_SIZE) == 0:  # Recent versions of PyTorch keep the input, with a width of 0.
                return {}
            raise UnsupportedModelError(f"{self.model.name} takes recurrent_in but has no recurrent_out")
        return {self.tensors[names.MEMORY_IN]: self.tensors[names.MEMORY_OUT]}

    @property
    def takes_one_row(self) -> bool:
        """Tells whether a batch of 1 is built into the model, as it is in the LSTM exports of ML-Agents 1.x."""
        is_old_lstm = any(node.op == "LSTM" for node in self.model.graph.nodes) and self.number(names.VERSION) == 2
        return is_old_lstm or any(spec.shape and spec.shape[0] == 1 for spec in self.observations.values())

    @property
    def action_is_continuous(self) -> bool:
        """Tells what the output `action` holds. A graph too old to say so draws its discrete actions itself."""
        if (stated := self.number(names.IS_CONTINUOUS)) is not None:
            return bool(stated)
        nodes = self.model.graph.pruned_to([self.tensors[names.ACTION]]).nodes
        return not any(node.op in ("Multinomial", "ArgMax") for node in nodes)

    @property
    def lstm_state_inputs(self) -> tuple[str, ...]:
        """Lists the inputs of a version-2 ONNX model that an LSTM takes its state from, whatever their names.

        Barracuda follows the state back to such an input, leaves the input out, and carries the state itself.
        """
        graph = self.model.graph
        states = [name for node in graph.nodes if node.op == "LSTM" for name in node.inputs[5:7]]
        if not states or self.model.format != "onnx" or self.number(names.VERSION) != 2:
            return ()
        origins = {name: name for name in graph.inputs if not names.is_observation(names.role_of(name))}
        for node in graph.nodes:
            if node.inputs and node.inputs[0] in origins:
                origins[node.outputs[0]] = origins[node.inputs[0]]
        return tuple(dict.fromkeys(origins[state] for state in states if state in origins))

    def constant(self, role: str) -> Array | None:
        """Returns one of ML-Agents' constants, which may be stored or computed. None means that it has no value."""
        if (name := self.tensors.get(role)) is None:
            return None
        try:
            value = create_worker(self.model, "cpu", [name]).run({})[name]
        except ModelError:  # It depends on an input, or on a node that cannot be computed.
            return None
        return value if value.size and np.isfinite(value).all() else None

    @property
    def constants(self) -> dict[str, Array]:
        return {role: value for role in names.CONSTANTS if (value := self.constant(role)) is not None}

    def number(self, role: str) -> int | None:
        """Returns the first value of a constant, if that can be a size or a version."""
        value = self.constant(role)
        return int(value.flat[0]) if value is not None and 0 <= value.flat[0] <= MAX_TENSOR_ELEMENTS else None


def scopes_of(model: Model) -> tuple[str, ...]:
    """Lists the brains of a TensorFlow graph that holds each brain's nodes under the brain's name."""
    outputs = model.graph.outputs if model.format == "tensorflow" else ()
    return tuple(name.removesuffix("/action") for name in outputs if name.endswith("/action"))


def scope_prefix(scope: str | None) -> str:
    return f"{scope.removesuffix('/')}/" if scope else ""


def with_lstm_memories(model: Model) -> Model:
    """Gives each LSTM's state a row in the memory table, as Barracuda does for the exports of ML-Agents 1.x."""
    nodes, inputs, memories = list[Node](), dict(model.graph.inputs), list[Memory]()
    for node in model.graph.nodes:
        if node.op == "LSTM":
            states = [f"{node.name}#{len(nodes)}{state}" for state in "hc"]
            results = [name or f"{state}'" for name, state in zip((*node.outputs[1:], "", ""), states, strict=False)]
            shape = (1, 1, node.attributes.get("hidden_size", 0))
            inputs |= {state: TensorSpec(state, shape, np.dtype(np.float32)) for state in states}
            memories += [Memory(state, result, shape) for state, result in zip(states, results, strict=True)]
            operands = (*(*node.inputs, "")[:4], "", *states, *node.inputs[7:])
            node = replace(node, inputs=operands, outputs=(node.outputs[0], *results))
        nodes.append(node)
    return replace(model, graph=replace(model.graph, nodes=tuple(nodes), inputs=inputs), memories=tuple(memories))


def without_noise(graph: Graph) -> Graph:
    """Returns the graph with each normal or categorical draw replaced by its likeliest value."""
    return replace(graph, nodes=tuple(quiet for node in graph.nodes for quiet in _likeliest(node)))


def _likeliest(node: Node) -> Iterator[Node]:
    if node.op in ("RandomNormal", "RandomNormalLike"):
        yield replace(node, attributes={**node.attributes, "scale": 0.0})
    elif node.op == "Multinomial":
        best = f"{node.outputs[0]}#likeliest"
        yield Node(best, "ArgMax", node.inputs, (best,), {"axis": 1, "keepdims": 1})
        yield Node(node.name, "Cast", (best,), node.outputs, {"to": node.attributes.get("dtype", 6)})
    else:
        yield node
