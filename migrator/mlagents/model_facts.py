"""What a model file says about itself, in plain values that need no numerical library."""

from dataclasses import dataclass

from migrator.mlagents.tensor_names import CONTINUOUS, DISCRETE


@dataclass(frozen=True)
class TensorFacts:
    name: str
    """As the engine names it: without tf2onnx's `:0`."""
    shape: tuple[int | None, ...]
    """In the file's own layout, batch first; None is a dynamic size. An output's is what running the model gave."""
    is_integer: bool = False


@dataclass(frozen=True)
class ModelFacts:
    format: str
    """onnx, nn or tensorflow."""
    generation: str
    """G0, G1, G2-bytes, G2-nn, G2-tf, G2-old, G2-new or G3; empty for a graph that no ML-Agents trainer wrote."""
    version: int | None
    memory_size: int | None
    inputs: tuple[TensorFacts, ...]
    outputs: tuple[TensorFacts, ...]
    observations: dict[str, tuple[int, ...]]
    """Each observation input's shape without the batch: (size,), (rows, size) or (height, width, channels).

    A size that the file leaves open is -1.
    """
    continuous_size: int
    discrete_size: int
    """The sum of the branch sizes."""
    branches: tuple[int, ...] | None
    """None where the file gives only their sum."""
    constants: dict[str, tuple[float, ...]]
    """The ML-Agents constants that the file holds where an engine finds them, by name."""
    integer_constants: tuple[str, ...] = ()
    memories: tuple[str, ...] = ()
    """The input names in a `.nn` file's memory table."""
    scopes: tuple[str, ...] = ()
    """The brains of a TensorFlow graph that holds its nodes under their names."""
    parameters: int = 0
    file_size: int = 0

    def input(self, name: str) -> TensorFacts | None:
        return next((tensor for tensor in self.inputs if tensor.name == name), None)

    def output(self, name: str) -> TensorFacts | None:
        return next((tensor for tensor in self.outputs if tensor.name == name), None)

    @property
    def names_action_kinds(self) -> bool:
        """Whether it has the outputs that replaced `action` in 1.7."""
        return bool(self.output(CONTINUOUS) or self.output(DISCRETE))
