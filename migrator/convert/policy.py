"""Finds the policy in an old model of any generation, which is the part of its graph that leads to the actions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

import runtime
from migrator.convert.inputs import ConversionError
from runtime import tensor_names as names
from runtime.graph import Array, Graph, Node, TensorSpec
from runtime.operators import RANDOM_OPERATORS
from runtime.policy import TensorRoles, scope_prefix, scopes_of, with_lstm_memories

_NORMAL = ("RandomNormal", "RandomNormalLike")


@dataclass(frozen=True)
class Policy:
    """An old policy. Every name is a tensor of `graph`, whose only random nodes draw normal noise."""

    graph: Graph
    inputs: dict[str, tuple[int, ...]]
    """The shape of each input for one agent, the batch included."""
    observations: tuple[str, ...]
    channels_last: bool
    roles: dict[str, str]
    """The names of the masks, epsilon and the previous action by their roles, if the graph reads them."""
    memories: dict[str, str]
    """The output that feeds each input that comes from the last step."""
    continuous: str | None
    log_probabilities: tuple[str, ...]
    """The tensors that hold all branches side by side."""

    @property
    def is_recurrent(self) -> bool:
        return bool(self.carried)

    @property
    def carried(self) -> list[str]:
        """Lists the inputs that come from the last step, in the order in which the new memory holds them."""
        return [*self.memories, *filter(None, [self.roles.get(names.PREVIOUS_ACTION)])]

    @property
    def noise_nodes(self) -> list[Node]:
        return [node for node in self.graph.nodes if node.op in _NORMAL]

    @property
    def observation_shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: self._observation_shape(name) for name in self.observations}

    def _observation_shape(self, name: str) -> tuple[int, ...]:
        shape = self.inputs[name][1:]
        if names.role_of(name) in ("vector_observation", "state"):
            return (math.prod(shape),)
        if len(shape) != 3:
            return shape
        return shape if self.channels_last else (shape[1], shape[2], shape[0])


def policy_of(model: runtime.Model, scope: str | None, renamed: Sequence[tuple[str, str]] = ()) -> Policy:
    if renamed:
        model = runtime.Model(model.name, model.format, _with_standard_names(model.graph, scope, renamed))
    tensor_roles = _roles_of_brain(model, scope)
    tensors = tensor_roles.tensors
    if (tensor_roles.number(names.VERSION) or 0) >= 3:
        raise ConversionError("it is a version-3 model already", "Use it as it is, with ML-Agents 2.0 or later.")
    continuous, log_probabilities = _action_tensors(tensor_roles)
    actions = [*filter(None, [continuous]), *log_probabilities]
    graph, memories = _memories(model, tensors, actions)
    graph = _without_counters(graph.pruned_to([*actions, *memories.values()]), tensors, memories)
    if sampler := next((node for node in graph.nodes if node.op in RANDOM_OPERATORS - set(_NORMAL)), None):
        raise ConversionError(f"it draws from a {sampler.op} node in a way that no ML-Agents trainer does")

    read = {role: name for role, name in tensors.items() if name in graph.inputs and name not in memories}
    observations = tuple(name for role, name in read.items() if names.is_observation(role))
    roles = {role: read[role] for role in (names.MASKS, names.EPSILON, names.PREVIOUS_ACTION) if role in read}
    if unknown := [name for name in graph.inputs if name not in {*observations, *roles.values(), *memories}]:
        raise ConversionError(f"it has the input {unknown[0]}, which today's ML-Agents cannot fill")
    inputs = {name: _shape_for_one_agent(spec, graph) for name, spec in graph.inputs.items()}
    channels_last = model.format != "onnx" or any(name.endswith(":0") for name in observations)
    return Policy(graph, inputs, observations, channels_last, roles, memories, continuous, log_probabilities)


def _with_standard_names(graph: Graph, scope: str | None, renamed: Sequence[tuple[str, str]]) -> Graph:
    """Returns the graph with the Brain's own node names replaced by the standard ones.

    Another node that has such a standard name gives it up.
    """
    prefix = scope_prefix(scope)
    results = {name for node in graph.nodes for name in node.outputs}
    all_names = {*graph.inputs, *graph.constants, *results}
    chosen = {prefix + own: prefix + usual for own, usual in renamed if prefix + own in all_names}
    new_names = {usual: f"{usual}#unused" for usual in chosen.values()} | chosen

    def new(*old: str) -> tuple[str, ...]:
        return tuple(new_names.get(name, name) for name in old)

    return replace(
        graph,
        nodes=tuple(replace(node, inputs=new(*node.inputs), outputs=new(*node.outputs)) for node in graph.nodes),
        inputs={new(name)[0]: replace(spec, name=new(name)[0]) for name, spec in graph.inputs.items()},
        constants={new(name)[0]: value for name, value in graph.constants.items()},
        outputs=new(*dict.fromkeys([*graph.outputs, *(name for name in chosen if name in results)])),
    )


def _roles_of_brain(model: runtime.Model, scope: str | None) -> TensorRoles:
    """Reads the brain that `scope` names. A graph with one unnamed brain is read whichever name is asked for."""
    scopes, wanted = scopes_of(model), (scope or "").removesuffix("/")
    is_ambiguous = not wanted and len(scopes) > 1 and names.ACTION not in model.graph.outputs
    if is_ambiguous or (wanted and scopes and wanted not in scopes):
        brains = ", ".join(sorted(scopes))
        cause = f"it holds no brain {scope}, only {brains}" if scope else f"it holds several brains: {brains}"
        raise ConversionError(cause, "Convert one of them with `migrate-model convert FILE OUT --scope NAME`.")
    return TensorRoles.of(model, wanted if wanted in scopes else None)


def _action_tensors(tensor_roles: TensorRoles) -> tuple[str | None, tuple[str, ...]]:
    """Returns the tensor of the continuous actions, and the tensors of the discrete ones' log-probabilities."""
    model, tensors = tensor_roles.model, tensor_roles.tensors
    continuous, discrete = (
        tensors.get(output) if tensor_roles.number(size) != 0 else None
        for output, size in ((names.CONTINUOUS, names.CONTINUOUS_SIZE), (names.DISCRETE, names.DISCRETE_SIZE))
    )
    if continuous or discrete:
        return continuous, (discrete,) if discrete else ()
    if names.ACTION not in tensors:
        raise ConversionError("it has no action output, so it is not an ML-Agents policy", "Choose a trainer's model.")
    action = tensors[names.ACTION]
    if samplers := [node for node in model.graph.pruned_to([action]).nodes if node.op == "Multinomial"]:
        return None, _sampled_branches(model, action, samplers)
    return (None, (action,)) if tensor_roles.number(names.IS_CONTINUOUS) == 0 else (action, ())


