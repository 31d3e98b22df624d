"""The keywords of C, and C23's and GNU's other spellings of them."""

from __future__ import annotations

from ..cfamily.skeleton import ATTRIBUTES
from ..cfamily.tokens import Token, Tokens, after_group, text_at

TAGS = frozenset(("struct", "union", "enum"))
WITH_OPERAND = frozenset(("__typeof__", "_Alignas", "_Atomic", "_Static_assert"))
# Types that GCC knows without a declaration, and the standard type with the same layout.
BUILTIN_TYPES = {
    "_Float32": "float", "_Float64": "double", "_Float32x": "double", "_Float64x": "long double",
    "__float80": "long double",
}  # fmt: skip
OPAQUE_TYPES = frozenset(
    """__builtin_va_list __int128 __int128_t __uint128_t _Float16 __bf16 _Float128 __float128
    _Decimal32 _Decimal64 _Decimal128""".split()
)
TYPE_WORDS = frozenset(
    "void _Bool char short int long float double signed unsigned _Complex __typeof__".split()
).union(TAGS, BUILTIN_TYPES, OPAQUE_TYPES, ["__auto_type"])
KEYWORDS = TYPE_WORDS.union(
    WITH_OPERAND,
    """auto const extern inline register restrict static typedef volatile _Noreturn
    _Thread_local""".split(),
)

_SPELLINGS = {
    f"__{word}{end}": word
    for word in ("const", "inline", "restrict", "signed", "volatile")
    for end in ("", "__")
} | {
    "typeof": "__typeof__", "__typeof": "__typeof__", "__alignof__": "_Alignof",
    "__alignof": "_Alignof", "__complex__": "_Complex", "__thread": "_Thread_local",
    "static_assert": "_Static_assert", "alignof": "_Alignof", "alignas": "_Alignas",
    "thread_local": "_Thread_local", "typeof_unqual": "__typeof__", "constexpr": "const",
    "__real": "__real__", "__imag": "__imag__",
}  # fmt: skip
_SPECIAL = ATTRIBUTES.union(_SPELLINGS, ("__extension__", "["))


def without_extensions(tokens: Tokens) -> list[Token]:
    """The tokens in standard spelling, less attributes and assembler names."""
    plain = []
    skip_to = 0
    for at, token in enumerate(tokens):
        if at < skip_to:
            continue
        if token.text not in _SPECIAL:
            plain.append(token)
        elif token.text in _SPELLINGS:
            plain.append(token._replace(text=_SPELLINGS[token.text]))
        elif token.text in ATTRIBUTES and text_at(tokens, at + 1) == "(":
            skip_to = after_group(tokens, at + 1)
        elif token.text == "[" == text_at(tokens, at + 1):
            skip_to = after_group(tokens, at)
        elif token.text != "__extension__":
            plain.append(token)
    return plain


def first_word(tokens: Tokens) -> str:
    """The text of the first token that `without_extensions` leaves, if any."""
    return text_at(without_extensions(tokens) if text_at(tokens, 0) in _SPECIAL else tokens, 0)
