"""What a model file says about itself, in plain values that need no numerical library."""

from dataclasses import dataclass
from enum import StrEnum

from runtime.tensor_names import CONTINUOUS, DISCRETE


class Generation(StrEnum):
    """The trainer that wrote a model, and its format. The values are part of the public API."""

    NONE = ""
    """No ML-Agents trainer wrote this graph. This is the only member that is false."""
    TENSORFLOW_0_5 = "G0"
    TENSORFLOW_0_6 = "G1"
    TENSORFLOW_0_7 = "G2-bytes"
    BARRACUDA_NN = "G2-nn"
    TF2ONNX = "G2-tf"
    TORCH_1_4 = "G2-old"
    TORCH_1_7 = "G2-new"
    TORCH_2_0 = "G3"


@dataclass(frozen=True)
class TensorFacts:
    """One input or output of a model."""

    name: str
    """The engine's name for it, without tf2onnx's `:0`."""
    shape: tuple[int | None, ...]
    """The shape in the file's layout, batch first, with None for a dynamic axis. An output's comes from a run."""
    is_integer: bool = False


@dataclass(frozen=True)
class ModelFacts:
    """What a model file says about its inputs, its outputs and the release that trained it."""

    format: str
    """"onnx", "nn" or "tensorflow"."""
    generation: Generation
    version: int | None
    memory_size: int | None
    inputs: tuple[TensorFacts, ...]
    outputs: tuple[TensorFacts, ...]
    observations: dict[str, tuple[int, ...]]
    """Each observation's shape without the batch: (size,), (rows, size) or (height, width, channels).

    A dynamic axis is -1.
    """
    continuous_size: int
    discrete_size: int
    """The sum of the branch sizes."""
    branches: tuple[int, ...] | None
    """The size of each discrete branch, or None if the file gives only their sum."""
    constants: dict[str, tuple[float, ...]]
    """The ML-Agents constants that the file holds where an engine finds them, by name."""
    integer_constants: tuple[str, ...] = ()
    memories: tuple[str, ...] = ()
    """The input names in a `.nn` file's memory table, or those other than recurrent_in that feed an LSTM."""
    scopes: tuple[str, ...] = ()
    """The names of the brains in a TensorFlow graph that groups its nodes by brain."""
    parameters: int = 0
    file_size: int = 0

    def input(self, name: str) -> TensorFacts | None:
        return next((tensor for tensor in self.inputs if tensor.name == name), None)

    def output(self, name: str) -> TensorFacts | None:
        return next((tensor for tensor in self.outputs if tensor.name == name), None)

    @property
    def names_action_kinds(self) -> bool:
        """Tells whether the model has the outputs that replaced `action` in 1.7."""
        return bool(self.output(CONTINUOUS) or self.output(DISCRETE))
