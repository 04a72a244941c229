"""Edits the overrides of one prefab instance."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from migrator.unity.prefabs.instances import Override, PrefabInstance
from migrator.unity.text.read_back import verification_error, verified
from migrator.unity.text.values import Block, editable_copy
from migrator.unity.text.yaml_write import Style, terminated, write_changed, write_item

_ENTRY_INDENT = 4


class _Entry(NamedTuple):
    text: str
    planned: Block
    """The values that the text must hold."""


class OverrideEdits:
    """The planned changes to one instance's overrides, each of which is known by the offset at which it starts."""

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
        """Adds an override after another one, or at the end of the list if `after` is None."""
        self._added_after[after.start if after else None].append(entry)

    def applied_to(self, text: str, style: Style) -> str:
        """Returns the text of the instance's document with the new overrides. Other edits to it are kept."""
        document = self._instance.document
        written = [terminated(override.as_written.decode(), style) for override in self._instance.overrides]
        before, found, after = text.partition("".join(written))
        entries = list(self._entries(written, style))
        if not found:
            raise verification_error(document)
        if not entries:
            before = f"{before.rstrip()} []{style.newline}"
        new_text = "".join([before, *(entry.text for entry in entries), after])
        keys = document.type_name, "m_Modification", "m_Modifications"
        return verified(new_text, [entry.planned for entry in entries], document, keys)

    def _entries(self, written: list[str], style: Style) -> Iterator[_Entry]:
        """Yields the new list of overrides."""
        for override, text in zip(self._instance.overrides, written, strict=True):
            if override.start not in self._removed:
                if edited := self._edited.get(override.start):
                    yield _Entry(write_changed(text, override.fields, edited, style), edited)
                else:
                    yield _Entry(text, override.fields)
            yield from self._added(override.start, style)
        yield from self._added(None, style)

    def _added(self, after: int | None, style: Style) -> list[_Entry]:
        return [_Entry(write_item(entry, _ENTRY_INDENT, style), entry) for entry in self._added_after.get(after, ())]
