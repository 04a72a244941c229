"""Splits a prefab, scene or `.asset` file into its YAML documents, which are parsed only when they are needed."""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from migrator.findings import Finding, Location, error
from migrator.unity.text.search import Search, find, occurrences
from migrator.unity.text.values import BadValueError, Block, Reference
from migrator.unity.text.yaml_parse import ParseError, parse
from migrator.unity.text.yaml_write import WRAP_COLUMN

GAME_OBJECT, TRANSFORM, RECT_TRANSFORM, MONO_BEHAVIOUR, PREFAB_INSTANCE = 1, 4, 224, 114, 1001
TRANSFORMS = (TRANSFORM, RECT_TRANSFORM)
SCRIPT_FILE_ID = 11500000

REFERENCE = rb"\{fileID: (-?\d{1,20})(?:,\s+guid: (\w{32}),\s+type: (\d))?\}"
_REFERENCE = re.compile(REFERENCE)
MARK = b"\n--- !u!"
HEADER_LINE = rb"(\d{1,10}+) &(-?\d{1,20}+)( stripped|)[ \t]*+\r?+"
"""The pattern for the rest of a `MARK`'s line: the class ID, the file ID, and whether the object is stripped."""
_HEADER = re.compile(rb"--- !u!%s\n(\w*)" % HEADER_LINE)
# A pattern is found sooner if it starts with a rare byte, so the start of the line is checked by looking back.
_FILE_IDS = re.compile(rb"!u!(?<=\n--- !u!)\d+ &(-?\d{1,20})")
_SCRIPT = Search(b"\n  m_Script: ", rb"\{fileID: -?\d+,\s+guid: (\w{32})")
_FIELD_OF_SCRIPT = re.compile(
    r"\n  (?!(?:m_(?:ObjectHideFlags|CorrespondingSourceObject|Prefab(?:Instance|Asset|ParentObject|Internal)|"
    r"GameObject|Enabled|EditorHideFlags)|serializedVersion):)[^\s-]"
)
"""Matches the start of any top-level field but those that the editor writes before `m_Script`."""
_WRAPPED = re.compile(rb",\r?\n  +type: ")
_PAST_WRAP_COLUMN = Search(b"guid: ", rb"\w{32},(?<=.{%d})" % (WRAP_COLUMN + 1))
_LINE_STRIDE = 1 << 12

T = TypeVar("T")


class AssetError(Exception):
    """Raised for a file that cannot be understood. Such a file is never written."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


def malformed(where: Location, cause: str) -> AssetError:
    help = "Correct it or restore the file from version control, then run again. The file was left as it is."
    return AssetError(error("malformed-asset", where, f"The file cannot be read: {cause}.", help))


class bad_values_at:
    """A context manager that turns a `BadValueError` into an `AssetError`.

    `part` says where the value stands, such as "this component".
    """

    def __init__(self, where: Callable[[], Location], part: str = "") -> None:
        self._where, self._part = where, part

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, failure: BaseException | None, _traceback: object) -> None:
        if isinstance(failure, BadValueError):
            raise malformed(self._where(), f"in {self._part}, {failure}" if self._part else str(failure)) from None


def reference_in(match: re.Match[bytes]) -> Reference:
    """Returns what the three groups of `REFERENCE` matched."""
    file_id, guid, kind = match.groups()[:3]
    return Reference(int(file_id), guid.decode().lower(), int(kind)) if guid else Reference(int(file_id))


def script_guids(content: bytes) -> list[str]:
    """Returns the GUID of each script that an asset's components use."""
    return sorted({found[1].decode().lower() for found in _SCRIPT.finditer(content)})


