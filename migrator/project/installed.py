"""Which ML-Agents release a project has, in each way that projects declare it."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from migrator.findings import Finding, Location, warning
from migrator.mlagents.components import BY_GUID, COMPONENTS
from migrator.mlagents.layouts import Layout
from migrator.mlagents.releases import RELEASES, Release, first_release_with, release, release_for
from migrator.unity.asset import AssetError
from migrator.unity.intact import LFS_POINTER, lfs_pointer, merge_conflict
from migrator.unity.planned_files import PlannedFiles
from migrator.unity.project import Project

PACKAGE = "com.unity.ml-agents"
MANIFEST, LOCK = "Packages/manifest.json", "Packages/packages-lock.json"
_ACADEMY_GUID = "b1fc0029fee784d9cb9854f8912bfd07"


@dataclass(frozen=True)
class Installed:
    release: Release | None
    evidence: str
    """Where the release was read, or why it cannot be told."""
    version: str = ""
    """As the project spells it."""


class Packages:
    """A project's manifest and lock file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.findings: list[Finding] = []
        self.wanted = _table(self._json(MANIFEST).get("dependencies"))
        self.locked = _table(self._json(LOCK).get("dependencies"))

    def local_folders(self) -> tuple[str, ...]:
        """The folders of `file:` packages other than ML-Agents' own: absolute, or from the project's root."""
        specs = (spec for name, spec in self.wanted.items() if not name.startswith(PACKAGE))
        folders = (_local_folder(spec) for spec in specs)
        return tuple(folder for folder in folders if folder and os.path.isdir(self.root / folder))  # noqa: PTH112 (never raises)

    def embedded(self) -> tuple[str, str] | None:
        """The folder and version of a copy of the package in `Packages`."""
        for file in sorted((self.root / "Packages").glob("*/package.json")):
            folder = f"Packages/{file.parent.name}"
            if (description := self._json(f"{folder}/package.json")).get("name") == PACKAGE:
                return folder, str(description.get("version"))
        return None

    def installed(self, project: Project) -> Installed:
        found = self._declared() or _vendored(project)
        if found is None:
            is_broken = any(finding.path == MANIFEST for finding in self.findings)
            return Installed(None, f"{MANIFEST} {'cannot be read' if is_broken else f'does not name {PACKAGE}'}")
        engine = found.release and _table(self.locked.get(found.release.engine)).get("version")
        if found.release and isinstance(engine, str) and _numbers(engine) > _numbers(found.release.engine_version):
            return replace(found, release=replace(found.release, engine_version=engine))
        return found

    def _declared(self) -> Installed | None:
        wanted, locked = self.wanted.get(PACKAGE), _table(self.locked.get(PACKAGE))
        if embedded := self.embedded():
            return _named(embedded[1], f"embedded in {embedded[0]}")
        if locked.get("source") == "registry" and not self._lock_is_behind():
            return _named(str(locked.get("version")), LOCK)
        spec = wanted if isinstance(wanted, str) else locked.get("version")
        if not isinstance(spec, str):
            return None
        if release_for(spec):
            return _named(spec, MANIFEST)
        folder = _local_folder(spec)
        if folder and (description := self._json(f"{folder}/package.json")).get("name") == PACKAGE:
            return _named(str(description.get("version")), f"{folder}/package.json")
        unknown = Installed(
            None, f"{MANIFEST} takes it from {_without_credentials(spec)}, whose version cannot be read"
        )
        return _from_tag(spec) or _from_engine(_table(locked.get("dependencies"))) or unknown

    def _lock_is_behind(self) -> bool:
        """Unity never resolves below the manifest, so such a lock file has not seen the manifest's last edit."""
        wanted, locked = self.wanted.get(PACKAGE), str(self.locked[PACKAGE].get("version"))
        return isinstance(wanted, str) and (not release_for(wanted) or _numbers(locked) < _numbers(wanted))

    def _json(self, path: str) -> dict[str, Any]:
        if not os.path.isfile(self.root / path):  # noqa: PTH113 (never raises)
            return {}
        content = b""
        try:
            content = (self.root / path).read_bytes()
            return _table(json.loads(content))
        except (OSError, ValueError, RecursionError) as failure:
            finding = merge_conflict(path, content) or _not_json(path, content, failure)
        if finding not in self.findings:
            self.findings.append(finding)
        return {}


def _not_json(path: str, content: bytes, failure: Exception) -> Finding:
    if content.startswith(LFS_POINTER):
        return lfs_pointer(path)
    where = Location(path, getattr(failure, "lineno", 1))
    message = f"This is not readable JSON, so no ML-Agents release was taken from it: {failure}."
    return warning("malformed-asset", where, message, "Correct it, or restore it from version control.")


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", version.partition("-")[0])))


