"""One directive in a template has a site for each instance, and one text of glue for them all.

The glue picks the site by testing the template's arguments. A type is tested by `acc_is`, which is
defined at the end of the file, where it can be named. A lambda's type has no name, so the lambda
leaves a tag on it when it is made.

If `template <int N> void f()` is used as `f<2>()` and `f<3>()`, its directive has two sites, and
the glue calls the launcher of the one whose test of `N` holds.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...diagnostics import Pos, refuse
from ...ir.program import Site
from ..cfamily.glue import Glue
from ..cfamily.tokens import after_group
from . import clang, lambdas, types
from .clang import Cursor, K, Type
from .context import File, Frame

_PRELUDE = (
    "template <unsigned long long> struct acc_value; template <class> static bool acc_is(int); "
    "template <class F> struct acc_tag { static unsigned id; }; "
    "template <class F> unsigned acc_tag<F>::id; "
    "template <class F> struct acc_tag<const F> : acc_tag<F> {}; "
    "template <class F> struct acc_tag<F &> : acc_tag<F> {}; "
    "template <class F> struct acc_tag<F &&> : acc_tag<F> {}; "
    "template <class F> inline F acc_tagged(unsigned id, F made) "
    "{ acc_tag<F>::id = id; return made; } "
)
_PARAMETERS = (
    K.TEMPLATE_TYPE_PARAMETER, K.TEMPLATE_NON_TYPE_PARAMETER, K.TEMPLATE_TEMPLATE_PARAMETER,
)  # fmt: skip
_UNNAMED = re.compile(r"\((lambda|unnamed|anonymous(?! namespace))")


def _arguments(function: Cursor) -> Iterator[tuple[str, Type | str]]:
    """What may tell an instance from others: as the template can name it, and what it is."""
    if function.kind not in clang.FUNCTIONS:
        return
    pattern, owner = function.specialized_template, function.semantic_parent
    if pattern is not None and pattern.kind == K.FUNCTION_TEMPLATE:
        pattern = pattern.get_definition() or pattern
        names = [child.spelling for child in pattern.children if child.kind in _PARAMETERS]
        instance = clang.as_function(function)
        count = instance.get_num_template_arguments()
        for at, name in enumerate(names[-count:] if count > 0 else ()):
            kind = instance.get_template_argument_kind(at).name
            if name.isidentifier() and kind == "TYPE":
                yield name, instance.get_template_argument_type(at).canonical
            elif name.isidentifier() and kind == "INTEGRAL":
                # Clang does not say whether it has a sign, so only its own bits are compared.
                bits = f"(unsigned long long){name} & ~0ULL >> (64 - 8 * sizeof({name}))"
                value = instance.get_template_argument_unsigned_value(at)
                yield f"acc_value<({bits})>", f"acc_value<{value}ULL>"
    if owner.kind in clang.RECORDS and not lambdas.is_lambda(function):
        yield owner.spelling, owner.type.canonical
    names = [parameter.spelling for parameter in function.get_arguments()]
    for parameter in function.get_arguments():
        is_plain = parameter.type.canonical.kind not in types.ARRAYS
        if parameter.spelling and names.count(parameter.spelling) == 1 and is_plain:
            yield f"decltype({parameter.spelling})", parameter.type.canonical


@dataclass
class Instances:
    file: File
    glue: Glue
    _types: list[str] = field(default_factory=list)  # what `acc_is` compares with
    _tagged: set[Cursor] = field(default_factory=set)

    def choices(self, sites: Sequence[Site], functions: Sequence[Cursor]) -> dict[str, Site]:
        """The sites of one directive, by the test for their instance."""
        if len(sites) == 1:
            return {}
        pos = sites[0].directive.pos
        named = (site.directive.every_operand for site in sites)
        if len({tuple(o.base for o in each if "char *" not in o.base) for each in named}) > 1:
            message = "A variable in this directive is a container in only some instances."
            raise refuse(pos, f"{message} Name a pointer to its elements.")
        return dict(zip(self._conditions(functions, pos), sites, strict=True))

    def _conditions(self, functions: Sequence[Cursor], pos: Pos) -> list[str]:
        """Give each instance of one function a test that holds in it alone."""
        tables = [
            dict(pair for each in lambdas.enclosing(function)[::-1] for pair in _arguments(each))
            for function in functions
        ]
        tests: list[tuple[str, ...]] = [() for _ in functions]
        for name in tables[0]:
            values = [table.get(name) for table in tables]
            if len(set(tests)) < len(tests) and all(map(self._can_test, values)):
                if any(self._key(value) != self._key(values[0]) for value in values):
                    tests = [(*t, self._test(name, v)) for t, v in zip(tests, values, strict=True)]
        if len(set(tests)) < len(tests):
            raise refuse(
                pos,
                "The instances of this template must differ in an argument that is an integer, a "
                "lambda, or a type that is declared outside any function.",
            )
        return [" && ".join(parts) or "1" for parts in tests]

    @staticmethod
    def _key(value: Type | str) -> object:
        if isinstance(value, str):
            return value
        return value.spelling, types.value_type(value).get_declaration().hash

    @staticmethod
    def _can_test(value: Type | str | None) -> bool:
        if value is None or isinstance(value, str):
            return value is not None
        if lambdas.is_closure(types.value_type(value)):
            return types.value_type(value).get_declaration().is_users
        return not _UNNAMED.search(value.spelling) and not types.is_local(value)

    def _tag(self, closure: Cursor) -> int:
        """The same in every file that includes the lambda."""
        offset, copy = closure.location.offset, self.file.copy
        column = offset - copy.data.rfind(b"\n", 0, offset)
        owner = closure.semantic_parent
        where = (
            owner.kind in clang.FUNCTIONS and self.file.link_name(owner),
            copy.position(offset).line,
            column,
        )
        return zlib.crc32(ascii(where).encode())

    def _test(self, name: str, value: Type | str) -> str:
        if not isinstance(value, str) and lambdas.is_closure(types.value_type(value)):
            closure = types.value_type(value).get_declaration()
            self._tagged.add(closure)
            return f"acc_tag<{name} >::id == {self._tag(closure)}u"
        text = value if isinstance(value, str) else value.spelling
        text = text.replace("(anonymous namespace)::", "")
        if text not in self._types:
            self._types.append(text)
        return f"acc_is<{name} >({self._types.index(text)})"

    def finish(self) -> str:
        """Change the lambdas that device code uses, and give the text that ends the file."""
        for same in self._by_place(self.file.closures):
            self._list_captures(same)
        openings: dict[Cursor, str] = {}
        done: set[Cursor] = set()
        while done != self._tagged:  # telling its instances apart may need further tags
            done = set(self._tagged)
            openings = {same[0]: self._opening(same) for same in self._by_place(done)}
        for closure, opening in openings.items():
            ends = closure.location.offset, lambdas.body_of(closure).extent.end.offset
            start, end = map(self.file.copy.origin, ends)
            self.glue.replace(start, start, opening)
            self.glue.replace(end - 1, end, "})")
        if not self._types and not self._tagged:
            return ""
        start = self.file.copy.tokens[0].start
        self.glue.replace(start, start, _PRELUDE)
        cases = (f"if (n == {n}) return __is_same_as(T, {t} );" for n, t in enumerate(self._types))
        return f"template <class T> static bool acc_is(int n) {{ {' '.join(cases)} return false; }}"

    def _by_place(self, closures: set[Cursor]) -> list[list[Cursor]]:
        """A lambda in a template has a type for each instance."""
        groups: dict[int, list[Cursor]] = {}
        for closure in sorted(closures, key=lambda c: (c.location.offset, self._tag(c))):
            groups.setdefault(closure.location.offset, []).append(closure)
        return list(groups.values())

    def _opening(self, same: Sequence[Cursor]) -> str:
        pos = self.file.copy.position(same[0].location.offset)
        tests = self._conditions([closure.semantic_parent for closure in same], pos)
        arms = (
            f"{test} ? {self._tag(closure)}u : " for test, closure in zip(tests, same, strict=True)
        )
        return f"acc_tagged({''.join(arms)}0u, "

    def _list_captures(self, same: Sequence[Cursor]) -> None:
        """Compilers agree on a closure's layout only if its captures are written out."""
        copy, offset = self.file.copy, same[0].location.offset
        first = copy.token_at(copy.origin(offset))
        default, after = copy.tokens[first + 1 : first + 3]
        if default.text not in ("=", "&") or after.text not in (",", "]"):
            return
        lists = {self._implicit(closure) for closure in same}
        if len(lists) > 1:
            message = "This lambda must capture the same variables in every instance: list them."
            raise refuse(copy.position(offset), message)
        last = copy.tokens[after_group(copy.tokens, first) - 1]
        if after.text == "]":
            self.glue.replace(default.start, default.end, lists.pop())
        else:
            self.glue.replace(default.start, after.end)
            self.glue.replace(last.start, last.end, f", {lists.pop()}".rstrip(", ") + "]")

    def _implicit(self, closure: Cursor) -> str:
        body = lambdas.body_of(closure)
        frame = Frame(self.file, self.file.copy.position(closure.location.offset))
        return ", ".join(
            f"&{name}" if types.is_reference(field.type) else name
            for field, name, _ in lambdas.captures(closure.type, body, frame)
            if field.location.offset >= body.extent.start.offset
        )
