"""The rule `package-version` sets ML-Agents to the target version in the manifest, however it was installed before."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.editor_api import DEAD_TOOLS, VR_TYPES
from migrator.mlagents.editors import needs_unity_6
from migrator.mlagents.releases import ENGINES, EXTENSIONS, Release, is_before, release, superseded, version_numbers
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.installed import without_credentials
from migrator.project.json_text import JsonText
from migrator.project.manifest import DEPENDENCIES, LOCK, MANIFEST, PACKAGE, Packages
from migrator.project.resolution import resolve
from migrator.project.sdk_copy import sdk_academies

_BUILT_IN_MODULES = """
    ai animation assetbundle audio cloth director imageconversion imgui jsonserialize particlesystem physics physics2d
    screencapture terrain terrainphysics tilemap ui uielements umbra unityanalytics unitywebrequest
    unitywebrequestassetbundle unitywebrequestaudio unitywebrequesttexture unitywebrequestwww vehicles video vr wind xr
"""
"""Unity's built-in modules. A new manifest has to list them, or Unity switches them off."""
_EXTENSIONS_URL = f"git+https://github.com/Unity-Technologies/ml-agents.git?path={EXTENSIONS}"

_JSON_NET, _VERSION_CONTROL = "com.unity.nuget.newtonsoft-json", "com.unity.collab-proxy"
_FIRST_ENGINE_WITH_JSON_NET = "2.4.0"
_JSON_NET_VERSION = "3.2.1"
"""The version that this engine asks for in Unity 6."""


def move_package(planner: Planner) -> None:
    version = planner.context.target.version
    target = replace(release(version), name=version)
    _move_mlagents(planner, target)
    if needs_unity_6(target) and is_before(target.engine_version, _FIRST_ENGINE_WITH_JSON_NET):
        _keep_json_net(planner, target)


def _move_mlagents(planner: Planner, target: Release) -> None:
    context, packages = planner.context, planner.context.packages
    manifest, version = packages.text(MANIFEST), packages.wanted.get(PACKAGE)
    where = Location(MANIFEST, manifest.line_of(DEPENDENCIES, PACKAGE) if manifest and version else 1)
    embedded = Packages(packages.root, context.files).embedded
    copies = sdk_academies(context.files)
    if PACKAGE in embedded:
        copies.append(f"{embedded[PACKAGE]}/package.json")
    for path in (MANIFEST, LOCK):
        if path in packages.unreadable:
            planner.block(_unreadable_error(path, packages.unreadable[path]))
    if MANIFEST in packages.unreadable or context.has_target_on_disk:
        return
    if copies and context.skips("sdk-copy"):
        message = f"The project still has its own copy of ML-Agents, so it cannot get the package {target}."
        help = "Run the upgrade again without skipping sdk-copy."
        planner.report(error("package-manual-step", Location(copies[0]), message, help))
    else:
        planner.report(*_manual_steps(packages, embedded, target))
        if version and not version_numbers(version):
            message = f"ML-Agents now comes from Unity's registry. It came from {without_credentials(str(version))}."
            planner.report(note("package-replaced", where, message, "Carry over any changes that you made there."))
        _plan_edits(planner, manifest, packages.text(LOCK), target)


def _keep_json_net(planner: Planner, target: Release) -> None:
    """Lists Json.NET in the manifest if scripts use it, and only an old Version Control package brings it along.

    Unity 6 updates that package to a version without it.
    """
    files = planner.context.files
    packages = Packages(files.project.root, files)
    manifest, resolved = packages.text(MANIFEST), resolve(packages, target).get(_JSON_NET)
    is_listed = _JSON_NET in packages.wanted or _JSON_NET in packages.embedded
    if not manifest or not resolved or is_listed or resolved.needed_by != [_VERSION_CONTROL]:
        return
    has_own_copy = files.with_suffix("/newtonsoft.json.dll")
    if has_own_copy or not any(files.fact(path, _uses_json_net) for path in files.with_suffix(".cs")):
        return
    resolved.ask_for(_JSON_NET_VERSION)
    edited = JsonText(manifest.to_bytes())
    edited.add(DEPENDENCIES, _JSON_NET, value=resolved.version)
    message = (
        f"Added {_JSON_NET} {resolved.version}: scripts use it, and {_VERSION_CONTROL} no longer brings it in Unity 6"
    )
    planner.edit_file(MANIFEST, edited.to_bytes(), [(1, message)])


def _uses_json_net(source: bytes) -> bool:
    return b"Newtonsoft.Json" in source


def _unreadable_error(path: str, fault: Exception) -> Finding:
    help = "Repair it" if path == MANIFEST else "Repair it, or delete it for Unity to write anew"
    return error(
        "manifest-unreadable",
        Location(path, getattr(fault, "lineno", 1)),
        f"This file cannot be read as JSON in UTF-8 ({fault}), so the package's version cannot be changed.",
        f"{help}; look for merge-conflict markers or a Git LFS pointer. Then run the upgrade again.",
    )


def _entries_to_remove(entries: dict[str, Any], target: Release) -> dict[str, str]:
    """Returns the packages that clash with the target, each with the reason.

    An older inference engine is among them, because its own entry overrules the version that ML-Agents asks for.
    """
    reasons = {name: f"ML-Agents {target} takes its place" for name in superseded(target) if name in entries}
    engine, needed = version_numbers(entries.get(target.engine)), version_numbers(target.engine_version)
    if engine and needed and engine < needed:
        reasons[target.engine] = f"ML-Agents {target} needs {target.engine_version}"
    if needs_unity_6(target):
        reasons |= {name: reason for name, reason in DEAD_TOOLS.items() if name in entries}
    return reasons


