"""Finds where the team's scripts use ML-Agents' API. A name counts by what it refers to, not by its spelling alone."""

import functools
import re
from collections.abc import Collection, Iterator, Sequence

from migrator.csharp.classes import Scripts
from migrator.csharp.expressions import (
    accepts,
    access_of,
    arguments_of,
    call_of,
    is_declared_here,
    is_extension_method,
    is_own_member,
    parameters_of,
    receiver_of,
)
from migrator.csharp.syntax import Node, Script, as_text, words_in
from migrator.csharp.uses import Type, Uses
from migrator.mlagents.api import MEMBER_TYPES, ApiChange, api_changes, type_namespaces
from migrator.project.compiler_options import CompilerOptions
from migrator.unity.files.planned_files import PlannedFiles

ENGINE_WORDS = frozenset(("Barracuda", "Sentis", "InferenceEngine"))
SDK_WORDS = ENGINE_WORDS | {"MLAgents"}

_NAMESPACE = re.compile(r"(?:global::)?(?:Unity\.)?(?:MLAgents|Barracuda|Sentis|InferenceEngine)(?:\.\w+)*")
_LOOK_BACK = 120
_CALLBACKS = {"CollectObservations", "CollectDiscreteActionMasks", "WriteDiscreteActionMask"}


class ApiUses(Uses):
    """Finds uses of ML-Agents' API in the team's scripts.

    `paths` are those scripts. A copy of the SDK is not among them, so its types count as the package's.
    """

    def __init__(self, files: PlannedFiles, paths: Sequence[str], former_academies: Collection[str] = ()) -> None:
        """`former_academies` are the classes that derived from Academy before an upgrade, as old scripts expect."""
        super().__init__(Scripts(files, _api_types(), paths), MEMBER_TYPES)
        self._files, self._former_academies = files, former_academies
        self.options = CompilerOptions(files)
        self._helpers: dict[frozenset[str], set[str]] = {}

    def ancestry(self, heir: Type | None) -> list[Type]:
        found = super().ancestry(heir)
        was_academy = heir and heir.declared and heir.declared.full_name in self._former_academies
        return [*found, Type("Academy")] if was_academy else found

    def takes_new_parameter(self, method: Node, type_names: Collection[str]) -> bool:
        """Tells whether the method's first parameter has one of these types, as after an upgrade."""
        return any(parameter.part("type").name in type_names for parameter in parameters_of(method)[:1])

    def lacking_new_parameter(self, script: Script, type_names: Collection[str]) -> Iterator[Node]:
        """Yields each call or override of a helper method that lacks the first parameter which an upgrade added."""
        helpers = self._helpers_taking(frozenset(type_names))
        for name in script.identifiers(*helpers):
            call, is_override = call_of(name), is_declared_here(name) and "override" in name.parent.modifiers
            if not (call or is_override):
                continue
            count = len(arguments_of(call) if call else parameters_of(name.parent))
            others = [method for method in self.members(self.owner_of(name), name.name) if method != name.parent]
            wanting = (method for method in others if self.takes_new_parameter(method, type_names))
            if not any(accepts(method, count) for method in others) and any(accepts(one, count + 1) for one in wanting):
                yield call or name.parent

    def _helpers_taking(self, type_names: frozenset[str]) -> set[str]:
        """Returns the names of the team's methods whose first parameter has one of these types."""
        if type_names not in self._helpers:
            paths = (path for path in self.scripts.paths if not self.words(path).isdisjoint(type_names))
            sources = (self.scripts.script(path).source for path in paths)
            pattern = re.compile(
                rb"(?<![\w\x80-\xff])([\w\x80-\xff]++)\s*\(\s*(?:%s)\s" % "|".join(type_names).encode()
            )
            self._helpers[type_names] = {
                as_text(name) for source in sources for name in pattern.findall(source)
            } - _CALLBACKS
        return self._helpers[type_names]

    def words(self, path: str) -> set[str]:
        """Returns those of a script's words that could be part of the API. The result is cached between runs."""
        return set(self._files.fact(path, _api_words).split())

    def may_use_api(self, path: str) -> bool:
        return not self.words(path).isdisjoint(_distinctive_words())

    def of(self, change: ApiChange, script: Script, words: set[str]) -> Iterator[Node]:
        """Yields each use of the change's names in the script. `words` is what `words()` returns for that script."""
        if change.words.isdisjoint(words):
            return
        if change.is_of_engine and words.isdisjoint(ENGINE_WORDS):
            return  # Other libraries have a Model, a Worker or a Tensor too.
        if change.is_common and (words.isdisjoint(_distinctive_words()) or not self._may_use_types(change.of, words)):
            return
        if change.of or change.inside or not words.isdisjoint(SDK_WORDS):
            yield from (name for name in script.identifiers(*change.words & words) if self._is_use(change, name))

    def possible_uses(self, change: ApiChange, script: Script) -> Iterator[Node]:
        """Yields each of the change's members that the script takes from an object whose type cannot be told."""
        words, owners = self.words(script.path), (*change.of, *change.inside)
        if not (change.is_common or change.words.isdisjoint(words) or self._all_words.isdisjoint(owners)):
            for name in script.identifiers(*change.words & words):
                if receiver_of(access_of(name)) and not self.owner_of(name) and _has_its_form(change, name):
                    yield name

    def _may_use_types(self, types: Sequence[str], words: set[str]) -> bool:
        """Tells whether a script with these words may use an object of one of these types.

        It can get the object from another script without naming its type, so a rare type counts if any script names it.
        """
        rare = (name for name in types if name not in ("Agent", "Academy"))
        return not words.isdisjoint(types) or any(name in self._all_words for name in rare)

    @functools.cached_property
    def _all_words(self) -> set[str]:
        return {word for path in self.scripts.paths for word in self.words(path)}

    def is_sdk_type(self, name: Node) -> bool:
        """Tells whether the identifier names a type that the project does not declare."""
        if receiver := receiver_of(access_of(name)):
            full_name = f"{receiver.text}.{name.name}"
            return bool(_NAMESPACE.fullmatch(receiver.text)) and not self.scripts.declares_in(full_name)
        is_label = name.parent.kind in ("argument", "attribute_argument") and name.parent.field("name") == name
        is_member = name.parent.kind == "assignment_expression" and name.parent.field("left") == name
        if is_label or is_member or is_declared_here(name) or self.type_named(name).declared:
            return False
        return _is_in_type_position(name) or not self.declarations(name)

    def classes_lacking(self, script: Script, interface: str, method: str) -> Iterator[Node]:
        """Yields the script's classes that list the interface among their bases, but lack the method."""
        for name in script.identifiers(interface):
            listed, owner = access_of(name).parent, self.class_around(name)
            if listed.kind == "base_list" and listed.parent.kind != "interface_declaration" and self.is_sdk_type(name):
                foreign = (base.name for base in self.ancestry(owner) if not base.declared)
                may_inherit = any(base.endswith("Sensor") and base != interface for base in foreign)
                may_inherit = may_inherit or self.is_a(owner, ["Agent"])
                if not may_inherit and not self.members(owner, method):
                    yield listed.parent

    def _is_use(self, change: ApiChange, name: Node) -> bool:
        if not _has_its_form(change, name):
            return False
        if change.inside and not is_own_member(name):
            return self.is_member_of(name, change.inside)
        if change.inside:
            is_new = is_declared_here(name) and "override" not in name.parent.modifiers
            return not is_new and self.is_a(self.class_around(name), change.inside)
        if change.is_of_engine:
            return self.is_member_of(name, change.of) and not self._has_extension_method(name.name)
        return self.is_member_of(name, change.of) if change.of else self.is_sdk_type(name)

    def _has_extension_method(self, name: str) -> bool:
        """Tells whether the team declares one of that name, as is usual to make up for a helper of Barracuda."""
        methods = (other.parent for other in self.scripts.identifiers(name) if is_declared_here(other))
        return any(map(is_extension_method, methods))


