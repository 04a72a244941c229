"""Reads the versions that a requirements.txt, an environment.yml, a pyproject.toml or a Pipfile allows.

All four write a name and then its versions, so one search serves for them all.
"""

import codecs
import re
from collections.abc import Collection
from typing import NamedTuple

from migrator.mlagents.trainers import Limit, version_of

_Bound = tuple[int, ...]
"""A version with four numbers. The fourth only serves to name the point just after a release."""

_NO_LOWEST, _NO_END = (0, 0, 0, 0), (10_000, 0, 0, 0)
_LONGEST_TEXT = 80
_OTHER_NAMES = {
    **dict.fromkeys(("requires-python", "python-version", "python-full-version"), "python"),
    **dict.fromkeys(("tensorflow-gpu", "tensorflow-cpu"), "tensorflow"),
    "pytorch": "torch",
}
_OTHER_SETTINGS = re.compile(r"(?ms)^\[tool\.(?!poetry\b).*?(?=^\[|\Z)")
"""A tool's table in pyproject.toml may name versions for itself, or ones that replace the trainer's own limits."""
_VERSION = r"\d{1,4}(?:\.\d{1,4}){0,2}(?!\d)"
_CLAUSE = re.compile(rf"(===?|~=|!=|[<>]=?|[=^~])? ?({_VERSION})(\.\*)?")
_ENTRY = re.compile(
    r"""(?x)
    (?: ^[\s-]*+ | ["'] ) (?: [\w-]++:: )?+ (?P<name> [a-z][\w-]*+ ) (?: \[[\w,\ -]*+\] )?+ ["']?+ \s*+
    (?: = \s*+ (?: \{ \s*+ version \s*+ = \s*+ )? ["'] )?+
    (?P<versions> [^"';]*+ ) (?P<condition> ; )?
    """
)


class Requirement(NamedTuple):
    """The versions of one package that a file allows."""

    text: str
    """The versions as they are written, such as `==2.2.1`. It is empty if the file allows any."""
    line: int
    lowest: _Bound = _NO_LOWEST
    end: _Bound = _NO_END
    """The first version above those that are allowed."""

    def allows_any_of(self, limit: Limit) -> bool:
        lowest, end = _bounds_of(limit)
        return max(self.lowest, lowest) < min(self.end, end)

    def allows_later_than(self, limit: Limit) -> bool:
        return self.end > _bounds_of(limit)[1]


def requirements_in(content: bytes, packages: Collection[str]) -> dict[str, Requirement]:
    """Returns what the file says of each of these packages, where "python" is one of them.

    Versions that hold only under a condition, such as on one platform, count as no restriction.
    """
    # PowerShell saves `pip freeze` as UTF-16.
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    text = _OTHER_SETTINGS.sub(lambda table: "\n" * table[0].count("\n"), text)
    found: dict[str, Requirement] = {}
    for number, line in enumerate(text.lower().splitlines(), 1):
        for entry in _ENTRY.finditer(line.partition("#")[0]):
            name = entry["name"].replace("_", "-")
            if (name := _OTHER_NAMES.get(name, name)) in packages:
                earlier = found[name] if name in found and found[name].text else Requirement("", number)
                found[name] = _narrowed(earlier, name, "" if entry["condition"] else entry["versions"])
    return found


def _narrowed(requirement: Requirement, name: str, versions: str) -> Requirement:
    """Returns the requirement with these clauses added, such as `>=1.6, <1.9`."""
    clauses = [requirement.text] if requirement.text else []
    for written in versions.strip("() ").split(","):
        if not (clause := _CLAUSE.match(written.strip())) or "|" in versions:
            break
        sign = clause[1] or ("=" if name == "python" else "==")
        lowest, end = _bounds("=" if clause[3] and sign == "==" else sign, version_of(clause[2]))
        requirement = requirement._replace(lowest=max(requirement.lowest, lowest), end=min(requirement.end, end))
        clauses.append(f"{clause[1] or sign}{clause[2]}{clause[3] or ''}")
    return requirement._replace(text=",".join(clauses)[:_LONGEST_TEXT])


def _bounds(sign: str, version: tuple[int, ...]) -> tuple[_Bound, _Bound]:
    """Returns the lowest version that a clause allows, and the first above that it does not."""
    exact = _padded(version)
    just_after = (*exact[:3], 1)
    match sign:
        case "==" | "===":
            return exact, just_after
        case "=":  # conda's, which allows every version that starts so
            return exact, _after_all(version)
        case "~=":
            return exact, _after_all(version[:-1] or version)
        case "~":  # Poetry's, like the next
            return exact, _after_all(version[:2])
        case "^":
            return exact, _after_all(version[: 1 if version[0] else 2])
        case ">=" | ">":
            return (exact if sign == ">=" else just_after), _NO_END
        case "<=" | "<":
            return _NO_LOWEST, (just_after if sign == "<=" else exact)
    return _NO_LOWEST, _NO_END


def _padded(version: tuple[int, ...]) -> _Bound:
    return (*version, *_NO_LOWEST)[:4]


def _after_all(start: tuple[int, ...]) -> _Bound:
    """Returns the first version that comes after all those that start with these numbers."""
    return _padded((*start[:-1], start[-1] + 1))


def _bounds_of(limit: Limit) -> tuple[_Bound, _Bound]:
    return _padded(version_of(limit.lowest or "0")), _padded(version_of(limit.below)) if limit.below else _NO_END
