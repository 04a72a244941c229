"""Tells which ML-Agents component a MonoBehaviour is, by its script's GUID or its base classes."""

from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath

from migrator.csharp.classes import Lineage, ScriptClass, Scripts
from migrator.mlagents.components import AGENT, BY_GUID, BY_NAME
from migrator.mlagents.layouts import Layout
from migrator.project.sdk_copy import own_scripts
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.text.asset import MONO_BEHAVIOUR, Asset, Document
from migrator.unity.text.search import Search

ABSTRACT_CLASSES = (
    "SensorComponent",
    "RayPerceptionSensorComponentBase",
    "ActuatorComponent",
    "AbstractBoard",
    "Academy",
)
AGENT_PARAMETERS = b"\n  agentParameters:"
"""Every old agent has this field, so it identifies an agent even if the script is missing."""
PACKAGE_CLASSES = {*BY_NAME, *ABSTRACT_CLASSES}
_PACKAGE_NAMESPACES = ("MLAgents.", "Unity.MLAgents.")


class ScriptTypes:
    """Looks up scripts by GUID, and tells which ML-Agents class each one is or derives from."""

    def __init__(self, files: PlannedFiles) -> None:
        self._project = files.project
        self.scripts = Scripts(files, PACKAGE_CLASSES)
        self._classes: dict[str, str | None] = {}
        self._is_missing: dict[str, bool] = {}
        self._own_fields: dict[str, frozenset[str]] = {}

    @cached_property
    def team_scripts(self) -> Scripts:
        """The scripts without ML-Agents' own source, so that `Agent` is the package's however that is installed."""
        files = self.scripts.files
        return Scripts(files, PACKAGE_CLASSES, own_scripts(files, self.scripts.paths))

    def layout_of(self, document: Document) -> Layout | None:
        """Returns the layout of the ML-Agents component that the document is or derives from, if any."""
        if document.class_id != MONO_BEHAVIOUR or document.is_stripped:
            return None
        return self.layout_of_script(document.script) or (
            AGENT if self._is_agent_with_missing_script(document) else None
        )

    def layout_of_script(self, guid: str) -> Layout | None:
        return BY_NAME.get(self.package_class(guid) or "")

    def package_class(self, guid: str) -> str | None:
        """Returns the nearest ML-Agents class that the script is or derives from, abstract ones included."""
        if guid not in self._classes:
            self._classes[guid] = BY_GUID[guid].name if guid in BY_GUID else self._inherited_class(guid)
        return self._classes[guid]

    def offsets_of_package_components(self, asset: Asset) -> Iterator[int]:
        """Yields an offset into each of a file's ML-Agents components, old agents that lack their script included."""
        yield from asset.offsets_of_scripts(lambda guid: self.package_class(guid) is not None)
        yield from (found.end() for found in Search(AGENT_PARAMETERS).finditer(asset.content))

    def own_classes(self, guid: str) -> tuple[ScriptClass, ...]:
        """Returns the script's class and then its base classes, up to but not including the first of ML-Agents."""
        classes = () if guid in BY_GUID else self.scripts.lineage(guid).classes
        return tuple(takewhile(lambda script_class: not self._is_package_class(script_class), classes))

    def own_fields(self, guid: str) -> frozenset[str]:
        """Returns the serialized field names of the script's `own_classes`."""
        if guid not in self._own_fields:
            keys = (member["saved_as"] for own_class in self.own_classes(guid) for member in own_class.members)
            self._own_fields[guid] = frozenset(filter(None, keys))
        return self._own_fields[guid]

    def is_missing_script(self, guid: str) -> bool:
        """Tells whether the script, or one of its base classes, is neither the project's, Unity's nor ML-Agents'."""
        if guid not in self._is_missing:
            is_known = self.package_class(guid) or self.scripts.is_plain(guid) or self.scripts.lineage(guid).is_complete
            self._is_missing[guid] = not is_known
        return self._is_missing[guid]

    def _inherited_class(self, guid: str) -> str | None:
        path = self.scripts.path_of(guid)
        is_namesake = path is not None and PurePosixPath(path).stem in PACKAGE_CLASSES
        lineage = Lineage() if self.scripts.is_plain(guid) and not is_namesake else self.scripts.lineage(guid)
        vendored = next((ancestor.name for ancestor in lineage.classes if self._is_package_class(ancestor)), None)
        return vendored or (lineage.beyond if lineage.beyond in PACKAGE_CLASSES else None)

    def _is_package_class(self, script: ScriptClass) -> bool:
        """Tells whether a class belongs to a copy of ML-Agents in the project, even one with regenerated GUIDs."""
        in_namespace = f"{script.namespace}.".startswith(_PACKAGE_NAMESPACES)
        return script.name in PACKAGE_CLASSES and (in_namespace or self._project.guid_of(script.path) in BY_GUID)

    def _is_agent_with_missing_script(self, document: Document) -> bool:
        if not document.holds(AGENT_PARAMETERS) or not self.is_missing_script(document.script):
            return False
        block = document.script_fields.get("agentParameters")
        return isinstance(block, dict) and "maxStep" in block
