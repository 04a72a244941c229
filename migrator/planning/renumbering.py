"""Moves the lines that findings cite between the files on disk and the files as a plan leaves them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace

from migrator.findings import Finding
from migrator.results import FileWrite, Plan
from migrator.unity.text.line_edits import Edit, line_edits, split_lines

_CITED_LINES = re.compile(r":(\d{1,9}(?:, \d{1,9}\b)*)")
_WORD_START = re.compile(r"(?<![^\s(])")


class Renumbering:
    """Tells where a line of a file ends up after some writes, or with `backwards` where it came from."""

    def __init__(self, writes: Iterable[FileWrite], backwards: bool = False) -> None:
        self._writes, self._backwards = {write.path: write for write in writes}, backwards
        self._edits: dict[str, list[Edit]] = {}

    def line(self, path: str, line: int) -> int:
        """Returns a line's new number. One that is removed gets the number of the line above the gap."""
        if path not in self._writes:
            return line
        if path not in self._edits:
            self._edits[path] = self._edits_in_lines(self._writes[path])
        edits, index = self._edits[path], line - 1
        position = bisect_right(edits, index, key=lambda edit: edit.start)
        if not position:
            return line
        edit = edits[position - 1]
        if index >= edit.end:
            return line + edit.new_end - edit.end
        return max(1, min(line + edit.new_start - edit.start, edit.new_end))

    def finding(self, finding: Finding) -> Finding:
        line = self.line(finding.path, finding.line)
        return replace(finding, line=line, message=self._text(finding.message), help=self._text(finding.help))

    def plan(self, plan: Plan) -> Plan:
        """Returns a copy of the plan in which the findings and the agents are renumbered."""
        agents = [replace(agent, line=self.line(agent.path, agent.line)) for agent in plan.agents]
        renumbered = replace(plan, agents=agents, lines_as_planned=not self._backwards)
        renumbered.replace_findings(self.finding)
        return renumbered

    def _text(self, text: str) -> str:
        """Renumbers the places that a message cites, as in "set at Assets/Walker.prefab:40, 45"."""

        def renumbered(cited: re.Match[str]) -> str:
            endings = (text[word.start() : cited.start()] for word in _WORD_START.finditer(text, 0, cited.start()))
            path = next(filter(self._writes.__contains__, endings), None)
            if path is None:
                return cited[0]
            return ":" + ", ".join(str(self.line(path, int(line))) for line in cited[1].split(", "))

        return _CITED_LINES.sub(renumbered, text)

    def _edits_in_lines(self, write: FileWrite) -> list[Edit]:
        """Returns a write's edits with line indexes in place of offsets. A new file has none."""
        if (before := write.before) is None:
            return []
        old, new = (write.after, before) if self._backwards else (before, write.after)
        edits, in_bytes, in_lines = [], Edit(0, 0, 0, 0), Edit(0, 0, 0, 0)
        for edit in line_edits(old, new):
            unchanged = old.count(b"\n", in_bytes.end, edit.start)
            start, new_start = in_lines.end + unchanged, in_lines.new_end + unchanged
            removed, added = split_lines(old[edit.start : edit.end]), split_lines(new[edit.new_start : edit.new_end])
            in_bytes, in_lines = edit, Edit(start, start + len(removed), new_start, new_start + len(added))
            edits.append(in_lines)
        return edits
