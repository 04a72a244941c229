"""Makes up inputs for a model, for when no agent gives any."""

import numpy as np

from runtime import tensor_names as names
from runtime.graph import Array, Graph, TensorSpec
from runtime.limits import check_shape


def sample_feed(graph: Graph, batch: int) -> dict[str, Array]:
    """Returns a value for each of the graph's inputs. The same graph always gets the same values."""
    random = np.random.default_rng(0)
    return {name: sample_input(spec, batch, random) for name, spec in graph.inputs.items()}


def sample_input(spec: TensorSpec, batch: int, random: np.random.Generator) -> Array:
    """Makes values such as an agent would give the input. A size that the file leaves open is 1."""
    role = names.role_of(spec.name)
    shape = [size or 1 for size in spec.shape or ()]
    if spec.shape and (spec.shape[0] is None or names.is_observation(role) or role in names.ONE_ROW_PER_AGENT):
        shape[0] = batch
    check_shape(shape)
    if role in (names.MASKS, names.SEQUENCE_LENGTH, names.BATCH_SIZE):
        return np.full(shape, batch if role == names.BATCH_SIZE else 1, spec.dtype)
    if role == names.PREVIOUS_ACTION or spec.dtype.kind != "f":
        return np.zeros(shape, spec.dtype)
    if role == names.EPSILON:
        return np.asarray(random.standard_normal(shape), spec.dtype)
    is_image = len(shape) == 4 and shape[1:3] != [1, 1]
    return np.asarray(random.uniform(0 if is_image else -1, 1, shape), spec.dtype)
