"""Finds each place in a file that has one of some field names, and tells which class the field belongs to there."""

import re
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import accumulate, chain
from typing import Any

from migrator.findings import Location
from migrator.serialization.follow import Entry, Follower, Holder, References, script_keys
from migrator.serialization.places import Doubt, Group, Kind, Place, Span, Step
from migrator.serialization.saved_class import SavedClass
from migrator.serialization.spelling import KEY, PATH, read_name, spellings
from migrator.serialization.type_names import SavedType, type_in_identifier
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import PLACEMENT_KEYS, Override, PrefabInstance
from migrator.unity.text.asset import MONO_BEHAVIOUR, PREFAB_INSTANCE, Asset, Document, malformed
from migrator.unity.text.search import Search, find, following
from migrator.unity.text.values import Block, Items, as_block, as_list, as_reference
from migrator.unity.text.yaml_parse import ParseError, parse

ANIMATION_CLIP, PRESET = 74, 181963792

_PATH_KEY = b"propertyPath: "
_TOP_LEVEL_KEY = re.compile(rb"\n  (?!-)(%s):" % KEY.pattern)
_IDENTIFIER = Search(b"\n  m_EditorClassIdentifier: ", rb"(%s)" % PATH.pattern)
_SCRIPT = rb"\s+script: \{fileID: 11500000,\s+guid: (?P<script>\w{32})"
_CURVE = re.compile(
    rb"\n  (?P<list>m_\w+):|\n    attribute: (?P<attribute>%s)\s+path:(?P<path>.*(?:\n {6}.*)*)\s+classID: 114%s"
    % (PATH.pattern, _SCRIPT)
)
_BINDING = re.compile(rb"path: (?P<path>\d+)\s+attribute: (?P<attribute>\d+)%s" % _SCRIPT)
_IMPORTER_KEYS = (
    *("internalIDToNameTable", "fileIDToRecycleName", "externalObjects", "serializedVersion", "userData"),
    *("assetBundleName", "assetBundleVariant", "script"),
)
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_LOST_PREFAB = Doubt("its prefab is missing or cannot be read", is_of_script=True)
_UNKNOWN_REFERENCE = Doubt("the file does not say which class a managed reference has")


