"""Checks, in an upgrade, what the editor will meet when it opens the project, apart from the scripts' code.

That is a package that it cannot use, and whatever opens but no longer plays as before.
"""

import os
import re
from collections.abc import Iterator

from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.editor_api import DEAD_PACKAGES
from migrator.mlagents.editors import UNITY_6, needs_unity_6
from migrator.project.context import Context
from migrator.project.installed import without_credentials
from migrator.project.manifest import DEPENDENCIES, MANIFEST, Packages, local_folder
from migrator.project.sdk_copy import own_scripts
from migrator.results import Plan
from migrator.unity.files.listing import INSTANCE_HOLDERS

_NAVIGATION, _FIRST_WITH_NAVIGATION = "com.unity.ai.navigation", "2022.2"
_NAV_MESH_SURFACE = "7a5ac11cc976e418e8d13136b07e1f52"
_FIRST_WITH_NEW_TEXT_MESH = "2023.2"
_OLD_FONT = re.compile(rb'(?m)^(?:(?!//).)*?GetBuiltinResource[^;\n]*"Arial\.ttf"')
_OLD_GUI = re.compile(rb"\n--- !u!13[12] &")


def check_opening(context: Context, _plan: Plan) -> Iterator[Finding]:
    if not context.is_upgrade:
        return
    packages = Packages(context.files.project.root, context.files)
    yield from _unusable_packages(context, packages)
    if needs_unity_6(context.target.release):
        found = [*_navigation_copy(context, packages), *_old_fonts(context)]
        if _is_from_before(context, UNITY_6):
            found += [*_unity_script(context), *_old_gui(context)]
        if _is_from_before(context, _FIRST_WITH_NEW_TEXT_MESH):
            found += _old_text_shaders(context)
        yield from (finding for finding in found if not context.is_left_out(finding.path))


def _is_from_before(context: Context, version: str) -> bool:
    """Tells whether the project may have last been opened in an editor before this one."""
    editor = context.packages.editor
    return editor is None or not editor.since(version)


def _unusable_packages(context: Context, packages: Packages) -> Iterator[Finding]:
    for name, spec in packages.wanted.items():
        if name in packages.embedded:  # An embedded package takes the place of the entry.
            continue
        if _is_dead_path(packages, spec):
            message = f"{name} is taken from {without_credentials(spec)}, where Unity will find no package."
            help = f"Put {name} there, point its entry in the manifest at where it is, or remove the entry."
        elif name in DEAD_PACKAGES and needs_unity_6(context.target.release):
            message, help = f"{name} does not compile in Unity 6, and the editor keeps it.", DEAD_PACKAGES[name]
        else:
            continue
        yield error("package-unusable", _entry_of(context, packages, name), message, help, name)


def _is_dead_path(packages: Packages, spec: object) -> bool:
    path = local_folder(spec)
    is_repository = re.search(r"\.git(?:[?#].*)?$", str(spec))
    if path is None or is_repository:
        return False
    # A Git submodule that was never fetched leaves an empty folder. A file is the package as a tarball.
    return not any(map(os.path.isfile, (packages.root / path, packages.root / path / "package.json")))


def _entry_of(context: Context, planned: Packages, name: str) -> Location:
    manifest = (planned if context.options.lines_as_planned else context.packages).text(MANIFEST)
    return Location(MANIFEST, manifest.line_of(DEPENDENCIES, name) if manifest else 1)


def _navigation_copy(context: Context, packages: Packages) -> Iterator[Finding]:
    path = context.files.path_of(_NAV_MESH_SURFACE)
    gets_package = _NAVIGATION in packages.wanted or _is_from_before(context, _FIRST_WITH_NAVIGATION)
    if path and context.files.exists(path) and gets_package and path.startswith("Assets/"):
        message = (
            f"This copy of the NavMesh components has the same GUIDs as {_NAVIGATION}, which Unity 6 adds to the "
            "project. Components may then lose their scripts."
        )
        help = f"Once the project is open, remove either {_NAVIGATION} or this copy, before you save anything."
        yield warning("plays-differently", Location(path), message, help, _NAVIGATION)


def _old_fonts(context: Context) -> Iterator[Finding]:
    files = context.files
    for path in own_scripts(files, files.with_suffix(".cs")):
        is_planned = context.options.lines_as_planned
        for line in (files if is_planned else files.project).fact(path, _lines_with_old_font):
            message = "The built-in font Arial.ttf is gone from Unity 2022.2 on, so this call throws."
            yield warning("plays-differently", Location(path, line), message, 'Ask for "LegacyRuntime.ttf".', "Arial")


def _lines_with_old_font(source: bytes) -> list[int]:
    if b"Arial.ttf" not in source or b"LegacyRuntime.ttf" in source:  # A script with both chooses by the editor.
        return []
    return [source.count(b"\n", 0, found.end()) + 1 for found in _OLD_FONT.finditer(source)]


def _unity_script(context: Context) -> Iterator[Finding]:
    project = context.files.project
    for path in context.files.with_suffix(".js"):
        if project.fact(f"{path}.meta", _is_compiled_script) and (users := project.dependents([path], project.assets)):
            message = (
                f"Unity no longer compiles UnityScript, so {min(users)} has a missing script where it has this one."
            )
            yield warning("plays-differently", Location(path), message, "Rewrite it in C#.", "UnityScript")


def _is_compiled_script(meta: bytes) -> bool:
    return b"TextScriptImporter" not in meta and b"PluginImporter" not in meta


def _old_gui(context: Context) -> Iterator[Finding]:
    files = context.files if context.options.lines_as_planned else context.files.project
    for path in context.files.with_suffix(*INSTANCE_HOLDERS):
        if line := files.fact(path, _line_of_old_gui):
            message = "Unity 6 has no GUIText or GUITexture, so it drops those components from this file."
            help = "Show the same with a Text, an Image or a RawImage on a canvas."
            yield warning("plays-differently", Location(path, line), message, help, "GUIText")


def _line_of_old_gui(content: bytes) -> int:
    found = _OLD_GUI.search(content)
    return content.count(b"\n", 0, found.end()) + 1 if found else 0


def _old_text_shaders(context: Context) -> list[Finding]:
    message = "These shaders are from an older TextMesh Pro than Unity 6 has, so text may be drawn wrongly."
    help = "If it is, choose Window > TextMeshPro > Import TMP Essential Resources."
    shaders = [path for path in context.files.with_suffix("/tmp_sdf.shader") if path.startswith("Assets/")]
    return [warning("plays-differently", Location(path), message, help, "TextMesh Pro") for path in shaders[:1]]
