"""The two ways in which TensorFlow graphs failed in Unity, both of which conversion cures."""

from collections.abc import Iterator

from migrator.findings import Finding, note, warning
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.releases import Release
from migrator.models.advice import upgrade_command
from migrator.models.file import UNPLACED
from migrator.models.loaded import LoadedModel


def explain_tensorflow(loaded: LoadedModel, facts: ModelFacts, release: Release) -> Iterator[Finding]:
    help = f"{upgrade_command(facts, release)} cures this: it converts the graph to ONNX, which needs no TensorFlow."
    if any(layer.op == "Multinomial" and "output_dtype" in layer.attributes for layer in loaded.model.source_layers):
        yield warning(
            "tensorflow-multinomial",
            UNPLACED,
            "The graph's Multinomial has the attribute output_dtype, which older builds of the TensorFlowSharp plugin "
            "do not know: they refuse the graph with \"NodeDef mentions attr 'output_dtype' not in Op\".",
            help,
        )
    yield note(
        "tensorflow-ios",
        UNPLACED,
        "This graph runs only through the native TensorFlow library, which an iOS build cannot load as a plugin: "
        "unless it is linked in by hand, the app fails with a DllNotFoundException for libtensorflow.",
        help,
    )
