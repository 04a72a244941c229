"""Collects the planned edits to one asset, and turns them into its new content. Nothing else does that."""

from migrator.unity.prefabs.instances import Override, PrefabInstance
from migrator.unity.text.asset import Asset, Document
from migrator.unity.text.override_edits import OverrideEdits
from migrator.unity.text.read_back import verification_error, verified
from migrator.unity.text.values import Block, Reference, as_block, editable_copy
from migrator.unity.text.yaml_write import Style, same, terminated, write_changed, write_new


class Draft:
    """The planned edits to one asset's objects and overrides."""

    def __init__(self, asset: Asset) -> None:
        self.asset = asset
        self._edited: dict[Document, Block] = {}
        self._edited_from_script: set[Document] = set()
        self._added: dict[Document, list[tuple[str, str, Block]]] = {}
        self._overrides: dict[Document, OverrideEdits] = {}

    def fields_of(self, document: Document) -> Block:
        """Returns the object's fields, to change in place. Values are strings, `Block`s, `Flow`s and lists."""
        if document not in self._edited:
            self._edited[document] = editable_copy(document.fields)
        return self._edited[document]

    def script_fields_of(self, document: Document) -> Block:
        """Works like `fields_of` and is quicker, for a pass that leaves the fields before `m_Script` alone."""
        if document not in self._edited:
            self._edited[document] = editable_copy(document.script_fields)
            self._edited_from_script.add(document)
        return self.fields_of(document)

    def add_document(
        self, after: Document, class_id: int, file_id: int, type_name: str, fields: Block, is_stripped: bool = False
    ) -> None:
        header = f"--- !u!{class_id} &{file_id}{' stripped' if is_stripped else ''}"
        self._added.setdefault(after, []).append((header, type_name, fields))

    def entry_of(self, override: Override) -> Block:
        """Returns the entry's `target`, `propertyPath`, `value` and `objectReference`, to change in place."""
        return self._overrides_of(override.instance).entry_of(override)

    def remove_override(self, override: Override) -> None:
        self._overrides_of(override.instance).remove(override)

    def add_override(self, instance: PrefabInstance, source_id: int, path: str, value: str | Reference) -> None:
        """Adds an override after the last one of that object, or else at the end of the list."""
        siblings = instance.overrides_of(source_id)
        target = (siblings or instance.overrides)[-1].target if instance.overrides else instance.source
        entry = Block(
            target=Reference(source_id, instance.source.guid, target.type).as_value(),
            propertyPath=path,
            value=value if isinstance(value, str) else "",
            objectReference=(Reference() if isinstance(value, str) else value).as_value(),
        )
        if instance.overrides:
            self._overrides_of(instance).add(entry, after=siblings[-1] if siblings else None)
            return
        entries = as_block(self.fields_of(instance.document).get("m_Modification")).get("m_Modifications")
        if not isinstance(entries, list):
            raise verification_error(instance.document)
        entries.append(entry)

    def render(self) -> bytes | None:
        """Returns the file's new content, or None if nothing changes.

        All new text is parsed again. Raises `AssetError` unless it holds exactly the planned values.
        """
        content, pieces, position = memoryview(self.asset.content), list[bytes | memoryview](), 0
        for document in sorted({*self._edited, *self._overrides, *self._added}, key=lambda document: document.start):
            if text := self._new_text(document):
                pieces += [content[position : document.body_start], text.encode()]
                position = document.end
        return b"".join([*pieces, content[position:]]) if pieces else None

    def _is_changed(self, document: Document) -> bool:
        if document not in self._edited:
            return False
        written = document.script_fields if document in self._edited_from_script else document.fields
        return not same(written, self._edited[document])

    def _overrides_of(self, instance: PrefabInstance) -> OverrideEdits:
        if instance.document not in self._overrides:
            self._overrides[instance.document] = OverrideEdits(instance)
        return self._overrides[instance.document]

    def _new_text(self, document: Document) -> str | None:
        added, is_changed = self._added.get(document, []), self._is_changed(document)
        if not (is_changed or added or document in self._overrides):
            return None
        style = self._style_of(document)
        text = old_text = terminated(document.text, style)
        if is_changed:
            text = self._with_new_fields(document, text, style)
        if document in self._overrides:
            text = self._overrides[document].applied_to(text, style)
        for header, type_name, new in added:
            body = verified(f"{type_name}:{style.newline}{write_new(new, style)}", Block({type_name: new}), document)
            text += header + style.newline + body
        if text == old_text:
            return None
        return text if document.text.endswith("\n") else text.removesuffix(style.newline)

    def _with_new_fields(self, document: Document, text: str, style: Style) -> str:
        start = document.script_start if document in self._edited_from_script else 0
        fields = self._edited[document]
        old = document.script_fields if start else document.fields
        planned = fields if start else Block({document.type_name: fields})
        return text[:start] + verified(write_changed(text[start:], old, fields, style), planned, document)

    def _style_of(self, document: Document) -> Style:
        """Returns the style for new lines. They end like their own document's, as a merged file can mix endings."""
        newline = "\r\n" if self.asset.content[document.body_start - 2] == ord("\r") else "\n"
        return Style(newline, self.asset.wraps_references, self.asset.quotes_brackets)
