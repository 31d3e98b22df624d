"""The C++ spelling of IR types, and the definitions of the structs among them.

Arrays are flat: an array of arrays is declared with one length, and an array that is used as a
value is a pointer to its innermost element.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache

from .. import ir

_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}
_REALS = {4: "float", 8: "double", 16: "acc::Extended"}
_RESERVED = frozenset(
    """acc alignas alignof and and_eq args asm auto bitand bitor bool break case catch char char16_t
    char32_t class compl const const_cast constexpr continue decltype default delete do double
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
    register reinterpret_cast return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned
    using virtual void volatile wchar_t while xor xor_eq NULL assert offsetof va_arg va_copy va_end
    va_start launch threadIdx blockIdx blockDim gridDim restrict""".split()
)


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """A name like this one that means nothing to C, C++ or the device's headers."""
    name = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "unnamed"
    taken = name in _RESERVED or re.match(r"(?i)acc_|cuda|\d", name)
    return f"v_{name}" if taken else name


def flat(type: ir.Type) -> ir.Type:
    while isinstance(type, ir.Array):
        type = type.element
    return type


def elements_in(type: ir.Type) -> ir.Expr | None:
    """How many innermost elements a value of this type holds."""
    if (count := ir.count_in(type)) is not None:
        return ir.Const(count, type=ir.LONG)
    assert isinstance(type, ir.Array)
    length, each = ir.length_of(type), elements_in(type.element)
    return length and each and ir.binary("*", length, each)


def computed(type: ir.Type) -> ir.Type:
    """The type in which the device works with a value: an array is a pointer."""
    return ir.Pointer(type.element) if isinstance(type, ir.Array) else type


@cache
def _scalar_name(type: ir.Scalar) -> str:
    match type.kind:
        case "bool":
            return "bool"
        case "float":
            return _REALS[type.size]
        case "complex":
            return f"acc::Complex<{_REALS[type.size // 2]}>"
    sign = "unsigned " if type.kind == "uint" else "signed " if type.size == 1 else ""
    return sign + _INTEGERS[type.size]


class Types:
    def __init__(self) -> None:
        self._names: dict[object, str] = {}
        self._structs: dict[str, ir.Struct] = {}
        self._members: dict[ir.Struct, dict[str, str]] = {}
        self.reduced: set[str] = set()  # the structs that reductions combine
        self.has_extended = False  # whether `long double` has been named

    def name(self, type: ir.Type) -> str:
        match type:
            case ir.Scalar():
                self.has_extended |= ir.align_of(type) == ir.LONG_DOUBLE.size
                return _scalar_name(type)
            case ir.Pointer(to) | ir.Array(to):
                return f"{self.name(flat(to))}*"
            case ir.View(element):
                template = "Descriptor" if type.descriptor else "View"
                return f"acc::{template}<{self.name(flat(element))}, {shape_of(type)}>"
            case ir.Struct():
                return self._struct(type)
        return "void"

    def declaration(self, type: ir.Type, name: str) -> str:
        """An array's size must be a constant."""
        if not isinstance(type, ir.Array):
            return f"{self.name(type)} {name}"
        return f"{self.name(flat(type))} {name}[{ir.constant_of(elements_in(type)) or 1}]"

    def _struct(self, struct: ir.Struct) -> str:
        # Two files may give one name to different structs.
        key = struct.name, struct.size, *((f.name, f.offset, _leaf(f.type)) for f in struct.fields)
        if key not in self._names:
            name = f"{identifier(struct.name)}_t{len(self._names)}"
            self._names[key], self._structs[name] = name, struct
        return self._names[key]

    def members(self, struct: ir.Struct) -> dict[str, str]:
        """The C++ names of the fields that are members. The others are reached by their offsets."""
        if struct not in self._members:
            found: dict[str, str] = {}
            end = 0
            for field in sorted(struct.fields, key=lambda f: f.offset):
                size = ir.bytes_in(field.type)
                placed = field.offset == 0 if struct.union else field.offset >= end
                if size and placed and not field.bits:
                    name = identifier(field.name)
                    found[field.name] = f"{name}_{len(found)}" if name in found.values() else name
                    end = field.offset + size
            self._members[struct] = found
        return self._members[struct]

    def definitions(self) -> list[str]:
        """Each struct that has been named, after those that it holds."""
        lines: list[str] = []
        done: set[str] = set()

        def define(name: str) -> None:
            done.add(name)
            struct = self._structs[name]
            for field in struct.fields:
                if isinstance(inner := flat(field.type), ir.Struct):
                    if self.name(inner) not in done:
                        define(self.name(inner))
            lines.extend(self._definition(name, struct))

        while todo := [name for name in self._structs if name not in done]:
            define(todo[0])
        return [f"{_keyword(s)} {name};" for name, s in self._structs.items()] + lines

    def _definition(self, name: str, struct: ir.Struct) -> list[str]:
        members, body, end, packed = self.members(struct), [], 0, False
        for field in sorted(struct.fields, key=lambda f: f.offset):
            if field.name in members:
                align = ir.align_of(field.type)
                packed |= bool(field.offset % align) or align > struct.align
                if field.offset > end and not struct.union:
                    body.append(f"  char acc_gap{end}[{field.offset - end}];")
                body.append(f"  {self.declaration(field.type, members[field.name])};")
                end = field.offset + (ir.bytes_in(field.type) or 0)
        if rest := struct.size - (0 if struct.union else end):
            body.append(f"  char acc_rest[{rest}];")
        lines = [f"{_keyword(struct)} alignas({struct.align}) {name} {{", *body, "};"]
        if packed:
            lines = ["#pragma pack(push, 1)", *lines, "#pragma pack(pop)"]
        return lines + (self._reducers(name, members) if name in self.reduced else [])

    @staticmethod
    def _reducers(name: str, members: dict[str, str]) -> list[str]:
        head = "template <class Op> ACC_INLINE void"
        return [
            f"{head} acc_identity(Op op, {name} &a) {{",
            *(f"  acc_identity(op, a.{member});" for member in members.values()),
            "}",
            f"{head} acc_combine(Op op, {name} &a, const {name} &b) {{",
            *(f"  acc_combine(op, a.{member}, b.{member});" for member in members.values()),
            "}",
        ]

    def will_reduce(self, type: ir.Type) -> None:
        if isinstance(type := flat(type), ir.Struct):
            self.reduced.add(self.name(type))
            for field in type.fields:
                self.will_reduce(field.type)


def shape_of(view: ir.View) -> str:
    """The template arguments of its type, after the element's."""
    return f"{view.rank}{', true' * (view.descriptor and not view.contiguous)}"


def _leaf(type: ir.Type) -> object:
    while isinstance(type, ir.Pointer | ir.Array):
        type = ir.element_of(type)
    return type if isinstance(type, ir.Scalar) else None


def _keyword(struct: ir.Struct) -> str:
    return "union" if struct.union else "struct"
