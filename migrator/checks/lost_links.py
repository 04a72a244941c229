"""Warns of saved objects that Unity can no longer connect with a class which the project still has."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from migrator.csharp.syntax import as_bytes
from migrator.findings import Finding, Location, warning
from migrator.mlagents.components import BY_GUID
from migrator.project.context import Context
from migrator.project.settings import GUID_PREFIX, SETTINGS_FILE
from migrator.renames.value_files import OBJECT_HOLDERS
from migrator.results import Plan
from migrator.serialization.reader import top_level_keys
from migrator.serialization.saved_class import SavedClass, code_name
from migrator.serialization.script_links import linked_scripts, managed_types
from migrator.serialization.type_names import SavedType
from migrator.unity.text.asset import AssetError, Document

_LEAST_KEYS = 3
"""An object that does not name its class is recognised by its keys only if it has at least so many."""


def check_lost_links(context: Context, _plan: Plan) -> Iterator[Finding]:
    if context.selection.is_whole_project:
        paths = [path for path in context.files.with_suffix(*OBJECT_HOLDERS) if not context.is_left_out(path)]
        yield from _MissingScripts(context, paths).findings()
        yield from (finding for path in paths for finding in _moved_classes(context, path))


class _MissingScripts:
    def __init__(self, context: Context, paths: list[str]) -> None:
        self._classes, self._files = context.classes, context.files
        self._has_replace_table = bool(context.settings.replacements)
        self._users = defaultdict[str, list[str]](list)
        self._named: dict[str, SavedType] = {}
        for path in paths:
            for guid, named in linked_scripts(self._files, path).items():
                self._users[guid].append(path)
                if named:
                    self._named.setdefault(guid, named)

    def findings(self) -> Iterator[Finding]:
        for guid, users in self._users.items():
            if guid in BY_GUID or self._classes.scripts.path_of(guid):
                continue
            candidates = self._by_name(self._named[guid]) if guid in self._named else self._by_keys(guid, users)
            if len(candidates) == 1:
                yield from (self._finding(guid, candidates[0], path) for path in users)

    def _by_name(self, named: SavedType) -> list[SavedClass]:
        return [found for found in self._classes.namesakes(named) if self._classes.script_of(found)]

    def _by_keys(self, guid: str, users: list[str]) -> list[SavedClass]:
        """Returns the classes with exactly the keys of the lost script, among the scripts that nothing uses."""
        component = self._first_object(guid, min(users, key=self._files.project.size_of))
        keys = list(top_level_keys(component)) if component else []
        if len(keys) < _LEAST_KEYS:
            return []
        # Unity saves the fields of base classes first, so only the last ones must be in the script itself.
        words = [re.compile(rb"%s\s*[;,={]" % re.escape(as_bytes(code_name(key)))) for key in keys[-2:]]
        paths = [path for path, source in self._unused_scripts if all(word.search(source) for word in words)]
        classes = filter(None, map(self._classes.main_class, paths))
        return [found for found in classes if found.is_unity_object and found.fields.keys() == set(keys)]

    @cached_property
    def _unused_scripts(self) -> list[tuple[str, bytes]]:
        """The scripts that no object has, and that declare a class with their own name, each with its source."""
        scripts, guid_of = self._classes.scripts, self._files.project.guid_of
        sources = ((path, scripts.script(path).source) for path in scripts.paths if guid_of(path) not in self._users)
        return [(path, source) for path, source in sources if as_bytes(f"class {PurePosixPath(path).stem}") in source]

    def _first_object(self, guid: str, path: str) -> Document | None:
        try:
            asset = self._files.asset(path)
            documents = map(asset.document_at, asset.offsets_of_scripts(guid.__eq__))
            return next((document for document in documents if not document.is_stripped), None)
        except AssetError:
            return None

    def _finding(self, guid: str, found: SavedClass, path: str) -> Finding:
        script, first = self._classes.script_of(found), self._first_object(guid, path)
        evidence = f"It names the class {found.name}" if guid in self._named else f"It has the fields of {found.name}"
        message = f"This object's script is missing. {evidence}, which is in {script} under another GUID."
        entry = f'{GUID_PREFIX}{guid} = "{self._classes.shortest_name(found)}"'
        # TOML refuses a second table of one name.
        place = f"under [replace] in {SETTINGS_FILE}:" if self._has_replace_table else f"in {SETTINGS_FILE}:\n[replace]"
        help = (
            f"Restore {script}.meta from version control, or link the objects to that script with this {place}\n{entry}"
        )
        return warning("script-guid-changed", first.location() if first else Location(path), message, help, guid)


def _moved_classes(context: Context, path: str) -> Iterator[Finding]:
    classes = context.classes
    for line, saved in managed_types(context.files, path):
        if classes.of_saved_type(saved):
            continue
        if found := next((one for one in classes.namesakes(saved) if not one.is_unity_object), None):
            yield _moved(Location(path, line), saved, found)
        elif classes.assemblies.is_own(saved.assembly):
            message = f"A [SerializeReference] field holds a {saved}, but no script has that class any more."
            help = f"If the class has a new name, put this on it:\n{_moved_from(saved)}"
            yield warning("reference-class-moved", Location(path, line), message, help, f"{saved.assembly} {saved}")


def _moved(where: Location, saved: SavedType, found: SavedClass) -> Finding:
    message = (
        f"A [SerializeReference] field holds a {saved} from the assembly {saved.assembly}, but that class is now "
        f"{found.full_name} in {found.assembly}. Unity cannot load the object."
    )
    help = f"Put this on the class in {found.paths[0]}:\n{_moved_from(saved)}"
    return warning("reference-class-moved", where, message, help, f"{saved.assembly} {saved}")


def _moved_from(saved: SavedType) -> str:
    arguments = ", ".join(f'"{name}"' for name in (saved.namespace, saved.assembly, saved.name))
    return f"[UnityEngine.Scripting.APIUpdating.MovedFrom(false, {arguments})]"
