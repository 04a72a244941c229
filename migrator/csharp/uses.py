"""The project's scripts as bare code, with just enough of their types to tell whose member a name is."""

import bisect
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from migrator.findings import Finding, Location, warning

_NOT_CODE = re.compile(
    r"""//[^\n]*
    | /\*.*?(?:\*/|\Z)
    | ^[ \t]*\#[ \t]*(?:region|endregion|error|warning|pragma)[^\n]*
    | (?:\$@|@\$|@)"(?:[^"]|"")*+"?
    | \$"(?:[^"\\\n{]|\\.|\{\{|\{[^{}\n]*+\}?)*+"?
    | "(?:[^"\\\n]|\\.)*+"?
    | '(?:[^'\\\n]|\\.){1,8}'""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_HOLE = re.compile(r"\{\{|\{([^{}]*+)\}")
_TYPE_OR_BRACE = re.compile(r"\b(?:class|struct|interface|enum)\s+(\w+)([^{};]{0,500})\{|[{}]")
_DECLARATION = re.compile(r"\b(\w++)(?:<[\w\s,.\[\]]{1,200}+>|\[[\s,]*+\]|\?)?\s++(?=(\w++)\s*+(?:[=;,(){]|in\b))")
_INFERRED = re.compile(r"\bvar\s+(\w+)\s*=\s*(?:new\s+(\w+)|[\w.]*<(\w+)>\s*\([^()]*\)\s*;)")
_NOT_TYPES = frozenset(("using", "return", "new", "else", "in", "out", "ref", "is", "as", "case", "await"))
_SDK_NAMESPACE = re.compile(r"\bnamespace\s+(?:Unity\.)?(?:MLAgents|Barracuda)\b")
_SDK_ACADEMY = re.compile(r"\bnamespace\s+(?:Unity\.)?MLAgents\b.*?\bclass\s+Academy\b|abstract class Academy\b", re.S)
_SDK_PACKAGE = re.compile(r"Packages/com\.unity\.(?:ml-agents|barracuda|sentis|ai\.inference)")


@dataclass(frozen=True)
class DeclaredType:
    name: str
    bases: tuple[str, ...]


@dataclass
class Script:
    """`code` has the file's lines, with comments and the text of strings blanked out."""

    path: str
    code: str

    def line_at(self, position: int) -> int:
        return bisect.bisect_left(self._line_ends, position) + 1

    def type_at(self, position: int) -> DeclaredType | None:
        """The innermost type whose body holds the position."""
        return self._scope_at(position)[1]

    def has_member(self, name: str) -> bool:
        """Whether a type of this file declares it, rather than one of their methods."""
        return any(self._is_member(position) for position in self._declared_at.get(name, ()))

    def has_local(self, name: str, position: int) -> bool:
        """Whether the method around the position has a parameter or variable of this name."""
        start = self._member_start(position)
        return any(self._member_start(declared) == start for declared in self._declared_at.get(name, ()))

    @functools.cached_property
    def types(self) -> set[DeclaredType]:
        return {declared for _, declared in self._scopes if declared}

    @functools.cached_property
    def declarations(self) -> dict[str, set[str]]:
        """The types under which each variable, field, property or method is declared anywhere in the file."""
        found: dict[str, set[str]] = {}
        for _, name, kind in self._declared:
            if kind != "var":
                found.setdefault(name, set()).add(kind)
        for match in _INFERRED.finditer(self.code):
            found.setdefault(match[1], set()).add(match[2] or match[3])
        return found

    @functools.cached_property
    def _declared(self) -> list[tuple[int, str, str]]:
        """The position, name and type of each declaration that is no override."""
        return [
            (match.start(), match[2], match[1])
            for match in _DECLARATION.finditer(self.code)
            if match[1] not in _NOT_TYPES and "override" not in self.code[max(0, match.start() - 24) : match.start()]
        ]

    @functools.cached_property
    def _declared_at(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for position, name, _ in self._declared:
            found.setdefault(name, []).append(position)
        return found

    def _is_member(self, position: int) -> bool:
        before = self.code[self._member_start(position) : position]
        return "{" not in before and before.count("(") == before.count(")")

    def _member_start(self, position: int) -> int:
        return self._scope_at(position)[0]

    def _scope_at(self, position: int) -> tuple[int, DeclaredType | None]:
        return self._scopes[bisect.bisect_right(self._scopes, position, key=lambda scope: scope[0]) - 1]

    @functools.cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.code)]

    @functools.cached_property
    def _scopes(self) -> list[tuple[int, DeclaredType | None]]:
        """The position after each brace that leads into a type's own body or out of all types, with that type."""
        scopes: list[tuple[int, DeclaredType | None]] = [(0, None)]
        opened: list[DeclaredType | None] = []
        types: list[DeclaredType | None] = [None]
        for match in _TYPE_OR_BRACE.finditer(self.code):
            if match[1]:
                bases = re.sub(r"<[^<>]*>|\w+\.", "", match[2].partition(" where ")[0]).partition(":")[2]
                opened.append(DeclaredType(match[1], tuple(re.findall(r"\w+", bases))))
                types.append(opened[-1])
            elif match[0] == "{":
                opened.append(None)
                continue
            elif opened and opened.pop():
                types.pop()
            elif opened and opened[-1] is None:
                continue
            scopes.append((match.end(), types[-1]))
        return scopes


