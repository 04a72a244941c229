"""Tells whether a project has anything to do with ML-Agents."""

from migrator.mlagents.components import BY_GUID
from migrator.project.installed import Installed
from migrator.project.manifest import MANIFEST, PACKAGE, Packages
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.text.search import find


def uses_mlagents(packages: Packages, installed: Installed, files: PlannedFiles) -> bool:
    """Tells whether the packages, an asset or a script show ML-Agents. A manifest that cannot be read may hide it."""
    is_declared = PACKAGE in (*packages.wanted, *packages.locked, *packages.embedded)
    if is_declared or installed.release or installed.sdk_copies or MANIFEST in packages.unreadable:
        return True
    in_assets = (
        not BY_GUID.keys().isdisjoint(files.guids_in(path)) or files.fact(path, has_keys_of_agents)
        for path in files.project.assets
    )
    return any(in_assets) or any(files.fact(path, _names_package) for path in files.with_suffix(".cs"))


def has_keys_of_agents(content: bytes) -> bool:
    """Tells whether an asset has a key of an agent, a brain or an Academy, which shows even if its script is missing."""
    return any(
        find(content, key, 0, len(content)) >= 0 for key in (b"rainParameters", b"agentParameters", b"broadcastHub")
    )


def _names_package(source: bytes) -> bool:
    return b"MLAgents" in source
