"""Tells the team's own files from a copy of ML-Agents among the assets, and from Unity's examples."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from migrator.csharp.outline import outline
from migrator.csharp.syntax import Script
from migrator.lazy import regex
from migrator.mlagents.sdk_files import EXAMPLES, SDK_SCRIPTS
from migrator.unity.asset import AssetError
from migrator.unity.intact import LFS_POINTER
from migrator.unity.planned_files import PlannedFiles

RETIRED = "ML-Agents-retired"
"""An upgrade moves a copy of the SDK into this folder, which Unity does not look into."""

_SDK_PACKAGE = regex(r"Packages/com\.unity\.(?:ml-agents|barracuda|sentis|ai\.inference)")
_SDK_NAMESPACE = regex(r"(?:Unity\.)?(?:MLAgents|Barracuda)\b")
_PLUGIN = regex(
    r"(?i)(?:^|/)(?:Barracuda\.Core/|ProtoBuffer/|System\.IO\.Abstractions[\w.]*\.dll$|DemoIcon\.png$|"
    r"(?:UnitySDK|Unity\.ML-Agents[\w.]*)\.asmdef$|CommunicatorObjects/)"
)
_EXAMPLE = regex(r"(.*/(?:Examples|ML-Agents(?=/(?:SharedAssets|Template)/))/([^/]+))/")


def own_scripts(files: PlannedFiles, paths: Iterable[str]) -> list[str]:
    """Returns those of these files that belong neither to a package of the SDK nor to a copy of it."""
    copied = sdk_files(files)
    return sorted(path for path in paths if path not in copied and not _SDK_PACKAGE.match(path))


def sdk_academies(files: PlannedFiles) -> list[str]:
    """Returns the Academy.cs of each copy of the SDK among the assets."""
    named = (path for path in files.with_suffix("/academy.cs") if path.startswith("Assets/"))
    return [path for path in named if files.fact(path, "is-academy", _is_academy)]


def sdk_files(files: PlannedFiles) -> set[str]:
    """Returns the scripts and plugins of those copies, without their `.meta` files."""
    return {path for academy in sdk_academies(files) for path in _files_of(files, PurePosixPath(academy))}


def example_folder(path: str) -> str | None:
    """Returns the folder of the one of Unity's examples that a file lies in."""
    found = _EXAMPLE.match(path)
    is_unitys = found and found[2] in EXAMPLES and (found[1].count("/") <= 2 or "agents" in found[1].lower())
    return found[1] if found and is_unitys else None


def unreadable_cause(files: PlannedFiles, path: str) -> str:
    """Says why a script's code cannot be read, or returns an empty string if it can."""

    def cause(source: bytes) -> str:
        try:
            source = source or files.read(path)
        except AssetError:
            return "it cannot be opened"
        return "it is not UTF-8" if b"\0" in source else "it is a Git LFS pointer" * source.startswith(LFS_POINTER)

    return files.fact(path, "unreadable", cause)


def _is_academy(source: bytes) -> bool:
    """Before 0.4 the SDK had no namespace, and its Academy was an abstract class."""
    script = Script("", source)
    return any(
        _SDK_NAMESPACE.match(found["namespace"]) or "abstract" in script.node_at(*found["span"]).parent.modifiers
        for found in outline(source)
        if found["name"] == "Academy"
    )


def _files_of(files: PlannedFiles, academy: PurePosixPath) -> Iterator[str]:
    """Teams keep files of their own inside the SDK's folders, so the place alone does not decide."""
    top = academy.parent.parent if academy.parent.parent.parts else academy.parent
    has_namespace = _has_sdk_namespace(files, str(academy))
    is_package = academy.parent.name == "Runtime"
    for path in files.with_suffix(""):
        inside = path.removeprefix(f"{top}/")
        if path.endswith(".meta") or inside.startswith("Examples/"):
            continue
        if inside == path:
            yield from [path] if "/Barracuda.Core/" in path else ()
        elif _PLUGIN.search(inside) or (is_package and (inside == "package.json" or inside.startswith("Plugins/"))):
            yield path
        elif path.endswith(".cs") and inside.startswith((f"{academy.parent.name}/", "Editor/", "Tests/", academy.name)):
            is_listed = PurePosixPath(path).stem.lower() in SDK_SCRIPTS
            is_in_sdk_style = not has_namespace or inside.startswith("Editor/") or _has_sdk_namespace(files, path)
            is_of_package = is_package and (_has_sdk_namespace(files, path) or path.endswith("/AssemblyInfo.cs"))
            yield from [path] if (is_listed and is_in_sdk_style) or is_of_package else ()


def _has_sdk_namespace(files: PlannedFiles, script: str) -> bool:
    return files.fact(script, "in-sdk", lambda source: bool(re.search(rb"namespace\s+(?:Unity\.)?MLAgents\b", source)))
