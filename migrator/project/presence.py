"""Tells whether a project has anything to do with ML-Agents."""

import re

from migrator.csharp.classes import Scripts
from migrator.mlagents.components import BY_GUID
from migrator.project.installed import Installed
from migrator.project.manifest import MANIFEST, PACKAGE, Packages
from migrator.project.script_types import PACKAGE_CLASSES
from migrator.unity.text.search import Search

_NAMESPACE = "MLAgents"
_OLD_OBJECTS = (
    Search(b"\n  agentParameters:", rb"(?:.*\n {4})+?maxStep:"),
    Search(b"rainParameters:", rb"\s+(?:[vV]ectorObservationSize|stateSize):"),
    Search(b"\n  broadcastHub:"),
)
_BASE_CLASS = re.compile(rb"class \w+\s*:\s*(%s)\s*[{,]" % "|".join(sorted(PACKAGE_CLASSES)).encode())


def uses_mlagents(packages: Packages, installed: Installed, scripts: Scripts) -> bool:
    """Tells whether the packages, an asset or a script show ML-Agents. A manifest that cannot be read may hide it."""
    is_declared = PACKAGE in (*packages.wanted, *packages.locked, *packages.embedded)
    if is_declared or installed.release or installed.sdk_copies or MANIFEST in packages.unreadable:
        return True
    files = scripts.files
    in_assets = (
        not BY_GUID.keys().isdisjoint(files.guids_in(path)) or files.fact(path, _has_old_objects)
        for path in files.project.assets
    )
    names = (name for path in scripts.paths for name in files.fact(path, _names_of_package).split())
    return any(in_assets) or any(name == _NAMESPACE or not scripts.declares(name) for name in names)


def _has_old_objects(content: bytes) -> bool:
    """Tells whether an asset has an agent, a brain or an Academy, which their keys show even without their scripts."""
    return any(search.search(content) for search in _OLD_OBJECTS)


def _names_of_package(source: bytes) -> str:
    """Returns ML-Agents' namespace and those of its base classes that a script seems to use."""
    return _NAMESPACE if _NAMESPACE.encode() in source else b" ".join(set(_BASE_CLASS.findall(source))).decode()