class Reader:
    """Reads the places that have one of `names`, and all places that belong to one of the scripts in `moved`.

    `moved` has the GUID of each script that is being replaced, with the new class. Its values are read as that class.
    """

    def __init__(
        self,
        files: PlannedFiles,
        follower: Follower,
        names: Collection[str] = (),
        moved: Mapping[str, SavedClass] = {},
    ) -> None:
        self._files, self._follower, self._names, self._moved = files, follower, frozenset(names), moved
        self._classes = follower.classes
        keys = [spelled for name in sorted(names) for spelled in spellings(name)]
        self._words = [key.strip(b'"') for key in keys]
        self._searches = [Search(b" %s:" % key, rb"(?!\S)") for key in keys]
        self._searches += (Search(guid.encode()) for guid in moved)

    def may_occur_in(self, content: bytes) -> bool:
        """Tells quickly whether a file may have one of the names. It also works for one that cannot be parsed."""
        return bool(self._moved) or any(find(content, word, 0, len(content)) >= 0 for word in self._words)

    def groups(self, path: str) -> list[Group]:
        """Returns the groups of places that are wanted. Raises `AssetError` if the file cannot be understood."""
        if path.endswith(".meta"):
            return list(self._in_meta(Asset(path, self._files.read(path))))
        asset, groups = self._files.asset(path), list[Group]()
        file = LoadedPrefab(self._files, asset)
        for document in self._documents(asset):
            if document.class_id == MONO_BEHAVIOUR and not document.is_stripped:
                groups += self._in_component(document)
            elif document.class_id == PREFAB_INSTANCE and (instance := file.index.instances.get(document.file_id)):
                groups += self._in_instance(file, instance)
            elif document.class_id == PRESET:
                groups += self._in_preset(document)
            elif document.class_id == ANIMATION_CLIP:
                groups += self._in_clip(document)
        return groups

    def _documents(self, asset: Asset) -> list[Document]:
        """Returns the objects that may have a wanted place, so that the others need not be parsed."""
        found = {document for search in self._searches for document, _ in asset.matching(search)}
        for key in (_PATH_KEY, b"attribute: "):
            for document, _ in asset.matching(Search(key)):
                paths = map(read_name, set(following(key, PATH, document.content, group=0)))
                if self._moved or document.class_id == PRESET or any(map(self._has_name, paths)):
                    found.add(document)
        return sorted(found, key=lambda document: document.start)

    def _has_name(self, path: str) -> bool:
        return not self._names.isdisjoint(path.split("."))

    def _is_wanted(self, script: str, paths: Iterable[str]) -> bool:
        return script in self._moved or any(map(self._has_name, paths))

    def _holder_of(self, script: str) -> SavedClass | Doubt:
        if found := self._moved.get(script) or self._classes.of_script(script):
            return found
        if path := self._classes.scripts.path_of(script):
            return Doubt(f"the class in {path} cannot be read", is_of_script=True)
        return Doubt("its script is not in the project", (), is_of_script=True)

    def _holder_of_component(self, document: Document) -> Holder:
        """Returns the class of a component. A ScriptableObject without a script of its own is saved by its name."""
        holder, named = self._holder_of(document.script), class_identifier(document)
        if isinstance(holder, SavedClass) or not named:
            return holder
        if not document.script and (found := self._classes.of_saved_type(named)):
            return found
        return holder._replace(keys=None) if self._classes.named(named.simple_name) else None

    def _in_component(self, document: Document) -> Iterator[Group]:
        if not self._names and document.script not in self._moved:
            return
        holder, asset = self._holder_of_component(document), document.asset
        is_foreign = holder is None or (isinstance(holder, Doubt) and holder.keys is not None)
        if is_foreign and not document.holds(b"\n  references:"):
            # A package's object can be very large, as a font is, and its own keys are enough to judge it by.
            if isinstance(holder, Doubt):
                yield from self._unparsed(document, holder)
            return
        fields, offset_of = document.script_fields, _byte_offsets(document.text, document.body_start)
        for entries in self._follower.blocks(fields, holder):
            if self._is_wanted(document.script, (entry.step.key for entry in entries)):
                starts = (offset_of(document.script_start + entry.start) for entry in entries)
                places = list(map(partial(_key_place, "value", asset, document.file_id), entries, starts))
                yield Group(places, document.script, fields)

    def _unparsed(self, document: Document, doubt: Doubt) -> Iterator[Group]:
        starts = {key: start for key, start in top_level_keys(document).items() if key in self._names}
        doubt = doubt._replace(keys=list(top_level_keys(document)))
        for key, start in starts.items():
            entry = Entry(Step(key, doubt=doubt), start, None, (key,))
            yield Group([_key_place("value", document.asset, document.file_id, entry, start)], document.script)

    def _in_instance(self, file: LoadedPrefab, instance: PrefabInstance) -> Iterator[Group]:
        for source_id, overrides in instance.by_target.items():
            spans = [_path_span(instance.asset, override.start) for override in overrides]
            paths = [read_name(instance.asset.content[start:end]) for start, end in spans]
            if not (self._moved or self._is_wanted("", paths)):
                continue
            script, holder, references = self._source_of(file, instance, source_id, paths)
            if holder is None and not references.objects:
                continue
            places = []
            for override, span, path in zip(overrides, spans, paths, strict=True):
                steps, address = self._follower.path(path, holder, references)
                where = Location(instance.asset.path, instance.asset.line_at(span[0]))
                entry = override.start, override.start + len(override.as_written)
                identity = instance.file_id, source_id, *address
                places.append(Place("override", where, span, steps, _value_in(override.fields), identity, entry))
            yield Group(places, script, references.fields)

    def _source_of(
        self, file: LoadedPrefab, instance: PrefabInstance, source_id: int, paths: list[str]
    ) -> tuple[str, Holder, References]:
        """Returns the script, the class and the managed references of the object that overrides are meant for."""
        component = file.find_in(instance, source_id)
        if component is None or component.is_opaque:
            doubt = _LOST_PREFAB if _has_lost_part(file, instance) and not _is_transform(paths) else None
            return "", doubt, References(None, _plain_values(instance.overrides_of(source_id)), doubt)
        if component.document.class_id != MONO_BEHAVIOUR:
            return "", None, References(None)
        overrides = [override for _, override in component.overrides]
        swapped = [override.reference.guid for override in overrides if override.path == "m_Script"]
        script = swapped[-1] if swapped else component.document.script
        if not self._is_wanted(script, paths):
            return script, None, References(None)
        holder = self._holder_of(script) if swapped else self._holder_of_component(component.document)
        return script, holder, References(component.document.script_fields, _plain_values(overrides))

    def _in_preset(self, document: Document) -> Iterator[Group]:
        fields, asset = document.fields, document.asset
        script = as_reference(as_block(fields.get("m_TargetType")).get("m_ManagedTypePPtr")).guid
        if not script:
            return
        entries, offset_of = as_list(fields.get("m_Properties")), _byte_offsets(document.text, document.body_start)
        entries = [entry for entry in entries if isinstance(entry, Block) and "propertyPath" in entry]
        values = ((str(entry["propertyPath"]), str(entry.get("value"))) for entry in entries)
        references = References(None, values, _UNKNOWN_REFERENCE)
        excluded = fields.get("m_ExcludedProperties")
        starts = excluded.starts if isinstance(excluded, Items) else ()
        for named in (
            [(_path_span(asset, offset_of(entry.starts[0])), _value_in(entry)) for entry in entries],
            [(_span_at(asset, offset_of(start), PATH), None) for start in starts],
        ):
            places = []
            for span, value in named:
                path = read_name(asset.content[slice(*span)])
                steps, address = self._follower.path(path, self._holder_of(script), references)
                where = Location(asset.path, asset.line_at(span[0]))
                places.append(Place("preset", where, span, steps, value, (document.file_id, value is None, *address)))
            if self._is_wanted(script, (place.path for place in places)):
                yield Group(places, script)

    def _in_clip(self, document: Document) -> Iterator[Group]:
        """Yields a clip's curves. It has each in two lists, one of them for the editor, and once more as a binding."""
        asset, list_name = document.asset, b""
        bindings = defaultdict[tuple[bytes, int, int], list[Span]](list)
        for found in _BINDING.finditer(asset.content, document.start, document.end):
            bindings[found["script"], int(found["path"]), int(found["attribute"])].append(found.span("attribute"))
        groups = defaultdict[tuple[bytes, str, str], list[Place]](list)
        for found in _CURVE.finditer(asset.content, document.start, document.end):
            if found["list"]:
                list_name = found["list"]
                continue
            script, path = found["script"].decode().lower(), read_name(found["attribute"])
            target, references = _animated_object(document, found["path"]), References(None, (), _UNKNOWN_REFERENCE)
            steps, address = self._follower.path(path, self._animated_class(script, path), references)
            checksums = tuple(bindings[found["script"], checksum(target), checksum(path)])
            where = Location(asset.path, asset.line_at(found.start("attribute")))
            identity = document.file_id, script, target, *address
            place = Place("curve", where, found.span("attribute"), steps, where.line, identity, checksums=checksums)
            groups[list_name, script, target].append(place)
        for (_, script, _), places in groups.items():
            if self._is_wanted(script, (place.path for place in places)):
                yield Group(places, script)

    def _animated_class(self, script: str, path: str) -> Holder:
        """Returns the class at which a curve's path starts.

        That is usually the script's. In a timeline, the path may start inside the script's PlayableBehaviour.
        """
        holder, key = self._holder_of(script), path.partition(".")[0]
        if isinstance(holder, Doubt):
            return holder
        types = (saved.type for saved in holder.fields.values())
        behaviours = [found for found in types if isinstance(found, SavedClass) and _is_playable_behaviour(found)]
        candidates = [holder, *behaviours]
        having = (found for found in candidates if key in found.fields)
        return next(chain(having, (found for found in candidates if self._follower.field_for(found, key))), holder)

    def _in_meta(self, meta: Asset) -> Iterator[Group]:
        """Yields the default references of a script, or the settings of a ScriptedImporter, from a `.meta`."""
        try:
            text = meta.content.decode("utf-8-sig")
            fields = as_block(parse(text))
        except (ParseError, ValueError) as failure:
            raise malformed(Location(meta.path), str(failure)) from None
        offset_of = _byte_offsets(text, len(meta.content) - len(text.encode()))
        kind: Kind = "value"
        if importer := as_block(fields.get("ScriptedImporter")):
            script = as_reference(importer.get("script")).guid
            blocks = list(self._follower.blocks(importer, self._holder_of(script), _IMPORTER_KEYS))
        else:
            kind, script = "default reference", str(fields.get("guid")).lower()
            defaults = map(as_block, as_list(as_block(fields.get("MonoImporter")).get("defaultReferences")))
            holder = self._classes.of_script(script)
            blocks = [[entry for one in defaults for block in self._follower.blocks(one, holder) for entry in block]]
        for entries in blocks:
            if self._is_wanted(script, (entry.step.key for entry in entries)):
                yield Group([_key_place(kind, meta, 0, entry, offset_of(entry.start)) for entry in entries], script)


