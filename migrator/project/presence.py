"""Tells whether a project has anything to do with ML-Agents."""

import re

from migrator.csharp.classes import Scripts
from migrator.mlagents.components import BY_GUID
from migrator.project.installed import Installed
from migrator.project.manifest import MANIFEST, PACKAGE, Packages
from migrator.project.script_types import PACKAGE_CLASSES
from migrator.unity.text.search import find

_NAMESPACE = "MLAgents"
_BASE_CLASS = re.compile(rb"class \w+\s*:\s*(%s)\s*[{,]" % "|".join(sorted(PACKAGE_CLASSES)).encode())


def uses_mlagents(packages: Packages, installed: Installed, scripts: Scripts) -> bool:
    """Tells whether the packages, an asset or a script show ML-Agents. A manifest that cannot be read may hide it."""
    is_declared = PACKAGE in (*packages.wanted, *packages.locked, *packages.embedded)
    if is_declared or installed.release or installed.sdk_copies or MANIFEST in packages.unreadable:
        return True
    files = scripts.files
    in_assets = (
        not BY_GUID.keys().isdisjoint(files.guids_in(path)) or files.fact(path, has_keys_of_agents)
        for path in files.project.assets
    )
    names = (name for path in scripts.paths for name in files.fact(path, _names_of_package).split())
    return any(in_assets) or any(name == _NAMESPACE or not scripts.declares(name) for name in names)


def has_keys_of_agents(content: bytes) -> bool:
    """Tells whether an asset has a key of an agent, a brain or an Academy. That works without their scripts."""
    return any(
        find(content, key, 0, len(content)) >= 0 for key in (b"rainParameters", b"agentParameters", b"broadcastHub")
    )


def _names_of_package(source: bytes) -> str:
    """Returns ML-Agents' namespace and those of its base classes that a script seems to use."""
    return _NAMESPACE if _NAMESPACE.encode() in source else b" ".join(set(_BASE_CLASS.findall(source))).decode()
