"""Checks that a file is whole Unity text, and not binary, cut off, reformatted, in conflict or an LFS pointer."""

import re
from collections import Counter
from itertools import filterfalse

from migrator.findings import Finding, Location, error, warning
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.asset import HEADER_LINE, MARK, MONO_BEHAVIOUR, PREFAB_INSTANCE, Asset, AssetError, Document
from migrator.unity.text.binary import is_binary
from migrator.unity.text.search import Search, following, occurrences

MAX_ASSET_BYTES = 512 << 20
LFS_POINTER = b"version https://git-lfs"
BOM = b"\xef\xbb\xbf"

_CONFLICT = re.compile(rb"\n(?:<{7}|>{7})[ \r\n]")
_ANY_HEADER = re.compile(rb"(?m)%s$|" % HEADER_LINE)
"""Matches the rest of a header line. A damaged one matches too, but gives no file ID."""
_LIST = re.compile(rb"((?:\s++- [^\n]*+)++)")
_LISTED_COMPONENT = re.compile(rb"- (?:component|\d+): \{fileID: (-?\d{1,20})\}")
_RELATIVES = re.compile(rb"\n  m_(?:Father|GameObject): \{[^}]*\}|\n  m_Children:(?:\s+- \{[^}]*\})+")
_FIRST_FIELD = re.compile(rb"\n--- !u![^\n]*\n\w+:[ \t\r]*\n([ \t]+)")
_FIELD = re.compile(rb"\n  (\w+):")
_ALWAYS_WRITTEN = {
    MONO_BEHAVIOUR: (b"\n  m_Script:",),
    PREFAB_INSTANCE: (b"\n  m_SourcePrefab:", b"\n  m_ParentPrefab:"),
}
_RESTORE = "Restore it from version control, then run again. The file was left as it is."


def lfs_pointer(path: str) -> Finding:
    # An .asset in LFS is nearly always baked lighting or terrain, which a gate should not have to download.
    severity = warning if has_suffix(path, ".asset") else error
    return severity(
        "lfs-pointer",
        Location(path),
        "This is a Git LFS pointer, not the file itself, so it was not checked.",
        "Fetch it with `git lfs install` and `git lfs pull`; in CI, check out with `lfs: true`.",
    )


def too_large(path: str, size: int) -> Finding:
    message = f"The file has {size >> 20} MB, over the limit of {MAX_ASSET_BYTES >> 20} MB, so it was not read."
    return error("too-large", Location(path), message, "Split it, or list it under `exclude` in migrate.toml.")


def merge_conflict(path: str, content: bytes) -> Finding | None:
    if b"<" not in content and b">" not in content:  # one memchr each, which spares most files the slower search
        return None
    found = _CONFLICT.search(b"\n" + content[:8]) or _CONFLICT.search(content)
    if found is None:
        return None
    line = content.count(b"\n", 0, found.start() + 1) + 1 if found.start() else 1
    return error(
        "merge-conflict",
        Location(path, line),
        "The file holds unresolved merge-conflict markers.",
        "Resolve the conflict, then run again. The file was left as it is.",
    )


def require_text(asset: Asset) -> None:
    """Raises `AssetError` unless the file is whole, and in Unity's text format."""
    path, content = asset.path, asset.content
    if content.startswith(LFS_POINTER):
        raise AssetError(lfs_pointer(path))
    is_yaml = content.startswith((b"%YAML", BOM + b"%YAML"))
    if not is_yaml and is_binary(content):
        help = "In Unity, set Project Settings > Editor > Asset Serialization to Force Text, then run again."
        message = "The file is binary-serialized, so it was neither migrated nor checked."
        raise AssetError(warning("binary-asset", Location(path), message, help))
    if conflict := merge_conflict(path, content):
        raise AssetError(conflict)
    if not is_yaml and content.strip():
        message = "The file does not start with Unity's `%YAML` line in UTF-8."
        raise AssetError(error("malformed-asset", Location(path), message, _RESTORE))
    if b"\n--- !u!" not in content and b"\r--- !u!" in content:
        message = "The file's lines end with a lone carriage return, which Unity never writes."
        raise AssetError(error("malformed-asset", Location(path), message, "Save it with LF or CRLF line endings."))
    if b"\n--- !u!" not in content:
        raise truncated(asset, "it holds no object")
    if b"\0" in content:
        raise truncated(asset, "part of it is zero bytes", content.index(b"\0"))
    if is_reformatted(content):
        message = "The file is not laid out as Unity writes it, as after a YAML formatter, so it was not read."
        help = "Restore it from version control, or save it once in Unity, and keep formatters off Unity's files."
        raise AssetError(error("reformatted-asset", Location(path), message, help))
    _require_whole(asset)