@dataclass
class Sources:
    own: list[Script] = field(default_factory=list)
    vendored_sdks: list[str] = field(default_factory=list)
    """The Academy.cs of each copy of the SDK among the assets."""
    findings: list[Finding] = field(default_factory=list)


def read_scripts(root: Path, paths: Sequence[str]) -> Sources:
    """Tells the user's own .cs and .asmdef files from those of ML-Agents itself."""
    sources, scripts = Sources(), []
    for path in sorted(path for path in paths if not _SDK_PACKAGE.match(path)):
        try:
            text = (root / path).read_bytes().decode(errors="replace")
        except OSError as fault:
            sources.findings.append(_unreadable(path, fault.strerror or "it cannot be opened"))
            continue
        if "\0" in text or text.startswith("version https://git-lfs"):
            sources.findings.append(_unreadable(path, "it is not UTF-8" if "\0" in text else "it is a Git LFS pointer"))
        else:
            scripts.append(Script(path, _NOT_CODE.sub(_blank, text) if path.endswith(".cs") else text))
    sources.vendored_sdks = [s.path for s in scripts if s.path.endswith("/Academy.cs") and _SDK_ACADEMY.search(s.code)]
    sources.own = [s for s in scripts if not any(_is_part_of(s, academy) for academy in sources.vendored_sdks)]
    return sources


def _unreadable(path: str, cause: str) -> Finding:
    message = f"This script was not searched for changed APIs: {cause}."
    return warning("script-unreadable", Location(path), message, "Make it a readable UTF-8 file and run again.")


def _blank(match: re.Match[str]) -> str:
    """Keeps line breaks, and the code inside an interpolated string."""
    text = match[0]
    if not text.startswith(("$", "@$")):
        return " " + "\n" * text.count("\n")
    kept, position = [], 0
    for hole in _HOLE.finditer(text):
        kept += ["\n" * text.count("\n", position, hole.start()), re.sub(r'"[^"\n]*"', "", hole[1] or ""), ";"]
        position = hole.end()
    return "".join(kept) + "\n" * text.count("\n", position)


def _is_part_of(script: Script, academy: str) -> bool:
    """Users keep scripts of their own inside the SDK's folder, so the place alone does not decide."""
    runtime, path = PurePosixPath(academy).parent, PurePosixPath(script.path)
    if path.is_relative_to(runtime):
        return script.path == academy or path.suffix == ".asmdef" or bool(_SDK_NAMESPACE.search(script.code))
    sdk = runtime.parent
    return len(sdk.parts) > 1 and any(path.is_relative_to(sdk / name) for name in ("Editor", "Plugins", "Tests"))
