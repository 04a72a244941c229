"""Lists the files that make up a copy of ML-Agents among a project's assets, and the folders of Unity's examples."""

import functools
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

MODEL_OVERRIDER_GUID = "3a6da8f78a394c6ab027688eab81e04d"
ACADEMY_GUID = "b1fc0029fee784d9cb9854f8912bfd07"

SELF_CONTAINED_SCRIPTS = ("Monitor.cs", "Startup.cs")
"""The scripts that need nothing else of the SDK, and for which the package has no successor."""

SHARED_FOLDERS = ("SharedAssets", "Shared Assets")
"""The folders among the examples that are no example themselves."""


class SdkFiles(NamedTuple):
    guids: frozenset[str]
    types_by_name: dict[str, frozenset[str]]
    """The C# types that each file declares, by the file's name in lower case."""

    @property
    def types(self) -> frozenset[str]:
        return frozenset[str]().union(*self.types_by_name.values())


@functools.cache
def known_sdk_files() -> SdkFiles:
    guids, types_by_name = set[str](), dict[str, frozenset[str]]()
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            name, *words = line.split()
            own_guids = {word for word in words if re.fullmatch(r"[0-9a-f]{32}", word)}
            types = (frozenset(words) - own_guids) or frozenset([name.removesuffix(".cs")])
            guids |= own_guids
            types_by_name[name.lower()] = types | types_by_name.get(name.lower(), frozenset())
    return SdkFiles(frozenset(guids), types_by_name)


@functools.cache
def example_files() -> dict[str, frozenset[str]]:
    """Returns the names of the files that Unity has shipped in each example, by the name of the example's folder."""
    table = tomllib.loads(Path(__file__).with_name("example_files.toml").read_text(encoding="utf-8"))
    return {example: frozenset(names) for example, names in table.items()}
