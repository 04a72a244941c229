"""Writes rules-and-findings.md from the files that `migrate --explain` reads: python docs/make_rules_page.py"""

import re
import textwrap
from pathlib import Path

from migrator.explain import Explanation, explanations, finding_codes, rule_names

PAGE = Path(__file__).with_name("rules-and-findings.md")

INTRODUCTION = """\
<!-- Written by docs/make_rules_page.py from migrator/explain/*.toml. Edit those, then run the script. -->

# Rules and findings

A **rule** changes files; `--skip RULE` leaves one out. A **finding** reports on a file, with its line, the cause and
the next step. An error fails the run; a warning or a note does not. One code can have either severity, since a fault in
a model matters less to an agent that never runs it. [migrate.toml](settings.md) can ignore findings by code and path.

`migrate --explain CODE` prints any entry of this page."""


def page() -> str:
    parts = [INTRODUCTION]
    for title, codes in (("Rules", rule_names()), ("Findings", finding_codes())):
        parts += [f"## {title}", " · ".join(f"[{code}](#{code})" for code in codes)]
        parts += [_section(explanations()[code]) for code in codes]
    return "\n\n".join(parts) + "\n"


def _section(entry: Explanation) -> str:
    paragraphs = [f"**{entry.summary}**", *entry.paragraphs]
    filled = (textwrap.fill(_escaped(text), 120, break_on_hyphens=False, break_long_words=False) for text in paragraphs)
    return "\n\n".join([f"### {entry.code}", *filled])


def _escaped(text: str) -> str:
    """Keeps `<` outside code spans from being read as HTML."""
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", text)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