def is_reformatted(content: bytes) -> bool:
    """Tells whether a YAML formatter has been over the file. That shows in its first object or its references."""
    first_field, first_reference = _FIRST_FIELD.search(content), content.find(b"fileID")
    is_indented_otherwise = first_field is not None and first_field[1] != b"  "
    is_spelled_otherwise = first_reference > 0 and not content.startswith(b"{fileID: ", first_reference - 1)
    return is_indented_otherwise or is_spelled_otherwise or occurrences(b"{ fileID:", content) > 0


def _require_whole(asset: Asset) -> None:
    """Raises if the file was cut short or damaged, as far as its own contents show."""
    content = asset.content
    file_ids = following(MARK, _ANY_HEADER, content, group=2)
    if not all(file_ids[:-1]):  # The last one may have been cut off.
        for mark in Search(MARK).finditer(content):
            asset.document_at(mark.end())  # This raises at the damaged header, and gives its line.
    if len(distinct_ids := set(file_ids)) < len(file_ids):
        raise _repeated_id(asset, Counter(file_ids).most_common(1)[0][0].decode())
    listed = _LISTED_COMPONENT.findall(b"".join(following(b"\n  m_Component:", _LIST, content)))
    if missing := set(filterfalse(distinct_ids.__contains__, listed)) - {b"0"}:
        raise truncated(asset, f"a GameObject lists component {min(missing).decode()}, which the file does not hold")
    try:
        last = asset.document_at(len(content) - 1)
        is_whole = _has_required_keys(last) and (content.endswith(b"\n") or _lacks_only_line_ending(last))
    except AssetError:
        is_whole = False
    if not is_whole:
        raise truncated(asset, "it ends in the middle of an object")


def _repeated_id(asset: Asset, file_id: str) -> AssetError:
    where = Location(asset.path, asset.line_at(asset.starts[int(file_id)]))
    message = f"Two objects in this file have the file ID {file_id}, which usually comes from a merge."
    help = "Delete the object that is the copy, then run again. The file was left as it is."
    return AssetError(error("duplicate-file-id", where, message, help, file_id))


def _has_required_keys(document: Document) -> bool:
    keys = _ALWAYS_WRITTEN.get(document.class_id, (b":",))
    return bool(document.type_name) and (document.is_stripped or any(map(document.holds, keys)))


def _lacks_only_line_ending(last: Document) -> bool:
    """Tells whether a file that lacks Unity's final line ending is otherwise whole. `last` is its last object.

    Every parent, child and owner must be there, and no object of the same kind may have keys beyond the last one's.
    This is too slow to do for every file.
    """
    asset, keys = last.asset, _keys_of(last)
    relatives = re.findall(rb"fileID: (-?[1-9]\d{0,19})\}", b"".join(_RELATIVES.findall(asset.content)))
    if not last.fields or not asset.starts.keys() >= set(map(int, relatives)):
        return False
    alike = (
        document for document in asset if (document.class_id, document.is_stripped) == (last.class_id, last.is_stripped)
    )
    keys_of_alike = (_keys_of(document) for document in alike if document.script == last.script)
    return not any(len(other) > len(keys) and other[: len(keys)] == keys for other in keys_of_alike)


def _keys_of(document: Document) -> list[bytes]:
    return _FIELD.findall(document.asset.content, document.start, document.end)


def truncated(asset: Asset, evidence: str, offset: int | None = None) -> AssetError:
    line = asset.line_at(max(len(asset.content) - 1, 0) if offset is None else offset)
    message = f"The file is cut off or damaged: {evidence}."
    return AssetError(error("truncated-asset", Location(asset.path, line), message, _RESTORE))
