"""Loads a model and runs it once on the reference backend, which shows the shape and value of every tensor."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import runtime
from runtime import tensor_names as names
from runtime.graph import Array, Graph, Node
from runtime.policy import TensorRoles, scopes_of
from runtime.sample_inputs import sample_feed

_BATCH = 2


@dataclass(frozen=True)
class Fault:
    """Something that an engine does wrong at a node or tensor. `what` follows the engine's name in a sentence."""

    place: str
    what: str
    help: str
    subject: str = ""


class LoadedModel:
    """A model and one run of it. An unreadable file raises `ModelError`; a failed run sets `failure`."""

    def __init__(self, source: Path | bytes, scope: str = "") -> None:
        self.failure: runtime.ModelError | None = None
        self.model = replace(self._load(source), name="the model")  # Messages are cached, so they hold no path.
        self.file_size = len(source) if isinstance(source, bytes) else source.stat().st_size
        self.scopes = scopes_of(self.model)
        first = "" if names.ACTION in self.model.graph.outputs else next(iter(self.scopes), "")
        self.scope = scope.removesuffix("/") or first
        if self.scope and self.scope not in self.scopes:
            help = f"Choose one of {', '.join(self.scopes)}." if self.scopes else "Leave the scope empty."
            raise runtime.InputError(f"the model has no brain named {self.scope}", help)
        self.roles = TensorRoles.of(self.model, self.scope)
        declared = [spec.shape[0] for spec in self.roles.observations.values() if spec.shape]
        self.fixed_batch = next(filter(None, declared), None)
        self.batch = 1 if self.roles.takes_one_row else self.fixed_batch or _BATCH
        self.tensors = self._run()

    def _load(self, source: Path | bytes) -> runtime.Model:
        try:
            return runtime.load_bytes(source) if isinstance(source, bytes) else runtime.load(source)
        except runtime.UnsupportedOperatorError as fault:
            if fault.model is None:
                raise
            self.failure = fault
            return fault.model

    @property
    def producer(self) -> str:
        return str(self.model.source_proto.producer_name) if self.model.source_proto else ""

    @property
    def has_external_data(self) -> bool:
        proto = self.model.source_proto
        if proto is None:
            return False
        attributes = [attribute.t for node in proto.graph.node for attribute in node.attribute]
        return any(tensor.external_data for tensor in (*proto.graph.initializer, *attributes))

    @cached_property
    def is_old_lstm_export(self) -> bool:
        """Whether it is a PyTorch export of ML-Agents 1.x, which slices an LSTM's state straight from recurrent_in."""
        nodes = self.model.graph.nodes
        slices = {node.outputs[0] for node in nodes if node.op == "Slice" and names.MEMORY_IN in node.inputs}
        return self.producer == "pytorch" and any(node.op == "LSTM" and slices & set(node.inputs) for node in nodes)

    @cached_property
    def graph(self) -> Graph:
        """Returns the part of the graph that is used. The old formats also list leftovers of training as outputs."""
        whole = self.model.graph
        applied = [name for name in whole.outputs if names.role_of(name) in (names.ACTION, names.MEMORY_OUT)]
        if self.model.format == "onnx" or not applied:
            return whole.pruned_to(whole.outputs)
        return whole.pruned_to(dict.fromkeys([*applied, *(memory.output for memory in self.model.memories)]))

    @cached_property
    def producers(self) -> dict[str, Node]:
        return {name: node for node in self.model.graph.nodes for name in node.outputs if name}

    @cached_property
    def feed(self) -> dict[str, Array]:
        return sample_feed(self.graph, self.batch)

    def _run(self) -> dict[str, Array]:
        """Computes every tensor that it can. After a failure, only the constants and inputs are known."""
        tensors = dict(self.model.graph.constants)
        unknown = self.failure.operators if isinstance(self.failure, runtime.UnsupportedOperatorError) else ()
        out_of_reach = self.downstream_of(node for node in self.graph.nodes if node.op in unknown)
        results = [*(name for node in self.graph.nodes for name in node.outputs), *self.graph.outputs]
        wanted = [name for name in results if name and name not in out_of_reach]
        try:
            tensors |= self.feed
            if wanted:
                tensors |= runtime.create_worker(self.model, "cpu", wanted).run(self.feed)
        except runtime.ModelError as fault:
            self.failure = self.failure or fault
        return tensors

    def downstream_of(self, nodes: Iterable[Node]) -> set[str]:
        """Returns the tensors that these nodes produce, and all that depend on them."""
        reached = {name for node in nodes for name in node.outputs if name}
        for node in self.graph.nodes:
            if not reached.isdisjoint(node.inputs):
                reached.update(filter(None, node.outputs))
        return reached

    def tensor(self, role: str) -> str | None:
        """Returns the file's own name for the tensor that has this role."""
        return self.roles.tensors.get(role)

    def shape(self, name: str) -> tuple[int, ...] | None:
        return self.tensors[name].shape if name in self.tensors else None

    def integers(self, name: str) -> list[int]:
        return [int(value) for value in self.tensors[name].flat] if name in self.tensors else []
