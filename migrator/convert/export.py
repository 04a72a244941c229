"""Gives a traced policy the inputs, outputs and constants that ML-Agents asks of a model."""

import math
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from migrator.convert.builder import Builder, Tensor
from migrator.convert.distinct_outputs import with_distinct_outputs
from migrator.convert.inputs import ConversionError, ModelInputs
from migrator.convert.policy import Policy
from migrator.convert.tracing import Traced, Tracer, Value
from migrator.mlagents.releases import Release
from runtime import tensor_names as names
from runtime.graph import Array, Graph, Node

_OPSET, _IR_VERSION = 9, 6
_PRODUCER = "mlagents-migrate"
"""The new file's producer. It is not pytorch or tf2onnx, for which Barracuda may switch to its legacy importer."""
_HUGE_GAP = np.array(1e8, np.float32)
"""A gap between log-probabilities so large that the lower one is never drawn."""


@dataclass(frozen=True)
class Rewritten:
    content: bytes
    layout: ModelInputs
    branches: tuple[int, ...]
    noise: dict[str, tuple[str, tuple[int, ...]]]
    """For each noise tensor of the old graph, its name in the new graph and its old shape."""


def rewrite(policy: Policy, layout: ModelInputs, agent_branches: tuple[int, ...], target: Release) -> Rewritten:
    return _Rewrite(policy, layout).run(agent_branches, target)


