"""Searches the team's scripts for what Unity 6, or a later editor, does not compile."""

import functools
import re
from collections.abc import Iterator

from migrator.csharp.classes import Scripts
from migrator.csharp.syntax import words_in
from migrator.csharp.uses import Uses
from migrator.mlagents.editor_api import RemovedName, gone_namespaces, removed_names
from migrator.mlagents.editors import Editor
from migrator.project.compiler_options import CompilerOptions
from migrator.project.sdk_copy import own_scripts
from migrator.project.unity_6.awake import HIDES_MEMBER, hiding_awakes
from migrator.project.unity_6.names import UnityNames
from migrator.project.unity_6.problem import Problem
from migrator.project.unity_6.text_mesh import narrow_uvs
from migrator.project.unreadable_scripts import is_text
from migrator.unity.files.planned_files import PlannedFiles

OBSOLETE = 618
"""The number of the compiler's warning for an obsolete name."""

_SIGNS = {
    "<uvs>": re.compile(rb"\.\s*uvs0\b"),
    "<awake>": re.compile(rb"Awake\s*\("),
    "<random>": re.compile(rb"new\s+(?:[\w:]+\.)?Random\b"),
    "<find>": re.compile(rb"FindObjects?OfType\b"),
    "<id>": re.compile(rb"GetInstanceID\b"),
    "<attribute>": re.compile(rb"SerializeField\b[^;={]{0,300}+(?:\{|=>)"),
}
"""A text that a script must have for each search to be worth its parsing."""
_NAMESPACE = "<namespace>"
_SILENCED = re.compile(rb"#\s*pragma\s+warning\s+disable\b(?:[ \t]*\r?$|.*\b(?:CS)?0?%d\b)" % OBSOLETE, re.MULTILINE)


class Unity6Search:
    def __init__(self, files: PlannedFiles) -> None:
        self._files, self.options = files, CompilerOptions(files)
        self.paths = own_scripts(files, files.with_suffix(".cs"))
        """The team's scripts."""
        self._uses = Uses(Scripts(files, paths=self.paths))

    def problems(self, path: str, editor: str) -> Iterator[Problem]:
        """Yields what this editor would not compile in a script, whichever `#if` it stands under.

        Obsolete names are among them only where their warning is an error.
        """
        signs = set(self._files.fact(path, _signs_in).split())
        if not signs or not is_text(self._files, path):
            return
        script = self._uses.scripts.script(path)
        is_strict = self.options.where_warning_is_error(path, OBSOLETE) and not _SILENCED.search(script.source)

        def counts(since: str) -> bool:
            return Editor(editor).since(since) if since else bool(is_strict)

        names = UnityNames(self._uses, self.options, script)
        words = [
            word for word in signs - {*_SIGNS, _NAMESPACE} if any(counts(one.since) for one in removed_names()[word])
        ]
        yield from (problem for problem in names.removed(words) if counts(problem.since))
        if _NAMESPACE in signs:
            yield from names.gone_namespaces()
        if "<random>" in signs:
            yield from names.new_randoms()
        if "<uvs>" in signs:
            yield from narrow_uvs(self._uses, script)
        if "<awake>" in signs and self.options.where_warning_is_error(path, HIDES_MEMBER):
            yield from hiding_awakes(self._uses, script)
        if "<find>" in signs and is_strict:
            yield from names.obsolete_searches()
        if "<attribute>" in signs and counts("6000.3"):
            yield from names.misplaced_attributes()
        if "<id>" in signs and counts("6000.5"):
            yield from names.instance_ids()


def _signs_in(source: bytes) -> str:
    """Returns the removed names that a script may use, and the other searches that may find something in it."""
    words = words_in(source)
    signs = [
        word for word in words & removed_names().keys() if any(_may_use(one, words) for one in removed_names()[word])
    ]
    signs += (sign for sign, pattern in _SIGNS.items() if pattern.search(source))
    if any(words.issuperset(parts) for parts in _namespace_words()):
        signs.append(_NAMESPACE)
    return " ".join(sorted(signs))


def _may_use(removed: RemovedName, words: set[str]) -> bool:
    """Tells whether a script with these words may use the name. One of a single word is too common without its type."""
    if not removed.owner:
        return words.issuperset(removed.namespace.split("."))
    return (
        removed.owner in words
        or (removed.owner == "GameObject" and "gameObject" in words)
        or not removed.name[1:].islower()
    )


@functools.cache
def _namespace_words() -> list[list[str]]:
    return [namespace.split(".") for namespace in gone_namespaces()]
