"""Moves the project's ML-Agents package to the target, or says how to where it does not come from the registry."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.releases import BARRACUDA, INFERENCE_ENGINE, SENTIS, Release, is_listed, release_for
from migrator.planning.results import Change, FileWrite, Plan
from migrator.project.installed import LOCK, MANIFEST, PACKAGE
from migrator.project.json_text import JsonText

RULE = "package-version"
EXTENSIONS = f"{PACKAGE}.extensions"
_ENGINES = (BARRACUDA, SENTIS, INFERENCE_ENGINE)
"""Oldest first. Each claims the .onnx extension, so a project can hold only one."""
_ENTRIES = "dependencies"
_NUMBERS = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})(-[\w.-]+)?")


def plan_packages(
    plan: Plan, target: Release, installed: Release | None, vendored_sdks: Sequence[str], held_back: Sequence[str]
) -> None:
    """The manifest is written after every asset, and the lock file after it; each is planned from its own state."""
    files = _read(plan, MANIFEST, LOCK)
    if files is None:
        return
    manifest = files.get(MANIFEST, JsonText(b"{}"))
    entries = manifest.get(_ENTRIES)
    embedded = _embedded_packages(plan.root)
    pinned = PACKAGE not in embedded and _numbers(entries.get(PACKAGE)) is not None
    if not pinned or vendored_sdks:
        if pinned or installed is None or installed < target:
            plan.findings.append(_by_hand(manifest, embedded, vendored_sdks, target))
        return
    if _is_later(entries[PACKAGE], target):
        return
    where = Location(MANIFEST, manifest.line_of(_ENTRIES, PACKAGE))
    if not held_back:
        plan.findings += _leftovers(manifest, embedded, target)
        _edit(plan, files, target)
    elif entries[PACKAGE] != target.name:
        message = f"The package stays at {entries[PACKAGE]}, because {', '.join(held_back[:3])} could not be upgraded"
        message += f", nor {len(held_back) - 3} more." if len(held_back) > 3 else "."
        plan.findings.append(warning("package-held-back", where, message, "Fix those files and run the upgrade again."))


def _read(plan: Plan, *paths: str) -> dict[str, JsonText] | None:
    files = {}
    for path in paths:
        try:
            files[path] = JsonText((plan.root / path).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError) as fault:
            remedy = "Repair it" if path == MANIFEST else "Repair it, or delete it for Unity to write anew"
            plan.findings.append(
                error(
                    "manifest-unreadable",
                    Location(path, getattr(fault, "lineno", 1)),
                    f"This file cannot be read as JSON in UTF-8 ({fault}), so the package's version is not changed.",
                    f"{remedy}; look for merge-conflict markers or a Git LFS pointer. Then run the upgrade again.",
                )
            )
            return None
    return files


def _embedded_packages(root: Path) -> dict[str, str]:
    """The folder of each package that lies in Packages/, by the package's name."""
    folders = {}
    for description in sorted(root.glob("Packages/*/package.json")):
        try:
            name = JsonText(description.read_bytes()).get().get("name")
        except (OSError, ValueError):
            name = description.parent.name
        folders[str(name)] = description.parent.relative_to(root).as_posix()
    return folders


def _numbers(version: object) -> tuple[int, int, int, str] | None:
    """A registry version in sortable form; None for a path or a URL."""
    found = _NUMBERS.fullmatch(str(version))
    return (int(found[1]), int(found[2]), int(found[3]), found[4] or "~") if found else None


def _is_later(version: str, target: Release) -> bool:
    found = release_for(version)
    return found is not None and (target < found or (found == target and not is_listed(version)))


def _superseded(target: Release) -> list[str]:
    """The packages whose place the target takes."""
    return [*_ENGINES[: _ENGINES.index(target.engine)], *([EXTENSIONS] if target.since("4.0") else [])]


def _clashes(entries: dict[str, Any], target: Release) -> dict[str, str]:
    """Why each entry has to go. A direct entry of the engine overrules the version that the package asks for."""
    reasons = {name: f"ML-Agents {target} takes its place" for name in _superseded(target) if name in entries}
    engine, needed = _numbers(entries.get(target.engine)), _numbers(target.engine_version)
    if engine and needed and engine < needed:
        reasons[target.engine] = f"ML-Agents {target} needs {target.engine_version}"
    return reasons