def checksum(path: str) -> int:
    """Returns the number by which a clip's bindings refer to a path."""
    return zlib.crc32(path.encode())


def class_identifier(document: Document) -> SavedType | None:
    """Returns the class that a component names in `m_EditorClassIdentifier`. Most editors leave that empty."""
    span = identifier_span(document)
    return type_in_identifier(read_name(document.asset.content[slice(*span)])) if span else None


def identifier_span(document: Document) -> Span | None:
    found = _IDENTIFIER.search(document.asset.content, document.start, document.end)
    return found.span(1) if found else None


def top_level_keys(document: Document) -> dict[str, int]:
    """Returns the offset of each key that a component has from its script, without parsing the component."""
    matches = _TOP_LEVEL_KEY.finditer(document.asset.content, document.start, document.end)
    starts = {read_name(found[1]): found.start(1) for found in matches}
    return {key: starts[key] for key in script_keys(starts)}


def _key_place(kind: Kind, asset: Asset, file_id: int, entry: Entry, start: int) -> Place:
    where = Location(asset.path, asset.line_at(start))
    return Place(kind, where, _span_at(asset, start, KEY), (entry.step,), entry.value, (file_id, *entry.address))


def _span_at(asset: Asset, start: int, pattern: re.Pattern[bytes]) -> Span:
    found = pattern.match(asset.content, start)
    return found.span() if found else (start, start)


