"""Edits the overrides of one prefab instance. It may have thousands, so plain ones that stay are not parsed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from migrator.unity.instances import Override, PrefabInstance
from migrator.unity.read_back import proved, unproved
from migrator.unity.values import Block, editable_copy
from migrator.unity.yaml_write import Style, terminated, write_changed, write_item

_ENTRY_INDENT = 4


class _Entry(NamedTuple):
    text: str
    planned: Block | None
    """The values that the text must hold. It is None for an override that is plain and stays as it is."""


class OverrideEdits:
    """Each override is known by the offset at which it starts."""

    def __init__(self, instance: PrefabInstance) -> None:
        self._instance = instance
        self._edited: dict[int, Block] = {}
        self._removed: set[int] = set()
        self._added_after = defaultdict[int | None, list[Block]](list)

    def entry_of(self, override: Override) -> Block:
        if override.start not in self._edited:
            self._edited[override.start] = editable_copy(override.fields)
        return self._edited[override.start]

    def remove(self, override: Override) -> None:
        self.entry_of(override)  # An override that cannot be read is not removed either.
        self._removed.add(override.start)

    def add(self, entry: Block, after: Override | None) -> None:
        """Without `after`, the entry goes to the end of the list."""
        self._added_after[after.start if after else None].append(entry)

    def applied_to(self, text: str, style: Style) -> str:
        """`text` is the instance's document, in which anything but the overrides may have been changed already."""
        document = self._instance.document
        written = [terminated(override.as_written.decode(), style) for override in self._instance.overrides]
        before, found, after = text.partition("".join(written))
        entries = list(self._entries(written, style))
        if not found:
            raise unproved(document)
        if not entries:
            before = f"{before.rstrip()} []{style.newline}"
        # Plain entries are valid wherever the others are, so the proof reads the document without them.
        unusual = [entry for entry in entries if entry.planned]
        abridged = "".join([before, *(entry.text for entry in unusual), after])
        keys = document.type_name, "m_Modification", "m_Modifications"
        proved(abridged, [entry.planned for entry in unusual], document, keys)
        return "".join([before, *(entry.text for entry in entries), after])

    def _entries(self, written: list[str], style: Style) -> Iterator[_Entry]:
        """Yields the new list. Its first old entry always gets proved, since that shows where the list stands."""
        is_first = True
        for override, text in zip(self._instance.overrides, written, strict=True):
            if override.start not in self._removed:
                if edited := self._edited.get(override.start):
                    yield _Entry(write_changed(text, override.fields, edited, style), edited)
                else:
                    yield _Entry(text, override.fields if is_first or not override.plain else None)
                is_first = False
            yield from self._added(override.start, style)
        yield from self._added(None, style)

    def _added(self, after: int | None, style: Style) -> list[_Entry]:
        return [_Entry(write_item(entry, _ENTRY_INDENT, style), entry) for entry in self._added_after.get(after, ())]
