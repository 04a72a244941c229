"""Checks the versions of `mlagents` and `torch` that a requirements file pins against the Unity package."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from migrator.findings import Finding, Location, warning
from migrator.mlagents.releases import Release
from migrator.mlagents.trainers import generation_of, trainer_for, trainer_numbered, version_of

_PIN = re.compile(rb"""(?i)[\s"'-]*+(mlagents|(?:py)?torch)[\s"'=~]++(\d{1,4}(?:\.\d{1,4}){1,2})\b""")


def pin_findings(files: Mapping[str, bytes], release: Release) -> list[Finding]:
    """Reports the pins that do not go with the release. They are only notes if another file pins the right trainer."""
    # PowerShell saves `pip freeze` as UTF-16, in which every other byte of these lines is 0.
    pins = {
        path: dict(_pins(content.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")))
        for path, content in files.items()
    }
    by_file = [list(_findings(path, found, release)) for path, found in pins.items() if "mlagents" in found]
    findings = [finding for found in by_file for finding in found]
    return findings if all(by_file) else [replace(finding, severity="note") for finding in findings]


def _pins(content: bytes) -> Iterator[tuple[str, tuple[str, int]]]:
    """Yields each pinned package's name with its version and line."""
    for number, line in enumerate(content.splitlines(), 1):
        if found := _PIN.match(line):
            yield found[1].decode().lower().removeprefix("py"), (found[2].decode(), number)


def _findings(path: str, pins: dict[str, tuple[str, int]], release: Release) -> Iterator[Finding]:
    wanted, (version, line) = trainer_for(release), pins["mlagents"]
    pinned = trainer_numbered(version_of(version))
    if generation_of(version_of(version)) != generation_of(wanted.version):
        message = f"This pins mlagents {version}, but ML-Agents {release} goes with {wanted.name}."
        help = f"Pin mlagents=={wanted.name}. Another trainer connects, but its images or models may not work."
        yield warning("trainer-version", Location(path, line), message, help, "mlagents")
    elif pinned and "torch" in pins:
        torch, torch_line = pins["torch"]
        if not pinned.takes_torch((*version_of(torch), 0)):
            message = f"This pins torch {torch}, which mlagents {version} does not work with."
            help = f"Use {pinned.torch_requirement}."
            yield warning("trainer-version", Location(path, torch_line), message, help, "torch")
