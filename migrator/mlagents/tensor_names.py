"""The names of a model's tensors are in `runtime.tensor_names`."""

from runtime.tensor_names import *  # noqa: F403
