"""Distinguishes the team's own files from a copy of ML-Agents (the SDK) in Assets, and from Unity's examples."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from migrator.csharp.classes import Scripts
from migrator.csharp.outline import outline
from migrator.mlagents.sdk_files import ACADEMY_GUID, SELF_CONTAINED_SCRIPTS, example_files, known_sdk_files
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix

_SDK_PACKAGE = re.compile(r"Packages/com\.unity\.(?:ml-agents|barracuda|sentis|ai\.inference)")
_SDK_NAMESPACE = re.compile(
    r"(?:Unity\.)?(?:Barracuda|MLAgents(?:\.(?:Actuators|Analytics|Areas|CommunicatorObjects|Demonstrations|Editor|"
    r"Inference(?:Brain)?(?:\.Utils)?|Integrations\.Match3|Policies|Sensors?(?:\.Reflection)?|SideChannels|Tests[\w.]*))?)"
)
_API_VERSION = re.compile(rb'ApiVersion\s*=\s*"API-\d|k_PackageVersion\s*=')
_PARTIAL_CLASS = re.compile(rb"partial\s+class\s+(\w+)")
_INSPECTED = re.compile(r"typeof\s*\(\s*(?:MLAgents\.)?(\w+)")
_EXAMPLE = re.compile(r"(.*/(?:Examples|ML-Agents(?=/(?:SharedAssets|Template)/))/([^/]+))/")


def own_scripts(files: PlannedFiles, paths: Iterable[str]) -> list[str]:
    """Returns those of these files that belong neither to a package of the SDK nor to a copy of it."""
    copied = sdk_files(files)
    return sorted(path for path in paths if path not in copied and not _SDK_PACKAGE.match(path))


def sdk_academies(files: PlannedFiles) -> list[str]:
    """Returns the Academy.cs of each copy of the SDK among the assets."""
    named = (path for path in files.with_suffix("/academy.cs") if path.startswith("Assets/"))
    return [path for path in named if _is_academy(files, path)]


def sdk_files(files: PlannedFiles) -> set[str]:
    """Returns the scripts and plugins of each copy of the SDK among the assets, without their `.meta` files.

    Teams keep files of their own inside the SDK's folders, some with the same names. So a file belongs to the SDK if it
    has one of the SDK's GUIDs, or if it is a script that declares the same type in the SDK's namespace.
    """
    academies = sdk_academies(files)
    if not academies:
        return set()
    known, project = known_sdk_files(), files.project
    by_guid = set(filter(None, map(project.path_of, known.guids)))
    bundles = tuple(f"{path}/" for path in by_guid if has_suffix(path, ".bundle"))
    folders = tuple(map(_folder_of_copy, academies))
    has_new_guids = any(project.guid_of(path) != ACADEMY_GUID for path in academies)

    # Barracuda's plugins for macOS and iOS never had a namespace, and before 0.4 nothing had.
    without_namespace = (
        *(f"{folder}Plugins/Barracuda.Core/" for folder in folders),
        *(_folder_of_copy(path) for path in academies if has_no_namespace(files, path)),
    )

    def belongs(path: str) -> bool:
        if project.guid_of(path) in known.guids or path.startswith(bundles) or path in academies:
            return True
        types = known.types_by_name.get(PurePosixPath(path).name.lower())
        if types is None:
            return has_suffix(path, ".cs") and files.fact(path, _is_part_of_sdk_class)
        if not has_suffix(path, ".cs"):
            # If the copy's .meta files were regenerated, a plugin can be recognised only by its name and folder.
            return has_new_guids and path.startswith(folders)
        if path.startswith(without_namespace) and not types.isdisjoint(files.fact(path, _global_types).split()):
            return True
        inspectors = files.fact(path, _inspectors)
        if any(path.startswith(folders) or inspectors[name] for name in types & inspectors.keys()):
            return True
        return not types.isdisjoint(files.fact(path, _sdk_types).split())

    candidates = (path for path in files.with_suffix("") if path.startswith("Assets/") and not path.endswith(".meta"))
    found = {path for path in candidates if belongs(path) and not example_folder(path)}
    # Tests compile only in their own assembly, which refers to NUnit and may see the SDK's internals.
    definitions = (PurePosixPath(path) for path in found if has_suffix(path, ".asmdef"))
    tests = tuple(f"{path.parent}/" for path in definitions if "Tests" in path.stem and "Tests" in path.parent.parts)
    return found.union(path for path in files.with_suffix(".cs", ".asmdef") if path.startswith(tests))


def has_no_namespace(files: PlannedFiles, academy: str) -> bool:
    """Tells whether the copy of the SDK with this Academy.cs has no namespace, as before 0.4."""
    return "Academy" in files.fact(academy, _global_types).split()


def example_folder(path: str) -> str | None:
    """Returns the folder of the ML-Agents example that contains the file, or None if it is in no example."""
    found = _EXAMPLE.match(path)
    is_unitys = found and found[2] in example_files() and (found[1].count("/") <= 2 or "agents" in found[1].lower())
    return found[1] if found and is_unitys else None


def _is_academy(files: PlannedFiles, path: str) -> bool:
    """Tells whether an Academy.cs is the SDK's, judging by its GUID, its API version or the Agent.cs beside it."""
    if files.project.guid_of(path) == ACADEMY_GUID or files.fact(path, _declares_api_version):
        return True
    scripts = {"Academy": path, "Agent": str(PurePosixPath(path).with_name("Agent.cs"))}
    return all(
        files.exists(script) and name in files.fact(script, _sdk_types).split() for name, script in scripts.items()
    )


