"""The rule `package-version` leaves the target in the project's manifest, however ML-Agents was installed."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from migrator.findings import Finding, Location, error, note, warning
from migrator.mlagents.components import BY_GUID
from migrator.mlagents.releases import ENGINES, EXTENSIONS, Release, release, superseded, version_numbers
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.installed import without_credentials
from migrator.project.json_text import JsonText
from migrator.project.manifest import DEPENDENCIES, LOCK, MANIFEST, PACKAGE, Packages
from migrator.project.sdk_copy import sdk_academies

_BUILT_IN_MODULES = """
    ai animation assetbundle audio cloth director imageconversion imgui jsonserialize particlesystem physics physics2d
    screencapture terrain terrainphysics tilemap ui uielements umbra unityanalytics unitywebrequest
    unitywebrequestassetbundle unitywebrequestaudio unitywebrequesttexture unitywebrequestwww vehicles video vr wind xr
"""
"""A manifest that does not list one of these switches it off."""


def move_package(planner: Planner) -> None:
    context = planner.context
    packages, target = context.packages, replace(release(context.target.version), name=context.target.version)
    manifest, version = packages.text(MANIFEST), packages.wanted.get(PACKAGE)
    where = Location(MANIFEST, manifest.line_of(DEPENDENCIES, PACKAGE) if manifest and version else 1)
    embedded = Packages(packages.root, context.files).embedded
    copies = [*sdk_academies(context.files), *([f"{embedded[PACKAGE]}/package.json"] if PACKAGE in embedded else ())]
    for path in (path for path in (MANIFEST, LOCK) if path in packages.unreadable):
        planner.block(_unreadable(path, packages.unreadable[path]))
    if MANIFEST in packages.unreadable or context.has_target_on_disk or not (version or _uses_mlagents(context)):
        return
    if copies and context.skips("sdk-copy"):
        message = f"The project still has its own copy of ML-Agents, so it cannot get the package {target}."
        help = "Run the upgrade again without skipping sdk-copy."
        planner.report(error("package-manual-step", Location(copies[0]), message, help))
    else:
        planner.report(*_leftovers(packages, embedded, target))
        if version and not version_numbers(version):
            message = f"ML-Agents now comes from Unity's registry. It came from {without_credentials(str(version))}."
            planner.report(note("package-replaced", where, message, "Carry over any changes that you made there."))
        _edit(planner, manifest, packages.text(LOCK), target)


def _uses_mlagents(context: Context) -> bool:
    """A repository may hold other Unity projects too, and those must not get the package."""
    files = context.files
    if context.installed.release or context.installed.sdk_copies or PACKAGE in context.packages.embedded:
        return True
    if any(BY_GUID.keys() & files.guids_in(path) for path in files.project.assets):
        return True
    return any(b"MLAgents" in context.script_types.scripts.script(path).source for path in files.with_suffix(".cs"))


def _unreadable(path: str, fault: Exception) -> Finding:
    help = "Repair it" if path == MANIFEST else "Repair it, or delete it for Unity to write anew"
    return error(
        "manifest-unreadable",
        Location(path, getattr(fault, "lineno", 1)),
        f"This file cannot be read as JSON in UTF-8 ({fault}), so the package's version cannot be changed.",
        f"{help}; look for merge-conflict markers or a Git LFS pointer. Then run the upgrade again.",
    )


def _clashes(entries: dict[str, Any], target: Release) -> dict[str, str]:
    """Returns why each entry has to go.

    A direct entry of the engine overrules the version that the package asks for.
    """
    reasons = {name: f"ML-Agents {target} takes its place" for name in superseded(target) if name in entries}
    engine, needed = version_numbers(entries.get(target.engine)), version_numbers(target.engine_version)
    if engine and needed and engine < needed:
        reasons[target.engine] = f"ML-Agents {target} needs {target.engine_version}"
    return reasons


def _edit(planner: Planner, manifest: JsonText | None, lock: JsonText | None, target: Release) -> None:
    def plan(path: str, before: JsonText, after: JsonText, messages: dict[str, str]) -> None:
        entries = before.get(DEPENDENCIES)
        changes = [
            (before.line_of(DEPENDENCIES, name) if name in entries else 1, text) for name, text in messages.items()
        ]
        if changes:
            planner.edit_file(path, after.to_bytes(), changes)

    new_manifest = JsonText(manifest.to_bytes() if manifest else _new_manifest(target))
    if manifest:
        plan(MANIFEST, manifest, new_manifest, _edit_manifest(new_manifest, target))
    else:
        message = f"Added a manifest with {PACKAGE} {target} and Unity's built-in modules"
        planner.add_file(MANIFEST, new_manifest.to_bytes(), message)
    if lock:
        new_lock = JsonText(lock.to_bytes())
        plan(LOCK, lock, new_lock, _edit_lock(new_lock, new_manifest, target))


def _new_manifest(target: Release) -> bytes:
    """From Unity 2019.2 on, which ML-Agents 2.0 needs, the UI system is a package too."""
    entries = {PACKAGE: target.name, **({"com.unity.ugui": "1.0.0"} if target.since("2.0") else {})}
    modules = sorted([*_BUILT_IN_MODULES.split(), *["androidjni"] * target.since("2.0")])
    entries |= {f"com.unity.modules.{name}": "1.0.0" for name in modules}
    return f"{json.dumps({DEPENDENCIES: entries}, indent=2)}\n".encode()


def _edit_manifest(manifest: JsonText, target: Release) -> dict[str, str]:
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
    for name, reason in _clashes(entries, target).items():
        while name in manifest.get(DEPENDENCIES):
            manifest.remove(DEPENDENCIES, name)
        notes[name] = f"Removed {name} {without_credentials(str(entries[name]))}: {reason}"
    return notes


def _edit_lock(lock: JsonText, manifest: JsonText, target: Release) -> dict[str, str]:
    """Drops what no longer holds. Unity adds the entries of new dependencies when it resolves them."""
    notes, locked = {}, lock.get(DEPENDENCIES, PACKAGE).get("version")
    if locked and not version_numbers(locked):
        lock.remove(DEPENDENCIES, PACKAGE)
        notes[PACKAGE] = f"Removed the entry of {PACKAGE}, which Unity writes anew"
    elif locked and locked != target.name:
        lock.set(DEPENDENCIES, PACKAGE, "version", to=target.name)
        needs = (DEPENDENCIES, PACKAGE, DEPENDENCIES)
        for engine in [name for name in ENGINES if name in lock.get(*needs)][:1]:
            lock.set(*needs, engine, to=target.engine_version)
            lock.rename(*needs, engine, to=target.engine)
        notes[PACKAGE] = f"Moved {PACKAGE} from {locked} to {target}"
    versions = {name: lock.get(DEPENDENCIES, name).get("version") for name in lock.get(DEPENDENCIES)}
    for name, reason in _clashes(versions, target).items():
        if name not in manifest.get(DEPENDENCIES):
            lock.remove(DEPENDENCIES, name)
            notes[name] = f"Removed {name} {without_credentials(str(versions[name]))}: {reason}"
    return notes


def _leftovers(packages: Packages, embedded: dict[str, str], target: Release) -> Iterator[Finding]:
    """Yields what stands in the target's way and cannot be mended in the manifest."""
    for name in (name for name in superseded(target) if name in embedded):
        message = f"The embedded package {name} clashes with ML-Agents {target}."
        where = Location(f"{embedded[name]}/package.json")
        yield warning("package-manual-step", where, message, f"Delete {embedded[name]}.")
    manifest, entries = packages.text(MANIFEST), packages.wanted
    if manifest and EXTENSIONS in entries and not target.since("4.0") and entries.get(PACKAGE) != target.name:
        source = f"the repository's tag release_{target.numbers[-1]}" if target.numbers else f"the source of {target}"
        message = f"{EXTENSIONS} has to come from the same release as the main package."
        where = Location(MANIFEST, manifest.line_of(DEPENDENCIES, EXTENSIONS))
        yield warning("package-manual-step", where, message, f"Point {EXTENSIONS} at {source}.")
