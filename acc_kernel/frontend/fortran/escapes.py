"""The C-style escapes that `-fbackslash` gives to character literals."""

from __future__ import annotations

import re
from collections.abc import Sequence

_NAMED = dict(zip("abfnrtv0\\", "\a\b\f\n\r\t\v\0\\", strict=True))
_ESCAPE = re.compile(r"\\([abfnrtv0\\]|x[\da-fA-F]{2}|(?:u00|U0{6})[\da-fA-F]{2})")


def unescaped(text: str, flags: Sequence[str]) -> str:
    """The characters of a literal. As in gfortran, an unknown escape stays as it is written."""
    chosen = [flag for flag in flags if flag in ("-fbackslash", "-fno-backslash")]
    return _ESCAPE.sub(_character, text) if chosen[-1:] == ["-fbackslash"] else text


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    return _NAMED.get(code) or bytes.fromhex(code[-2:]).decode("utf-8", "surrogateescape")
