"""Works out what a name in a script refers to, as far as the project's own declarations tell."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from migrator.csharp.classes import ScriptClass, Scripts
from migrator.csharp.expressions import (
    FUNCTIONS,
    accepts,
    access_of,
    arguments_of,
    call_of,
    is_declared_here,
    member_around,
    operator_of,
    receiver_of,
    value_of,
)
from migrator.csharp.outline import base_types, members_of
from migrator.csharp.overloads import possible_overloads
from migrator.csharp.syntax import TYPE_DECLARATIONS, Node, Script

ARRAY = "[]"

_LOCALS = (
    *("variable_declarator", "parameter", "implicit_parameter", "foreach_statement", "local_function_statement"),
    *("declaration_expression", "declaration_pattern", "catch_declaration"),
)
_SCOPES = ("block", "switch_body", "for_statement", "using_statement", "catch_clause", *FUNCTIONS)
# These methods of arrays, collections and LINQ give one of the elements, or a sequence of them.
_GIVE_ELEMENT = ("First", "FirstOrDefault", "Last", "LastOrDefault", "Single", "ElementAt", "Find", "Pop", "Dequeue")
_GIVE_SEQUENCE = ("Where", "ToList", "ToArray", "OrderBy", "OrderByDescending", "Take", "Skip", "FindAll", "Concat")
_BY_WIDTH = ("int", "float", "double", "Quaternion", "Vector2", "Vector3")
"""The types that take part in arithmetic. An operation on two of them gives the later one."""


class Type(NamedTuple):
    """A type, named without its namespace. An array is named `[]`, and its argument is the element's type."""

    name: str
    arguments: "tuple[Type, ...]" = ()
    declared: ScriptClass | None = None
    """The project's declaration of it, or None for a type from outside the project."""

    @property
    def element(self) -> "Type | None":
        """The type that an index gives, for an array, a list or a dictionary."""
        return self.arguments[-1] if self.arguments and not self.declared else None


