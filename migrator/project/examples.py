"""Works out which files of Unity's examples the team's own files reach, and which can therefore leave the project."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from migrator.csharp.classes import Scripts
from migrator.csharp.expressions import access_of, call_of, is_declared_here, receiver_of
from migrator.csharp.syntax import Node, as_text, words_in
from migrator.csharp.uses import Uses
from migrator.mlagents.example_digests import DIGESTED
from migrator.mlagents.sdk_files import SHARED_FOLDERS, example_files
from migrator.project.context import Context
from migrator.project.example_versions import is_unchanged
from migrator.project.relevance import is_baked_data
from migrator.project.sdk_copy import example_folder, own_scripts
from migrator.project.unreadable_scripts import is_text
from migrator.reach import reachable
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.files.mentions import mentioned_guids
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.suffixes import has_suffix
from migrator.unity.text import binary
from migrator.unity.text.intact import LFS_POINTER

_ARTWORK = (
    *(".mat", ".overridecontroller", ".mask", ".guiskin", ".terrainlayer", ".spriteatlas", ".mixer", ".lighting"),
    *(".flare", ".fontsettings", ".signal", ".vfx"),
)
"""The suffixes of the files that can refer to textures, shaders and the like, but not to a script or a prefab."""
_WITH_REFERENCES = (*_ARTWORK, ".asset", ".controller", ".anim", ".preset", ".playable", ".scenetemplate")
"""The suffixes of the files, other than prefabs and scenes, in which Unity saves references."""
_SETTINGS_FOLDER = "ProjectSettings"
_WORK = (*INSTANCE_HOLDERS, ".cs", ".nn", ".onnx", ".bytes")
"""The suffixes of the files that show that the team has worked on an example."""
_BAKED = ("/lightingdata.asset", "/occlusioncullingdata.asset")
"""The files that the editor bakes for a scene. They refer to it, but are nobody's work."""
_HOLDS_VALUES = (
    *("argument", "arrow_expression_clause", "assignment_expression", "binary_expression", "conditional_expression"),
    *("array_rank_specifier", "interpolation", "postfix_unary_expression", "prefix_unary_expression"),
    *("return_statement", "variable_declarator"),
)
"""The kinds of C# syntax in which a name stands for a value, and not for a type."""
_ADDRESSABLE = re.compile(rb"GUID: ([0-9a-f]{32})")
_ASSET_PATH = re.compile(rb'Assets/[^\r\n"\0]{1,260}?\.(?:unity|prefab|asset|mat|onnx|nn|bytes)')


