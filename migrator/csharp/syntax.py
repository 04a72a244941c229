"""The outline of a C# file: its classes, their bases, and their members with attributes."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from tree_sitter import Node

# tree-sitter drops the #else branch of a conditional, so the directives go and both branches stay.
_DIRECTIVE = re.compile(rb"(?m)^[ \t]*#.*$")
_SERIALIZING = {"SerializeField", "SerializeReference", "FormerlySerializedAs"}
_CONTAINERS = ("compilation_unit", "declaration_list", "ERROR")


class Attribute(TypedDict):
    name: str
    """Without its namespace and the `Attribute` suffix."""
    arguments: list[str]
    """As written, such as `"speed"` with its quotes, or `numStackedObservations: 3`."""


class Member(TypedDict):
    """A field or a property."""

    name: str
    type: str
    line: int
    is_static: bool
    saved_as: str
    """The key under which Unity serializes it; empty if it does not."""
    attributes: list[Attribute]


class ClassOutline(TypedDict):
    name: str
    namespace: str
    usings: list[str]
    base: str
    """The first base type as written, without type arguments; empty if there is none."""
    members: list[Member]
    methods: list[str]


def outline(source: bytes) -> list[ClassOutline]:
    import tree_sitter
    import tree_sitter_c_sharp

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_c_sharp.language()))
    text = source.decode("utf-8-sig", errors="replace").encode()
    classes: list[ClassOutline] = []
    usings: list[str] = []
    pending = [(parser.parse(_DIRECTIVE.sub(b"", text)).root_node, "")]
    while pending:
        container, namespace = pending.pop()
        for node in container.named_children:
            body, name = node.child_by_field_name("body"), _text(node.child_by_field_name("name"))
            if node.type == "using_directive" and node.named_children:
                usings.append(_text(node.named_children[-1]))
            elif node.type == "file_scoped_namespace_declaration":
                namespace = name
                pending.append((node, name))
            elif node.type == "namespace_declaration" and body:
                pending.append((body, f"{namespace}.{name}".lstrip(".")))
            elif node.type == "class_declaration":
                classes.append(_class(node, body, name, namespace, usings))
            elif node.type in _CONTAINERS:
                pending.append((node, namespace))
    return classes


def _class(node: "Node", body: "Node | None", name: str, namespace: str, usings: list[str]) -> ClassOutline:
    bases = [base for listed in _children(node, "base_list") for base in listed.named_children if not base.is_extra]
    declarations = body.named_children if body else []
    return ClassOutline(
        name=name,
        namespace=namespace,
        usings=usings,
        base=_text(bases[0]).partition("<")[0].removeprefix("global::").strip() if bases else "",
        members=[member for declaration in declarations for member in _members(declaration)],
        methods=[_text(one.child_by_field_name("name")) for one in declarations if one.type == "method_declaration"],
    )


def _members(node: "Node") -> Iterator[Member]:
    if node.type == "property_declaration":
        typed, named = node, [node]
    elif node.type == "field_declaration" and (declarations := _children(node, "variable_declaration")):
        typed, named = declarations[0], _children(declarations[0], "variable_declarator")
    else:
        return
    attributes = [
        _attribute(one) for listed in _children(node, "attribute_list") for one in _children(listed, "attribute")
    ]
    modifiers = set(map(_text, _children(node, "modifier")))
    is_static, is_saved = bool(modifiers & {"static", "const"}), _is_saved(node, modifiers, attributes)
    for one in named:
        name = _text(one.child_by_field_name("name")).removeprefix("@")
        key = f"<{name}>k__BackingField" if node.type == "property_declaration" else name
        yield Member(
            name=name,
            type=_text(typed.child_by_field_name("type")),
            line=one.start_point[0] + 1,
            is_static=is_static,
            saved_as=key if is_saved else "",
            attributes=attributes,
        )


def _is_saved(node: "Node", modifiers: set[str], attributes: list[Attribute]) -> bool:
    marks = {attribute["name"] for attribute in attributes}
    if modifiers & {"static", "const", "readonly"} or "NonSerialized" in marks:
        return False
    return bool(marks & _SERIALIZING) or ("public" in modifiers and node.type == "field_declaration")


def _attribute(node: "Node") -> Attribute:
    name = _text(node.child_by_field_name("name")).rpartition(".")[2].removesuffix("Attribute")
    lists = _children(node, "attribute_argument_list")
    return Attribute(
        name=name, arguments=[_text(one) for listed in lists for one in _children(listed, "attribute_argument")]
    )


def _children(node: "Node", kind: str) -> "list[Node]":
    return [child for child in node.named_children if child.type == kind]


def _text(node: "Node | None") -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
