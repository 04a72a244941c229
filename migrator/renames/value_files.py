"""Lists the files in which Unity may have saved a script's values, and judges those that cannot be read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from migrator.findings import Finding
from migrator.project.context import Context
from migrator.project.relevance import is_baked_data
from migrator.serialization.saved_class import COMPONENT_BASES, SavedClass
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.files.mentions import mentioned_guids
from migrator.unity.text import binary
from migrator.unity.text.asset import AssetError
from migrator.unity.text.intact import LFS_POINTER

OBJECT_HOLDERS = (*INSTANCE_HOLDERS, ".asset", ".controller", ".playable")
"""The suffixes of the files that usually hold components, ScriptableObjects or state machine behaviours."""
_FOR_COMPONENTS = (*INSTANCE_HOLDERS, ".anim", ".preset", ".playable", ".meta")
"""The suffixes of the files that can hold a component's values."""
_SUFFIXES = (*OBJECT_HOLDERS, ".anim", ".preset")
_SETTINGS_FOLDER = "ProjectSettings"


def value_files(context: Context, only_named: bool = False) -> list[str]:
    """Returns the files that may hold a script's values, either all or only those under the paths of the run.

    A ScriptableObject can be saved under any suffix, or inside a material or another asset, so the `.meta` decides.
    """
    files, project = context.files, context.files.project
    paths = set(files.with_suffix(*_SUFFIXES))
    for meta in files.with_suffix(".meta"):
        path = meta.removesuffix(".meta")
        if only_named and not is_named(context, path):
            continue
        if path in project.files and (holder := project.fact(meta, _where_values_are)):
            paths.add(meta if holder == "meta" else path)
    paths.update(path for path in files.everything_under(_SETTINGS_FOLDER) if path.endswith(".asset"))
    if only_named:
        paths = {path for path in paths if is_named(context, path)}
    return with_scripts(context, paths)


def with_scripts(context: Context, paths: Iterable[str]) -> list[str]:
    """Returns those of the files that may have anything to do with a script. Most clips and materials do not."""
    used = (path for path in paths if not _is_never_used(context, path))
    return sorted(path for path in used if context.files.fact(path, _may_have_scripts))


def is_named(context: Context, path: str) -> bool:
    """Tells whether a file lies under the paths that the run was given."""
    selection = context.selection
    is_setting = path.startswith(f"{_SETTINGS_FOLDER}/") and selection.names_project
    return is_setting or path.removesuffix(".meta") in selection.named


@dataclass
class Unreadable:
    """A file or a folder that cannot be searched for values."""

    context: Context
    finding: Finding
    """What is wrong with it."""

    @property
    def path(self) -> str:
        return self.finding.path

    def may_hold(self, owner: SavedClass | None, is_wanted_script: Callable[[str], bool]) -> bool:
        """Tells whether it may have values of a class, which only components with a wanted script can hold."""
        is_file = self.context.files.exists(self.path)
        is_component = owner is not None and owner.outside_base in COMPONENT_BASES
        if self._guids is not None:
            return any(map(is_wanted_script, self._guids))
        return not (is_file and is_component) or self.path.lower().endswith(_FOR_COMPONENTS)

    def may_have_word(self, words: list[bytes]) -> bool:
        return self._text is None or any(word in self._text for word in words)

    @cached_property
    def _text(self) -> bytes | None:
        """The content, if it is whole text that just cannot be parsed."""
        try:
            content = self.context.files.read(self.path)
        except AssetError:
            return None
        is_partial = self.finding.code == "truncated-asset" or content.startswith(LFS_POINTER)
        return None if is_partial or binary.is_binary(content) or b"\0" in content else content

    @cached_property
    def _guids(self) -> set[str] | None:
        """The GUIDs that the file and the prefabs in it mention, or None if they are not all known."""
        files, path = self.context.files, self.path
        is_unread = self.finding.code in ("lfs-pointer", "too-large")
        if (
            is_unread
            and not path.lower().endswith((*_FOR_COMPONENTS, ".controller"))
            and is_baked_data(files.project, path)
        ):
            return set()
        guids = set[str]()
        seen, pending = {path}, [path]
        while pending:
            mentioned = mentioned_guids(files, current := pending.pop())
            if mentioned is None:
                return None
            guids.update(mentioned)
            prefabs = (
                set(self._prefabs_among(mentioned)) - seen if current.lower().endswith(INSTANCE_HOLDERS) else set()
            )
            seen |= prefabs
            pending += prefabs
        return guids

    def _prefabs_among(self, guids: list[str]) -> Iterator[str]:
        files = self.context.files
        return (
            path
            for path in map(files.path_of, guids)
            if path and path.lower().endswith(".prefab") and files.exists(path)
        )


def _is_never_used(context: Context, path: str) -> bool:
    """Tells whether it is a recovered scene or part of ML-Agents itself. An excluded file still holds real values."""
    return context.is_left_out(path) and not context.settings.excludes(path)


def _where_values_are(meta: bytes) -> str:
    """Tells from a `.meta` whether a script's values can be in its "file", in the "meta" itself, or in neither."""
    if b"\nNativeFormatImporter:" in meta:
        return "file"
    has_defaults = b"defaultReferences:" in meta and b"defaultReferences: []" not in meta
    return "meta" if has_defaults or (b"\nScriptedImporter:" in meta and b"fileID: 11500000" in meta) else ""


def _may_have_scripts(content: bytes) -> bool:
    is_text = content.startswith(b"%YAML") and content.endswith(b"\n")
    return not is_text or any(mark in content for mark in (b"fileID: 11500000", b"!u!114 ", b"!u!1001 "))
