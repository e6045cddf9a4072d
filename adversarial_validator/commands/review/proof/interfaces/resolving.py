"""Following an expression to its definition, in one version of the project."""

import ast
from collections.abc import Mapping
from dataclasses import replace

from adversarial_validator.commands.review.proof.interfaces.meanings import (
    FOREIGN_BASES,
    PLAIN_DECORATORS,
    Class,
    Instance,
    Meaning,
    Namespace,
    Routine,
    Vague,
    class_of,
)
from adversarial_validator.commands.review.proof.interfaces.scopes import Binding, Imported, Scope
from adversarial_validator.commands.review.proof.interfaces.versions import Version
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Function, decorators, last_name

_MOST_STEPS = 40


class Resolver:
    def __init__(self, version: Version, renamed: Mapping[str, str]) -> None:
        """It also reads another version's code, whose files have the paths in `renamed` here."""
        self.version, self._renamed = version, renamed
        self._open: list[object] = []
        self._families: dict[Scope, list[Scope | str]] = {}

    def meaning(self, node: ast.AST | None, scope: Scope) -> Meaning:
        match node:
            case ast.Name(id=name):
                owner = scope.owner_of(name)
                if owner.parent or Imported in map(type, owner.bindings.get(name, [])):
                    return self._bound(owner, name)
                return self.member(Namespace(self._path(owner)), name, is_inside=True)
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super"), args=[]), attr=name):
                return self._inherited(scope, name)
            case ast.Attribute(value=value, attr=name):
                return self.member(self.meaning(value, scope), name)
            case ast.Call(func=called):
                return self._result(self.meaning(called, scope))
        return Vague.UNKNOWN

    def imported(self, imported: Imported, scope: Scope) -> Meaning:
        place = self.version.locate(imported, self._path(scope))
        if place is None:
            return Vague.MISSING
        if not imported.name:
            return Namespace(place)
        if place == self._path(scope) and (own := self.version.submodule(place, imported.name)):
            return Namespace(own)
        return self.member(Namespace(place), imported.name)

    def member(self, holder: Meaning, name: str, *, is_inside: bool = False) -> Meaning:
        if isinstance(holder, Class | Instance):
            return self._of_class(holder, name)
        if not isinstance(holder, Namespace):
            return Vague.UNKNOWN
        scope = self.version.scope(holder.path)
        if name in scope.bindings:
            return self._bound(scope, name)
        if not is_inside and (inner := self.version.submodule(holder.path, name)):
            return Namespace(inner)
        is_open = scope.is_open or name.startswith("__")
        for star in scope.bindings.get("*", []):
            if (found := self._starred(star, scope, name)) is Vague.UNKNOWN:
                is_open = True
            elif found is not Vague.MISSING:
                return found
        return Vague.UNKNOWN if is_open else Vague.MISSING

    def family(self, scope: Scope) -> list[Scope | str]:
        """A class and its ancestors, nearest first. One from outside the project is a name."""
        if scope not in self._families:
            self._families[scope] = [scope, "?"]  # What a cycle of bases finds.
            line: list[Scope | str] = [scope]
            for base in scope.node.bases if isinstance(scope.node, ast.ClassDef) else []:
                named = base.value if isinstance(base, ast.Subscript) else base
                found = self.meaning(named, scope.parent or scope)
                line += self.family(found.scope) if isinstance(found, Class) else [last_name(base)]
            # Depth first, with a shared ancestor after all its heirs, is nearly Python's order.
            self._families[scope] = [scope, *reversed(dict.fromkeys(line[:0:-1]))]
        return self._families[scope]

    def _path(self, scope: Scope) -> str:
        is_ours = scope.module is self.version.scope(scope.path)
        return scope.path if is_ours else self._renamed.get(scope.path, scope.path)

    def _starred(self, star: Binding, scope: Scope, name: str) -> Meaning:
        source = self.imported(star, scope) if isinstance(star, Imported) else None
        if not isinstance(source, Namespace) or (source, name) in self._open:
            return Vague.UNKNOWN
        self._open.append((source, name))
        try:
            return self.member(source, name)
        finally:
            self._open.pop()

    def _bound(self, scope: Scope, name: str) -> Meaning:
        first, *others = scope.bindings[name]
        if others or (scope, name) in self._open or len(self._open) > _MOST_STEPS:
            return Vague.PRESENT
        self._open.append((scope, name))
        try:
            found = self._binding(first, scope)
        finally:
            self._open.pop()
        return Vague.PRESENT if isinstance(found, Vague) else found

    def _binding(self, binding: Binding, scope: Scope) -> Meaning:
        match binding:
            case Imported():
                return self.imported(binding, scope)
            case ast.ClassDef() if decorators(binding) <= PLAIN_DECORATORS:
                return Class(scope.child(binding))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                is_plain = decorators(binding) <= PLAIN_DECORATORS
                return Routine(scope.child(binding)) if is_plain else Vague.PRESENT
            case ast.arg() if scope.parent:
                return self._parameter(binding, scope, scope.parent)
            case ast.AnnAssign(annotation=hint):
                return self._typed(hint, scope)
            case ast.Assign(value=value):
                return self.meaning(value, scope)
        return Vague.PRESENT

    def _parameter(self, parameter: ast.arg, scope: Scope, outer: Scope) -> Meaning:
        function = scope.node
        if not isinstance(function, Function) or parameter in (
            function.args.vararg,
            function.args.kwarg,
        ):
            return Vague.PRESENT
        is_first = [parameter] == (function.args.posonlyargs + function.args.args)[:1]
        if is_first and isinstance(outer.node, ast.ClassDef) and outer.parent is outer.module:
            own = self.member(Namespace(self._path(outer)), outer.name, is_inside=True)
            if isinstance(own, Class) and "staticmethod" not in decorators(function):
                own = replace(own, is_exact=False)
                if "classmethod" in decorators(function):
                    return own
                return Instance(own) if parameter.arg == "self" else Vague.PRESENT
        return self._typed(parameter.annotation, outer)

    def _typed(self, hint: ast.expr | None, scope: Scope) -> Meaning:
        match hint:
            case ast.Constant(value=str(text)):
                return self._typed(expression_in(text), scope)
            case ast.BinOp(left=inner, right=ast.Constant(value=None)):
                return self._typed(inner, scope)
            case ast.Subscript(slice=inner) if last_name(hint) == "Optional":
                return self._typed(inner, scope)
        found = self.meaning(hint, scope)
        return (
            Instance(replace(found, is_exact=False)) if isinstance(found, Class) else Vague.PRESENT
        )

    def _result(self, called: Meaning) -> Meaning:
        if isinstance(called, Class):
            family = (each for each in self.family(called.scope) if isinstance(each, Scope))
            return (
                Vague.UNKNOWN if any("__new__" in c.bindings for c in family) else Instance(called)
            )
        node = called.scope.node if isinstance(called, Routine) else None
        is_direct = isinstance(node, ast.FunctionDef) and "contextmanager" not in decorators(node)
        if isinstance(called, Routine) and is_direct:
            return self._typed(getattr(node, "returns", None), called.scope.module)
        return Vague.UNKNOWN

    def _inherited(self, scope: Scope, name: str) -> Meaning:
        if not isinstance(scope.node, Function) or not scope.node.args.args:
            return Vague.UNKNOWN
        own = self._bound(scope, scope.node.args.args[0].arg)
        holder = class_of(own)
        # In a mixin, `super()` leads to classes that only its heirs name.
        if holder is None or len(getattr(holder.scope.node, "bases", [])) != 1:
            return Vague.UNKNOWN
        exact = replace(holder, is_exact=True)
        return self._of_class(Instance(exact) if isinstance(own, Instance) else exact, name, 1)

    def _of_class(self, holder: Class | Instance, name: str, skipped: int = 0) -> Meaning:
        family = self.family((holder.of if isinstance(holder, Instance) else holder).scope)
        own = [each for each in family if isinstance(each, Scope)]
        stores = [(each, store) for each in own for store in each.stores.get(name, [])]
        for each in family[skipped:]:
            if isinstance(each, str):
                if each not in FOREIGN_BASES or hasattr(FOREIGN_BASES[each], name):
                    return Vague.PRESENT if stores else Vague.UNKNOWN
            elif name in each.bindings:
                found = Vague.PRESENT if stores else self._bound(each, name)
                if isinstance(found, Routine):
                    is_method = found.scope.parent is each
                    return replace(found, through=holder) if is_method else Vague.PRESENT
                # An object that a class holds may be a descriptor, which gives something else.
                is_field = isinstance(each.bindings[name][0], ast.AnnAssign)
                return found if is_field or isinstance(found, Class) else Vague.PRESENT
        if stores:
            return Vague.PRESENT if stores[1:] else self._stored(*stores[0])
        is_open = any(each.is_open or getattr(each.node, "keywords", None) for each in own)
        return Vague.UNKNOWN if is_open or name.startswith("__") else Vague.MISSING

    def _stored(self, holder: Scope, store: ast.Attribute) -> Meaning:
        statement = holder.tree.parents[store]
        if last_name(store.value) != "self" or store in self._open:
            return Vague.PRESENT
        self._open.append(store)
        try:
            found = self._binding(statement, holder.module.around(store))
        finally:
            self._open.pop()
        return found if isinstance(found, Instance) else Vague.PRESENT
