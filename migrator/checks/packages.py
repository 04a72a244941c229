"""Checks what else the project installs beside ML-Agents: other engines, other importers, duplicates and leftovers."""

import re
from collections.abc import Iterator

from migrator.csharp.syntax import Script
from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.components import INPUT_ACTUATOR
from migrator.mlagents.editor_api import FIRST_WITHOUT_VR, VR_MODULE
from migrator.mlagents.package_guids import package_guids
from migrator.mlagents.releases import ENGINES, SENTIS, Release, is_before
from migrator.project.context import Context
from migrator.project.installed import find_installed
from migrator.project.manifest import DEPENDENCIES, MANIFEST, PACKAGE, Packages
from migrator.project.resolution import ResolvedPackage, resolve
from migrator.results import Plan
from migrator.unity.suffixes import has_suffix
from migrator.wording import listed

_INPUT_SYSTEM, _FIRST_INPUT_SYSTEM = "com.unity.inputsystem", "1.1.0-preview.3"
_MOST_LEFTOVERS = 3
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
    yield from _vr_module(packages)
    yield from _files_with_package_guids(context, release)
    for path in context.files.with_suffix(".cs", "/google.protobuf.dll"):
        if path.startswith(own_folders):
            continue
        if not has_suffix(path, ".cs"):
            message = f"{release.engine} brings its own Google.Protobuf.dll, and Unity refuses two of one name."
            yield warning("duplicate-library", Location(path), message, "Delete this copy, with its .meta.")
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
            help = f"In the Package Manager, {'update' if version else 'install'} {_INPUT_SYSTEM}."
            yield warning("input-system-missing", Location(path), message, help)


def _vr_module(packages: Packages) -> Iterator[Finding]:
    manifest, editor = packages.text(MANIFEST), packages.editor
    if manifest and VR_MODULE in packages.wanted and editor and editor.since(FIRST_WITHOUT_VR):
        message = f"Unity {editor} no longer has {VR_MODULE}, so the Package Manager cannot resolve the project."
        where = Location(MANIFEST, manifest.line_of(DEPENDENCIES, VR_MODULE))
        yield warning("module-removed", where, message, "Remove this line from the manifest.", VR_MODULE)


def _files_with_package_guids(context: Context, release: Release) -> Iterator[Finding]:
    """Reports what is left in Assets of a copy of ML-Agents, in one finding however many files it is."""
    files = context.files
    paths = filter(None, map(files.path_of, package_guids(release)))
    if leftovers := sorted(path for path in paths if path.startswith("Assets/") and files.exists(path)):
        message = f"A file of ML-Agents {release} has the same GUID as this one, so Unity ignores the package's file."
        if others := leftovers[1:]:
            message += f" The same goes for {listed(others, _MOST_LEFTOVERS)}."
        help = "Move what is left of the old copy of ML-Agents out of Assets, along with its .meta files."
        yield warning("package-guid-taken", Location(leftovers[0]), message, help)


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
