"""Reads a Unity project on disk: its files, their GUIDs, and what refers to what."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from migrator.cache import Cache
from migrator.findings import Finding, Location, error, warning
from migrator.unity.files.listing import ASSET_SUFFIXES, Listing, unreadable
from migrator.unity.suffixes import has_suffix
from migrator.unity.text import binary
from migrator.unity.text.asset import AssetError
from migrator.unity.text.intact import LFS_POINTER, MAX_ASSET_BYTES, lfs_pointer, merge_conflict, too_large
from migrator.unity.text.search import distinct_after

Fact = TypeVar("Fact")

_META_GUID = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?guid: *[\"']?([0-9a-fA-F]{32})\b")
_GUID = re.compile(rb"\w{32}")
# A file younger than one tick of its clock could change again without its stamp changing. FAT counts in two seconds.
_SETTLING_NS, _SETTLING_IN_WHOLE_SECONDS_NS = 100_000_000, 2_000_000_000
_WORK_PER_FILE, _WORK_PER_ENTRY = 20_000, 200
"""The cost of opening a file and of saving an index entry, each as the bytes that take as long to search."""
_MAX_BYTES_IN_MEMORY = 128 << 20
_SMALL_FILE_BYTES = 1 << 16


class Project:
    """The files of one Unity project on disk. All paths are relative to `root`, and use `/`."""

    def __init__(
        self, root: Path, use_cache: bool = True, outside: tuple[str, ...] = (), without: Iterable[str] = ()
    ) -> None:
        """`outside` are further folders to list, and `without` are files to treat as if they were gone."""
        self.root = root
        self._started = time.time_ns()
        self.listing = Listing(root, outside)
        self.files = self.listing.files
        for path in without:
            self.files.pop(path, None)
        self._cache = Cache("index") if use_cache else None
        stored: dict[str, dict[str, Any]] = (self._cache and self._cache.get(str(root))) or {}
        self._stored_count = len(stored)
        self._facts = {
            path: facts
            for path, facts in stored.items()
            if (entry := self.files.get(path)) and facts["stamp"] == _stamp(entry)
        }
        self._unsaved_work = 0
        self._contents: dict[str, bytes] = {}
        self._free_bytes = _MAX_BYTES_IN_MEMORY

    @cached_property
    def assets(self) -> list[str]:
        return self.with_suffix(*ASSET_SUFFIXES)

    def with_suffix(self, *suffixes: str) -> list[str]:
        """Returns the sorted paths that end in one of these lower-case suffixes, such as ".cs" or "/setup.py"."""
        return sorted(dict.fromkeys(chain.from_iterable(map(self._ending_in, suffixes))))

    def _ending_in(self, suffix: str) -> Iterable[str]:
        extension = suffix.rpartition(".")[2]
        likely = self._by_extension[extension] if extension else self.files
        return likely if suffix == f".{extension}" else [path for path in likely if path.lower().endswith(suffix)]

    @cached_property
    def _by_extension(self) -> defaultdict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.files:
            paths[path.rpartition(".")[2].lower()].append(path)
        return paths

    def read(self, path: str) -> bytes:
        """Returns a file's content. Raises `AssetError` if it cannot be read.

        Each stage of a run reads the assets again, so they stay in memory for as long as all of them fit.
        """
        if path in self._contents:
            return self._contents[path]
        content = self._read_file(path)
        if not path.endswith(".meta"):
            self._free_bytes -= len(content)
            self._contents[path] = content
        if not self.fits_in_memory:
            self._contents.clear()
        return content

    @property
    def fits_in_memory(self) -> bool:
        """Tells whether all that has been read so far fits in memory."""
        return self._free_bytes >= 0

    def size_of(self, path: str) -> int:
        """Returns a file's size in bytes, or 0 if it cannot be read."""
        try:
            return self._entry(path).stat().st_size
        except OSError:
            return 0

    def _entry(self, path: str) -> os.DirEntry[str] | Path:
        """Returns the file's entry in the listing, or its path if Unity does not import it, as with the settings."""
        return self.files.get(path) or self.root / path

    def _read_file(self, path: str) -> bytes:
        entry = self._entry(path)
        try:
            size = entry.stat().st_size
            with open(entry, "rb", buffering=0) as file:  # noqa: PTH123 (a Path per file costs more than the read)
                if size > _SMALL_FILE_BYTES and has_suffix(path, *ASSET_SUFFIXES):
                    header = file.read(binary.HEADER_BYTES)
                    file.seek(0)
                    # Of a binary asset, such as a terrain, only the part before its objects is of any use.
                    if binary.is_binary(header):
                        return file.read(min(binary.objects_start(header) or len(header), MAX_ASSET_BYTES))
                if size > MAX_ASSET_BYTES:
                    raise AssetError(too_large(path, size))
                return file.readall()
        except OSError as failure:
            raise AssetError(unreadable(path, failure)) from None

    def fact(self, path: str, compute: Callable[[bytes], Fact]) -> Fact:
        """Returns what a function makes of a file's content, and keeps that between runs until the file changes.

        The function must have a name, under which the value is kept, and must give a JSON value.
        """
        name = _name_of(compute)
        facts = self._facts.get(path) or self._new_facts(path)
        if name not in facts:
            try:
                content = self.read(path)
            except AssetError:
                return compute(b"")
            facts[name] = compute(content)
            if facts["stamp"]:
                self._unsaved_work += len(content) + _WORK_PER_FILE
        value: Fact = facts[name]
        return value

    def save_index(self) -> None:
        """Saves the facts for the next run, unless working them out again is quicker, as after one small edit."""
        if self._cache and self._unsaved_work > self._stored_count * _WORK_PER_ENTRY:
            kept = {path: facts for path, facts in self._facts.items() if path in self.files and facts["stamp"]}
            self._cache.put(str(self.root), kept)

    def _new_facts(self, path: str) -> dict[str, Any]:
        """Starts an empty set of facts about a file. It gets a stamp only if it may be saved for the next run."""
        entry = self._entry(path)
        facts = self._facts[path] = {"stamp": _stamp(entry) if self._cache and self._has_settled(entry) else None}
        return facts

    def _has_settled(self, entry: os.DirEntry[str] | Path) -> bool:
        """Tells whether the file is old enough that any further change would change its stamp."""
        try:
            status = entry.stat()
        except OSError:
            return False
        settling = _SETTLING_NS if status.st_mtime_ns % 10**9 else _SETTLING_IN_WHOLE_SECONDS_NS
        return max(status.st_mtime_ns, status.st_ctime_ns) <= self._started - settling

    def guid_of(self, path: str) -> str:
        """Returns the file's GUID, which is empty for a file without a readable `.meta`."""
        meta = f"{path}.meta"
        return self.fact(meta, guid_in) if meta in self.files else ""

    def path_of(self, guid: str) -> str | None:
        """Returns the file that a `.meta` gives this GUID. The file itself may be missing."""
        paths = self._paths_by_guid.get(guid) if guid else None
        if not paths:
            return None
        return next((path for path in paths if path in self.files), paths[0])

    @cached_property
    def _paths_by_guid(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for meta in self.with_suffix(".meta"):
            paths[self.fact(meta, guid_in)].append(meta[: -len(".meta")])
        return dict(paths)

    def meta_findings(self, matters: Callable[[str], bool]) -> list[Finding]:
        """Reports duplicate GUIDs and unreadable `.meta` files, for the files that matter."""
        findings = []
        for guid, listed in self._paths_by_guid.items():
            if guid and len(listed) == 1:
                continue
            paths = [path for path in listed if path in self.files]
            if not guid:
                findings += [self._bad_meta(f"{path}.meta") for path in paths if matters(path)]
            elif any(map(matters, paths)):
                findings += [self._duplicate(path, paths[0], guid) for path in paths[1:]]
        return findings

    def _duplicate(self, path: str, first: str, guid: str) -> Finding:
        message = f"This file has the same GUID as {first} ({guid}). References were followed to that one."
        help = "Delete the .meta of whichever is the copy, so that Unity gives it a new GUID."
        return error("duplicate-guid", Location(f"{path}.meta", 2), message, help)

    def _bad_meta(self, meta: str) -> Finding:
        try:
            content = self.read(meta)
        except AssetError as failure:
            return failure.finding
        if content.startswith(LFS_POINTER):
            return lfs_pointer(meta)
        message = "This .meta holds no GUID that can be read, so references to its file cannot be followed."
        help = "Restore it from version control."
        return merge_conflict(meta, content) or warning("malformed-asset", Location(meta), message, help)

    def guids_in(self, asset: str) -> list[str]:
        """Returns every GUID that the asset mentions, even if it cannot be understood."""
        return self.fact(asset, guids_in).split()

    def reached_from(self, guids: Iterable[str]) -> set[str]:
        """Returns the assets with these GUIDs, and those that they refer to, directly or through one another."""
        found, pending = set[str](), [guids]
        while pending:
            paths = map(self.path_of, pending.pop())
            new = {path for path in paths if path in self.files and has_suffix(path, *ASSET_SUFFIXES)} - found
            found |= new
            pending += map(self.guids_in, new)
        return found

    def saved_since(self, earlier: "Project", suffixes: tuple[str, ...]) -> list[str]:
        """Returns the files with these suffixes that are new, or have changed since the earlier listing read them."""
        return [
            path
            for path in self.with_suffix(*suffixes)
            if path not in earlier.files or _stamp(self.files[path]) != _stamp(earlier.files[path])
        ]

    def dependents(self, paths: Iterable[str], among: Collection[str]) -> set[str]:
        """Returns those assets that refer to any of these files, directly or through any other asset."""
        if not among:
            return set()
        found, pending = set[str](), list(paths)
        while pending:
            new = [
                referrer
                for referrer in self._referrers_by_guid.get(self.guid_of(pending.pop()), ())
                if referrer not in found
            ]
            found.update(new)
            pending += new
        return found.intersection(among)

    @cached_property
    def _referrers_by_guid(self) -> dict[str, list[str]]:
        referrers = defaultdict(list)
        for asset in self.assets:
            for guid in self.guids_in(asset):
                referrers[guid].append(asset)
        return referrers


def _name_of(function: Callable[[bytes], object]) -> str:
    assert function.__name__ != "<lambda>", "two lambdas could share a name"
    return f"{function.__module__.removeprefix('migrator.')}.{function.__qualname__}"


def _stamp(entry: os.DirEntry[str] | Path) -> int | None:
    """Returns a number that changes when the file does. A `DirEntry` keeps the status that it read first."""
    try:
        status = entry.stat()
    except OSError:
        return None
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def guid_in(meta: bytes) -> str:
    """Returns the GUID in a `.meta` file, or "" unless it holds exactly one."""
    guids = set(_META_GUID.findall(meta))
    return guids.pop().decode().lower() if len(guids) == 1 else ""


def guids_in(content: bytes) -> str:
    """Returns the GUIDs that an asset mentions, separated by spaces."""
    if binary.is_binary(content):
        return " ".join(binary.listed_guids(content) or ())
    return b" ".join(sorted(filter(_GUID.match, distinct_after(b"guid: ", 32, content)))).decode().lower()
