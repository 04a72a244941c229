"""Writes settings as YAML, each with the comments that it had in the file that it comes from."""

from collections.abc import Collection

from migrator.training.trainer_yaml import Section, Setting, TrainerYaml, plain, spelled

_UNREAD_HEADING = "# Kept for reference; the trainer does not read this:"


class Writer:
    """Writes one part of a document at a time, and remembers which of the document's lines it has carried over."""

    def __init__(self, document: TrainerYaml, indent: int) -> None:
        self._document, self._indent = document, " " * indent
        self._comments = dict(document.comments)
        self._part: Collection[int] = ()
        self.carried = set(document.merge_lines)

    def header(self) -> list[str]:
        """Returns the lines above the first key as they are."""
        lines = self._document.lines[: _first_content_line(self._document) - 1]
        self.carried.update(range(1, len(lines) + 1))
        self._comments = {line: comment for line, comment in self._comments.items() if line > len(lines)}
        return lines

    def pass_over(self, *settings: Setting) -> None:
        """Counts these keys as carried over, although they are not written. Their comments are still kept."""
        self.carried.update(setting.line for setting in settings)

    def write(self, setting: Setting | None, part: Collection[int]) -> list[str]:
        """Returns the lines of a setting, then as comments whatever else stands on those lines of the document.

        Comments are only taken from that part, so a value that was copied from another section brings none along.
        """
        self._part = part
        lines = self._setting_lines(setting) if setting else []
        remaining = self._remaining_as_comments()
        return lines + (self.indented(remaining) if setting else remaining)

    def indented(self, lines: list[str]) -> list[str]:
        return [self._indent + line if line else line for line in lines]

    def _setting_lines(self, setting: Setting) -> list[str]:
        above, beside = self._take_comments(setting.line)
        key, value = spelled(setting.key), setting.value
        if isinstance(value, Section) and value:
            return [*above, f"{key}:{beside}", *self.indented(self._block_lines(value))]
        if isinstance(value, list) and any(item.block for item in value):
            items = [self._block_lines(item.block) for item in value]
            listed = [f"{'  ' if place else '- '}{line}" for item in items for place, line in enumerate(item)]
            return [*above, f"{key}:{beside}", *self.indented(listed)]
        if setting.line in self._part:
            self.carried.update(range(setting.line, self._document.line_at(setting.end) + 1))
        return [*above, f"{key}: {setting.spelling or spelled(plain(value))}{beside}"]

    def _block_lines(self, block: Section) -> list[str]:
        return [line for setting in block.values() for line in self._setting_lines(setting)]

    def _take_comments(self, line: int) -> tuple[list[str], str]:
        """Returns the comments above a line and the one at its end. Each is given out only once."""
        if line not in self._part:
            return [], ""
        self.carried.add(line)
        first = line
        while first - 1 in self._part and _holds_no_key(self._document.lines[first - 2]):
            first -= 1
        above = [self._comments.pop(number) for number in range(first, line) if number in self._comments]
        return above, f"  {self._comments.pop(line)}" if line in self._comments else ""

    def _remaining_as_comments(self) -> list[str]:
        texts = {number: self._document.lines[number - 1].rstrip() for number in sorted(self._part)}
        unread = {
            number
            for number, text in texts.items()
            if number not in self.carried and not _holds_no_key(text) and text.strip(" {}[],.-")
        }
        margin = min((len(texts[number]) - len(texts[number].lstrip()) for number in unread), default=0)
        lines, first_unread = [], min(unread, default=0)
        for number, text in texts.items():
            comment = self._comments.pop(number, None)
            if number in unread:
                if number == first_unread:
                    lines.append(_UNREAD_HEADING)
                lines.append(f"# {text[margin:]}")
            elif comment:
                lines.append(comment)
        return lines


def parts_of(document: TrainerYaml) -> dict[str, range]:
    """Returns the lines of each top-level key. A part starts with the unindented comments above its key."""
    settings = sorted(document.top.values(), key=lambda setting: setting.start)
    starts = []
    for setting in settings[1:]:
        first = setting.line
        while first > 1 and document.lines[first - 2][:1] in ("", "#"):
            first -= 1
        starts.append(first)
    bounds = zip([_first_content_line(document), *starts], [*starts, len(document.lines) + 1], strict=True)
    return {setting.key: range(*lines) for setting, lines in zip(settings, bounds, strict=True)}


def _first_content_line(document: TrainerYaml) -> int:
    def is_header(text: str) -> bool:
        return _holds_no_key(text) or text.startswith("%") or text.partition("#")[0].rstrip() == "---"

    return next(number for number, text in enumerate(document.lines, 1) if not is_header(text))


def _holds_no_key(text: str) -> bool:
    return text.lstrip()[:1] in ("", "#")
