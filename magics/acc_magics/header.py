"""The first line of a cell, from what was typed to a list of words."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

from IPython.utils.text import DollarFormatter

from acc_kernel.options import OptionError

HEADER = re.compile(r"[\s\ufeff]*%%acc\b.*")
_HOME = re.compile(r"^(--\w+=|-[IL])?(~[\w.-]*/)")


def plain_header(lines: list[str]) -> list[str]:
    """IPython ends a magic's name only at a plain space, which pasted text may not have."""
    first = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if not lines or not HEADER.match(lines[first]):
        return lines
    header = re.sub(r"[^\S\n]", " ", lines[first].replace("\ufeff", ""))
    return [*lines[:first], header, *lines[first + 1 :]]


def expanded(line: str, variables: Mapping[str, Any]) -> str:
    """As in any magic. But where an expression fails, IPython would leave the line as it is."""
    try:
        return str(DollarFormatter().vformat(line, args=[], kwargs=dict(variables)))
    except Exception as error:
        if "{" not in line:
            return line  # `$ORIGIN` and the like are not meant for Python
        raise OptionError(
            f"Python cannot fill in the `{{...}}` of the first line: {error}. "
            "For a plain brace or dollar sign, type it twice."
        ) from None


def split(line: str) -> list[str]:
    """As a shell would, but a slide's quotation marks are refused by name."""
    if curly := re.search(r"(?:^|[\s=])([\u2018\u201c\u201e])", line):
        raise OptionError(f'`{curly[1]}` is a typographic quotation mark. Type `"`.')
    try:
        words = shlex.split(re.sub(r"\s", " ", line))
    except ValueError as error:
        raise OptionError(f"The options cannot be read: {str(error).lower()}.") from None
    return [_HOME.sub(lambda m: (m[1] or "") + os.path.expanduser(m[2]), word) for word in words]
