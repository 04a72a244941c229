"""What to do about a model that only conversion cures. That depends on who asks, so no cache holds the last word."""

from collections.abc import Iterable
from dataclasses import replace

from migrator.findings import Finding
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.releases import LAST_CONFIRMED, Release

TENSORFLOW_FAULTS = ("tensorflow-ios", "tensorflow-multinomial")


def upgrade_command(facts: ModelFacts, release: Release) -> str:
    return f"`migrate Assets --to {_target(facts, release)}`"


def advise_converting_alone(
    findings: Iterable[Finding], facts: ModelFacts | None, release: Release, why: str = ""
) -> list[Finding]:
    """For a model that no upgrade is going to convert."""
    if facts is None or not facts.generation:
        return list(findings)
    command = f"`migrate-model convert FILE OUT.onnx --to {_target(facts, release)}`"
    help = f"{why} {command} writes the same policy as ONNX, with no retraining.".lstrip()
    return [replace(one, help=help) if one.code in ("model-too-old", *TENSORFLOW_FAULTS) else one for one in findings]


def _target(facts: ModelFacts, release: Release) -> str:
    """A converted model can have a memory only from 2.0."""
    return release.name if release.since("2.0" if facts.memory_size else "1.0") else LAST_CONFIRMED
