"""Finds the models that an asset refers to, and holds each reference to its model's `.meta`."""

import re
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from migrator.findings import Finding, Location, error, warning
from migrator.mlagents.components import BEHAVIOR
from migrator.mlagents.model_meta import NAMED_ID, NUMBERED_ID, main_object_ids
from migrator.project.context import Context
from migrator.unity.asset import MONO_BEHAVIOUR, PREFAB_INSTANCE, Document, reference_in
from migrator.unity.hierarchy import LoadedPrefab
from migrator.unity.values import Reference

Use = Literal["leftover", "text", "unloaded", "script", "policy"]
"""From the least to the most demanding. A text is a graph in a script's TextAsset field, which no upgrade converts.
An unloaded model is a heuristic-only agent's."""

_MODEL_SUFFIXES = (".onnx", ".nn", ".sentis")
_MODEL_FIELDS = ("m_Model", "model", "graphModel")
# A model is imported (type 3), as are scripts, whose references are by far the most common of that type.
_IMPORTED = re.compile(rb"\{fileID: (?!11500000,)(-?\d{1,20}),\s+guid: (\w{32}),\s+type: (3)\}")
_KEY_BEFORE = re.compile(rb"(\w+): \Z")
_LONGEST_KEY = 200


@dataclass(frozen=True)
class Mention:
    reference: Reference
    where: Location
    use: Use


class References:
    def __init__(self, context: Context) -> None:
        self._context, self._files = context, context.files
        self._is_graph: dict[str, bool] = {}
        self._irrelevant: set[bytes] = set()
        self._ids: dict[str, tuple[int, ...]] = {}

    def model_path(self, reference: Reference) -> str | None:
        """The file, even if only its `.meta` is there."""
        return self._files.path_of(reference.guid) if reference and reference.guid else None

    def findings(self, reference: Reference, where: Location) -> list[Finding]:
        """Why the reference does not resolve, if it does not."""
        path = self.model_path(reference)
        if path is None or not self._files.exists(path):
            what = (
                f"{path} is missing beside its .meta" if path else f"with GUID {reference.guid} is not in the project"
            )
            help = "Restore the file (is it ignored by version control?), assign another model, or clear the field."
            return [error("model-missing", where, f"The model {what}, so Unity takes the field for empty.", help)]
        expected = self._main_object_ids(path)
        if reference.file_id in expected:
            return []
        message = f"The reference to {path} has fileID {reference.file_id}, but its .meta gives the model {expected[0]}"
        help = "Assign the model again in the Inspector, or write that fileID."
        if (reference.file_id, expected[0]) == (NUMBERED_ID, NAMED_ID):
            return [warning("model-file-id", where, f"{message}, so it may not resolve.", help)]
        return [error("model-file-id", where, f"{message}, so Unity takes the field for empty.", help)]

    def mentions(self, file: LoadedPrefab) -> Iterator[Mention]:
        """Every reference to a model. One that an agent uses counts as a leftover here: the agent speaks for it."""
        asset = file.asset
        for found in _IMPORTED.finditer(asset.content):
            if found[0] in self._irrelevant:
                continue
            reference = reference_in(found)
            path = (self.model_path(reference) or "").lower()
            is_model = path.endswith(_MODEL_SUFFIXES) or (not path and reference.file_id == NAMED_ID)
            if not is_model and not path.endswith(".bytes"):
                self._irrelevant.add(found[0])
                continue
            document = asset.document_at(found.start())
            holder, key, where = self._holder(file, document, found.start())
            if is_model or self._is_tensorflow(reference) or (key in _MODEL_FIELDS and self._is_ours(holder)):
                yield Mention(reference, where, self._use(holder, is_graph=not is_model))

    def _holder(self, file: LoadedPrefab, document: Document, offset: int) -> tuple[Document | None, str, Location]:
        """The object whose field it is, the field's name, and its place."""
        if document.class_id != PREFAB_INSTANCE:
            found = _KEY_BEFORE.search(file.asset.content[max(offset - _LONGEST_KEY, 0) : offset])
            key = found[1].decode() if found else ""
            lines = file.asset.derived.setdefault("reference lines", {})
            if document.file_id not in lines:
                lines[document.file_id] = _lines_as_read(document)
            line = lines[document.file_id].get(offset)
            return document, key, Location(file.asset.path, line) if line else document.location(key)
        instance = file.index.instances.get(document.file_id)
        overrides = instance.overrides if instance else []
        place = bisect(overrides, offset, key=lambda override: override.start)
        if not instance or not place:
            return None, "", document.location()
        override = overrides[place - 1]
        target = (
            file.find_in(instance, override.target.file_id) if override.target.guid == instance.source.guid else None
        )
        return target.document if target and not target.is_removed else None, override.path, override.location()

    def _use(self, holder: Document | None, is_graph: bool) -> Use:
        if holder is None or holder.class_id != MONO_BEHAVIOUR:
            return "leftover"
        has_brains = not self._context.target.judged_against.since("0.11")
        if self._is_ours(holder) and not (has_brains and _is_brain(holder)):
            return "leftover"
        # A TextAsset field can hold no converted model, and since brains went nothing in the package reads one.
        return "text" if is_graph and not has_brains else "script"

    def _is_ours(self, holder: Document | None) -> bool:
        return holder is not None and (_is_brain(holder) or self._context.script_types.layout_of(holder) is BEHAVIOR)

    def _is_tensorflow(self, reference: Reference) -> bool:
        if reference.guid not in self._is_graph:
            path = self.model_path(reference) or ""
            is_there = path in self._files.project.files
            self._is_graph[reference.guid] = is_there and self._files.project.fact(path, "graph", _is_graph)
        return self._is_graph[reference.guid]

    def _main_object_ids(self, path: str) -> tuple[int, ...]:
        if path not in self._ids:
            self._ids[path] = main_object_ids(self._files.read(f"{path}.meta"))
        return self._ids[path]


def _lines_as_read(document: Document) -> dict[int, int]:
    """By offset, the line of each imported reference that the file on disk has too. Equal ones pair up in order."""
    asset = document.asset
    before = asset.as_read.get(document.file_id) if asset.as_read else document
    if before is None:
        return {}
    lines = defaultdict[Reference, deque[int]](deque)
    for found in _IMPORTED.finditer(before.asset.content, before.start, before.end):
        lines[reference_in(found)].append(before.asset.line_at(found.start()))
    planned = _IMPORTED.finditer(asset.content, document.start, document.end)
    return {found.start(): left.popleft() for found in planned if (left := lines[reference_in(found)])}


def _is_brain(document: Document) -> bool:
    """A brain asset of 0.6 to 0.10, or the part of an earlier Brain component that held the graph."""
    return document.holds(b"\n  brainParameters:") or document.holds(b"\n  graphPlaceholders:")


def _is_graph(content: bytes) -> bool:
    """A frozen graph starts with a node, and has at least one whose operation is Placeholder."""
    return content.startswith(b"\n") and b"\x12\x0bPlaceholder" in content
