"""Tells the user what to do about a model that has to be converted, which depends on the command being run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from migrator.explain import has_tag
from migrator.findings import Finding, Location, note, warning
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.releases import Release, recommended_release
from migrator.wording import command_for, model_command

if TYPE_CHECKING:
    from migrator.models.loaded import LoadedModel

UNPLACED = Location("")
"""The location of a model's findings until they get the file's path. That comes last, so that no path is cached."""
ANY_PROJECT = "migrate PROJECT"
"""How a command starts in a model's findings, until `naming_project` puts in the path."""
ANY_UPGRADE = f"{ANY_PROJECT} --to VERSION"
"""An upgrade to the release that the model is judged against, which `naming_project` puts in too."""
SCRAMBLED_BUFFER, EQUAL_OUTPUTS = "scrambled-buffer", "equal-outputs"
"""The subjects of the engines' faults that a small change to the graph cures."""


def upgrade_command(facts: ModelFacts, release: Release) -> str:
    return f"`{ANY_PROJECT} --to {_conversion_target(facts, release)}`"


def naming_project(findings: Iterable[Finding], root: Path, release: Release) -> tuple[Finding, ...]:
    """Returns the findings with commands that the user can type as they are, for a model in this project."""
    upgrade, command = command_for(root, "--to", release.name), command_for(root)
    return tuple(
        replace(finding, help=finding.help.replace(ANY_UPGRADE, upgrade).replace(ANY_PROJECT, command))
        for finding in findings
    )


def in_place_of_upgrade(findings: Iterable[Finding], help: str) -> list[Finding]:
    """Gives this help to the findings that advise an upgrade, for a model that an upgrade alone does not cure."""
    return [replace(finding, help=help) if is_cured_by_conversion(finding) else finding for finding in findings]


def how_to_convert(facts: ModelFacts, release: Release) -> str:
    return f"{upgrade_command(facts, release)} converts it and relinks what refers to it, with no retraining."


def how_to_convert_alone(file: Path, facts: ModelFacts, release: Release) -> str:
    converted = file.with_name(f"{file.stem}-converted.onnx")
    command = model_command("convert", file, converted, "--to", _conversion_target(facts, release))
    return f"`{command}` writes the same policy as ONNX, with no retraining. Assign that file."


def how_to_replace_text_asset(facts: ModelFacts, release: Release) -> str:
    return (
        f"A script holds it as a TextAsset. {upgrade_command(facts, release)} writes the same policy as an .onnx file "
        "beside it. Make the field a ModelAsset (before 3.0, an NNModel), and assign that file."
    )


def is_cured_by_conversion(finding: Finding) -> bool:
    return finding.code == "model-too-old" or is_cured_by_repair(finding) or has_tag(finding, "tensorflow-plugin")


def is_cured_by_repair(finding: Finding) -> bool:
    return finding.subject in (SCRAMBLED_BUFFER, EQUAL_OUTPUTS)


def explain_tensorflow(loaded: "LoadedModel", facts: ModelFacts, release: Release) -> Iterator[Finding]:
    """Reports the two ways in which TensorFlow graphs failed in Unity. Conversion cures both."""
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


def _conversion_target(facts: ModelFacts, release: Release) -> str:
    """Returns the release to suggest converting for. A converted model needs 1.0, or 2.0 if it has a memory."""
    return release.name if release.since("2.0" if facts.memory_size else "1.0") else recommended_release().name
