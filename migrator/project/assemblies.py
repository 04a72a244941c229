"""Reads the references of an assembly definition, with their places in its text."""

import re
from typing import NamedTuple

REFERENCES = re.compile(rb'"references"\s*:\s*\[([^\]]*)\]')


class AssemblyReference(NamedTuple):
    name: str
    """This is an assembly's name, or `GUID:` and the GUID of its definition."""
    start: int
    end: int
    """These offsets take in the quotes."""


def references_in_assembly(source: bytes) -> list[AssemblyReference]:
    listed = REFERENCES.search(source)
    quoted = re.compile(rb'"([^"]*)"').finditer(source, *listed.span(1)) if listed else ()
    return [AssemblyReference(found[1].decode(errors="replace"), *found.span()) for found in quoted]
