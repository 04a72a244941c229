"""The part that each of a model's tensors plays for ML-Agents, in every generation of its naming."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from runtime.errors import InputError, UnsupportedModelError
from runtime.graph import Graph, Node, TensorSpec
from runtime.limits import MAX_TENSOR_ELEMENTS
from runtime.model import Model

_OBSERVATION = re.compile(r"obs_\d+|vector_observation|visual_observation_\d+|state|observation_\d+")


@dataclass(frozen=True)
class Policy:
    """Its keys are ML-Agents' own names, without a TensorFlow scope or tf2onnx's `:0`."""

    model: Model
    tensors: dict[str, str]

    @classmethod
    def of(cls, model: Model, scope: str | None) -> "Policy":
        graph = model.graph
        prefix = _prefix(model, scope)
        names = (*graph.inputs, *graph.constants, *graph.outputs)
        return cls(model, {n.removeprefix(prefix).removesuffix(":0"): n for n in names if n.startswith(prefix)})

    @property
    def inputs(self) -> dict[str, TensorSpec]:
        declared = self.model.graph.inputs
        return {key: declared[name] for key, name in self.tensors.items() if name in declared}

    @property
    def observations(self) -> dict[str, TensorSpec]:
        specs = {key: spec for key, spec in self.inputs.items() if _OBSERVATION.fullmatch(key)}
        return dict(sorted(specs.items(), key=lambda item: (len(item[0]), item[0])))

    @property
    def memories(self) -> dict[str, str]:
        """Each input that is fed from the step before, with the output that feeds it."""
        if self.model.memories:  # beside a memory table, recurrent_in and recurrent_out are decoys
            return {memory.input: memory.output for memory in self.model.memories}
        if "recurrent_in" not in self.inputs:
            return {}
        if "recurrent_out" not in self.tensors:
            raise UnsupportedModelError(f"{self.model.name} takes recurrent_in but has no recurrent_out")
        return {self.tensors["recurrent_in"]: self.tensors["recurrent_out"]}

    @property
    def takes_one_row(self) -> bool:
        """The LSTM exports of ML-Agents 1.x have a batch of 1 built into their shapes, as may any file that says so."""
        graph = self.model.graph
        old_lstm = self.constant("version_number") == 2 and any(node.op == "LSTM" for node in graph.nodes)
        return old_lstm or any(spec.shape and spec.shape[0] == 1 for spec in self.observations.values())

    @property
    def action_is_continuous(self) -> bool:
        """Of the lone `action` output. Graphs too old to say so choose a discrete action themselves."""
        if (stated := self.constant("is_continuous_control")) is not None:
            return bool(stated)
        nodes = self.model.graph.pruned_to([self.tensors["action"]]).nodes
        return not any(node.op in ("Multinomial", "ArgMax") for node in nodes)

    def constant(self, key: str) -> int | None:
        """Exporters store a constant as it is, or behind copies."""
        if key not in self.tensors:
            return None
        source = self.model.graph.pruned_to([self.tensors[key]])
        if any(node.op not in ("Identity", "Cast") for node in source.nodes):
            return None
        numbers = [value.flat[0] for value in source.constants.values() if value.size]
        return int(numbers[0]) if numbers and 0 <= numbers[0] <= MAX_TENSOR_ELEMENTS else None


def _prefix(model: Model, scope: str | None) -> str:
    if scope is not None:
        return f"{scope.removesuffix('/')}/" if scope else ""
    outputs = model.graph.outputs
    if model.format != "tensorflow" or "action" in outputs:
        return ""
    prefixes = [name.removesuffix("action") for name in outputs if name.endswith("/action")]
    if len(prefixes) > 1:
        scopes = ", ".join(prefix[:-1] for prefix in prefixes)
        raise InputError(f"{model.name} holds several brains: {scopes}", "Choose one of them as the scope.")
    return prefixes[0] if prefixes else ""


def without_noise(graph: Graph) -> Graph:
    """The graph with each normal or categorical draw replaced by its likeliest value."""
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
