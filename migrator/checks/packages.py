"""Checks what else the project installs beside ML-Agents: other engines, other importers and duplicate libraries."""

import re
from collections.abc import Iterator

from migrator.csharp.syntax import Script
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.components import INPUT_ACTUATOR
from migrator.mlagents.releases import ENGINES, SENTIS, Release, is_before
from migrator.project.context import Context
from migrator.project.installed import find_installed
from migrator.project.manifest import DEPENDENCIES, MANIFEST, PACKAGE, Packages
from migrator.project.resolution import ResolvedPackage, resolve
from migrator.results import Plan
from migrator.wording import listed

_INPUT_SYSTEM, _FIRST_INPUT_SYSTEM = "com.unity.inputsystem", "1.1.0-preview.3"
_CLAIMS_ONNX = re.compile(r'(?i)"\.?onnx"')


def check_packages(context: Context, _plan: Plan) -> Iterator[Finding]:
    if not context.selection.is_whole_project:
        return
    packages = Packages(context.files.project.root, context.files)
    release = find_installed(packages, context.files).release
    if not (release and release.engine and PACKAGE in (*packages.wanted, *packages.embedded)):
        return
    resolved = resolve(packages, release)
    own_folders = tuple(f"{folder}/" for name in (PACKAGE, *ENGINES) if (folder := packages.folder_of(name)))
    yield from _other_engines(packages, resolved, release)
    yield from _input_system(context, resolved)
    for path in context.files.with_suffix(".cs", "/google.protobuf.dll"):
        if path.startswith(own_folders):
            continue
        if not path.lower().endswith(".cs"):
            message = f"{release.engine} brings its own Google.Protobuf.dll, and Unity refuses two of one name."
            yield warning("duplicate-library", Location(path), message, "Delete this copy, or the other one.")
        elif line := context.files.fact(path, _line_of_onnx_importer):
            message = f"This importer claims .onnx files, as {release.engine} does, so Unity imports none of them."
            help = "Delete it, or move the extension to the attribute's overrideExts."
            yield error("two-engines", Location(path, line), message, help)


def _other_engines(packages: Packages, resolved: dict[str, ResolvedPackage], release: Release) -> Iterator[Finding]:
    for engine in ENGINES:
        if engine == release.engine or engine not in resolved or _only_forwards(engine, resolved[engine]):
            continue
        needed_by, manifest = resolved[engine].needed_by, packages.text(MANIFEST)
        entry = next((name for name in (engine, *needed_by) if name in packages.wanted), None)
        where = Location(MANIFEST, manifest.line_of(DEPENDENCIES, entry) if manifest and entry else 1)
        message = (
            f"The project has {engine}{f' for {listed(needed_by)}' if needed_by else ''}, and {release.engine} for "
            f"ML-Agents {release}. Both claim .onnx files, so Unity imports none of them."
        )
        help = f"Update or remove {listed(needed_by)}." if needed_by else f"Remove {engine} from the project."
        yield error("two-engines", where, message, help, engine)


def _only_forwards(engine: str, package: ResolvedPackage) -> bool:
    """Tells whether this is com.unity.sentis from 2.2 on, an empty package that depends on its successor."""
    return engine == SENTIS and bool(package.version) and not is_before(package.version, "2.2.0")


def _input_system(context: Context, resolved: dict[str, ResolvedPackage]) -> Iterator[Finding]:
    version = resolved[_INPUT_SYSTEM].version if _INPUT_SYSTEM in resolved else None
    if version is not None and not is_before(version, _FIRST_INPUT_SYSTEM):
        return
    for path in sorted(context.selection.checked):
        if INPUT_ACTUATOR.guid in context.files.guids_in(path):
            has = f"has only {version}" if version else "does not have it"
            message = f"The Input Actuator needs the Input System from {_FIRST_INPUT_SYSTEM} on, and the project {has}."
            yield warning("input-system-missing", Location(path), message, f"Install or update {_INPUT_SYSTEM}.")


def _line_of_onnx_importer(source: bytes) -> int:
    """Returns the line on which the script declares an importer for .onnx files, or 0.

    An importer that a user must choose by hand names its extension third, and does not count.
    """
    if b"onnx" not in source:
        return 0
    names = Script("", source).identifiers("ScriptedImporter")
    for attribute in filter(None, (name.enclosing("attribute") for name in names)):
        arguments = [argument.text for argument in attribute.descendants("attribute_argument")]
        if any(_CLAIMS_ONNX.search(text) and not text.startswith("override") for text in arguments[1:2]):
            return attribute.line
    return 0