def _named(version: str, evidence: str) -> Installed:
    release = release_for(version)
    return Installed(release, evidence if release else f"{evidence} gives {version!r}, which is no version", version)


def _local_folder(spec: object) -> str | None:
    if not isinstance(spec, str) or not spec.startswith("file:") or "\0" in spec:
        return None
    folder = spec.removeprefix("file:").replace("\\", "/").rstrip("/")
    if PureWindowsPath(folder.lstrip("/")).is_absolute():
        return folder.lstrip("/")
    return folder.removeprefix("../") if folder.startswith("../") else str(PurePosixPath("Packages", folder))


def _without_credentials(spec: str) -> str:
    return re.sub(r"//[^/@]*@", "//", spec)


def _from_tag(spec: str) -> Installed | None:
    """A git tag or a folder's name, such as `#release_22` or `ml-agents-0.15.1`."""
    evidence = f"the name in {MANIFEST}"
    if found := re.search(r"release[_-](\d{1,4})(?!\d|\.\d)", spec):
        release = next((one for one in RELEASES if int(found[1]) in one.numbers), None)
        return Installed(release, f"{found[0]} in {MANIFEST}", release.name) if release else None
    # From 0.16 on, a bare number after `ml-agents-` is the Python package's, which counts differently.
    found = re.search(
        r"ml-agents-(?:release-)?(0\.1[45]\.\d)|com\.unity\.ml-agents[-_@](\d+\.\d+\.\d+(?:-(?:preview|\w+\.\d+))?)",
        spec,
    )
    return found and _named(found[1] or found[2], evidence)


def _from_engine(dependencies: dict[str, Any]) -> Installed | None:
    """The earliest release that asks for that engine version: its keys are known to all the later ones."""
    candidates = [one for one in RELEASES if one.engine and isinstance(dependencies.get(one.engine), str)]
    earlier = [one for one in candidates if _numbers(one.engine_version) <= _numbers(dependencies[one.engine])]
    exact = [one for one in earlier if one.engine_version == dependencies[one.engine]]
    if not earlier:
        return None
    release = min(exact) if exact else max(earlier, key=lambda one: _numbers(one.engine_version))
    return Installed(release, f"inferred from {release.engine} {dependencies[release.engine]} in {LOCK}", release.name)


def _vendored(project: Project) -> Installed | None:
    known = project.path_of(_ACADEMY_GUID)
    for path in [known] if known in project.files else [one for one in project.files if one.endswith("/Academy.cs")]:
        if path and (version := project.fact(path, "sdk-version", _sdk_version)):
            return _named(version, path)
    return Installed(None, f"the copy in {known} names no version") if known else None


def _sdk_version(academy: bytes) -> str:
    if found := re.search(rb'k_PackageVersion\s*=\s*"([\w.-]+)"', academy):
        return found[1].decode()
    found = re.search(rb'ApiVersion\s*=\s*"API-(\d{1,2})"', academy)
    return f"0.{int(found[1])}.0" if found else ""


_UPGRADED_AGENT = re.compile(rb"\n  hasUpgradedFromAgentParameters: \d\r?\n  MaxStep:")


def _first_with(version: str) -> int:
    return RELEASES.index(first_release_with(version))


def _introductions(layout: Layout) -> Iterator[tuple[bytes, int]]:
    for known in layout.fields:
        for name, since in known.introductions:
            yield f"  {name}:".encode(), _first_with(since)
        yield from _introductions(known.inner) if known.inner else ()


def shown_release(files: PlannedFiles, assets: list[str]) -> Release | None:
    """None if no asset has a key from 1.0 on. The keys that 0.16 introduced are those of 1.0."""
    introduced = {
        layout: sorted([(b"m_Script:", _first_with(layout.since)), *_introductions(layout)], key=lambda pair: -pair[1])
        for layout in COMPONENTS
    }

    def newest_in(path: str, content: bytes) -> int:
        newest = 0
        try:
            asset = files.asset(path)
            for guid, offset in asset.scripted:
                if guid in BY_GUID:
                    holds, keys = asset.document_at(offset).holds, introduced[BY_GUID[guid]]
                    newest = next((place for key, place in keys if place > newest and holds(key)), newest)
        except AssetError:
            return newest
        return newest or (_first_with("1.0") if asset.scripted and _UPGRADED_AGENT.search(content) else 0)

    newest = RELEASES[max((files.project.fact(path, "shown", partial(newest_in, path)) for path in assets), default=0)]
    return max(newest, release("1.0.0")) if newest.since("0.16") else None
