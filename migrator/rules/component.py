"""One package component on its way through the rules."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

from migrator.context import Context
from migrator.findings import Location
from migrator.mlagents.layouts import Field, Layout, name_in
from migrator.mlagents.releases import Release
from migrator.rules.rewrite import Rewrite
from migrator.unity.asset import Document
from migrator.unity.values import Block

_LAST_EDITOR_KEYS = ("m_EditorClassIdentifier", "m_Name", "m_Script")


@dataclass(frozen=True)
class Component:
    context: Context
    rewrite: Rewrite
    document: Document
    layout: Layout
    fields: Block
    """Edited in place."""

    @property
    def release(self) -> Release:
        return self.context.target.release

    @property
    def own_fields(self) -> frozenset[str]:
        """The top-level keys of the user's subclass, which may look like ones that the package once had."""
        return self.context.identity.own_fields(self.document.script)

    def at(self, *keys: str) -> Location:
        return self.document.location(*keys)

    def changed(self, rule: str, message: str, *keys: str) -> None:
        self.rewrite.changed(rule, self.at(*keys), message)

    def insert(self, block: Block, layout: Layout, new: Field, value: Any) -> None:
        """Adds a field where Unity writes it: after the nearest earlier field that the block has."""
        earlier = (known.key_in(block) for known in reversed(layout.fields[: layout.fields.index(new)]))
        candidates = (key for key in chain(earlier, _LAST_EDITOR_KEYS) if key in block)
        previous = next((key for key in candidates if key not in self.own_fields), None)
        block.insert_after(previous, name_in(new, self.release), value)