class Examples:
    """Unity's examples in one project, and the references that lead into them."""

    def __init__(self, context: Context, files: PlannedFiles, converted: Mapping[str, str] = {}) -> None:
        """`converted` are the models that this run adds to `files`, each with its original."""
        self._context, self._files, self._converted = context, files, converted
        paths = {*files.with_suffix(""), *converted}
        listed = own_scripts(files, (path for path in paths if not path.endswith(".meta")))
        self._inside = {path for path in listed if example_folder(path)}
        self._outside = [path for path in listed if path not in self._inside]
        self._uses = Uses(Scripts(files, paths=[path for path in listed if has_suffix(path, ".cs")]))
        self._references: dict[str, set[str]] = {}

    @cached_property
    def users(self) -> dict[str, str]:
        """For each file of the examples that the team reaches, the team's file from which it is reached."""
        return self._reached_by_team()

    @cached_property
    def unused(self) -> frozenset[str]:
        """The files of the examples that the team does not reach."""
        return frozenset(self._inside - self.users.keys())

    @cached_property
    def needs(self) -> dict[str, set[str]]:
        """For the folder of each example, the folders of the examples that its files refer to."""
        needs = defaultdict[str, set[str]](set)
        for path in self._inside:
            needs[str(example_folder(path))].update(filter(None, map(example_folder, self._references_of(path))))
        return dict(needs)

    @cached_property
    def edited(self) -> set[str]:
        """The scripts, scenes and models that are not as Unity shipped them."""
        on_disk = self._inside - self._converted.keys()
        comparable = (path for path in on_disk if has_suffix(path, *DIGESTED) and self.is_unitys(path))
        return {path for path in comparable if not is_unchanged(self._context, path)}

    def _reached_by_team(self, strays: Collection[str] = ()) -> dict[str, str]:
        """Works like `users`. The `strays` are files that do not count as the team's just because of their names."""
        settings = (path for path in self._files.everything_under(_SETTINGS_FOLDER) if has_suffix(path, ".asset"))
        fixed = (path for path in self._inside if self._is_teams(path, path in strays) or not self._can_move(path))
        return self._reached_from([*self._outside, *settings, *sorted(fixed)])

    def to_retire(self, broken: Iterable[str]) -> set[str]:
        """Returns the files that leave the project if these cannot stay.

        They are those of the broken files that the team neither reaches nor works on, the files that need these, and
        the rest of their examples as far as nothing that stays uses it.
        """
        leaving = self._inside.intersection(broken)
        # A broken file of an unknown name may be from a fork of ML-Agents, so it does not stay for its name alone.
        strays = {path for path in leaving if "agents" in str(example_folder(path)).lower()}
        reached = self._reached_by_team({path for path in strays if not has_suffix(path, ".unity")})
        users = reached.keys() | self._reached_from(self._worked_on()).keys()
        leaving -= users
        needed_by = defaultdict(list)
        for path in self._inside:
            for needed in self._references_of(path):
                needed_by[needed].append(path)
        leaving = set(reachable(leaving, lambda path: needed_by[path]))
        examples = {folder for path in leaving if not (folder := str(example_folder(path))).endswith(SHARED_FOLDERS)}
        rest = {path for path in self._inside if example_folder(path) in examples and self.is_unitys(path)}
        staying = (self._inside - leaving - rest) | users
        return leaving | (rest - staying - self._reached_from(sorted(staying)).keys())

    def _worked_on(self) -> set[str]:
        """Returns the scripts, scenes and models that the team has changed, with all other files of their examples."""
        edited = self.edited
        folders = {folder for path in edited if not (folder := str(example_folder(path))).endswith(SHARED_FOLDERS)}
        return edited | {path for path in self._inside if example_folder(path) in folders}

    def _can_move(self, path: str) -> bool:
        return path not in self._files.project.listing.linked and not self._context.is_left_out(path)

    def is_unitys(self, path: str) -> bool:
        """Tells whether Unity has shipped a file of this name in the example, or an upgrade made it from such a one."""
        original = self._originals.get(path, path)
        return PurePosixPath(original).name in example_files()[PurePosixPath(str(example_folder(path))).name]

    @cached_property
    def _originals(self) -> dict[str, str]:
        upgrades = self._context.record.upgrades
        recorded = {model.converted: model.original for upgrade in upgrades for model in upgrade.converted_models}
        return {**recorded, **self._converted}

    def _is_teams(self, path: str, is_stray: bool) -> bool:
        """Tells whether the team added this file to an example, or put its own work into this scene or prefab."""
        if not self.is_unitys(path) and not is_stray:
            return not has_suffix(path, *_BAKED)
        if not has_suffix(path, *INSTANCE_HOLDERS):
            return False
        used = self._reached_from([path], guids_only=True)
        added = (file for file in used if file != path and not self.is_unitys(file))
        return any(has_suffix(file, *_WORK) for file in added) or any(map(self._uses_teams_work, used))

    def _uses_teams_work(self, path: str) -> bool:
        targets = map(self._files.path_of, self._guids_in(path) or ())
        return any(target in self._teams_work for target in targets)

    @cached_property
    def _teams_work(self) -> set[str]:
        return {path for path in self._outside if path.startswith("Assets/") and has_suffix(path, *_WORK)}

    def _reached_from(self, starts: Iterable[str], guids_only: bool = False) -> dict[str, str]:
        """Returns the files of the examples that these files are or reach, each with the one that reaches it."""
        reached: dict[str, str] = {}
        for start in starts:
            pending = [start]
            if start in self._inside:
                reached.setdefault(start, start)
            while pending:
                path = pending.pop()
                if not (guids_only and has_suffix(path, ".cs")):
                    new = self._references_of(path) - reached.keys()
                    reached |= dict.fromkeys(new, start)
                    pending += new
        return reached

    def _references_of(self, path: str) -> set[str]:
        """Returns the files of the examples that a file refers to directly."""
        if path not in self._references:
            found = set(map(self._files.path_of, self._guids_in(path) or ()))
            if has_suffix(path, ".cs"):
                found.update(self._named_in(path))
            if has_suffix(path, ".cs", *INSTANCE_HOLDERS, *_WITH_REFERENCES):
                mentions = self._files.fact(path, _text_references)
                found.update(self._files.path_of(mention) or mention for mention in mentions)
            if self.is_unreadable(path) and not (path in self._inside and self.is_unitys(path)):
                found.update(self._possibly_used_by(path))
            self._references[path] = self._inside & found
        return self._references[path]

    def is_unreadable(self, path: str) -> bool:
        """Tells whether it is unknown what a file refers to, as for a Git LFS pointer."""
        return not is_text(self._files, path) if has_suffix(path, ".cs") else self._guids_in(path) is None

    def _possibly_used_by(self, unreadable: str) -> set[str]:
        """Returns the files of the examples that a file of this kind is able to refer to."""
        if has_suffix(unreadable, *_ARTWORK):
            return self._artwork
        is_asset = has_suffix(unreadable, ".asset")
        if is_asset and (has_suffix(unreadable, *_BAKED) or is_baked_data(self._files.project, unreadable)):
            return set()
        return self._inside

    @cached_property
    def _artwork(self) -> set[str]:
        return {path for path in self._inside if not has_suffix(path, *_WORK, ".asset", ".demo")}

    def _guids_in(self, path: str) -> Collection[str] | None:
        """Returns the GUIDs that a file and its `.meta` mention, or None if they cannot be told."""
        files, meta = self._files, f"{path}.meta"
        if has_suffix(path, *INSTANCE_HOLDERS):
            return mentioned_guids(files, path)
        if has_suffix(path, *_WITH_REFERENCES):
            is_known = files.fact(path, _shows_references) or not files.project.size_of(path)
            return files.guids_in(path) if is_known else None
        return set(files.guids_in(meta)) - {files.project.guid_of(path)} if files.exists(meta) else ()

    def _named_in(self, path: str) -> Iterator[str]:
        """Yields the examples' scripts whose types or extension methods a script names, and the resources it names."""
        script = self._uses.scripts.script(path)
        words = words_in(script.source)
        for name in script.identifiers(*words & self._declaring.keys()):
            if self._may_mean_example(name):
                yield from self._declaring[name.name]
        yield from (file for file in self._resources if os.fsencode(f'{PurePosixPath(file).stem}"') in script.source)

    def _may_mean_example(self, name: Node) -> bool:
        is_type = self._uses.scripts.declares(name.name)
        if call_of(name) or not is_type:
            return bool(call_of(name)) and not is_type and not self._uses.declarations(name)
        if is_declared_here(name):
            return "partial" in name.parent.modifiers
        written = access_of(name)
        if (receiver_of(written) or written.parent.kind in _HOLDS_VALUES) and self._uses.declarations(name):
            return False
        declared = self._uses.type_named(written).declared
        return declared is None or any(path in self._inside for path, _, _ in declared.parts)

    @cached_property
    def _declaring(self) -> dict[str, list[str]]:
        """The scripts of the examples, by the name of each type and extension method that they declare."""
        scripts, paths = self._uses.scripts, defaultdict(list)
        for path in (path for path in self._inside if has_suffix(path, ".cs")):
            for declared in (declared for declared in scripts.outlines(path) if not declared["is_nested"]):
                extensions = declared["methods"] if b"(this " in scripts.script(path).source else []
                for name in (declared["name"], *extensions):
                    paths[name].append(path)
        return dict(paths)

    @cached_property
    def _resources(self) -> list[str]:
        """The files that a script can load by name."""
        return [path for path in self._inside if "/Resources/" in path]


def _shows_references(content: bytes) -> bool:
    if binary.is_binary(content):
        return binary.listed_guids(content) is not None
    return bool(content) and not content.startswith(LFS_POINTER)


def _text_references(content: bytes) -> list[str]:
    """Returns the GUIDs and paths that a file holds as plain text, as Addressables and build scripts do."""
    return sorted({as_text(found) for pattern in (_ADDRESSABLE, _ASSET_PATH) for found in pattern.findall(content)})
