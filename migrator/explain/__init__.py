"""Says what each rule and finding means. The words are in this folder's TOML files, one for each area."""

import difflib
import functools
import shutil
import textwrap
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from migrator.findings import Finding, MigrateError

_MOST_CHOICES = 20

Tag = Literal[
    "always-shown",  # the text reports print it whole, however many there are
    "cannot-be-ignored",  # neither migrate.toml nor the baseline may hide it
    "cites-old-value",  # the value has no successor, so an upgrade keeps the finding in its record
    "does-not-compile",  # a line of a script, which a person has to change
    "fails-strict",  # something could not be checked, which --strict makes an error
    "keeps-old-values",  # the file still holds values that a save under the new package would drop
    "leaves-agent-unverified",
    "model-does-not-fit",
    "model-not-read",
    "model-set-by-script",
    "of-one-backend",  # the model may still run on the other backends
    "of-one-commit",  # it is about a staged change, which no baseline can list
    "only-in-training",  # it does not concern an agent that is Heuristic Only or Inference Only
    "prevents-trial-run",
    "release-cannot-load",  # the release cannot use the model, whether or not an agent depends on it
    "tensorflow-plugin",
    "unity-can-read-it",  # the file is no fault in itself, and is reported only if it could concern an agent
]
"""The name of a group of finding codes that migrate treats alike."""


class Explanation(NamedTuple):
    code: str
    summary: str
    text: str
    kind: str = "finding"
    tags: Sequence[Tag] = ()
    with_mlagents: str = ""
    """What holds only for ML-Agents, in the explanation of a code that any Unity project can get."""

    @property
    def paragraphs(self) -> list[str]:
        return f"{self.text.strip()}\n\n{self.with_mlagents}".strip().split("\n\n")


@functools.cache
def explanations() -> dict[str, Explanation]:
    """Returns every rule and finding by its code, in alphabetical order."""
    entries = {}
    for file in Path(__file__).parent.glob("*.toml"):
        entries.update(tomllib.loads(file.read_text(encoding="utf-8")))
    return {code: Explanation(code, **entries[code]) for code in sorted(entries)}


def has_tag(finding: Finding | str, tag: Tag) -> bool:
    """Tells whether a finding, or a finding's code, has this tag in its explanation."""
    entry = explanations().get(finding if isinstance(finding, str) else finding.code)
    return entry is not None and tag in entry.tags


def rule_names() -> list[str]:
    return [code for code, entry in explanations().items() if entry.kind == "rule"]


def finding_codes() -> list[str]:
    return [code for code, entry in explanations().items() if entry.kind != "rule"]


def explain(code: str) -> str:
    """Returns the text that `migrate --explain CODE` prints."""
    entry = explanations().get(code)
    if entry is None:
        raise MigrateError(f"There is no rule or finding named {code!r}. {suggest(code, explanations())}")
    width = max(20, min(shutil.get_terminal_size().columns, 100))
    paragraphs = [f"{code} ({entry.kind}): {entry.summary}", *entry.paragraphs]
    return "\n\n".join(textwrap.fill(paragraph, width, break_on_hyphens=False) for paragraph in paragraphs)


def list_codes() -> str:
    """Returns the text that `migrate --explain` prints without a code."""
    width = max(map(len, explanations()))
    lines = []
    for title, codes in (("Rules, which change files:", rule_names()), ("Findings:", finding_codes())):
        lines += [
            title,
            *(f"  {code:<{width}}  {explanations()[code].summary.removesuffix('.')}" for code in codes),
            "",
        ]
    return "\n".join([*lines, "For more about one of them, run: migrate --explain CODE"])


def suggest(word: str, known: Iterable[str]) -> str:
    """Returns a sentence that names what a mistyped word may have meant, or else the choices."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    if len(choices) > _MOST_CHOICES:
        return f"The nearest are: {', '.join(difflib.get_close_matches(word.lower(), choices, n=5, cutoff=0))}."
    return f"Choose from: {', '.join(choices)}."
