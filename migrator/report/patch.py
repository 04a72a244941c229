"""Shows planned writes as a diff to read, or as a patch in Git's format."""

import base64
import hashlib
import os
import re
import string
import sys
import zlib
from collections.abc import Iterator, Sequence

from migrator.report.outcome import Outcome
from migrator.report.terminal import Screen
from migrator.results import FileWrite
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.line_edits import Edit, line_edits, split_lines

_CONTEXT_LINES = 3
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_LENGTH_LETTERS = (string.ascii_uppercase + string.ascii_lowercase).encode()


def show_diff(outcomes: Sequence[Outcome]) -> None:
    """Prints a coloured diff on a terminal, and anywhere else a patch that `git apply` takes."""
    screen = Screen(sys.stdout)
    for outcome in (outcome for outcome in outcomes if not outcome.is_stopped):
        for write in sorted(outcome.plan.writes, key=lambda write: write.path):
            old_path, path = outcome.from_base(write.moved_from or write.path), outcome.from_base(write.path)
            if not sys.stdout.isatty():
                sys.stdout.buffer.writelines(patch_lines(write, old_path, path))
            elif write.moved_from:
                screen.verbatim(f"move {old_path} -> {path}", "bold")
            else:
                screen.verbatim("--- /dev/null" if write.before is None else f"--- a/{path}", "bold")
                screen.verbatim(f"+++ b/{path}", "bold")
                for line in readable_lines(write):
                    screen.verbatim(line, _COLOURS.get(line[0], ""))
                screen.line()
            screen.flush()
    sys.stdout.flush()


def patch_lines(write: FileWrite, old_path: str, path: str) -> Iterator[bytes]:
    """Yields the lines that `git apply` needs to make this write at `path`, byte for byte."""
    old_name, new_name = _quoted(f"a/{old_path}"), _quoted(f"b/{path}")
    yield b"diff --git %s %s\n" % (old_name, new_name)
    if write.moved_from:
        yield b"similarity index 100%%\nrename from %s\nrename to %s\n" % (_quoted(old_path), _quoted(path))
        return
    if write.before is None:
        yield b"new file mode 100644\n"
    if _is_binary(write):
        yield from _binary_lines(write)
        return
    end = b"\t\n" if " " in path else b"\n"
    yield b"--- /dev/null\n" if write.before is None else b"--- " + old_name + end
    yield b"+++ " + new_name + end
    yield from _hunk_lines(write.before or b"", write.after)


def readable_lines(write: FileWrite) -> Iterator[str]:
    """Yields the hunks for a person to read, without headers or line endings. A binary file takes one line."""
    if write.moved_from:
        yield f"Moved from {write.moved_from}, unchanged"
        return
    if _is_binary(write):
        yield f"Binary file, {len(write.after):,} bytes"
        return
    for line in _hunk_lines(write.before or b"", write.after):
        yield line.decode(errors="backslashreplace").removesuffix("\n").removesuffix("\r")


def _is_binary(write: FileWrite) -> bool:
    return has_suffix(write.path, ".onnx") or b"\0" in write.after


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f-\xff]', lambda found: b"\\%03o" % found[0][0], raw)
    return raw if escaped == raw else b'"%s"' % escaped


def _binary_lines(write: FileWrite) -> Iterator[bytes]:
    yield b"index %s..%s\n" % (_blob_id(write.before), _blob_id(write.after))
    yield b"GIT binary patch\n"
    # The second block is the way back, for `git apply --reverse`.
    for content in (write.after, write.before or b""):
        yield b"literal %d\n" % len(content)
        packed = zlib.compress(content)
        for start in range(0, len(packed), len(_LENGTH_LETTERS)):
            chunk = packed[start : start + len(_LENGTH_LETTERS)]
            yield b"%c%s\n" % (_LENGTH_LETTERS[len(chunk) - 1], base64.b85encode(chunk, pad=True))
        yield b"\n"


def _blob_id(content: bytes | None) -> bytes:
    if content is None:
        return b"0" * 40
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest().encode()


def _hunk_lines(before: bytes, after: bytes) -> Iterator[bytes]:
    counted_to = lines_above = growth = 0
    for edits in _hunks(before, line_edits(before, after)):
        start = position = _start_of_context(before, edits[0].start)
        body: list[bytes] = []
        for edit in edits:
            body += _marked(b" ", before[position : edit.start]) + _marked(b"-", before[edit.start : edit.end])
            body += _marked(b"+", after[edit.new_start : edit.new_end])
            position = edit.end
        body += _marked(b" ", before[position : _end_of_context(before, position)])
        lines_above += before.count(b"\n", counted_to, start)
        old_size, new_size = (sum(line[0] in marks for line in body) for marks in (b" -", b" +"))
        yield b"@@ -%s +%s @@\n" % (_line_range(lines_above, old_size), _line_range(lines_above + growth, new_size))
        yield from body
        counted_to, growth = start, growth + new_size - old_size


def _hunks(before: bytes, edits: Iterator[Edit]) -> Iterator[list[Edit]]:
    """Groups the edits whose context touches."""
    group: list[Edit] = []
    for edit in edits:
        if group and _end_of_context(before, group[-1].end) < _start_of_context(before, edit.start):
            yield group
            group = []
        group.append(edit)
    if group:
        yield group


def _start_of_context(text: bytes, position: int) -> int:
    for _ in range(_CONTEXT_LINES):
        position = text.rfind(b"\n", 0, max(position - 1, 0)) + 1
    return position


def _end_of_context(text: bytes, position: int) -> int:
    for _ in range(_CONTEXT_LINES):
        position = text.find(b"\n", position) + 1 or len(text)
    return position


def _marked(mark: bytes, text: bytes) -> list[bytes]:
    lines = [mark + line for line in split_lines(text)]
    if lines and not text.endswith(b"\n"):
        lines[-1:] = [lines[-1] + b"\n", b"\\ No newline at end of file\n"]
    return lines


def _line_range(lines_above: int, size: int) -> bytes:
    return b"%d,%d" % (lines_above + 1 if size else lines_above, size)
