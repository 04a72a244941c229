"""A draft holds the planned edits to one asset, and is the only code that turns them into bytes."""

from typing import Any, NamedTuple

from migrator.findings import Location, error
from migrator.unity.asset import Asset, AssetError, Document
from migrator.unity.instances import Override, PrefabInstance
from migrator.unity.spool import Piece
from migrator.unity.values import Block, Items, Reference, as_block, editable_copy
from migrator.unity.yaml_parse import REPEATED, ParseError, parse
from migrator.unity.yaml_write import Style, same, write_changed, write_new


class SharedEdit(NamedTuple):
    """These are the new script fields of components that were equal. Their text is written and proved once."""

    fields: Block
    texts: dict[Style, str]


class Draft:
    def __init__(self, asset: Asset) -> None:
        self.asset = asset
        self._edited: dict[Document, Block] = {}
        self._edited_from_script: set[Document] = set()
        self._shared: dict[Document, SharedEdit] = {}
        self._added: dict[Document, list[tuple[str, str, Block]]] = {}
        self._entries: dict[Document, list[Block]] = {}
        self._after_entry: dict[int, list[Block]] = {}
        self._dropped: set[int] = set()

    def fields_of(self, document: Document) -> Block:
        """Returns the object's fields, to change in place. Values are strings, `Block`s, `Flow`s and lists."""
        if document not in self._edited:
            self._edited[document] = editable_copy(document.fields)
        elif self._shared.pop(document, None):
            self._edited[document] = editable_copy(self._edited[document])
        return self._edited[document]

    def script_fields_of(self, document: Document) -> Block:
        """Works like `fields_of` and is quicker, for a pass that leaves the fields before `m_Script` alone."""
        if document not in self._edited:
            self._edited[document] = editable_copy(document.script_fields)
            self._edited_from_script.add(document)
        return self.fields_of(document)

    def share_edit(self, document: Document) -> SharedEdit | None:
        """Returns what was changed through `script_fields_of`, if anything, for `take_edit` on equal components."""
        if self._is_changed(document):
            self._shared[document] = SharedEdit(self._edited[document], {})
        return self._shared.get(document)

    def take_edit(self, document: Document, shared: SharedEdit) -> None:
        self._shared[document], self._edited[document] = shared, shared.fields
        self._edited_from_script.add(document)

    def add_document(
        self, after: Document, class_id: int, file_id: int, type_name: str, fields: Block, is_stripped: bool = False
    ) -> None:
        header = f"--- !u!{class_id} &{file_id}{' stripped' if is_stripped else ''}"
        self._added.setdefault(after, []).append((header, type_name, fields))

    def entry_of(self, override: Override) -> Block:
        """Returns the entry's `target`, `propertyPath`, `value` and `objectReference`, to change in place."""
        return self._entries_of(override.instance)[override.index]

    def remove_override(self, override: Override) -> None:
        self._dropped.add(id(self.entry_of(override)))

    def add_override(self, instance: PrefabInstance, source_id: int, path: str, value: str | Reference) -> None:
        """Adds an entry after the last one about that object, else at the end."""
        entries, siblings = self._entries_of(instance), instance.overrides_of(source_id)
        target = (siblings or instance.overrides)[-1].target if instance.overrides else instance.source
        entry = Block(
            target=Reference(source_id, instance.source.guid, target.type).as_value(),
            propertyPath=path,
            value=value if isinstance(value, str) else "",
            objectReference=(Reference() if isinstance(value, str) else value).as_value(),
        )
        self._after_entry.setdefault(id(entries[siblings[-1].index] if siblings else entries), []).append(entry)

    def render(self) -> list[Piece]:
        """Returns the file's new content in pieces, or no pieces if nothing changes.

        Each changed document is parsed again, and must hold just the planned values.
        """
        if not self._edited and not self._added:
            return []
        for document, entries in self._entries.items():
            self.fields_of(document)["m_Modification"]["m_Modifications"] = self._final_entries(entries)
        content, pieces, position = memoryview(self.asset.content), list[Piece](), 0
        for document in sorted({*self._edited, *self._added}, key=lambda document: document.start):
            if text := self._new_text(document):
                pieces += [content[position : document.body_start], text.encode()]
                position = document.end
        return [*pieces, content[position:]] if pieces else []

    def _is_changed(self, document: Document) -> bool:
        if document not in self._edited:
            return False
        written = document.script_fields if document in self._edited_from_script else document.fields
        return not same(written, self._edited[document])

    def _entries_of(self, instance: PrefabInstance) -> list[Block]:
        if instance.document not in self._entries:
            modification = as_block(self.fields_of(instance.document).get("m_Modification"))
            entries = modification.get("m_Modifications")
            if not isinstance(entries, list) or len(entries) != len(instance.overrides):
                raise _unproved(instance.document.location())
            self._entries[instance.document] = entries
        return self._entries[instance.document]

    def _final_entries(self, entries: list[Block]) -> Items:
        final = Items()
        for entry in entries:
            if id(entry) not in self._dropped:
                final.append(entry)
            final += self._after_entry.get(id(entry), ())
        return Items(final + self._after_entry.get(id(entries), []))

    def _new_text(self, document: Document) -> str | None:
        added, is_changed = self._added.get(document, []), document in self._shared or self._is_changed(document)
        if not is_changed and not added:
            return None
        style = self._style_of(document)
        is_terminated = document.text.endswith("\n")
        text = document.text if is_terminated else document.text + style.newline
        if is_changed:
            text = self._with_new_fields(document, text, style)
        for header, type_name, new in added:
            body = _proved(f"{type_name}:{style.newline}{write_new(new, style)}", Block({type_name: new}), document)
            text += header + style.newline + body
        return text if is_terminated else text.removesuffix(style.newline)

    def _with_new_fields(self, document: Document, text: str, style: Style) -> str:
        start = document.script_start if document in self._edited_from_script else 0
        fields, texts = self._edited[document], self._shared[document].texts if document in self._shared else {}
        if style not in texts:
            old, planned = (
                (document.script_fields, fields) if start else (document.fields, Block({document.type_name: fields}))
            )
            texts[style] = _proved(write_changed(text[start:], old, fields, style), planned, document)
        return text[:start] + texts[style]

    def _style_of(self, document: Document) -> Style:
        """A file that was merged by hand can mix line endings, so new lines follow their own document."""
        newline = "\r\n" if self.asset.content[document.body_start - 2] == ord("\r") else "\n"
        return Style(newline, self.asset.wraps_references, self.asset.quotes_brackets)


def _proved(text: str, planned: Block, document: Document) -> str:
    try:
        parsed: Any = parse(text)
    except ParseError:
        parsed = None
    if not same(parsed, planned) and _as_written(parsed) != _as_written(planned):
        raise _unproved(document.location())
    return text


def _as_written(value: Any) -> Any:
    """Keys in order and without the marks of repeats, which an edit before them changes."""
    if isinstance(value, dict):
        return tuple((key.partition(REPEATED)[0], _as_written(item)) for key, item in value.items())
    return list(map(_as_written, value)) if isinstance(value, list) else value


def _unproved(where: Location) -> AssetError:
    message = "This object is laid out in a way that could not be edited safely, so the file was left as it is."
    remedy = "Save the file once in Unity and run again. If that does not help, report it as a fault in migrate."
    return AssetError(error("unproved-edit", where, message, remedy))
