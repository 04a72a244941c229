"""Finds the type that a name in a script means, by the rules of C#."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from migrator.csharp.outline import Using
from migrator.serialization.saved_class import FieldType, ListOf, OtherType, SavedClass
from migrator.serialization.type_names import TypeName, parse_type
from migrator.unity.files.assemblies import is_predefined


class _Segment(NamedTuple):
    """One part of a dotted name, whose type arguments have been looked up."""

    name: str
    arguments: tuple[FieldType, ...]


class Lookup:
    """Looks up the names of types.

    `types_named` gives the project's types with a simple name. `library` has a package's classes by name.
    """

    def __init__(self, types_named: Callable[[str], list[SavedClass]], library: Mapping[str, SavedClass]) -> None:
        self._types_named, self._library = types_named, library
        self._without_base: set[SavedClass] = set()
        """The classes whose base class is being looked up, and so cannot be searched yet."""

    def base_type(self, code: str, heir: SavedClass, usings: Sequence[Using]) -> FieldType:
        """Returns the type that this code means in the base list of a class."""
        self._without_base.add(heir)
        found = self.field_type(code, heir, usings)
        self._without_base.discard(heir)
        return found

    def field_type(self, code: str, user: SavedClass, usings: Sequence[Using]) -> FieldType:
        """Returns the type that this code means inside a class. A name that has two meanings gives an `OtherType`."""
        return self._resolve(parse_type(code), user, usings)

    def nesting(self, inner: SavedClass) -> list[SavedClass]:
        """Returns the class, followed by each class around it."""
        nesting = [inner]
        while nesting[-1].parts and nesting[-1].parts[0].outline["is_nested"]:
            name, path = nesting[-1].namespace, nesting[-1].parts[0].path
            around = self._types_named(name.rpartition(".")[2])
            outer = next((found for found in around if found.full_name == name and path in found.paths), None)
            if outer is None:
                break
            nesting.append(replace(outer, arguments=inner.arguments) if inner.arguments else outer)
        return nesting

    def _resolve(self, written: TypeName, user: SavedClass, usings: Sequence[Using]) -> FieldType:
        if written.is_array:
            return ListOf(self._resolve(written._replace(is_array=False), user, usings))
        if not written.segments:
            return OtherType("")
        segments = [
            _Segment(name, tuple(self._resolve(argument, user, usings) for argument in arguments))
            for name, arguments in written.segments
        ]
        nesting, last = self.nesting(user), segments[-1]
        if len(segments) == 1 and any(last.name in outer.type_parameters for outer in nesting):
            return user.arguments.get(last.name, OtherType(last.name))
        for outer in nesting:
            if found := self._within(outer, segments):
                return _as_field_type(found)
        for namespace in _outwards(nesting[-1].namespace):
            here = [using for using in usings if using["scope"] == namespace]
            candidates = self._in_namespaces([namespace], segments, user)
            if not candidates and (alias := next((one for one in here if one["alias"] == segments[0].name), None)):
                target = parse_type(alias["target"])
                whole = target._replace(segments=(*target.segments, *written.segments[1:]))
                return self._resolve(whole, user, [using for using in usings if len(using["scope"]) < len(namespace)])
            if candidates := candidates or self._in_namespaces(_imported(here), segments, user):
                return _as_field_type(candidates[0]) if len(candidates) == 1 else OtherType(last.name)
        if last.name == "List" and len(last.arguments) == 1:
            return ListOf(last.arguments[0])
        return self._library.get(last.name) or OtherType(*last)

    def _in_namespaces(
        self, namespaces: Iterable[str], segments: Sequence[_Segment], user: SavedClass
    ) -> list[SavedClass]:
        """Returns the types that a name leads to from these namespaces. Those of the user's own assembly win."""
        found = dict.fromkeys(one for namespace in namespaces for one in self._in_namespace(namespace, segments))
        visible = [one for one in found if is_predefined(user.assembly) or not is_predefined(one.assembly)]
        return [one for one in visible if one.assembly == user.assembly] or visible

    def _in_namespace(self, namespace: str, segments: Sequence[_Segment]) -> Iterator[SavedClass]:
        for position, segment in enumerate(segments):
            for declared in self._declared_in(namespace, segment, {}):
                if found := self._within(declared, segments[position + 1 :]):
                    yield found
            namespace = f"{namespace}.{segment.name}".lstrip(".")

    def _within(self, outer: SavedClass, segments: Sequence[_Segment]) -> SavedClass | None:
        """Returns the type that a name leads to among the nested types of a class, inherited ones included."""
        if not segments:
            return outer
        if not any(found.parts[0].outline["is_nested"] for found in self._types_named(segments[0].name)):
            return None
        seen, ancestor = set[SavedClass](), outer
        while ancestor not in seen:
            seen.add(ancestor)
            for nested in self._declared_in(ancestor.full_name, segments[0], ancestor.arguments):
                if nested.assembly == ancestor.assembly:
                    return self._within(nested, segments[1:])
            if ancestor not in self._without_base and isinstance(ancestor.base, SavedClass):
                ancestor = ancestor.base
        return None

    def _declared_in(self, container: str, segment: _Segment, outer: Mapping[str, FieldType]) -> Iterator[SavedClass]:
        """Yields the types of that name directly in a namespace or a class, with their type arguments filled in."""
        for found in self._types_named(segment.name):
            if (found.namespace, found.arity) == (container, len(segment.arguments)):
                arguments = {**outer, **dict(zip(found.type_parameters, segment.arguments, strict=True))}
                yield replace(found, arguments=arguments) if arguments else found


def _as_field_type(declared: SavedClass) -> FieldType:
    return declared if declared.can_have_fields else OtherType(declared.name)


def _outwards(namespace: str) -> Iterator[str]:
    """Yields a namespace, then each one around it, ending with the global namespace."""
    while namespace:
        yield namespace
        namespace = namespace.rpartition(".")[0]
    yield ""


def _imported(usings: Iterable[Using]) -> list[str]:
    """Returns the namespaces that the directives may mean. One inside a namespace may be relative to it."""
    return [
        f"{namespace}.{using['target'].removeprefix('global::')}".lstrip(".")
        for using in usings
        if not using["alias"]
        for namespace in _outwards(using["scope"])
    ]
