"""Edits the overrides of one prefab instance. It may have thousands, so plain ones that stay are not parsed."""

from collections import defaultdict

from migrator.unity.instances import Override, PrefabInstance
from migrator.unity.read_back import proved, unproved
from migrator.unity.values import Block, editable_copy
from migrator.unity.yaml_parse import ParseError, parse
from migrator.unity.yaml_write import Style, terminated, write_changed, write_item

_ENTRY_INDENT = 4


class OverrideEdits:
    def __init__(self, instance: PrefabInstance) -> None:
        self._instance = instance
        self._edited: dict[Override, Block] = {}
        self._removed: set[Override] = set()
        self._added_after = defaultdict[Override | None, list[Block]](list)

    def entry_of(self, override: Override) -> Block:
        if override not in self._edited:
            self._edited[override] = editable_copy(override.fields)
        return self._edited[override]

    def remove(self, override: Override) -> None:
        self._removed.add(override)

    def add(self, entry: Block, after: Override | None) -> None:
        """Without `after`, the entry goes to the end of the list."""
        self._added_after[after].append(entry)

    def applied_to(self, text: str, style: Style) -> str:
        """`text` is the instance's document, in which anything but the overrides may have been changed already."""
        old = {override: terminated(override.as_written.decode(), style) for override in self._instance.overrides}
        new = "".join(self._kept(override, old[override], style) + self._added(override, style) for override in old)
        new += self._added(None, style)
        before, found, after = text.partition("".join(old.values()))
        if not (all(override.plain for override in old) and _is_valid(before + after)):
            self._instance.document.require_valid()
        if not (found and new and before.rstrip().endswith("m_Modifications:")):
            raise unproved(self._instance.document)
        return before + new + after

    def _kept(self, override: Override, text: str, style: Style) -> str:
        if override in self._removed:
            return ""
        if (entry := self._edited.get(override)) is None:
            return text
        return proved(write_changed(text, override.fields, entry, style), [entry], self._instance.document)

    def _added(self, after: Override | None, style: Style) -> str:
        if not (entries := self._added_after.get(after)):
            return ""
        text = "".join(write_item(entry, _ENTRY_INDENT, style) for entry in entries)
        return proved(text, entries, self._instance.document)


def _is_valid(text: str) -> bool:
    try:
        parse(text)
    except ParseError:
        return False
    return True
