"""Moves the project's ML-Agents package to the target, or says how to where it does not come from the registry."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.releases import (
    BARRACUDA,
    INFERENCE_ENGINE,
    SENTIS,
    Release,
    release,
    version_numbers,
)
from migrator.planning.planner import Planner
from migrator.project.json_text import JsonText
from migrator.project.manifest import DEPENDENCIES, LOCK, MANIFEST, PACKAGE

EXTENSIONS = f"{PACKAGE}.extensions"
_ENGINES = (BARRACUDA, SENTIS, INFERENCE_ENGINE)
"""Oldest first. Each claims the .onnx extension, so a project can hold only one."""


def move_package(planner: Planner) -> None:
    """The manifest is written after every asset, and the lock file after it. Each is planned from its own state."""
    context = planner.context
    packages, installed = context.packages, context.installed
    target = replace(release(context.target.version), name=context.target.version)
    if unreadable := [path for path in (MANIFEST, LOCK) if path in packages.unreadable]:
        planner.report(_unreadable(unreadable[0], packages.unreadable[unreadable[0]]))
        return
    manifest = packages.text(MANIFEST) or JsonText(b"{}")
    version = packages.wanted.get(PACKAGE)
    is_pinned = PACKAGE not in packages.embedded and version_numbers(version) is not None
    if not is_pinned or installed.sdk_copies:
        if is_pinned or installed.release is None or installed.release < target:
            planner.report(_by_hand(manifest, packages.embedded, installed.sdk_copies, target))
        return
    if not (held_back := planner.left_behind):
        planner.report(*_leftovers(manifest, packages.embedded, target))
        _edit(planner, manifest, packages.text(LOCK), target)
    elif version != target.name:
        where = Location(MANIFEST, manifest.line_of(DEPENDENCIES, PACKAGE))
        message = f"The package stays at {version}, because {', '.join(held_back[:3])} could not be upgraded"
        message += f", nor {len(held_back) - 3} more." if len(held_back) > 3 else "."
        planner.report(warning("package-held-back", where, message, "Fix those files and run the upgrade again."))


def _unreadable(path: str, fault: Exception) -> Finding:
    remedy = "Repair it" if path == MANIFEST else "Repair it, or delete it for Unity to write anew"
    return error(
        "manifest-unreadable",
        Location(path, getattr(fault, "lineno", 1)),
        f"This file cannot be read as JSON in UTF-8 ({fault}), so the package's version is not changed.",
        f"{remedy}; look for merge-conflict markers or a Git LFS pointer. Then run the upgrade again.",
    )


def _superseded(target: Release) -> list[str]:
    """Returns the packages whose place the target takes."""
    return [*_ENGINES[: _ENGINES.index(target.engine)], *([EXTENSIONS] if target.since("4.0") else [])]


def _clashes(entries: dict[str, Any], target: Release) -> dict[str, str]:
    """Returns why each entry has to go.

    A direct entry of the engine overrules the version that the package asks for.
    """
    reasons = {name: f"ML-Agents {target} takes its place" for name in _superseded(target) if name in entries}
    engine, needed = version_numbers(entries.get(target.engine)), version_numbers(target.engine_version)
    if engine and needed and engine < needed:
        reasons[target.engine] = f"ML-Agents {target} needs {target.engine_version}"
    return reasons


def _edit(planner: Planner, manifest: JsonText, lock: JsonText | None, target: Release) -> None:
    def plan(path: str, before: JsonText, after: JsonText, messages: dict[str, str]) -> None:
        changes = [(before.line_of(DEPENDENCIES, name), message) for name, message in messages.items()]
        if changes:
            planner.edit_file(path, after.to_bytes(), changes, after=planner.planned_paths)

    new_manifest = JsonText(manifest.to_bytes())
    plan(MANIFEST, manifest, new_manifest, _edit_manifest(new_manifest, target))
    if lock:
        new_lock = JsonText(lock.to_bytes())
        plan(LOCK, lock, new_lock, _edit_lock(new_lock, new_manifest, target))


def _edit_manifest(manifest: JsonText, target: Release) -> dict[str, str]:
    entries, notes = manifest.get(DEPENDENCIES), {}
    if entries[PACKAGE] != target.name:
        manifest.set(DEPENDENCIES, PACKAGE, to=target.name)
        notes[PACKAGE] = f"Moved {PACKAGE} from {entries[PACKAGE]} to {target}"
    for name, reason in _clashes(entries, target).items():
        while name in manifest.get(DEPENDENCIES):
            manifest.remove(DEPENDENCIES, name)
        notes[name] = f"Removed {name} {entries[name]}: {reason}"
    return notes


def _edit_lock(lock: JsonText, manifest: JsonText, target: Release) -> dict[str, str]:
    """Drops what no longer holds. Unity adds the entries of new dependencies when it resolves them."""
    notes, locked = {}, lock.get(DEPENDENCIES, PACKAGE).get("version")
    if version_numbers(locked) and locked != target.name:
        lock.set(DEPENDENCIES, PACKAGE, "version", to=target.name)
        needs = (DEPENDENCIES, PACKAGE, DEPENDENCIES)
        for engine in [name for name in _ENGINES if name in lock.get(*needs)][:1]:
            lock.set(*needs, engine, to=target.engine_version)
            lock.rename(*needs, engine, to=target.engine)
        notes[PACKAGE] = f"Moved {PACKAGE} from {locked} to {target}"
    versions = {name: lock.get(DEPENDENCIES, name).get("version") for name in lock.get(DEPENDENCIES)}
    for name, reason in _clashes(versions, target).items():
        if name not in manifest.get(DEPENDENCIES) and lock.get(DEPENDENCIES, name).get("source") != "embedded":
            lock.remove(DEPENDENCIES, name)
            notes[name] = f"Removed {name} {versions[name]}: {reason}"
    return notes


def _leftovers(manifest: JsonText, embedded: dict[str, str], target: Release) -> list[Finding]:
    """Returns what stands in the target's way and cannot be mended in the manifest."""
    findings = [
        warning(
            "package-manual-step",
            Location(f"{embedded[name]}/package.json"),
            f"The embedded package {name} clashes with ML-Agents {target}.",
            f"Delete {embedded[name]}.",
        )
        for name in _superseded(target)
        if name in embedded
    ]
    entries = manifest.get(DEPENDENCIES)
    if EXTENSIONS in entries and not target.since("4.0") and entries[PACKAGE] != target.name:
        findings.append(
            warning(
                "package-manual-step",
                Location(MANIFEST, manifest.line_of(DEPENDENCIES, EXTENSIONS)),
                f"{EXTENSIONS} has to come from the same release as the main package.",
                f"Point it at {_checkout_of(target)}.",
            )
        )
    return findings