class Uses:
    """Resolves the names and types in the project's scripts.

    `library` gives the type of each member, written as `Type.member`, through which scripts reach a package.
    """

    def __init__(self, scripts: Scripts, library: Mapping[str, str] = {}) -> None:
        self.scripts, self._library = scripts, library
        self._types: dict[Node, Type | None] = {}
        self._ancestries: dict[Type, list[Type]] = {}
        self._members: dict[tuple[Type | None, str], list[Node]] = {}
        self._heirs: dict[str, list[Type]] = {}
        self._classes: dict[Node, ScriptClass | None] = {}
        self._declared_by_name: dict[Node, dict[str, list[Node]]] = {}
        self._static_usings: dict[Script, set[str]] = {}
        self._locals_by_scope: dict[tuple[Node, str], dict[Node, Node]] = {}

    def class_around(self, node: Node) -> Type | None:
        """Returns the innermost type whose declaration holds the node."""
        declaration = node.enclosing(*TYPE_DECLARATIONS)
        if declaration and declaration not in self._classes:
            self._classes[declaration] = self.scripts.class_at(declaration)
        declared = self._classes[declaration] if declaration else None
        return Type(declared.name, declared=declared) if declared else None

    def ancestry(self, heir: Type | None) -> list[Type]:
        """Returns the type itself, then its base classes and interfaces."""
        if heir and heir not in self._ancestries:
            found = self._ancestries[heir] = [heir]
            for declaration in self._declarations(heir):
                bases = (self._with_type_arguments(self.type_named(base), heir) for base in base_types(declaration))
                for base in bases:
                    if base.declared is None or base.declared != heir.declared:
                        found += [ancestor for ancestor in self.ancestry(base) if ancestor not in found]
        return self._ancestries[heir] if heir else []

    def is_a(self, heir: Type | None, library_types: Collection[str]) -> bool:
        """Tells whether the type is, or derives from, one of these types from outside the project."""
        return any(ancestor.name in library_types and not ancestor.declared for ancestor in self.ancestry(heir))

    def heirs(self, base: str) -> list[Type]:
        """Returns the project's classes that derive from this type from outside the project, directly or not."""
        if base not in self._heirs:
            self._heirs[base] = self._find_heirs(base, lambda heir: self.is_a(heir, [base]))
        return self._heirs[base]

    def subclasses(self, base: Type) -> list[Type]:
        """Returns the project's classes that derive from one of its own, directly or not."""
        return self._find_heirs(
            base.name, lambda heir: any(one.declared == base.declared for one in self.ancestry(heir)[1:])
        )

    def _find_heirs(self, base: str, is_heir: Callable[[Type], bool]) -> list[Type]:
        found, names = dict[Type, None](), [base]
        while names:
            listed = (name for name in self.scripts.identifiers(*names) if access_of(name).parent.kind == "base_list")
            new = [heir for heir in map(self.class_around, listed) if heir and heir not in found]
            found.update((heir, None) for heir in new if is_heir(heir))
            names = [heir.name for heir in new if heir in found]
        return list(found)

    def declaration_of(self, own: Type) -> Node:
        """Returns the syntax of one of the project's classes. Of a `partial` one, it is the part with the base list."""
        parts = self._declarations(own)
        return next((part for part in parts if base_types(part)), parts[0])

    def members(self, owner: Type | None, name: str) -> list[Node]:
        """Returns the project's declarations of this member in the type and its ancestors, the nearest first."""
        if (owner, name) not in self._members:
            parts = (part for ancestor in self.ancestry(owner) for part in self._declarations(ancestor))
            self._members[owner, name] = [member for part in parts for member in self._declared_in(part).get(name, ())]
        return self._members[owner, name]

    def local(self, identifier: Node) -> Node | None:
        """Returns the declaration of the parameter or local variable that a bare name refers to."""
        if receiver_of(access_of(identifier)) or _initialized_object(identifier):
            return None
        members = identifier.enclosing("declaration_list")
        member = members.child_around(identifier) if members else None
        if member is None or member.kind in TYPE_DECLARATIONS:
            return None
        if (key := (member, identifier.name)) not in self._locals_by_scope:
            namesakes = self._declared_in(member).get(identifier.name, ())
            self._locals_by_scope[key] = {_scope_of(found, member): found for found in namesakes}
        by_scope = self._locals_by_scope[key]
        scope: Node | None = identifier
        while by_scope and scope and scope not in by_scope:
            scope = scope.enclosing(*_SCOPES, "foreach_statement")
        return by_scope.get(scope or member)

    def of_local(self, declaration: Node) -> list[Node]:
        """Returns each use of a parameter, a local variable, or the variable of a `foreach`."""
        if declaration.kind == "foreach_statement":
            return [
                name for name in declaration.part("body").descendants("identifier") if self.local(name) == declaration
            ]
        scope = declaration.enclosing(*FUNCTIONS) or member_around(declaration)
        names = (name for name in scope.descendants("identifier") if name.name == declaration.name)
        return [name for name in names if not is_declared_here(name) and self.local(name) == declaration]

    def is_hidden(self, identifier: Node, name: str) -> bool:
        """Tells whether that name, put in this identifier's place, would mean something of the project's own."""
        call, method = call_of(identifier), identifier.enclosing("method_declaration")
        members = (
            found for found in self.members(self.owner_of(identifier), name) if "override" not in found.modifiers
        )
        if any(
            not call or found.kind != "method_declaration" or accepts(found, len(arguments_of(call)))
            for found in members
        ):
            return True
        return access_of(identifier) == identifier and method is not None and name in self._declared_in(method)

    def type_of_base(self, node: Node) -> str:
        """Returns the name of the base class of the class around the node."""
        return next((base.name for base in self.ancestry(self.class_around(node))[1:]), "")

    def owner_of(self, identifier: Node) -> Type | None:
        """Returns the type in which this name is looked up as a member, if it is one and the type can be told."""
        if is_declared_here(identifier):
            return self.class_around(identifier) if "override" in identifier.parent.modifiers else None
        if receiver := receiver_of(access_of(identifier)) or _initialized_object(identifier):
            return self.type_of(receiver)
        is_label = identifier.parent.kind == "argument" and identifier.parent.field("name") == identifier
        return None if is_label or self.local(identifier) else self.class_around(identifier)

    def declarations(self, identifier: Node) -> list[Node]:
        """Returns the project's declarations that a name can refer to. For a call, these are the overloads that fit."""
        if local := self.local(identifier):
            return [local]
        found = self.members(self.owner_of(identifier), identifier.name)
        if not found and access_of(identifier) == identifier and not is_declared_here(identifier):
            outer = identifier.enclosing(*TYPE_DECLARATIONS)
            found = self.members(self.class_around(outer), identifier.name) if outer else []
        if call := call_of(identifier):
            count = len(arguments_of(call))
            return [member for member in found if member.kind != "method_declaration" or accepts(member, count)]
        return found

    def overloads(self, identifier: Node) -> list[Node]:
        """Works like `declarations`, but for a call leaves out the overloads that its arguments' types rule out."""
        found, call = self.declarations(identifier), call_of(identifier)
        return possible_overloads(call, found, self.type_of) if call else found[:1]

    def is_member_of(self, identifier: Node, library_types: Collection[str]) -> bool:
        """Tells whether the name is a member that one of these types brings, or an override of such a member."""
        if not self.is_a(self.owner_of(identifier), library_types):
            return self._is_imported_from(identifier, library_types)
        declarations = self.declarations(identifier)
        if is_declared_here(identifier):
            declarations = [member for member in declarations if member.modifiers & {"virtual", "abstract"}]
        return all("override" in member.modifiers for member in declarations)

    def _is_imported_from(self, identifier: Node, library_types: Collection[str]) -> bool:
        """Tells whether a bare name that the project does not declare can come from a `using static` of these types."""
        if identifier.script not in self._static_usings:
            lines = identifier.script.root.descendants("using_directive", outside=TYPE_DECLARATIONS)
            targets = (line.children()[-1] for line in lines if line.child("static"))
            self._static_usings[identifier.script] = {
                target.name for target in targets if not self.scripts.declares(target.name)
            }
        if self._static_usings[identifier.script].isdisjoint(library_types) or access_of(identifier) != identifier:
            return False
        is_known = is_declared_here(identifier) or self.declarations(identifier) or self.type_named(identifier).declared
        return not is_known and self.owner_of(identifier) is not None

    def type_named(self, written: Node) -> Type:
        """Returns the type that a piece of type syntax, such as `List<Runner>`, stands for."""
        if written.kind in ("array_type", "nullable_type", "ref_type") and (inner := written.field("type")):
            return Type(ARRAY, (self.type_named(inner),)) if written.kind == "array_type" else self.type_named(inner)
        last = written.field("name") or written
        arguments = [argument for listed in last.children("type_argument_list") for argument in listed.children()]
        dotted = "".join(written.text.partition("<")[0].split()).removeprefix("global::")
        around = self.class_around(written)
        scope = around.declared if around else None
        is_base = written.parent.kind == "base_list"
        declared = self.scripts.find(dotted, scope.full_name, scope.usings, is_base) if scope else None
        if declared and arguments and not self._is_generic_name(declared.name):
            declared = None
        return Type(dotted.rpartition(".")[2], tuple(map(self.type_named, arguments)), declared)

    def _is_generic_name(self, name: str) -> bool:
        """Tells whether the project has a generic type of this name. Its plain `List` is not meant by `List<int>`."""
        return any(declared["type_parameters"] for _, declared in self.scripts.outlines_named(name))

    def type_of(self, node: Node | None) -> Type | None:
        """Returns the type of an expression or a declaration, or None where only the compiler could tell."""
        if node and node not in self._types:
            self._types[node] = None
            self._types[node] = self._infer_type(node)
        return self._types[node] if node else None

    def _infer_type(self, node: Node) -> Type | None:
        match node.kind:
            case "this":
                return self.class_around(node)
            case "base":
                return next(iter(self.ancestry(self.class_around(node))[1:]), None)
            case "identifier" | "generic_name" | "member_access_expression" | "member_binding_expression":
                return self._type_of_name(node)
            case "qualified_name" | "predefined_type":
                return self.type_named(node)
            case "invocation_expression":
                return self.type_of(node.field("function"))
            case "element_access_expression" | "element_binding_expression":
                return _element(self.type_of(receiver_of(node)))
            case "parenthesized_expression" | "conditional_access_expression" | "conditional_expression":
                return self.type_of(node.children()[-1])
            case "implicit_array_creation_expression":
                first = self.type_of(node.children()[-1].child())
                return Type(ARRAY, (first,) if first else ())
            case "prefix_unary_expression" | "postfix_unary_expression":
                return self.type_of(node.child())
            case "binary_expression":
                return _result_of(operator_of(node), *map(self.type_of, (node.field("left"), node.field("right"))))
            case "boolean_literal":
                return Type("bool")
            case "integer_literal":
                return Type("int")
            case "real_literal":
                return Type("float" if node.text[-1] in "fF" else "double")
        return self._type_of_declaration(node)

    def _type_of_declaration(self, node: Node) -> Type | None:
        typed = node.parent if node.kind == "variable_declarator" else node
        written = typed.field("right" if node.kind == "as_expression" else "type") or typed.field("returns")
        if written and written.kind != "implicit_type":
            return self.type_named(written) if node.kind != "typeof_expression" else None
        if node.kind == "variable_declarator":
            return self.type_of(value_of(node))
        if node.kind == "foreach_statement":
            sequence = self.type_of(node.field("right"))
            if sequence and len(sequence.arguments) == 2:  # a dictionary
                return Type("KeyValuePair", sequence.arguments)
            return _element(sequence)
        if node.kind in ("implicit_parameter", "parameter", "declaration_expression"):
            # This is the `a` of `agents.ForEach(a => ...)` or of `agents.TryGetValue(key, out var a)`.
            call = node.enclosing("invocation_expression")
            function = call.field("function") if call else None
            if function and function.name == "TryGetComponent":
                return self.type_of(function)
            return _element(self.type_of(receiver_of(function))) if function else None
        return self.type_named(node.field("name") or node) if node.kind in TYPE_DECLARATIONS else None

    def _type_of_name(self, access: Node) -> Type | None:
        last = access.field("name") or access
        identifier, name = last.child("identifier") or last, last.name
        owner, call = self.owner_of(identifier), call_of(identifier)
        arguments = self.type_named(last).arguments if last.kind == "generic_name" else ()
        declarations = self.overloads(identifier)
        if len(set(map(self.type_of, declarations))) > 1:
            return None
        for declaration in declarations:
            found = self.type_of(declaration)
            if found and arguments:
                return _substituted(found, dict(zip(_type_parameters(declaration), arguments, strict=False)))
            holder = self.class_around(declaration)
            inherited = (base for base in self.ancestry(owner) if holder and base.declared == holder.declared)
            return self._with_type_arguments(found, next(inherited, None)) if found else None
        for ancestor in self.ancestry(owner):
            if known := self._library.get(f"{ancestor.name}.{name}"):
                return Type(ARRAY, (Type(known[:-2]),)) if known.endswith(ARRAY) else Type(known)
        # Unity's generic methods give a component or an asset. One such as `Repeat<float>` may give anything.
        if call and len(arguments) == 1 and arguments[0].name not in (*_BY_WIDTH, "bool"):
            is_many = name.startswith(("GetComponents", "FindObjects", "OfType", "Cast", "LoadAll"))
            return Type(ARRAY, arguments) if is_many else arguments[0]
        if call and name == "Instantiate":
            return self.type_of(next(iter(arguments_of(call)), None))
        if owner and owner.element:
            return _member_of_collection(owner, name)
        is_type = not call and (access == last or self.scripts.declares(name) or name in self._library_types())
        return self.type_named(access) if is_type else None

    def _library_types(self) -> Iterator[str]:
        return (member.partition(".")[0] for member in self._library)

    def _with_type_arguments(self, found: Type, generic: Type | None) -> Type:
        """Replaces the type parameters of a generic class with its arguments."""
        if not generic or not generic.arguments or not generic.declared:
            return found
        parameters = _type_parameters(self._declarations(generic)[0])
        return _substituted(found, dict(zip(parameters, generic.arguments, strict=False)))

    def _declarations(self, owner: Type) -> list[Node]:
        return self.scripts.declarations(owner.declared) if owner.declared else []

    def _declared_in(self, holder: Node) -> dict[str, list[Node]]:
        """Returns a type's members by name, or the parameters and local variables of a member."""
        if holder not in self._declared_by_name:
            named = self._declared_by_name[holder] = {}
            is_type, is_field = holder.kind in TYPE_DECLARATIONS, holder.kind.endswith("field_declaration")
            declarations = members_of(holder) if is_type else holder.descendants(*_LOCALS)
            for node in declarations:
                if not is_field or node.enclosing(*FUNCTIONS):
                    named.setdefault((node.field("left") or node).name, []).append(node)
        return self._declared_by_name[holder]


