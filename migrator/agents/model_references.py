"""Finds the models that an asset refers to, and checks each reference against its model's `.meta`."""

import re
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple

from migrator.agents.assembly import INFERENCE_ONLY, AgentConfig
from migrator.findings import Finding, Location, error
from migrator.mlagents.components import BEHAVIOR
from migrator.mlagents.model_meta import (
    MODEL_SUFFIXES,
    NAMED_ID,
    NUMBERED_ID,
    has_name_table,
    main_object_ids,
    names_model_by_path,
)
from migrator.project.context import Context
from migrator.unity.files.project_files import guid_in
from migrator.unity.prefabs.asset_index import index_of
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import MONO_BEHAVIOUR, REFERENCE, Asset, Document, bad_values_at, reference_in
from migrator.unity.text.search import Search
from migrator.unity.text.values import IMPORTED_ASSET, Keys, Reference, references_in
from migrator.wording import command_for, model_command

Use = Literal["leftover", "text", "unloaded", "script", "policy"]
"""How a model is used, from the least to the most demanding.

"text" is a graph in a script's TextAsset field, which no upgrade converts. "unloaded" is the model of an agent that is
Heuristic Only.
"""
Holder = Literal["agent", "brain", "script", "other"]

_MODEL_FIELDS = ("m_Model", "model", "graphModel")
_GUID = re.compile(rb"guid: (\w{32})")
_REFERENCE = re.compile(REFERENCE)
_NAMED_MODEL = Search(b"%d," % NAMED_ID, rb"\s+guid: (\w{32})")


class Place(NamedTuple):
    """Where a reference is: in a field of an object, by its keys, or in an override of an instance, by its index."""

    file_id: int
    keys: Keys = ()
    override: int | None = None


class Site(NamedTuple):
    """One reference to a model."""

    place: Place
    reference: Reference
    where: Location
    holder: Holder


def sites_in(asset: Asset, guids: Collection[str]) -> Iterator[Site]:
    """Yields each reference in an asset to one of these files."""
    if not guids:
        return
    offsets = (found.end() for found in _GUID.finditer(asset.content) if found[1].decode().lower() in guids)
    for document, in_document in groupby(offsets, asset.document_at):
        with bad_values_at(document.location):
            if instance := index_of(asset).instances.get(document.file_id):
                yield from _sites_in_overrides(instance, in_document, guids)
            elif not document.is_stripped:
                yield from _sites_in_fields(document, guids)


def _sites_in_overrides(instance: PrefabInstance, offsets: Iterator[int], guids: Collection[str]) -> Iterator[Site]:
    places = (bisect(instance.overrides, offset, key=lambda override: override.start) for offset in offsets)
    for override in dict.fromkeys(instance.overrides[place - 1] for place in places if place):
        if override.reference.guid in guids:
            holder: Holder = "agent" if override.path == "m_Model" else "script"
            yield Site(
                Place(instance.file_id, override=override.index), override.reference, override.location(), holder
            )


def _sites_in_fields(document: Document, guids: Collection[str]) -> Iterator[Site]:
    lines = _lines_on_disk(document)
    fields = document.script_fields if document.class_id == MONO_BEHAVIOUR else document.fields
    for keys, reference in references_in(fields):
        if reference.guid in guids:
            unused_lines = lines[reference]
            where = (
                Location(document.asset.path, unused_lines.popleft())
                if unused_lines
                else document.location(str(keys[0]))
            )
            yield Site(Place(document.file_id, keys), reference, where, _holder_kind(document, keys))


def _lines_on_disk(document: Document) -> dict[Reference, deque[int]]:
    """Returns the lines on which the file on disk has each reference, in order."""
    before = document.asset.as_read.get(document.file_id) if document.asset.as_read else document
    lines = defaultdict[Reference, deque[int]](deque)
    if before:
        for found in _REFERENCE.finditer(before.asset.content, before.start, before.end):
            if found[2]:
                lines[reference_in(found)].append(before.asset.line_at(found.start()))
    return lines


def _holder_kind(document: Document, keys: Keys) -> Holder:
    """Tells what kind of object has the field. A second key must match too, as any script may have such a field."""
    if document.class_id != MONO_BEHAVIOUR:
        return "other"
    fields = document.script_fields
    if keys == ("m_Model",) and "m_BrainParameters" in fields:
        return "agent"
    is_brain = (keys == ("model",) and "brainParameters" in fields) or (keys == ("graphModel",) and "brain" in fields)
    return "brain" if is_brain else "script"