def _checkout_of(target: Release) -> str:
    return f"the repository's tag release_{target.numbers[-1]}" if target.numbers else f"the source of {target}"


def _by_hand(manifest: JsonText, embedded: dict[str, str], sdk_copies: Sequence[str], target: Release) -> Finding:
    entries = manifest.get(DEPENDENCIES)
    pin = f'put "{PACKAGE}": "{target}" among the dependencies in {MANIFEST}'
    if sdk_copies:
        where, cause = Location(sdk_copies[0]), "is a copy of its source among the project's assets"
        remedy = f"Delete the SDK's own scripts, editor code and plugins from Assets, and {pin}"
    elif PACKAGE in embedded:
        where, cause = Location(f"{embedded[PACKAGE]}/package.json"), "is embedded in the project"
        remedy = f"Save any changes that you made to it, delete {embedded[PACKAGE]}, and {pin}"
    elif PACKAGE in entries:
        where, cause = Location(MANIFEST, manifest.line_of(DEPENDENCIES, PACKAGE)), f"comes from {entries[PACKAGE]}"
        remedy = f"Move the package's source to {_checkout_of(target)}, or {pin}"
    else:
        where, cause = Location(MANIFEST), "is not among the project's packages"
        remedy = f"To install ML-Agents, {pin}"
    if clashes := [*_clashes(entries, target), *(name for name in _superseded(target) if name in embedded)]:
        remedy += f". Remove {' and '.join(dict.fromkeys(clashes))} as well"
    message = f"ML-Agents {cause}, so this run cannot move it to {target}."
    return warning("package-manual-step", where, message, f"{remedy}.")