def _result_of(operator: str, left: Type | None, right: Type | None) -> Type | None:
    """Returns the type of a binary operation on numbers or on Unity's vectors, and None for others."""
    if operator in ("==", "!=", "<", "<=", ">", ">=", "&&", "||"):
        return Type("bool")
    names = [side.name for side in (left, right) if side and not side.declared and side.name in _BY_WIDTH]
    if operator not in ("+", "-", "*", "/", "%") or len(names) < 2:
        return left if operator == "/" and left and left.name in ("Vector2", "Vector3") else None
    return Type("Vector3" if names == ["Quaternion", "Vector2"] else max(names, key=_BY_WIDTH.index))


def _scope_of(local: Node, member: Node) -> Node:
    return local if local.kind == "foreach_statement" else (local.enclosing(*_SCOPES) or member)


def _initialized_object(identifier: Node) -> Node | None:
    """Returns the `new Size { ... }` in which this is the name to the left of an `=`."""
    assignment = identifier.parent
    if assignment.kind != "assignment_expression" or assignment.field("left") != identifier:
        return None
    return assignment.parent.parent if assignment.parent.kind == "initializer_expression" else None


def _element(sequence: Type | None) -> Type | None:
    return sequence.element if sequence else None


def _member_of_collection(collection: Type, name: str) -> Type | None:
    if name in ("Values", "Keys"):
        return Type("IEnumerable", collection.arguments[-1:] if name == "Values" else collection.arguments[:1])
    if name in ("Length", "Count"):
        return Type("int")
    if name in _GIVE_SEQUENCE:
        return Type(
            {"ToList": "List", "FindAll": "List", "ToArray": ARRAY}.get(name, "IEnumerable"), collection.arguments
        )
    if name == "Key":
        return collection.arguments[0]
    return collection.element if name in _GIVE_ELEMENT or name == "Value" else None


def _type_parameters(declaration: Node) -> list[str]:
    return [parameter.name for listed in declaration.children("type_parameter_list") for parameter in listed.children()]


def _substituted(found: Type, arguments: Mapping[str, Type]) -> Type:
    inner = tuple(_substituted(argument, arguments) for argument in found.arguments)
    return arguments.get(found.name) or found._replace(arguments=inner)
