"""What an expression stands for, as far as assignments, annotations and classes show it."""

import ast
import builtins
import enum
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from adversarial_validator.commands.review.proof.interfaces.scopes import (
    Class,
    File,
    Meaning,
    Receiver,
    Routine,
    Vague,
    class_in,
)
from adversarial_validator.commands.review.proof.interfaces.versions import Version
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.imports import bindings_of, module_file
from adversarial_validator.source.outline import Function, decorators, last_name, parameters_of

EMPTY_BASES = {"object", "ABC", "Generic", "Protocol"}
_FOREIGN_BASES = {
    **{name: value for name, value in (vars(builtins) | vars(enum)).items() if name[0] != "_"},
    **dict.fromkeys(EMPTY_BASES, object),
    "NamedTuple": tuple,
}
# These leave a function's parameters, or a class's members, as they are written.
_PLAIN_DECORATORS = {
    *("staticmethod", "classmethod", "abstractmethod", "final", "override", "cache", "lru_cache"),
    *("contextmanager", "asynccontextmanager", "dataclass", "total_ordering", "unique"),
}
_MOST_STEPS = 40


class Inference:
    def __init__(self, version: Version, renamed: Mapping[str, str]) -> None:
        """It also reads another version's code, whose files have the paths in `renamed` here."""
        self.version, self._renamed = version, renamed
        self._trail = cache(version.trail)
        self._open: list[ast.AST] = []
        self._families: dict[Class, list[Class | str]] = {}

    def meaning(self, node: ast.AST | None, file: File) -> Meaning:
        match node:
            case ast.Name(id=name):
                if binders := file.local_binders(node):
                    return self._bound(binders, file)
                return self.member(file if name in file.bindings else self._own(file), name)
            case ast.Attribute(value=value, attr=name):
                return self.member(self.meaning(value, file), name)
            case ast.Call(func=ast.Name(id="super"), args=[]):
                own = self._first_parameter(file.tree.function_of(node), file)
                # In a mixin, `super()` leads to classes that only its heirs name.
                if isinstance(own, Receiver) and len(own.of.node.bases) == 1:
                    return replace(own, is_exact=True, is_super=True)
            case ast.Call(func=called):
                return self._result(self.meaning(called, file))
        return Vague.UNKNOWN

    def member(self, holder: Meaning, name: str) -> Meaning:
        if isinstance(holder, Receiver):
            return self._of_class(holder, name)
        return self._of_module(holder, name) if isinstance(holder, File) else Vague.UNKNOWN

    def family(self, heir: Class) -> list[Class | str]:
        """A class and its ancestors, nearest first. One from outside the project is a name."""
        if heir not in self._families:
            self._families[heir] = [heir, "?"]  # What a cycle of bases finds.
            line: list[Class | str] = []
            for base in heir.node.bases:
                named = base.value if isinstance(base, ast.Subscript) else base
                found = class_in(self.meaning(named, heir.file))
                line += self.family(found) if found else [last_name(base)]
            # Depth first, with a shared ancestor after all its heirs, is nearly Python's order.
            self._families[heir] = [heir, *reversed(dict.fromkeys(reversed(line)))]
        return self._families[heir]

    def _own(self, file: File) -> File:
        is_ours = file is self.version.file(file.path)
        return file if is_ours else self.version.file(self._renamed.get(file.path, file.path))

    def _of_module(self, module: File, name: str) -> Meaning:
        version = self.version
        trail = [place for place in self._trail((module, name)) if "." not in place[1]]
        for file, inner in trail:
            if not inner:
                return file
            if inner in file.units or len(file.names.get(inner, ())) > 1:
                return self._bound(file.names[inner], file)
        if any(inner in file.names for file, inner in trail):
            return Vague.PRESENT
        folder = (version.root / module.path).parent
        if module.is_package and (path := module_file(folder, name)):
            return version.usable(path) or Vague.PRESENT
        if module.is_package and (folder / name).is_dir():
            return Vague.PRESENT
        for file, _ in trail:
            stars = (version.imported(star, file) for star in file.bindings.get("*", ()))
            if file.may_have(name) or not all(stars):
                return Vague.UNKNOWN
        return Vague.MISSING

    def _of_class(self, receiver: Receiver, name: str) -> Meaning:
        family = self.family(receiver.of)
        own = [each for each in family if isinstance(each, Class)]
        stores = [(each, store) for each in own for store in each.stores.get(name, [])]
        for each in family[receiver.is_super :]:
            if isinstance(each, str):
                if each not in _FOREIGN_BASES or hasattr(_FOREIGN_BASES[each], name):
                    return Vague.PRESENT if stores else Vague.UNKNOWN
            elif binders := each.names.get(name):
                found = Vague.PRESENT if stores else self._bound(binders, each.file)
                if isinstance(found, Routine):
                    is_method = found.node is binders[0]
                    return replace(found, through=receiver) if is_method else Vague.PRESENT
                # An object that a class holds may be a descriptor, which gives something else.
                is_field = isinstance(each.file.tree.parents[binders[0]], ast.AnnAssign)
                return found if is_field or class_in(found) else Vague.PRESENT
        if stores:
            holder, store = stores[0]
            is_plain = not stores[1:] and last_name(store.value) == "self"
            found = self._bound([store], holder.file) if is_plain else Vague.PRESENT
            return found if isinstance(found, Receiver) and found.is_instance else Vague.PRESENT
        is_open = name.startswith("__") or any(each.is_open for each in own)
        return Vague.UNKNOWN if is_open else Vague.MISSING

    def _bound(self, binders: Sequence[ast.AST], file: File) -> Meaning:
        first, *others = binders
        if others or first in self._open or len(self._open) > _MOST_STEPS:
            return Vague.PRESENT
        self._open.append(first)
        found = self._binding(first, file)
        self._open.pop()
        return Vague.PRESENT if isinstance(found, Vague) else found

    def _binding(self, node: ast.AST, file: File) -> Meaning:
        match node, file.tree.parents[node]:
            case ast.ClassDef() as kind, _ if decorators(kind) <= _PLAIN_DECORATORS:
                return Receiver(Class(file, kind))
            case (ast.FunctionDef() | ast.AsyncFunctionDef()) as function, _:
                is_plain = decorators(function) <= _PLAIN_DECORATORS
                return Routine(file, function) if is_plain else Vague.PRESENT
            case ast.alias() as alias, (ast.Import() | ast.ImportFrom()) as statement:
                bindings = bindings_of(statement, file.name, is_package=file.is_package)
                _, dotted = [*bindings][statement.names.index(alias)]
                if place := self.version.locate(dotted, self.version.roots(file)):
                    return self.member(*place) if place[1] else place[0]
            case ast.arg(annotation=hint), ast.arguments(vararg=rest, kwarg=options) as arguments:
                is_first = [node] == (arguments.posonlyargs + arguments.args)[:1]
                own = is_first and self._first_parameter(file.tree.parents[arguments], file)
                return own or self._typed(None if node in (rest, options) else hint, file)
            case _, ast.AnnAssign(annotation=hint):
                return self._typed(hint, file)
            case _, ast.Assign(value=value):
                return self.meaning(value, file)
        return Vague.PRESENT

    def _first_parameter(self, method: ast.AST | None, file: File) -> Meaning | None:
        """None unless it is the `self` or `cls` of a top-level class."""
        if not isinstance(method, Function) or "staticmethod" in decorators(method):
            return None
        owner = file.tree.parents[method]
        if not isinstance(owner, ast.ClassDef) or owner not in file.names.get(owner.name, ()):
            return None
        own = self.member(self._own(file), owner.name)
        is_instance = "classmethod" not in decorators(method)
        first = [each.arg for each in parameters_of(method)[:1]]
        if not isinstance(own, Receiver) or (is_instance and first != ["self"]):
            return Vague.PRESENT
        return Receiver(own.of, is_instance, is_exact=False)

    def _typed(self, hint: ast.expr | None, file: File) -> Meaning:
        match hint:
            case ast.Constant(value=str(text)):
                return self._typed(expression_in(text), file)
            case ast.BinOp(left=inner, right=ast.Constant(value=None)):
                return self._typed(inner, file)
            case ast.Subscript(slice=inner) if last_name(hint) == "Optional":
                return self._typed(inner, file)
        if kind := class_in(self.meaning(hint, file)):
            return Receiver(kind, is_instance=True, is_exact=False)
        return Vague.PRESENT

    def _result(self, called: Meaning) -> Meaning:
        if isinstance(called, Receiver) and not called.is_instance:
            family = (each for each in self.family(called.of) if isinstance(each, Class))
            if not any("__new__" in each.names for each in family):
                return replace(called, is_instance=True)
        elif isinstance(called, Routine) and isinstance(node := called.node, ast.FunctionDef):
            return self._typed(
                None if "contextmanager" in decorators(node) else node.returns, called.file
            )
        return Vague.UNKNOWN