def _edit(plan: Plan, files: dict[str, JsonText], target: Release) -> None:
    manifest = files[MANIFEST]
    for path, text in files.items():
        before = text.to_bytes()
        notes = _edit_manifest(text, target) if path == MANIFEST else _edit_lock(text, manifest, target)
        if notes:
            as_read = JsonText(before)
            plan.changes += [Change(path, as_read.line_of(_ENTRIES, name), RULE, said) for name, said in notes.items()]
            plan.writes.append(FileWrite(path, before, text.to_bytes(), tuple(write.path for write in plan.writes)))


def _edit_manifest(manifest: JsonText, target: Release) -> dict[str, str]:
    entries, notes = manifest.get(_ENTRIES), {}
    if entries[PACKAGE] != target.name:
        manifest.set(_ENTRIES, PACKAGE, to=target.name)
        notes[PACKAGE] = f"Moved {PACKAGE} from {entries[PACKAGE]} to {target}"
    for name, reason in _clashes(entries, target).items():
        while name in manifest.get(_ENTRIES):
            manifest.remove(_ENTRIES, name)
        notes[name] = f"Removed {name} {entries[name]}: {reason}"
    return notes


def _edit_lock(lock: JsonText, manifest: JsonText, target: Release) -> dict[str, str]:
    """Drops what no longer holds. Unity adds the entries of new dependencies when it resolves them."""
    notes, locked = {}, lock.get(_ENTRIES, PACKAGE).get("version")
    if _numbers(locked) and locked != target.name:
        lock.set(_ENTRIES, PACKAGE, "version", to=target.name)
        needs = (_ENTRIES, PACKAGE, _ENTRIES)
        for engine in [name for name in _ENGINES if name in lock.get(*needs)][:1]:
            lock.set(*needs, engine, to=target.engine_version)
            lock.rename(*needs, engine, to=target.engine)
        notes[PACKAGE] = f"Moved {PACKAGE} from {locked} to {target}"
    versions = {name: lock.get(_ENTRIES, name).get("version") for name in lock.get(_ENTRIES)}
    for name, reason in _clashes(versions, target).items():
        if name not in manifest.get(_ENTRIES) and lock.get(_ENTRIES, name).get("source") != "embedded":
            lock.remove(_ENTRIES, name)
            notes[name] = f"Removed {name} {versions[name]}: {reason}"
    return notes


def _leftovers(manifest: JsonText, embedded: dict[str, str], target: Release) -> list[Finding]:
    """What stands in the target's way and cannot be mended in the manifest."""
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
    entries = manifest.get(_ENTRIES)
    if EXTENSIONS in entries and not target.since("4.0") and entries[PACKAGE] != target.name:
        findings.append(
            warning(
                "package-manual-step",
                Location(MANIFEST, manifest.line_of(_ENTRIES, EXTENSIONS)),
                f"{EXTENSIONS} has to come from the same release as the main package.",
                f"Point it at {_checkout_of(target)}.",
            )
        )
    return findings


def _checkout_of(target: Release) -> str:
    return f"the repository's tag release_{target.numbers[-1]}" if target.numbers else f"the source of {target}"


def _by_hand(manifest: JsonText, embedded: dict[str, str], vendored_sdks: Sequence[str], target: Release) -> Finding:
    entries = manifest.get(_ENTRIES)
    pin = f'put "{PACKAGE}": "{target}" among the dependencies in {MANIFEST}'
    if vendored_sdks:
        where, cause = Location(vendored_sdks[0]), "is a copy of its source among the project's assets"
        remedy = f"Delete the SDK's own scripts, editor code and plugins from Assets, and {pin}"
    elif PACKAGE in embedded:
        where, cause = Location(f"{embedded[PACKAGE]}/package.json"), "is embedded in the project"
        remedy = f"Save any changes that you made to it, delete {embedded[PACKAGE]}, and {pin}"
    elif PACKAGE in entries:
        where, cause = Location(MANIFEST, manifest.line_of(_ENTRIES, PACKAGE)), f"comes from {entries[PACKAGE]}"
        remedy = f"Move the package's source to {_checkout_of(target)}, or {pin}"
    else:
        where, cause = Location(MANIFEST), "is not among the project's packages"
        remedy = f"To install ML-Agents, {pin}"
    if clashes := [*_clashes(entries, target), *(name for name in _superseded(target) if name in embedded)]:
        remedy += f". Remove {' and '.join(dict.fromkeys(clashes))} as well"
    message = f"ML-Agents {cause}, so this run cannot move it to {target}."
    return warning("package-manual-step", where, message, f"{remedy}.")