class _Rewrite:
    def __init__(self, policy: Policy, layout: ModelInputs) -> None:
        self._policy, self._layout = policy, layout
        self._builder = Builder()
        self._tracer = Tracer(self._builder, policy.graph)
        self._outputs: dict[str, Tensor] = {}
        self._constants: dict[str, object] = {names.VERSION: [layout.version], names.MEMORY_SIZE: [0]}
        self._noise: dict[str, tuple[str, tuple[int, ...]]] = {}

    def run(self, agent_branches: tuple[int, ...], target: Release) -> Rewritten:
        inputs = self._inputs()
        values = self._tracer.run(inputs, self._draw)
        if self._policy.continuous:
            self._add_continuous(self._policy.continuous, inputs, values)
        branches = self._branches(values, agent_branches)
        chosen = self._add_discrete(branches) if branches else None
        if self._policy.is_recurrent:
            self._add_memory(values, chosen)
        if not target.since("1.7"):
            self._add_single_action(target)
        return Rewritten(self._serialized(), self._layout, tuple(branch.size for branch in branches), self._noise)

    def _inputs(self) -> dict[str, Value]:
        """Works out what each of the old graph's inputs is made of."""
        policy, parts = self._policy, dict[str, list[Array]]()
        for observation in self._layout.observations:
            if len(observation.shape) == 3:
                height, width, channels = observation.shape
                cells = self._builder.input(observation.name, (channels, height, width)).cells
                parts[observation.source] = [cells.transpose(1, 2, 0) if policy.channels_last else cells]
            else:
                cells = self._builder.input(observation.name, observation.shape).cells
                parts.setdefault(observation.source, []).append(cells)
        sizes = {name: math.prod(shape) for name, shape in policy.inputs.items()}
        for role in (names.MASKS, names.EPSILON):
            if name := policy.roles.get(role):
                parts[name] = [self._builder.input(role, (sizes[name],)).cells]
        if carried := policy.carried:
            ends = np.cumsum([sizes[name] for name in carried])
            memory = self._builder.input(names.MEMORY_IN, (1, int(ends[-1]))).cells.ravel()
            parts |= {name: [cells] for name, cells in zip(carried, np.split(memory, ends[:-1]), strict=True)}
        return {name: Traced(np.concatenate(cells).reshape(policy.inputs[name])) for name, cells in parts.items()}

    def _draw(self, node: Node, like: Value) -> Value:
        """Returns standard normal draws. It uses RandomNormalLike, as Barracuda gives RandomNormal the wrong shape."""
        cells = self._tracer.cells_of(like)
        draws = self._builder.node(
            "RandomNormalLike", [self._builder.row(cells)], (cells.size,), node.outputs[0], dtype=1
        )
        self._noise[node.outputs[0]] = (draws.name, cells.shape)
        return Traced(draws.cells.reshape(cells.shape))

    def _add_continuous(self, action: str, inputs: dict[str, Value], values: dict[str, Value]) -> None:
        if epsilon := self._policy.roles.get(names.EPSILON):
            inputs = inputs | {epsilon: np.zeros(self._policy.inputs[epsilon], np.float32)}
        without_noise = self._tracer.run(inputs, lambda node, _: np.zeros(self._noise[node.outputs[0]][1], np.float32))
        self._outputs[names.CONTINUOUS] = self._row(values[action])
        self._outputs[names.DETERMINISTIC_CONTINUOUS] = self._row(without_noise[action])
        self._constants[names.CONTINUOUS_SIZE] = [self._outputs[names.CONTINUOUS].size]

    def _branches(self, values: dict[str, Value], agent_branches: tuple[int, ...]) -> list[Tensor]:
        """Returns each branch's masked log-probabilities. Trainers compute each branch alone, then join them."""
        all_cells = [self._tracer.cells_of(values[name]) for name in self._policy.log_probabilities]
        masks_input = self._policy.roles.get(names.MASKS)
        width = math.prod(self._policy.inputs[masks_input]) if masks_input else None
        # The first .nn converter lost its slices and repeats all branches for each; ML-Agents read only the first run.
        pieces = [piece for cells in all_cells for piece in self._builder.pieces(cells.ravel()[:width])]
        if len(pieces) == 1 and pieces[0].size == sum(agent_branches):
            pieces = np.split(pieces[0], np.cumsum(agent_branches)[:-1])
        if masks_input and width != sum(piece.size for piece in pieces):
            raise ConversionError("its action masks and its discrete actions differ in number")
        if masks_input or not pieces:
            return [self._builder.row(piece) for piece in pieces]
        ends = np.cumsum([piece.size for piece in pieces])
        masks = np.split(self._builder.input(names.MASKS, (int(ends[-1]),)).cells, ends[:-1])
        return [self._row(self._masked(*pair)) for pair in zip(pieces, masks, strict=True)]

    def _masked(self, log_probabilities: Array, mask: Array) -> Value:
        binary = self._tracer.binary
        penalty = binary("Mul", binary("Sub", Traced(mask), np.ones(1, np.float32)), _HUGE_GAP)
        return binary("Add", Traced(log_probabilities), penalty)

    def _add_discrete(self, branches: list[Tensor]) -> Tensor:
        builder, sizes = self._builder, [branch.size for branch in branches]
        if self._layout.version == 3:
            sampled = [
                builder.node("Multinomial", [branch], (1,), str(k), dtype=TensorProto.INT64, sample_size=1)
                for k, branch in enumerate(branches)
            ]
            likeliest = [builder.node("ArgMax", [branch], (1,), axis=1, keepdims=1) for branch in branches]
        else:
            sampled, likeliest = branches, [self._sharpened(branch) for branch in branches]
        self._outputs[names.DISCRETE] = builder.joined(sampled)
        self._outputs[names.DETERMINISTIC_DISCRETE] = builder.joined(likeliest)
        self._constants[names.DISCRETE_SIZE] = [sizes] if self._layout.version == 3 else [sum(sizes)]
        return self._outputs[names.DISCRETE]

    def _sharpened(self, branch: Tensor) -> Tensor:
        """Returns log-probabilities that make the likeliest action certain.

        ML-Agents samples from a version-2 output even when it is asked to be deterministic.
        """
        best = self._builder.node("ReduceMax", [branch], (1,), axes=[1], keepdims=1)
        gaps = self._tracer.binary("Sub", Traced(branch.cells), Traced(best.cells))
        return self._row(self._tracer.binary("Mul", gaps, _HUGE_GAP))

    def _add_memory(self, values: dict[str, Value], chosen: Tensor | None) -> None:
        """Packs the states, then the chosen indices, so that a zeroed memory means action 0 as it used to."""
        policy, builder = self._policy, self._builder
        parts = [self._row(values[output]) for output in policy.memories.values()]
        if names.PREVIOUS_ACTION in policy.roles and chosen:
            parts.append(builder.node("Cast", [chosen], chosen.shape, to=TensorProto.FLOAT))
        size = next(tensor.size for tensor in builder.inputs if tensor.name == names.MEMORY_IN)
        if sum(part.size for part in parts) != size:
            raise ConversionError("its memory does not go out in the size in which it comes in")
        shape = np.array([-1, 1, size], np.int64)
        self._outputs[names.MEMORY_OUT] = builder.node("Reshape", [builder.joined(parts), shape], (1, size))
        self._constants[names.MEMORY_SIZE] = [size]

    def _add_single_action(self, target: Release) -> None:
        """Adds the `action` output, the only one that releases before 1.7 know. The others stay for a later upgrade."""
        kinds = [name for name in (names.CONTINUOUS, names.DISCRETE) if name in self._outputs]
        if len(kinds) > 1:
            raise ConversionError(f"it has both kinds of action, which {target} cannot run", "Upgrade to 1.7 or later.")
        self._outputs[names.ACTION] = self._outputs[kinds[0]]
        self._constants[names.IS_CONTINUOUS] = [kinds == [names.CONTINUOUS]]
        self._constants[names.ACTION_SIZE] = [self._outputs[names.ACTION].size]

    def _row(self, value: Value) -> Tensor:
        return self._builder.row(self._tracer.cells_of(value))

    def _serialized(self) -> bytes:
        builder = self._builder
        naming = [Node(name, "Identity", (tensor.name,), (name,), {}) for name, tensor in self._outputs.items()]
        graph = Graph((*builder.nodes, *naming), {}, builder.constants, (), _OPSET).pruned_to(self._outputs)
        constants = {name: np.array(value, np.float32) for name, value in self._constants.items()}
        indices = (names.DISCRETE, names.DETERMINISTIC_DISCRETE) if self._layout.version == 3 else ()
        outputs = [
            _value_info(name, ["batch", *tensor.shape], name in indices) for name, tensor in self._outputs.items()
        ]
        proto = helper.make_graph(
            [
                helper.make_node(node.op, node.inputs, node.outputs, node.name, **node.attributes)
                for node in graph.nodes
            ],
            "policy",
            [_value_info(tensor.name, ["batch", *tensor.shape]) for tensor in builder.inputs],
            [*(_value_info(name, list(value.shape)) for name, value in constants.items()), *outputs],
            [numpy_helper.from_array(value, name) for name, value in {**constants, **graph.constants}.items()],
        )
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(proto, producer_name=_PRODUCER, ir_version=_IR_VERSION, opset_imports=opsets)
        return with_distinct_outputs(model)


def _value_info(name: str, shape: list[int | str], is_integer: bool = False) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.INT64 if is_integer else TensorProto.FLOAT, shape)
