"""Lists a script's types with their bases and members, as plain values that can be cached."""

from collections.abc import Iterator
from typing import TypedDict

from migrator.csharp.syntax import TYPE_DECLARATIONS, Node, Script

_SERIALIZING = {"SerializeField", "SerializeReference", "FormerlySerializedAs"}
_CONTAINERS = ("declaration_list", "ERROR")


class Attribute(TypedDict):
    name: str
    """The name, without its namespace and the `Attribute` suffix."""
    arguments: list[str]
    """The arguments as written, such as `"speed"` with its quotes, or `numStackedObservations: 3`."""


class Member(TypedDict):
    """A field or a property."""

    name: str
    type: str
    line: int
    is_static: bool
    is_private: bool
    saved_as: str
    """The key under which Unity serializes the member. It is empty if Unity does not."""
    attributes: list[Attribute]


class ClassOutline(TypedDict):
    """One declaration of a class, struct, interface or enum."""

    name: str
    namespace: str
    """For a nested type, this ends with the types around it."""
    is_nested: bool
    is_class: bool
    span: list[int]
    """The offsets at which the name starts and ends."""
    usings: list[str]
    base: str
    """The first base type as written, without type arguments. It is empty if there is none."""
    members: list[Member]
    methods: list[str]


def outline(source: bytes) -> list[ClassOutline]:
    return [_class_outline(*declared) for declared in _types_in(source)]


def class_bases(source: bytes) -> list[str]:
    """Returns only the `base` of each class in the outline, which is quicker."""
    return [_first_base(node) for node, *_ in _types_in(source) if node.kind == "class_declaration"]


def _types_in(source: bytes) -> Iterator[tuple[Node, Node, str, bool, list[str]]]:
    """Yields each type with its name and namespace, whether it is nested, and the file's one list of `using` lines."""
    usings: list[str] = []
    pending = [(Script("", source).root, "", False)]
    while pending:
        container, namespace, is_nested = pending.pop()
        for node in container.children():
            if node.kind == "using_directive" and node.children():
                usings.append(node.children()[-1].text)
            elif node.kind == "file_scoped_namespace_declaration" and (name := node.field("name")):
                namespace = name.text
                pending.append((node, namespace, False))
            elif node.kind in ("namespace_declaration", *TYPE_DECLARATIONS) and (name := node.field("name")):
                if is_type := node.kind in TYPE_DECLARATIONS:
                    yield node, name, namespace, is_nested, usings
                pending.append((node, f"{namespace}.{name.text}".lstrip("."), is_type))
            elif node.kind in _CONTAINERS:
                pending.append((node, namespace, is_nested))


def base_types(declaration: Node) -> list[Node]:
    return [base for listed in declaration.children("base_list") for base in listed.children()]


def members_of(declaration: Node) -> Iterator[Node]:
    """Yields a type's methods, properties and nested types, and one `variable_declarator` for each field."""
    for body in declaration.children("declaration_list"):
        for member in body.children():
            if variables := member.child("variable_declaration"):
                yield from variables.children("variable_declarator")
            else:
                yield member


def _class_outline(node: Node, name: Node, namespace: str, is_nested: bool, usings: list[str]) -> ClassOutline:
    members = list(members_of(node))
    return ClassOutline(
        name=name.name,
        namespace=namespace,
        is_nested=is_nested,
        is_class=node.kind == "class_declaration",
        span=[name.start, name.end],
        usings=usings,
        base=_first_base(node),
        members=[found for member in members if (found := _member_outline(member))],
        methods=[member.name for member in members if member.kind == "method_declaration"],
    )


def _first_base(declaration: Node) -> str:
    bases = base_types(declaration)
    return bases[0].text.partition("<")[0].removeprefix("global::").strip() if bases else ""


def _member_outline(node: Node) -> Member | None:
    if node.kind == "property_declaration":
        declaration, typed, key = node, node, f"<{node.name}>k__BackingField"
    elif node.kind == "variable_declarator" and node.parent.parent.kind == "field_declaration":
        declaration, typed, key = node.parent.parent, node.parent, node.name
    else:
        return None
    lists = declaration.children("attribute_list")
    attributes = [_attribute_outline(attribute) for listed in lists for attribute in listed.children("attribute")]
    written_type, modifiers = typed.field("type"), declaration.modifiers
    return Member(
        name=node.name,
        type=written_type.text if written_type else "",
        line=node.line,
        is_static=bool(modifiers & {"static", "const"}),
        is_private=not modifiers & {"public", "protected", "internal"},
        saved_as=key if _is_serialized(declaration, modifiers, attributes) else "",
        attributes=attributes,
    )


def _is_serialized(declaration: Node, modifiers: set[str], attributes: list[Attribute]) -> bool:
    attribute_names = {attribute["name"] for attribute in attributes}
    if modifiers & {"static", "const", "readonly"} or "NonSerialized" in attribute_names:
        return False
    return bool(attribute_names & _SERIALIZING) or ("public" in modifiers and declaration.kind == "field_declaration")


def _attribute_outline(node: Node) -> Attribute:
    lists = node.children("attribute_argument_list")
    arguments = [argument.text for listed in lists for argument in listed.children("attribute_argument")]
    return Attribute(name=node.name.removesuffix("Attribute"), arguments=arguments)
