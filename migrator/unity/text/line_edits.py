"""Finds the lines that differ between two texts, in time that grows linearly with their size.

difflib is quadratic on Unity's repetitive lines, so it only sees short stretches between runs that are known to agree.
"""

import difflib
import io
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

_DOCUMENT_START = re.compile(rb"\n(?=(--- !u![^\n]*))")
_AGREEING_LINES = (12, 4, 1)
"""How many equal lines in a row count as the texts being in step again: strict at first, then within what is left."""
_MAX_DIFFLIB_LINES = 120


class Edit(NamedTuple):
    """The replacement of the old text from `start` to `end` with the new text from `new_start` to `new_end`."""

    start: int
    end: int
    new_start: int
    new_end: int


def line_edits(before: bytes, after: bytes) -> Iterator[Edit]:
    """Yields edits of whole lines, in order, as byte offsets."""
    for part in _changed_documents(before, after):
        old, new = split_lines(before[part.start : part.end]), split_lines(after[part.new_start : part.new_end])
        old_at = list(accumulate(map(len, old), initial=part.start))
        new_at = list(accumulate(map(len, new), initial=part.new_start))
        for edit in _compare(old, new, Edit(0, len(old), 0, len(new)), _AGREEING_LINES):
            yield Edit(old_at[edit.start], old_at[edit.end], new_at[edit.new_start], new_at[edit.new_end])


def split_lines(text: bytes) -> list[bytes]:
    """Splits lines as Git does, for which a lone carriage return does not end a line."""
    return io.BytesIO(text).readlines()


def _changed_documents(before: bytes, after: bytes) -> Iterator[Edit]:
    """Pairs Unity documents by their headers. One without a partner joins the document before it."""
    old_starts = {found[1]: found.end() for found in _DOCUMENT_START.finditer(before)}
    cuts = [(0, 0)]
    for found in _DOCUMENT_START.finditer(after):
        if (start := old_starts.get(found[1], 0)) > cuts[-1][0]:
            cuts.append((start, found.end()))
    for (start, new_start), (end, new_end) in pairwise([*cuts, (len(before), len(after))]):
        if before[start:end] != after[new_start:new_end]:
            yield Edit(start, end, new_start, new_end)


def _compare(old: list[bytes], new: list[bytes], span: Edit, runs: tuple[int, ...]) -> Iterator[Edit]:
    start, end, new_start, new_end = span
    while start < end or new_start < new_end:
        if start < end and new_start < new_end and old[start] == new[new_start]:
            start, new_start = start + 1, new_start + 1
            continue
        gap = _until_in_step(old, new, Edit(start, end, new_start, new_end), runs[0])
        yield from _refine(old, new, gap, runs[1:])
        start, new_start = gap.end, gap.new_end


def _until_in_step(old: list[bytes], new: list[bytes], rest: Edit, run: int) -> Edit:
    """Returns the shortest start of `rest` after which `run` lines agree, without looking further than that."""
    seen_old: dict[tuple[bytes, ...], int] = {}
    seen_new: dict[tuple[bytes, ...], int] = {}
    for step in range(max(rest.end - rest.start, rest.new_end - rest.new_start)):
        at, new_at = rest.start + step, rest.new_start + step
        old_run = tuple(old[at : min(at + run, rest.end)])
        new_run = tuple(new[new_at : min(new_at + run, rest.new_end)])
        seen_old.setdefault(old_run, at)
        seen_new.setdefault(new_run, new_at)
        if new_run and new_run in seen_old:
            return Edit(rest.start, seen_old[new_run], rest.new_start, new_at)
        if old_run and old_run in seen_new:
            return Edit(rest.start, at, rest.new_start, seen_new[old_run])
    return rest


def _refine(old: list[bytes], new: list[bytes], gap: Edit, runs: tuple[int, ...]) -> Iterator[Edit]:
    start, end, new_start, new_end = gap
    if start == end or new_start == new_end or not runs:
        yield gap
    elif max(end - start, new_end - new_start) > _MAX_DIFFLIB_LINES:
        yield from _compare(old, new, gap, runs)
    else:
        matcher = difflib.SequenceMatcher(None, old[start:end], new[new_start:new_end], autojunk=False)
        for kind, first, last, new_first, new_last in matcher.get_opcodes():
            if kind != "equal":
                yield Edit(start + first, start + last, new_start + new_first, new_start + new_last)