def _has_its_form(change: ApiChange, name: Node) -> bool:
    """Tells whether the text around a name is as the change asks for."""
    source = name.script.source
    if change.followed_by and not re.compile(change.followed_by.encode()).match(source, name.end):
        return False
    before = source[max(0, name.start - _LOOK_BACK) : name.start]
    return not change.preceded_by or re.search(rf"(?:{change.preceded_by})\Z".encode(), before) is not None


def may_use_api(source: bytes) -> bool:
    """Tells whether a script contains a word that is typical of ML-Agents' API."""
    return not words_in(source).isdisjoint(_distinctive_words())


def dotted_names(script: Script) -> Iterator[Node]:
    """Yields each qualified name that starts with a namespace of ML-Agents or of an inference engine."""
    for word in script.identifiers(*SDK_WORDS):
        whole = word
        while whole.parent.kind in ("qualified_name", "member_access_expression", "alias_qualified_name"):
            whole = whole.parent
        is_declared = whole.parent.kind.endswith("namespace_declaration") or is_declared_here(word)
        is_alone = whole == word and whole.parent.kind != "using_directive"
        if _NAMESPACE.match(whole.text) and not is_declared and not is_alone:
            around = word.enclosing("namespace_declaration")
            name = around.field("name") if around else None
            if whole.text.startswith(("Unity.", "global::")) or not (name and name.text.split(".")[0] == "Unity"):
                yield whole


def _is_in_type_position(name: Node) -> bool:
    """Tells whether the name stands where C# expects a type, like the first in `ActionSpec ActionSpec`."""
    return name in (name.parent.field("type"), name.parent.field("returns")) or name.parent.kind == "type_argument_list"


@functools.cache
def _api_types() -> frozenset[str]:
    changes = api_changes()
    types = (name for change in changes for name in (*change.of, *change.inside) or change.words)
    return frozenset((*types, *type_namespaces()))


@functools.cache
def _vocabulary() -> frozenset[str]:
    return frozenset(
        (*SDK_WORDS, *_api_types(), *(name for change in api_changes() for name in change.words), "migrate")
    )


@functools.cache
def _distinctive_words() -> frozenset[str]:
    """Returns the words of the API that are rare in scripts which do not use ML-Agents."""
    names = (name for change in api_changes() if not change.is_common for name in change.words)
    return frozenset((*SDK_WORDS, *names, *_api_types() - {"MonoBehaviour", "Model", "Worker"}))


def _api_words(source: bytes) -> str:
    return " ".join(sorted(words_in(source) & _vocabulary()))