def _declares_api_version(source: bytes) -> bool:
    return _API_VERSION.search(source) is not None


def _sdk_types(source: bytes) -> str:
    """Returns the names of the types that a script declares in a namespace of the SDK."""
    return " ".join(found["name"] for found in outline(source) if _SDK_NAMESPACE.fullmatch(found["namespace"]))


def _is_part_of_sdk_class(source: bytes) -> bool:
    """Tells whether a script adds to one of the SDK's classes with `partial`, which only a copy allows."""
    partial = {name.decode() for name in _PARTIAL_CLASS.findall(source)} & known_sdk_files().types
    return bool(partial) and not partial.isdisjoint(_sdk_types(source).split())


def _global_types(source: bytes) -> str:
    return " ".join(found["name"] for found in outline(source) if not found["namespace"])


def _inspectors(source: bytes) -> dict[str, bool]:
    """Returns a script's editor classes for ML-Agents, and whether each is for one of the SDK's own types.

    A few of the SDK's inspectors had no namespace, and teams move them into their own Editor folder.
    """
    sdk_types = known_sdk_files().types
    inspectors = {}
    for found in (found for found in outline(source) if found["base"] in ("Editor", "PropertyDrawer")):
        arguments = (argument for attribute in found["attributes"] for argument in attribute["arguments"])
        # Without ML-Agents' namespace, `typeof(Brain)` is a class of the team's.
        is_for_sdk = b"MLAgents" in source and not sdk_types.isdisjoint(_INSPECTED.findall(" ".join(arguments)))
        if is_for_sdk or b"using MLAgents" in source:
            inspectors[found["name"]] = is_for_sdk
    return inspectors


def _folder_of_copy(academy: str) -> str:
    """Returns the folder that holds a copy's Scripts and Plugins, but never the whole of Assets."""
    scripts = PurePosixPath(academy).parent
    return next((f"{folder}/" for folder in (scripts.parent, scripts) if len(folder.parts) > 1), academy)


def kept_scripts(scripts: Scripts) -> set[str]:
    """Returns the SDK's scripts that an upgrade leaves in place, as the team uses them and the package lacks them."""
    files, project = scripts.files, scripts.files.project
    candidates = [path for path in sdk_files(files) if PurePosixPath(path).name in SELF_CONTAINED_SCRIPTS]
    own = [scripts.script(path) for path in own_scripts(files, files.with_suffix(".cs"))] if candidates else []
    return {
        path
        for path in candidates
        if project.dependents([path], project.assets)
        or any(f"{PurePosixPath(path).stem}.".encode() in script.source for script in own)
    }
