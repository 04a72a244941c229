"""Finds out which ML-Agents release a project has installed, as a package or as a copy of the source."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from migrator.mlagents.components import BY_GUID, COMPONENTS
from migrator.mlagents.layouts import Layout
from migrator.mlagents.releases import (
    RELEASES,
    Release,
    first_release_with,
    is_older,
    release,
    release_for,
    version_numbers,
)
from migrator.mlagents.sdk_files import ACADEMY_GUID
from migrator.project.manifest import DEPENDENCIES, LOCK, MANIFEST, PACKAGE, Packages, local_folder
from migrator.project.resolution import with_resolved_engine
from migrator.project.sdk_copy import sdk_academies
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from migrator.unity.text.asset import Asset, AssetError
from migrator.unity.text.intact import require_text
from migrator.unity.text.search import Search


class Installed(NamedTuple):
    release: Release | None
    evidence: str
    """Where the release was read from, or why it is unknown."""
    version: str = ""
    """The version as the project spells it."""
    sdk_copies: tuple[str, ...] = ()
    """The Academy.cs of each copy of the SDK's source among the assets."""


def find_installed(packages: Packages, files: PlannedFiles) -> Installed:
    copies = sdk_academies(files)
    found = _from_packages(packages) or _from_sdk_copies(files.project, copies)
    if found is None:
        cause = "cannot be read" if MANIFEST in packages.unreadable else f"does not name {PACKAGE}"
        found = Installed(None, f"{MANIFEST} {cause}")
    if not found.release:
        found = _from_timers(files) or found
    if found.release:
        found = found._replace(release=with_resolved_engine(found.release, packages))
    return found._replace(sdk_copies=tuple(copies))


def _from_packages(packages: Packages) -> Installed | None:
    wanted, locked = packages.wanted.get(PACKAGE), packages.table(LOCK, DEPENDENCIES, PACKAGE)
    if folder := packages.embedded.get(PACKAGE):
        return _from_package_file(packages.table(f"{folder}/package.json"), f"embedded in {folder}")
    # Unity never installs an older version than the manifest asks for, so a lock file that has one is out of date.
    is_lock_behind = isinstance(wanted, str) and (not release_for(wanted) or is_older(locked.get("version"), wanted))
    if locked.get("source") == "registry" and not is_lock_behind:
        return _from_version(str(locked.get("version")), LOCK)
    spec = wanted if isinstance(wanted, str) else locked.get("version")
    if not isinstance(spec, str):
        return None
    if release_for(spec):
        return _from_version(spec, MANIFEST)
    folder = local_folder(spec)
    if folder and (description := packages.table(f"{folder}/package.json")).get("name") == PACKAGE:
        return _from_package_file(description, f"{folder}/package.json")
    unknown = Installed(None, f"{MANIFEST} takes it from {without_credentials(spec)}, whose version cannot be read")
    return _from_tag(spec) or _from_engine(packages.table(LOCK, DEPENDENCIES, PACKAGE, DEPENDENCIES)) or unknown


def _from_version(version: str, evidence: str) -> Installed:
    release = release_for(version)
    return Installed(release, evidence if release else f"{evidence} gives {version!r}, which is not a version", version)


def _from_package_file(description: dict[str, Any], evidence: str) -> Installed:
    """Reads the release from a package.json.

    The first package was 0.14. While it was being written, it still had the number 0.13.
    """
    found = _from_version(str(description.get("version")), evidence)
    return found._replace(release=max(found.release, first_release_with("0.14"))) if found.release else found


def without_credentials(spec: str) -> str:
    return re.sub(r"//[^/@]*@", "//", spec)


def _from_tag(spec: str) -> Installed | None:
    """Reads the release from a git tag or a folder's name, such as `#release_22` or `ml-agents-0.15.1`."""
    evidence = f"the name in {MANIFEST}"
    if found := re.search(r"release[_-](\d{1,4})(?!\d|\.\d)", spec):
        release = next((known for known in RELEASES if int(found[1]) in known.numbers), None)
        return Installed(release, f"{found[0]} in {MANIFEST}", release.name) if release else None
    # From 0.16 on, a bare number after `ml-agents-` is the Python package's, which counts differently.
    found = re.search(
        r"ml-agents-(?:release-)?(0\.1[45]\.\d)|com\.unity\.ml-agents[-_@](\d+\.\d+\.\d+(?:-(?:preview|\w+\.\d+))?)",
        spec,
    )
    return found and _from_version(found[1] or found[2], evidence)