def _plan_edits(planner: Planner, manifest: JsonText | None, lock: JsonText | None, target: Release) -> None:
    def plan(path: str, before: JsonText, after: JsonText, messages: dict[str, str]) -> None:
        entries = before.get(DEPENDENCIES)
        changes = [
            (before.line_of(DEPENDENCIES, name) if name in entries else 1, text) for name, text in messages.items()
        ]
        if changes:
            planner.edit_file(path, after.to_bytes(), changes)

    new_manifest = JsonText(manifest.to_bytes() if manifest else _new_manifest(planner.context, target))
    if manifest:
        plan(MANIFEST, manifest, new_manifest, _edit_manifest(new_manifest, target))
    else:
        message = f"Added a manifest with {PACKAGE} {target} and Unity's built-in modules"
        planner.add_file(MANIFEST, new_manifest.to_bytes(), message)
    if lock:
        new_lock = JsonText(lock.to_bytes())
        plan(LOCK, lock, new_lock, _edit_lock(new_lock, new_manifest, target))


def _new_manifest(context: Context, target: Release) -> bytes:
    """Returns a manifest for a project that has none.

    ML-Agents 2.0 needs Unity 2019.4, in which the UI system and Android JNI are packages that have to be listed too.
    """
    entries, modules = {PACKAGE: target.name}, _BUILT_IN_MODULES.split()
    if target.since("2.0"):
        entries["com.unity.ugui"] = "1.0.0"
        modules.append("androidjni")
    if needs_unity_6(target) and not context.script_types.scripts.identifiers(*VR_TYPES):
        modules.remove("vr")  # Unity 6000.5 no longer has it.
    entries |= {f"com.unity.modules.{name}": "1.0.0" for name in sorted(modules)}
    return f"{json.dumps({DEPENDENCIES: entries}, indent=2)}\n".encode()


def _edit_manifest(manifest: JsonText, target: Release) -> dict[str, str]:
    """Edits the manifest in place, and returns a message for each package whose entry changed."""
    if not isinstance(manifest.get().get(DEPENDENCIES), dict):
        if DEPENDENCIES in manifest.get():
            manifest.remove(DEPENDENCIES)
        manifest.add(DEPENDENCIES, value={})
    entries, notes = manifest.get(DEPENDENCIES), {}
    if PACKAGE not in entries:
        manifest.add(DEPENDENCIES, PACKAGE, value=target.name)
        notes[PACKAGE] = f"Added {PACKAGE} {target}"
    elif entries[PACKAGE] != target.name:
        manifest.set(DEPENDENCIES, PACKAGE, to=target.name)
        notes[PACKAGE] = f"Moved {PACKAGE} from {without_credentials(str(entries[PACKAGE]))} to {target}"
    for name, reason in _entries_to_remove(entries, target).items():
        while name in manifest.get(DEPENDENCIES):
            manifest.remove(DEPENDENCIES, name)
        notes[name] = f"Removed {name} {without_credentials(str(entries[name]))}: {reason}"
    return notes


def _edit_lock(lock: JsonText, manifest: JsonText, target: Release) -> dict[str, str]:
    """Updates or removes outdated entries in place, and returns a message for each package whose entry changed.

    It adds no entries, since Unity does that when it resolves the new dependencies.
    """
    notes, locked = {}, lock.get(DEPENDENCIES, PACKAGE).get("version")
    if locked and not version_numbers(locked):
        lock.remove(DEPENDENCIES, PACKAGE)
        notes[PACKAGE] = f"Removed the entry of {PACKAGE}, which Unity writes anew"
    elif locked and locked != target.name:
        lock.set(DEPENDENCIES, PACKAGE, "version", to=target.name)
        needs = (DEPENDENCIES, PACKAGE, DEPENDENCIES)
        if engine := next((name for name in ENGINES if name in lock.get(*needs)), None):
            lock.set(*needs, engine, to=target.engine_version)
            lock.rename(*needs, engine, to=target.engine)
        notes[PACKAGE] = f"Moved {PACKAGE} from {locked} to {target}"
    versions = {name: lock.get(DEPENDENCIES, name).get("version") for name in lock.get(DEPENDENCIES)}
    for name, reason in _entries_to_remove(versions, target).items():
        if name not in manifest.get(DEPENDENCIES):
            lock.remove(DEPENDENCIES, name)
            notes[name] = f"Removed {name} {without_credentials(str(versions[name]))}: {reason}"
    return notes


def _manual_steps(packages: Packages, embedded: dict[str, str], target: Release) -> Iterator[Finding]:
    """Yields a warning for each package that clashes with the target and that the user has to deal with."""
    for name in (name for name in superseded(target) if name in embedded):
        message = f"The embedded package {name} clashes with ML-Agents {target}."
        where = Location(f"{embedded[name]}/package.json")
        yield warning("package-manual-step", where, message, f"Delete {embedded[name]}.")
    manifest, entries = packages.text(MANIFEST), packages.wanted
    if manifest and EXTENSIONS in entries and not target.since("4.0") and entries.get(PACKAGE) != target.name:
        source = f"its folder in the source of {target}"
        if target.numbers:
            source = f'"{_EXTENSIONS_URL}#release_{target.numbers[-1]}"'
        message = f"{EXTENSIONS} has to come from the same release as the main package."
        where = Location(MANIFEST, manifest.line_of(DEPENDENCIES, EXTENSIONS))
        yield warning("package-manual-step", where, message, f"Set this entry to {source}.")
