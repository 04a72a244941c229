"""Lists a script's types with their bases and members, as plain values that can be cached."""

import re
from collections.abc import Iterator
from typing import TypedDict

from migrator.csharp.syntax import TYPE_DECLARATIONS, Node, Script

_SERIALIZING = {"SerializeField", "SerializeReference", "FormerlySerializedAs"}
_FORMER_NAME = re.compile(r'(?:\w+\s*:\s*)?(?:@?"([\w<>]+)"|nameof\((?:\w+\.)*(\w+)\))')
_CONTAINERS = ("declaration_list", "ERROR")


class Attribute(TypedDict):
    name: str
    """The name, without its namespace and the `Attribute` suffix."""
    arguments: list[str]
    """The arguments as written, such as `"speed"` with its quotes, or `numStackedObservations: 3`."""
    line: int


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
    initial_value: str
    """The code after the `=` in its declaration. It is empty if there is none."""


class Using(TypedDict):
    """A `using` directive."""

    scope: str
    """The namespace in which it stands."""
    alias: str
    """The name before its `=`. It is empty if there is none."""
    target: str
    is_global: bool


class ClassOutline(TypedDict):
    """One declaration of a class, struct, interface or enum."""

    name: str
    namespace: str
    """For a nested type, this ends with the types around it."""
    is_nested: bool
    is_class: bool
    is_struct: bool
    is_abstract: bool
    type_parameters: list[str]
    attributes: list[Attribute]
    span: list[int]
    """The offsets at which the name starts and ends."""
    usings: list[Using]
    base: str
    """The first base type as written, without type arguments. It is empty if there is none."""
    base_with_arguments: str
    members: list[Member]
    methods: list[str]
    constants: list[list[str]]
    """For an enum, the name of each member, followed by the code of its value if it has any."""


def outline(source: bytes) -> list[ClassOutline]:
    return [_class_outline(*declared) for declared in _types_in(source)]


def class_bases(source: bytes) -> list[str]:
    """Returns only the `base` of each class in the outline, which is quicker."""
    return [_first_base(node) for node, *_ in _types_in(source) if node.kind == "class_declaration"]


def global_usings(source: bytes) -> list[Using]:
    """Returns the script's `global using` directives, which apply to its whole assembly."""
    directives = Script("", source).root.children("using_directive") if b"global using" in source else []
    return [using for node in directives if node.children() and (using := _using_outline(node, ""))["is_global"]]


def former_names(member: Member) -> dict[str, int]:
    """Returns the names in a serialized field's `[FormerlySerializedAs]` attributes, each with the attribute's line."""
    return {
        found[1] or found[2]: attribute["line"]
        for attribute in member["attributes"]
        if member["saved_as"] and attribute["name"] == "FormerlySerializedAs" and attribute["arguments"]
        if (found := _FORMER_NAME.fullmatch(attribute["arguments"][0]))
    }


def backing_field(property_name: str) -> str:
    """Returns the key under which Unity saves an auto-property."""
    return f"<{property_name}>k__BackingField"


def _types_in(source: bytes) -> Iterator[tuple[Node, Node, str, bool, list[Using]]]:
    """Yields each type with its name and namespace, whether it is nested, and the `using` lines that reach it."""
    pending = [(Script("", source).root, "", False, list[Using]())]
    while pending:
        container, namespace, is_nested, outer_usings = pending.pop()
        usings = list(outer_usings)
        for node in container.children():
            if node.kind == "using_directive" and node.children():
                usings.append(_using_outline(node, namespace))
            elif node.kind == "file_scoped_namespace_declaration" and (name := node.field("name")):
                namespace = name.text
                pending.append((node, namespace, False, usings))
            elif node.kind in ("namespace_declaration", *TYPE_DECLARATIONS) and (name := node.field("name")):
                if is_type := node.kind in TYPE_DECLARATIONS:
                    yield node, name, namespace, is_nested, usings
                pending.append((node, f"{namespace}.{name.text}".lstrip("."), is_type, usings))
            elif node.kind in _CONTAINERS:
                pending.append((node, namespace, is_nested, usings))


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


def _using_outline(node: Node, scope: str) -> Using:
    *alias, target = node.children()
    return Using(
        scope=scope, alias=alias[0].name if alias else "", target=target.text, is_global=node.text.startswith("global")
    )


def _class_outline(node: Node, name: Node, namespace: str, is_nested: bool, usings: list[Using]) -> ClassOutline:
    members, bases = list(members_of(node)), base_types(node)
    parameters = node.child("type_parameter_list")
    return ClassOutline(
        name=name.name,
        namespace=namespace,
        is_nested=is_nested,
        is_class=node.kind == "class_declaration",
        is_struct=node.kind == "struct_declaration",
        is_abstract=bool(node.modifiers & {"abstract", "static"}),
        type_parameters=[parameter.name for parameter in parameters.children()] if parameters else [],
        attributes=_attributes_of(node),
        span=[name.start, name.end],
        usings=usings,
        base=_first_base(node),
        base_with_arguments=bases[0].text if bases else "",
        members=[found for member in members if (found := _member_outline(member))],
        methods=[member.name for member in members if member.kind == "method_declaration"],
        constants=[
            [part.text for part in (constant.field("name"), constant.field("value")) if part]
            for listed in node.children("enum_member_declaration_list")
            for constant in listed.children("enum_member_declaration")
        ],
    )


def _first_base(declaration: Node) -> str:
    bases = base_types(declaration)
    return bases[0].text.partition("<")[0].removeprefix("global::").strip() if bases else ""


def _member_outline(node: Node) -> Member | None:
    if node.kind == "property_declaration":
        declaration, typed, key = node, node, backing_field(node.name)
    elif node.kind == "variable_declarator" and node.parent.parent.kind == "field_declaration":
        declaration, typed, key = node.parent.parent, node.parent, node.name
    else:
        return None
    written_type, modifiers = typed.field("type"), declaration.modifiers
    return Member(
        name=node.name,
        type=written_type.text if written_type else "",
        line=node.line,
        is_static=bool(modifiers & {"static", "const"}),
        is_private=not modifiers & {"public", "protected", "internal"},
        saved_as=key if _is_serialized(declaration, modifiers) else "",
        attributes=_attributes_of(declaration),
        initial_value=node.children()[-1].text if node.child("=") else "",
    )


def _is_serialized(declaration: Node, modifiers: set[str]) -> bool:
    target = "field:" if declaration.kind == "property_declaration" else ""
    attribute_names = {attribute["name"] for attribute in _attributes_of(declaration, target)}
    if modifiers & {"static", "const", "readonly"} or "NonSerialized" in attribute_names:
        return False
    return bool(attribute_names & _SERIALIZING) or ("public" in modifiers and declaration.kind == "field_declaration")


def _attributes_of(declaration: Node, target: str = "") -> list[Attribute]:
    """Returns all attributes of a declaration, or only those with a target such as `field:`."""
    lists = (listed for listed in declaration.children("attribute_list") if _has_target(listed, target))
    return [_attribute_outline(attribute) for listed in lists for attribute in listed.children("attribute")]


def _has_target(attribute_list: Node, target: str) -> bool:
    specifier = attribute_list.child("attribute_target_specifier")
    return not target or (specifier is not None and "".join(specifier.text.split()) == target)


def _attribute_outline(node: Node) -> Attribute:
    lists = node.children("attribute_argument_list")
    arguments = [argument.text for listed in lists for argument in listed.children("attribute_argument")]
    return Attribute(name=node.name.removesuffix("Attribute"), arguments=arguments, line=node.line)
