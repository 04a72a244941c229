"""Looks, just before a plan is written, for prefabs and scenes that were saved after the plan had read them."""

import contextlib
from collections.abc import Iterable, Mapping

from migrator.findings import Finding
from migrator.planning.holding import DeadPaths, Holds, held_back
from migrator.project.context import Context
from migrator.unity.asset import AssetError
from migrator.unity.planned_files import PlannedFiles
from migrator.unity.project import Project
from migrator.unity.spool import Stored

_REMEDY = "Close the Unity editor"


def held_for_late_saves(
    context: Context, dead_paths: DeadPaths, planned: Mapping[str, Stored], package_step: Iterable[str]
) -> dict[str, Finding]:
    """Returns the files not to write. `package_step` are those that may change only when every asset is upgraded."""
    earlier = context.files.project
    project = Project(earlier.root, use_cache=False, outside=context.packages.local_folders())
    saved = [path for path in project.saved_since(earlier) if not _is_as_planned(project, path, planned)]
    holds = Holds(PlannedFiles(project), dead_paths, context.is_left_out)
    holds.for_unwritable(saved, "was saved during this run", _REMEDY)
    for asset in [path for path in saved if not context.is_left_out(path)][:1]:
        holds.held |= {path: held_back(path, f"{asset} was saved during this run.", _REMEDY) for path in package_step}
    return holds.held


def _is_as_planned(project: Project, path: str, planned: Mapping[str, Stored]) -> bool:
    """Another run may have made the same changes in the meantime."""
    with contextlib.suppress(AssetError):
        return path in planned and project.read(path) == planned[path]()
    return False