class Asset:
    """One file's content. For planned content, `as_read` is the file on disk, into which locations point."""

    def __init__(self, path: str, content: bytes, as_read: "Asset | None" = None) -> None:
        self.path, self.content, self.as_read = path, content, as_read
        self._derived: dict[Hashable, Any] = {}
        self._documents: dict[int, Document] = {}
        self._lines_before = [0]
        """The number of lines before each multiple of `_LINE_STRIDE` bytes, as far as `line_at` has counted."""

    def __iter__(self) -> "Iterator[Document]":
        return map(self._document_starting, self.starts.values())

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Returns something that is worked out from the content, and keeps it for as long as the asset lives.

        The key is the function or the class that the value belongs to, so that no two modules can share one by chance.
        """
        if key not in self._derived:
            self._derived[key] = compute()
        value: T = self._derived[key]
        return value

    @cached_property
    def starts(self) -> dict[int, int]:
        """Returns where each document starts, by file ID."""
        return {int(found[1]): found.start() - len(b"--- ") for found in _FILE_IDS.finditer(self.content)}

    def get(self, file_id: int) -> "Document | None":
        start = self.starts.get(file_id)
        return None if start is None else self._document_starting(start)

    def document_at(self, offset: int) -> "Document":
        """Returns the document that holds this byte."""
        return self._document_starting(self.content.rfind(MARK, 0, offset + len(MARK) - 1) + 1)

    def matching(self, pattern: Search | re.Pattern[bytes]) -> "Iterator[tuple[Document, re.Match[bytes]]]":
        """Yields each document in which the pattern occurs, with its first match."""
        position = 0
        while found := pattern.search(self.content, position):
            document = self.document_at(found.end() - 1)
            yield document, found
            position = max(document.end - 1, found.end())

    @cached_property
    def scripted(self) -> "list[tuple[str, int]]":
        """Returns the script GUID of each MonoBehaviour, with an offset for `document_at`."""
        return [(found[1].decode().lower(), found.end()) for found in _SCRIPT.finditer(self.content)]

    def offsets_of_scripts(self, is_wanted: Callable[[str], bool]) -> Iterator[int]:
        """Yields an offset into each MonoBehaviour whose script's GUID is wanted."""
        return (offset for guid, offset in self.scripted if is_wanted(guid))

    @cached_property
    def wraps_references(self) -> bool:
        """Whether long references are wrapped, as they are by default. Only a long one on one line disproves it."""
        has_wrapped = occurrences(b"  type: ", self.content) and _WRAPPED.search(self.content)
        return bool(has_wrapped) or not _PAST_WRAP_COLUMN.search(self.content)

    @cached_property
    def quotes_brackets(self) -> bool:
        """Whether the file puts quotes around property paths that have brackets."""
        return occurrences(b"propertyPath: '", self.content) > 0

    def line_at(self, offset: int) -> int:
        stride, lines_before = offset // _LINE_STRIDE, self._lines_before
        for start in range((len(lines_before) - 1) * _LINE_STRIDE, stride * _LINE_STRIDE, _LINE_STRIDE):
            lines_before.append(lines_before[-1] + occurrences(b"\n", self.content, start, start + _LINE_STRIDE))
        return lines_before[stride] + occurrences(b"\n", self.content, stride * _LINE_STRIDE, offset) + 1

    def _document_starting(self, start: int) -> "Document":
        return self._documents.get(start) or self._documents.setdefault(start, Document(self, start))


