"""Reads and writes a field's name or a property path as Unity spells it in YAML."""

import re

from migrator.unity.text.asset import Asset
from migrator.unity.text.yaml_parse import ParseError, parse
from migrator.unity.text.yaml_write import Style, write_scalar

_QUOTED = rb""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
KEY = re.compile(rb"%s|[^\s:]+" % _QUOTED)
PATH = re.compile(rb"%s|\S*" % _QUOTED)


def read_name(written: bytes) -> str:
    text = written.decode(errors="replace")
    try:
        return str(parse(text)) if text.startswith(("'", '"')) else text
    except ParseError:
        return text


def spellings(name: str) -> set[bytes]:
    """Returns the ways in which a file may spell a key. Unity escapes any letter that is not ASCII."""
    return {name.encode(), write_scalar(name, Style()).encode()}


def respell(asset: Asset, span: tuple[int, int], name: str) -> bytes:
    """Returns a name in the style of the one that it replaces at this place."""
    written = asset.content[slice(*span)]
    if written.isascii() and (written.startswith(b'"') or not name.isascii()):
        return write_scalar(name, Style(quotes_brackets=asset.quotes_brackets)).encode()
    quote = written[:1] if written.startswith((b"'", b'"')) else b""
    return quote + name.encode() + quote
