"""Reads what a model says about itself."""

from onnx import TensorProto

from migrator.mlagents.model_facts import Generation, ModelFacts, TensorFacts
from migrator.models.loaded import LoadedModel
from runtime import tensor_names as names
from runtime.action_sizes import MAX_BRANCHES, action_sizes
from runtime.graph import Array

_FLOATS = (TensorProto.UNDEFINED, TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE)
_GENERATIONS = {
    ("tensorflow", None): Generation.TENSORFLOW_0_5,
    ("tensorflow", 1): Generation.TENSORFLOW_0_6,
    ("tensorflow", 2): Generation.TENSORFLOW_0_7,
    ("nn", 2): Generation.BARRACUDA_NN,
    ("onnx", 3): Generation.TORCH_2_0,
}


def facts_of(loaded: LoadedModel) -> ModelFacts:
    arrays = _constants(loaded)
    constants = {name: tuple(map(float, value.flat[:MAX_BRANCHES])) for name, value in arrays.items()}
    numbers = {name: int(values[0]) for name, values in constants.items()}
    inputs = tuple(
        TensorFacts(role, spec.shape or (), spec.dtype.kind != "f") for role, spec in loaded.roles.inputs.items()
    )
    outputs = _outputs(loaded)
    roles = {tensor.name for tensor in outputs}
    continuous, discrete, branches = action_sizes(loaded.roles, arrays, loaded.tensors.get)
    memory = loaded.tensor(names.MEMORY_IN)
    if loaded.model.format == "tensorflow" and names.VERSION not in numbers and names.ACTION in roles:
        numbers.setdefault(names.MEMORY_SIZE, (loaded.shape(memory or "") or (0,))[-1])
    weights = loaded.graph.pruned_to(filter(None, map(loaded.tensor, roles & {*names.ACTION_OUTPUTS}))).constants
    return ModelFacts(
        format=loaded.model.format,
        generation=_generation(loaded, numbers.get(names.VERSION), roles),
        version=numbers.get(names.VERSION),
        memory_size=numbers.get(names.MEMORY_SIZE),
        inputs=inputs,
        outputs=outputs,
        observations={t.name: _observation_shape(t, loaded) for t in inputs if names.is_observation(t.name)},
        continuous_size=continuous,
        discrete_size=discrete,
        branches=branches,
        constants=constants,
        integer_constants=tuple(name for name, value in arrays.items() if value.dtype.kind != "f"),
        memories=tuple(memory.input for memory in loaded.model.memories) or _renamed_states(loaded),
        scopes=loaded.scopes,
        parameters=sum(value.size for value in (weights or loaded.graph.constants).values() if value.dtype.kind == "f"),
        file_size=loaded.file_size,
    )


def _constants(loaded: LoadedModel) -> dict[str, Array]:
    """Returns the ML-Agents constants that survive the import, which drops an unread initializer that is no output."""
    proto = loaded.model.source_proto
    dropped = {tensor.name for tensor in proto.graph.initializer} if proto else set()
    dropped -= {*loaded.graph.outputs, *loaded.graph.constants}
    return {role: value for role, value in loaded.roles.constants.items() if loaded.tensor(role) not in dropped}


def _renamed_states(loaded: LoadedModel) -> tuple[str, ...]:
    """Returns the inputs other than recurrent_in that feed an LSTM's state."""
    return tuple(role for role in map(names.role_of, loaded.roles.lstm_state_inputs) if role != names.MEMORY_IN)


def _outputs(loaded: LoadedModel) -> tuple[TensorFacts, ...]:
    proto, graph = loaded.model.source_proto, loaded.graph
    declared = {value.name: value.type.tensor_type for value in proto.graph.output} if proto else {}
    from_inputs = loaded.downstream_of(node for node in graph.nodes if not graph.inputs.keys().isdisjoint(node.inputs))
    outputs = []
    for role, name in loaded.roles.tensors.items():
        if name not in graph.outputs:
            continue
        if (value := loaded.tensors.get(name)) is not None:
            is_batched = name in from_inputs and value.shape[:1] == (loaded.batch,)
            shape = (None, *value.shape[1:]) if is_batched else value.shape
            outputs.append(TensorFacts(role, shape, value.dtype.kind != "f"))
        elif name in declared:
            sizes = tuple(size.dim_value if size.dim_value > 0 else None for size in declared[name].shape.dim)
            outputs.append(TensorFacts(role, sizes, declared[name].elem_type not in _FLOATS))
        else:
            outputs.append(TensorFacts(role, ()))
    return tuple(outputs)


def _generation(loaded: LoadedModel, version: int | None, outputs: set[str]) -> Generation:
    if outputs.isdisjoint(names.ACTION_OUTPUTS):
        return Generation.NONE
    if loaded.model.format == "onnx" and version == 2:
        if loaded.producer == "tf2onnx":
            return Generation.TF2ONNX
        return Generation.TORCH_1_4 if outputs.isdisjoint((names.CONTINUOUS, names.DISCRETE)) else Generation.TORCH_1_7
    return _GENERATIONS.get((loaded.model.format, version), Generation.NONE)


def _observation_shape(tensor: TensorFacts, loaded: LoadedModel) -> tuple[int, ...]:
    """Returns an observation's shape as `ModelFacts.observations` gives it."""
    sizes = tuple(-1 if size is None else size for size in tensor.shape[1:]) or (-1,)
    if loaded.model.format == "nn" and not tensor.name.startswith("visual_"):
        return sizes[-1:]
    if len(sizes) == 3 and loaded.model.format == "onnx" and loaded.producer != "tf2onnx":
        return (*sizes[1:], sizes[0])
    return sizes
