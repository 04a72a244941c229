"""Tells whether an asset that cannot be read could have anything to do with ML-Agents."""

import re

from migrator.explain import has_tag
from migrator.findings import Finding
from migrator.mlagents.model_meta import MODEL_SUFFIXES
from migrator.project.context import Context
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.files.mentions import mentioned_guids
from migrator.unity.files.project_files import Project
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import AssetError

_KEYS_OF_AGENTS = re.compile(rb"rainParameters|agentParameters|broadcastHub")
_BAKED_DATA = re.compile(rb"mainObjectFileID: (?!(?:11400000|0|-1)\b)")


def could_hold_agents(context: Context, path: str) -> bool:
    """Tells whether a prefab or scene, or a prefab that it uses, may hold or override anything of ML-Agents."""
    if not has_suffix(path, *INSTANCE_HOLDERS):
        return False
    guids = mentioned_guids(context.files, path)
    if guids is None:
        return True
    prefabs = {used for used in context.files.project.reached_from(guids) if has_suffix(used, ".prefab")}
    return any(_is_about_agents(context, asset) for asset in (path, *prefabs))


def is_worth_reporting(context: Context, finding: Finding) -> bool:
    """Tells whether the user should hear that this asset cannot be read.

    Terrain, lighting data and Asset Store prefabs are often in a form that only Unity reads, such as binary. That is no
    fault unless they involve ML-Agents.
    """
    path, project = finding.path, context.files.project
    if has_suffix(path, *INSTANCE_HOLDERS):
        return not has_tag(finding, "unity-can-read-it") or could_hold_agents(context, path)
    if has_tag(finding, "unity-can-read-it"):
        return _is_about_agents(context, path)
    if finding.code == "lfs-pointer" and has_suffix(path, ".asset"):
        return not is_baked_data(project, path)
    return True


def is_baked_data(project: Project, path: str) -> bool:
    """Tells whether the file's `.meta` shows that it is no ScriptableObject, but a mesh, a terrain or the like."""
    return f"{path}.meta" in project.files and project.fact(f"{path}.meta", _names_other_main_object)


def _is_about_agents(context: Context, path: str) -> bool:
    files = context.files
    guids = mentioned_guids(files, path)
    if guids is None and has_suffix(path, *INSTANCE_HOLDERS):
        return True
    for guid in guids or ():
        if context.script_types.package_class(guid) or has_suffix(files.path_of(guid) or "", *MODEL_SUFFIXES):
            return True
    try:
        return bool(_KEYS_OF_AGENTS.search(files.read(path)))
    except AssetError:
        return True


def _names_other_main_object(meta: bytes) -> bool:
    return _BAKED_DATA.search(meta) is not None
