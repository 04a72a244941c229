"""Lists the names by which ML-Agents finds a model's tensors."""

import re

VERSION = "version_number"
MEMORY_SIZE = "memory_size"
IS_CONTINUOUS = "is_continuous_control"
ACTION_SIZE = "action_output_shape"
CONTINUOUS_SIZE = "continuous_action_output_shape"
DISCRETE_SIZE = "discrete_action_output_shape"
CONSTANTS = (VERSION, MEMORY_SIZE, IS_CONTINUOUS, ACTION_SIZE, CONTINUOUS_SIZE, DISCRETE_SIZE)

MASKS = "action_masks"
EPSILON = "epsilon"
MEMORY_IN = "recurrent_in"
PREVIOUS_ACTION = "prev_action"
SEQUENCE_LENGTH = "sequence_length"
BATCH_SIZE = "batch_size"
INTEGER_INPUTS = (PREVIOUS_ACTION, SEQUENCE_LENGTH, BATCH_SIZE)
GENERATED_INPUTS = (MASKS, EPSILON, MEMORY_IN, *INTEGER_INPUTS)
ONE_ROW_PER_AGENT = (MASKS, EPSILON, MEMORY_IN, PREVIOUS_ACTION)

ACTION = "action"
CONTINUOUS = "continuous_actions"
DISCRETE = "discrete_actions"
DETERMINISTIC_CONTINUOUS = "deterministic_continuous_actions"
DETERMINISTIC_DISCRETE = "deterministic_discrete_actions"
MEMORY_OUT = "recurrent_out"
ACTION_OUTPUTS = (ACTION, CONTINUOUS, DISCRETE, DETERMINISTIC_CONTINUOUS, DETERMINISTIC_DISCRETE)

_OBSERVATION = re.compile(r"vector_observation|state|(obs|visual_observation|observation)_\d+")


def role_of(name: str) -> str:
    """Returns ML-Agents' name for a tensor, which lacks the scope of a TensorFlow brain and tf2onnx's `:0`."""
    return name.rpartition("/")[2].removesuffix(":0")


def is_observation(name: str) -> bool:
    """Tells whether any release of ML-Agents feeds sensors to an input of this name."""
    return _OBSERVATION.fullmatch(name) is not None
