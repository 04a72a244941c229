"""This module tells the team's own scripts from those of ML-Agents itself."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from migrator.csharp.outline import outline
from migrator.csharp.syntax import Script
from migrator.unity.asset import AssetError
from migrator.unity.intact import LFS_POINTER
from migrator.unity.planned_files import PlannedFiles

_SDK_PACKAGE = re.compile(r"Packages/com\.unity\.(?:ml-agents|barracuda|sentis|ai\.inference)")
_SDK_NAMESPACE = re.compile(r"(?:Unity\.)?(?:MLAgents|Barracuda)\b")


def own_scripts(files: PlannedFiles, paths: Sequence[str]) -> list[str]:
    """Returns those of these .cs and .asmdef files that belong neither to a package of the SDK nor to a copy of it."""
    academies = sdk_academies(files, files.project.with_suffix("/academy.cs")) if paths else []
    outside = sorted(path for path in paths if not _SDK_PACKAGE.match(path))
    return [path for path in outside if not any(_is_part_of(files, path, academy) for academy in academies)]


def sdk_academies(files: PlannedFiles, paths: Sequence[str]) -> list[str]:
    """Returns the Academy.cs of each copy of the SDK among the assets."""
    named = sorted(path for path in paths if path.endswith("/Academy.cs") and not _SDK_PACKAGE.match(path))
    return [path for path in named if files.fact(path, "is-academy", _is_academy)]


def unreadable_cause(files: PlannedFiles, path: str) -> str:
    """Says why a script's code cannot be read, or returns an empty string if it can."""
    try:
        source = files.read(path)
    except AssetError:
        return "it cannot be opened"
    return "it is not UTF-8" if b"\0" in source else "it is a Git LFS pointer" * source.startswith(LFS_POINTER)


def _is_academy(source: bytes) -> bool:
    """Before 0.4 the SDK had no namespace, and its Academy was an abstract class."""
    script = Script("", source)
    return any(
        _SDK_NAMESPACE.match(found["namespace"]) or "abstract" in script.node_at(*found["span"]).parent.modifiers
        for found in outline(source)
        if found["name"] == "Academy"
    )


def _is_part_of(files: PlannedFiles, script: str, academy: str) -> bool:
    """Teams keep scripts of their own inside the SDK's folder, so the place alone does not decide."""
    runtime, path = PurePosixPath(academy).parent, PurePosixPath(script)
    if path.is_relative_to(runtime):
        if script == academy or path.suffix == ".asmdef":
            return True
        return any(_SDK_NAMESPACE.match(found["namespace"]) for found in files.fact(script, "outline", outline))
    sdk = runtime.parent
    return len(sdk.parts) > 1 and any(path.is_relative_to(sdk / name) for name in ("Editor", "Plugins", "Tests"))
