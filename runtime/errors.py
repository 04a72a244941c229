"""Defines the errors about models. Each says what happened, and its `help` says what to do."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runtime.model import Model


class ModelError(Exception):
    """A model cannot be loaded or run. `reason` is the message without the name of the `file`."""

    help = "Restore the file from version control, or export the model again."

    def __init__(self, reason: str, help: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.file: str | None = None
        if help is not None:
            self.help = help

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}" if self.file else self.reason


class UnreadableFileError(ModelError):
    help = "Check that the file exists and that you may read it."


class EmptyFileError(ModelError):
    """The file holds no bytes."""


class LfsPointerError(ModelError):
    help = "Fetch the real file with `git lfs install` and `git lfs pull`; in CI, check out with LFS enabled."


class UnknownFormatError(ModelError):
    help = "Use an .onnx file, a Barracuda .nn file or a frozen TensorFlow graph, as ML-Agents' trainers write them."


class DamagedModelError(ModelError):
    """The file is cut off, or contradicts itself."""


class UnsupportedModelError(ModelError):
    help = "Export the model again with an ML-Agents trainer."


class UnsupportedOperatorError(UnsupportedModelError):
    """The graph has operators that the runtime lacks. An ONNX file can still be inspected, as `model`."""

    help = "This runtime cannot run the model, though Unity may: try it in the editor, or export it without those."

    def __init__(self, reason: str, operators: tuple[str, ...] = (), opset: int | None = None) -> None:
        super().__init__(reason)
        self.operators = operators
        self.opset = opset
        self.model: Model | None = None


class LimitError(ModelError):
    help = "No trained policy comes near this limit, so the file is probably damaged; else use a smaller batch."


class InputError(ModelError):
    help = "`migrate-model inspect FILE` lists the model's inputs and outputs."


class RunError(ModelError):
    help = "The graph contradicts itself or these inputs. Check their shapes, or export the model again."


class BackendUnavailableError(ModelError):
    help = "Choose another backend."