def _sampled_branches(model: runtime.Model, action: str, samplers: list[Node]) -> tuple[str, ...]:
    """Finds what feeds each column of an action, by making each sampler draw its own number."""
    numbers = {node.outputs[0]: np.array([[number]]) for number, node in enumerate(samplers)}
    graph = with_constants(model.graph, numbers).pruned_to([action])
    order = [] if graph.inputs else worker_for(graph).run({})[action].ravel().tolist()
    if sorted(order) != list(range(len(samplers))):
        raise ConversionError("its action is not simply what its Multinomial nodes draw")
    return tuple(samplers[int(number)].inputs[0] for number in order)


def _memories(model: runtime.Model, tensors: dict[str, str], actions: list[str]) -> tuple[Graph, dict[str, str]]:
    """Returns the graph and those of its memories that reach an action. Some files also carry the critic's."""
    graph, carried = model.graph, {memory.input: memory.output for memory in model.memories}
    if not carried and names.MEMORY_IN in tensors and names.MEMORY_OUT in tensors:
        carried = {tensors[names.MEMORY_IN]: tensors[names.MEMORY_OUT]}
    elif not carried:
        model = with_lstm_memories(model)
        graph, carried = model.graph, {memory.input: memory.output for memory in model.memories}
    needed: dict[str, str] = {}
    while True:
        reached = graph.pruned_to([*actions, *needed.values()]).inputs
        if needed == (found := {name: output for name, output in carried.items() if name in reached}):
            return graph, needed
        needed = found


def _without_counters(graph: Graph, tensors: dict[str, str], memories: Iterable[str]) -> Graph:
    """Turns the inputs that Unity always filled alike into constants.

    These are the sequence length, the batch size, and a `recurrent_in` beside a memory table, which only got zeros.
    """
    fixed = {}
    for role, value in ((names.SEQUENCE_LENGTH, 1), (names.BATCH_SIZE, 1), (names.MEMORY_IN, 0)):
        if (spec := graph.inputs.get(tensors.get(role, ""))) and spec.name not in memories:
            fixed[spec.name] = np.full([size or 1 for size in spec.shape or ()], value, spec.dtype)
    return with_constants(graph, fixed)


def _shape_for_one_agent(spec: TensorSpec, graph: Graph) -> tuple[int, ...]:
    if not spec.shape:
        return (1, _width_from_weights(spec.name, graph))
    if None in spec.shape[1:]:
        raise ConversionError(f"it does not declare the size of its input {spec.name}")
    return (1, *(size or 0 for size in spec.shape[1:]))


def _width_from_weights(name: str, graph: Graph) -> int:
    """Returns an input's width from the first constant that it meets, since the oldest graphs declare no shapes."""
    reached = {name}
    for node in graph.nodes:
        if reached.intersection(node.inputs):
            if node.op == "Conv":
                break
            reached.update(node.outputs)
            for weights in (graph.constants[operand] for operand in node.inputs if operand in graph.constants):
                if weights.ndim and node.op in ("MatMul", "Add", "Sub", "Mul", "Div"):
                    return int(weights.shape[0 if node.op == "MatMul" else -1])
    raise ConversionError(f"it does not declare the size of its input {name}")


def with_constants(graph: Graph, values: dict[str, Array]) -> Graph:
    """Returns the graph with these inputs or results of nodes fixed."""
    return replace(
        graph,
        nodes=tuple(node for node in graph.nodes if values.keys().isdisjoint(node.outputs)),
        inputs={name: spec for name, spec in graph.inputs.items() if name not in values},
        constants={**graph.constants, **values},
    )


def worker_for(graph: Graph, backend: str = "cpu") -> runtime.Worker:
    return runtime.create_worker(runtime.Model("the policy", "onnx", graph), backend, threads=1)