def _from_engine(dependencies: dict[str, Any]) -> Installed | None:
    """Infers the release from the version of the inference engine that the lock file lists for ML-Agents.

    If several releases fit, it takes the earliest, because the later ones can read its fields too.
    """
    candidates = [known for known in RELEASES if version_numbers(dependencies.get(known.engine))]
    earlier = [known for known in candidates if not is_older(dependencies[known.engine], known.engine_version)]
    if not earlier:
        return None
    exact = [known for known in earlier if known.engine_version == dependencies[known.engine]]
    newest = [known for known in earlier if not any(is_older(known.engine_version, o.engine_version) for o in earlier)]
    release = min(exact or newest)
    return Installed(release, f"inferred from {release.engine} {dependencies[release.engine]} in {LOCK}", release.name)


def _from_timers(files: PlannedFiles) -> Installed | None:
    """Reads the release from the timer files that ML-Agents saves after Play mode. The highest version counts."""
    paths = (path for path in files.with_suffix("_timers.json") if "/Timers/" in path)
    versions = {version: path for path in paths if release_for(version := files.fact(path, _timers_version))}
    newest = max(versions, key=release, default=None)
    return _from_version(newest, versions[newest]) if newest else None


def _timers_version(timers: bytes) -> str:
    found = re.search(rb'"com\.unity\.ml-agents_version"\s*:\s*"([\w.-]{1,40})"', timers)
    return found[1].decode() if found else ""


def _from_sdk_copies(project: Project, copies: list[str]) -> Installed | None:
    known = project.path_of(ACADEMY_GUID)
    for path in [known] if known and known in project.files else copies:
        if version := project.fact(path, _sdk_version):
            return _from_version(version, path)
    return Installed(None, f"the copy in {known} names no version") if known else None


def _sdk_version(academy: bytes) -> str:
    if found := re.search(rb'k_PackageVersion\s*=\s*"([\w.-]+)"', academy):
        return found[1].decode()
    found = re.search(rb'ApiVersion\s*=\s*"API-(\d{1,2})"', academy)
    return f"0.{int(found[1])}.0" if found else ""


_UPGRADED_AGENT = Search(b"\n  hasUpgradedFromAgentParameters: ", rb"\d\r?\n  MaxStep:")


def _release_index(version: str) -> int:
    """Returns the index in `RELEASES` of the first release that is this version or later."""
    return RELEASES.index(first_release_with(version))


def _field_introductions(layout: Layout) -> Iterator[tuple[bytes, int]]:
    """Yields each name that the layout's fields have had, as a YAML key, with the index of its first release."""
    for known in layout.fields:
        for name, since in known.introductions:
            yield f"  {name}:".encode(), _release_index(since)
        if known.inner:
            yield from _field_introductions(known.inner)


def release_from_fields(files: PlannedFiles, assets: list[str]) -> Release | None:
    """Guesses the release from the newest fields in the assets. Returns None before 0.16, which counts as 1.0."""
    introduced = {
        layout: sorted(
            [(b"m_Script:", _release_index(layout.since)), *_field_introductions(layout)], key=lambda pair: -pair[1]
        )
        for layout in COMPONENTS
    }

    def newest_in(content: bytes) -> int:
        newest = 0
        try:
            asset = Asset("", content)
            require_text(asset)
            for guid, offset in asset.scripted:
                if guid in BY_GUID:
                    holds, keys = asset.document_at(offset).holds, introduced[BY_GUID[guid]]
                    newest = next((place for key, place in keys if place > newest and holds(key)), newest)
        except AssetError:
            return newest
        return newest or (_release_index("1.0") if asset.scripted and _UPGRADED_AGENT.search(content) else 0)

    newest = RELEASES[max((files.project.fact(path, newest_in) for path in assets), default=0)]
    return max(newest, release("1.0.0")) if newest.since("0.16") else None