def _path_span(asset: Asset, entry_start: int) -> Span:
    """Returns where the property path of an override or a preset's entry stands."""
    end_of_key = asset.content.index(_PATH_KEY.rstrip(), entry_start) + len(_PATH_KEY)
    return _span_at(asset, end_of_key, PATH)


def _value_in(entry: Block) -> Any:
    """Returns the value of an override or a preset's entry, which is either text or a reference."""
    return entry["objectReference"] if as_reference(entry.get("objectReference")) else entry.get("value", "")


def _plain_values(overrides: Iterable[Override]) -> Iterator[tuple[str, str]]:
    return ((override.path, override.value) for override in overrides)


def _is_transform(paths: list[str]) -> bool:
    return any(path.partition(".")[0] in PLACEMENT_KEYS for path in paths)


def _has_lost_part(file: LoadedPrefab, instance: PrefabInstance) -> bool:
    """Tells whether the instance's prefab, or one that is nested in it, cannot be opened."""
    source = file.inner(instance)
    if source is None:
        return file.problem(instance) is not None

    def search() -> bool:
        return any(_has_lost_part(source, nested) for nested in source.instances)

    return source.asset.derived(_has_lost_part, search)


def _animated_object(clip: Document, written: bytes) -> str:
    """Returns the path of the GameObject that a curve animates."""
    try:
        return str(parse(f"path:{written.decode()}")["path"])
    except (ParseError, UnicodeDecodeError):
        raise malformed(clip.location(), "the path of a curve is not valid YAML") from None


def _is_playable_behaviour(candidate: SavedClass) -> bool:
    bases = (part.outline["base"] for ancestor in candidate.lineage for part in ancestor.parts)
    return any(base.endswith("PlayableBehaviour") for base in bases)


def _byte_offsets(text: str, start: int) -> Callable[[int], int]:
    """Returns a function from a position in the text to its offset in the file. The parser counts in characters."""
    wide = [] if text.isascii() else [found.start() for found in _NOT_ASCII.finditer(text)]
    extra = [0, *accumulate(len(text[position].encode()) - 1 for position in wide)]
    return lambda position: start + position + extra[bisect_left(wide, position)]
