"""Describes what Unity 6 took out of its own C# API and its packages. `editor_api.toml` has the names."""

import functools
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from migrator.mlagents.editors import UNITY_6

VR_MODULE, FIRST_WITHOUT_VR = "com.unity.modules.vr", "6000.5"
VR_TYPES = ("XRSettings", "XRDevice", "XRStats")
"""The types that scripts get from the VR module."""
DEAD_TOOLS = {
    "com.unity.package-manager-ui": "Unity 6 has that window built in, and does not compile the package",
    "com.unity.package-validation-suite": "this tool for the authors of packages does not compile in Unity 6",
}
"""The packages that do not compile in Unity 6 and that no game needs, each with the reason to remove it."""
DEAD_PACKAGES = {
    "com.unity.render-pipelines.lightweight": "Replace it with the Universal Render Pipeline, as Unity's manual says.",
}
"""The other packages that do not compile in Unity 6, each with what to do."""


class RemovedName(NamedTuple):
    """A type or a member that an editor no longer compiles."""

    name: str
    namespace: str
    owner: str
    """For a member, the name of its type. It is empty for a type."""
    since: str
    """The first editor without it. It is empty for a name that is only obsolete."""

    @property
    def written(self) -> str:
        return f"{self.owner}.{self.name}".lstrip(".")


class GoneNamespace(NamedTuple):
    types: frozenset[str]
    is_followed: bool
    """Whether the API Updater follows these types to their new namespace."""


@functools.cache
def removed_names() -> dict[str, list[RemovedName]]:
    """Returns the removed and the obsolete names, by the word that stands for each in a script."""
    table, by_word = _table(), dict[str, list[RemovedName]]()
    types = {UNITY_6: table["types"], "": table["obsolete_types"], **table["later_types"]}
    members = {UNITY_6: table["members"], "": table["obsolete_members"], **table["later_members"]}
    for since, namespace, name in _rows(types):
        for word in {name, name.removesuffix("Attribute")}:
            by_word.setdefault(word, []).append(RemovedName(name, namespace, "", since))
    for since, full_name, name in _rows(members):
        namespace, _, owner = full_name.rpartition(".")
        by_word.setdefault(name, []).append(RemovedName(name, namespace, owner, since))
    return by_word


@functools.cache
def gone_namespaces() -> dict[str, GoneNamespace]:
    return {
        namespace: GoneNamespace(frozenset(names.split()), key == "moved_namespaces")
        for key in ("gone_namespaces", "moved_namespaces")
        for namespace, names in _table()[key].items()
    }


def advice_for(name: str) -> str:
    """Returns what to write in place of a removed type, member or namespace."""
    known = (advice for advice, names in _table()["advice"].items() if name in names.split())
    return next(known, "Unity's API Updater does not mend this, so replace or remove this code.")


def _rows(by_editor: dict[str, dict[str, str]]) -> Iterator[tuple[str, str, str]]:
    for editor, table in by_editor.items():
        yield from ((editor, parent, name) for parent, names in table.items() for name in names.split())


@functools.cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