class References:
    def __init__(self, context: Context) -> None:
        self._context, self._files = context, context.files
        self._is_graph: dict[str, bool] = {}
        self._metas: dict[str, bytes] = {}
        self._path_of = cache(lambda guid: context.files.path_of(guid) or "")

    def model_path(self, reference: Reference) -> str | None:
        """Returns the path of the referenced file, even if only its `.meta` is there."""
        return self._files.path_of(reference.guid) if reference and reference.guid else None

    def findings(self, reference: Reference, where: Location, agent: AgentConfig | None = None) -> list[Finding]:
        """Returns why the reference does not resolve, if it does not. Without `agent`, it is a script's field."""
        path = self.model_path(reference)
        if path is None or not self._files.exists(path):
            what = (
                f"{path} is missing beside its .meta" if path else f"with GUID {reference.guid} is not in the project"
            )
            return [self._missing(f"The model {what}, so the field shows as Missing.", where, agent)]
        meta, release = self._meta(path), self._context.target.judged_against
        if self._loses_name_table(path):
            expected: tuple[int, ...] = (NAMED_ID,)
            cause = "Unity drops the name table from its .meta and then gives the model"
        else:
            expected, cause = main_object_ids(meta), "its .meta gives the model"
        has_first_importer = not release.since("0.9") or self._context.target.is_preview
        is_from_path = has_first_importer and names_model_by_path(meta) and reference.file_id != NUMBERED_ID
        if reference.file_id in expected or is_from_path:
            return []
        message = f"The reference to {path} has fileID {reference.file_id}, but {cause} {expected[0]}"
        is_chosen = release.since("1.0") and not self._context.target.is_preview
        upgrade = command_for(self._files.project.root, "--to", release.name if is_chosen else "latest")
        help = f"Assign the model again in the Inspector. `{upgrade}` also repairs every such reference."
        return [error("model-file-id", where, f"{message}, so the field shows as Missing.", help)]

    def _missing(self, message: str, where: Location, agent: AgentConfig | None) -> Finding:
        assign = f"assign another model with {assign_command(self._context)}"
        if agent is None:
            others = "choose another model in the Inspector, or clear the field"
        elif agent.behavior_type == INFERENCE_ONLY:
            message += " The agent is Inference Only, and cannot start without it."
            others = f"{assign}, or clear the field and set Behavior Type to Default"
        else:
            others = f"{assign}, or clear the field"
        return error(
            "model-missing", where, message, f"Restore the file (is it ignored by version control?), {others}."
        )

    def reference_to(self, path: str) -> Reference:
        """Returns the reference that the project's editor writes when this model is dragged onto a field."""
        meta, editor = self._meta(path), self._context.packages.editor
        ids = main_object_ids(meta)
        is_named = self._loses_name_table(path) or (NAMED_ID in ids and (editor is None or editor.since("2019")))
        return Reference(NAMED_ID if is_named else ids[0], guid_in(meta), IMPORTED_ASSET)

    def _loses_name_table(self, path: str) -> bool:
        has_new_engine = self._context.target.judged_against.since("3.0")
        return has_new_engine and has_suffix(path, ".onnx") and has_name_table(self._meta(path))

    def uses_in(self, file: LoadedPrefab) -> Iterator[tuple[Site, Use]]:
        """Yields every reference to a model with its use. An agent's is a "leftover" here, as the agent reports it."""
        asset = file.asset
        paths = {guid: self._path_of(guid) for guid in self._files.guids_in(asset.path)}
        models = {guid for guid, path in paths.items() if has_suffix(path, *MODEL_SUFFIXES)}
        named = (found[1].decode() for found in _NAMED_MODEL.finditer(asset.content))
        models.update(guid for guid in named if not paths.get(guid))
        graphs = {guid for guid, path in paths.items() if has_suffix(path, ".bytes")}
        for site in sites_in(asset, models | graphs):
            holder, key = self._field_at(file, site.place)
            is_model = site.reference.guid in models
            if (
                is_model
                or self._is_tensorflow(site.reference)
                or (key in _MODEL_FIELDS and self._is_behavior_or_brain(holder))
            ):
                yield site, self._use(holder, is_graph=not is_model)

    def _field_at(self, file: LoadedPrefab, place: Place) -> tuple[Document | None, object]:
        """Returns the object whose field it is, unless an override has lost its target, and the field's name."""
        if place.override is None:
            return file.asset.get(place.file_id), place.keys[-1]
        override = file.index.instances[place.file_id].overrides[place.override]
        is_live = override.target.guid == override.instance.source.guid
        target = file.find_in(override.instance, override.target.file_id) if is_live else None
        if target is None or target.is_removed:
            return None, override.path
        return target.document, override.path

    def _use(self, holder: Document | None, is_graph: bool) -> Use:
        if holder is None or holder.class_id != MONO_BEHAVIOUR:
            return "leftover"
        has_brains = not self._context.target.judged_against.since("0.11")
        if self._is_behavior_or_brain(holder) and not (has_brains and _is_brain(holder)):
            return "leftover"
        # A TextAsset field can hold no converted model, and only Brains ever read one.
        return "text" if is_graph and not has_brains else "script"

    def _is_behavior_or_brain(self, holder: Document | None) -> bool:
        return holder is not None and (_is_brain(holder) or self._context.script_types.layout_of(holder) is BEHAVIOR)

    def _is_tensorflow(self, reference: Reference) -> bool:
        if reference.guid not in self._is_graph:
            path = self.model_path(reference) or ""
            is_there = path in self._files.project.files
            self._is_graph[reference.guid] = is_there and self._files.project.fact(path, _is_graph)
        return self._is_graph[reference.guid]

    def _meta(self, path: str) -> bytes:
        if path not in self._metas:
            self._metas[path] = self._files.read(f"{path}.meta")
        return self._metas[path]


def assign_command(context: Context) -> str:
    """Returns the command, in backticks. It names no behavior, so that findings on many behaviors share one help."""
    command = f"`{model_command('assign', 'MODEL', context.files.project.root, '--behavior', 'NAME')}`"
    return f"{command} after the upgrade" if context.target.is_preview else command


def _is_brain(document: Document) -> bool:
    """Tells whether it is a brain asset of 0.6 to 0.10, or the part of an earlier Brain that held the graph."""
    return document.holds(b"\n  brainParameters:") or document.holds(b"\n  graphPlaceholders:")


def _is_graph(content: bytes) -> bool:
    """Tells whether this is a frozen TensorFlow graph, which starts with a node and has a Placeholder."""
    return content.startswith(b"\n") and b"\x12\x0bPlaceholder" in content