class Document:
    """One serialized object."""

    def __init__(self, asset: Asset, start: int) -> None:
        header = _HEADER.match(asset.content, start)
        if header is None:
            raise malformed(Location(asset.path, asset.line_at(start)), "an object's `--- !u!` header is damaged")
        self.asset, self.start = asset, start
        self.end = find(asset.content, MARK, start, len(asset.content)) + 1 or len(asset.content)
        self.class_id, self.file_id = int(header[1]), int(header[2])
        self.is_stripped = bool(header[3])
        """Whether it only stands for an object of a prefab instance, so that others in the file can refer to it."""
        self.type_name = header[4].decode()
        self.body_start = header.start(4)

    @property
    def content(self) -> bytes:
        """The object's bytes, from its header on."""
        return self.asset.content[self.start : self.end]

    @cached_property
    def text(self) -> str:
        """Returns everything below the header line."""
        try:
            return self.asset.content[self.body_start : self.end].decode()
        except UnicodeDecodeError as failure:
            where = Location(self.asset.path, self.asset.line_at(self.body_start + failure.start))
            raise malformed(where, "it is not UTF-8 text") from None

    @cached_property
    def fields(self) -> Block:
        """The object's fields. They must not be changed; `Draft.fields_of` gives a copy that may be."""
        parsed = self._parsed(0)
        if not isinstance(parsed, Block) or len(parsed) != 1 or not isinstance(parsed.get(self.type_name), Block):
            raise malformed(self.location(), f"object {self.file_id} is not a type name with fields below it")
        fields: Block = parsed[self.type_name]
        return fields

    @cached_property
    def script_start(self) -> int:
        """Returns where in `text` a MonoBehaviour's `m_Script` line starts, or an earlier field of its script."""
        first_own = _FIELD_OF_SCRIPT.search(self.text)
        return first_own.start() + 1 if first_own and "\n  m_Script:" in self.text else 0

    @cached_property
    def script_fields(self) -> Block:
        """A MonoBehaviour's fields from `m_Script` on. Equal components share them, so they are parsed only once."""
        parsed = self._parsed(self.script_start)
        if not self.script_start or not isinstance(parsed, Block):
            raise malformed(self.location(), f"object {self.file_id} has no script with fields below it")
        return parsed

    def _parsed(self, start: int) -> Any:
        try:
            return parse(self.text[start:])
        except ParseError as failure:
            line = self.asset.line_at(self.body_start) + self.text.count("\n", 0, start) + failure.line
            raise malformed(Location(self.asset.path, line), str(failure)) from None

    def holds(self, text: bytes) -> bool:
        return find(self.asset.content, text, self.start, self.end) >= 0

    def reference(self, *keys: str) -> Reference:
        """Returns the reference under the first of these keys that the object has.

        It is read without parsing, which is safe only for the fields that the editor writes first.
        """
        for key in keys:
            start = find(self.asset.content, b"  %s: {" % key.encode(), self.start, self.end)
            if start >= 0 and (found := _REFERENCE.match(self.asset.content, start + len(key) + 4)):
                return reference_in(found)
        return Reference()

    @cached_property
    def script(self) -> str:
        """Returns a MonoBehaviour's script GUID."""
        return self.reference("m_Script").guid

    @cached_property
    def owner_id(self) -> int:
        """Returns the file ID of a component's GameObject."""
        return self.reference("m_GameObject").file_id

    @cached_property
    def line(self) -> int:
        """Returns the line of its header in this content, which may not be the file on disk."""
        return self.asset.line_at(self.start)

    def location(self, *keys: str) -> Location:
        """Returns the line of a field, or of the nearest block around it that the file has."""
        if self.asset.as_read is not None:
            before = self.asset.as_read.get(self.file_id) or self.asset.as_read.get(self.owner_id)
            return before.location(*keys) if before else Location(self.asset.path)
        if not keys:
            return Location(self.asset.path, self.line)
        is_script_field = self.class_id == MONO_BEHAVIOUR and keys[0] not in ("m_Enabled", "m_GameObject")
        start = self.script_start if is_script_field else 0
        block = self.script_fields if start else self.fields
        offset = _offset_of(keys, block)
        below_header = 0 if offset is None else self.text.count("\n", 0, start + offset) + 1
        return Location(self.asset.path, self.line + below_header)


def loosely(name: str) -> str:
    """Returns a field's name or path without capitals and `m_`, so that it is found before and after most renames."""
    return name.lower().replace("m_", "")


def _offset_of(keys: tuple[str, ...], block: Any) -> int | None:
    """Returns the offset of the innermost of these nested keys that the block has, or None."""
    offset = None
    for key in keys:
        index = _index_of(key, block) if isinstance(block, Block) else None
        if index is None:
            break
        offset, block = block.starts[index], list(block.values())[index]
    return offset


def _index_of(key: str, block: Block) -> int | None:
    if key in block:
        return list(block).index(key)
    return next((index for index, name in enumerate(block) if loosely(name) == loosely(key)), None)
