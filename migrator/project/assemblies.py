"""Reads the references of an assembly definition (`.asmdef`), with their offsets in the file."""

import re
from typing import NamedTuple

REFERENCES = re.compile(rb'"references"\s*:\s*\[([^\]]*)\]')


class AssemblyReference(NamedTuple):
    name: str
    """An assembly's name, or `GUID:` and the GUID of its definition."""
    start: int
    end: int
    """The range from `start` to `end` includes the quotes."""


def references_in_assembly(source: bytes) -> list[AssemblyReference]:
    listed = REFERENCES.search(source)
    if not listed:
        return []
    quoted = re.compile(rb'"([^"]*)"').finditer(source, *listed.span(1))
    return [AssemblyReference(found[1].decode(errors="replace"), *found.span()) for found in quoted]
