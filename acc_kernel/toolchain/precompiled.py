"""The library headers at the start of a preprocessed C++ file, precompiled once.

Reading `<iostream>` takes g++ twice as long as compiling a whole cell.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from . import package
from .cache import digest
from .compilers import Compiler
from .workspace import Workspace, write

_WORTH_IT = 200_000  # characters of headers
_MARK = re.compile(r'(\n# \d+ "(.*)")( [12])?(.*)')


def split(text: str) -> tuple[str, str]:
    """The headers that come before the user's first token, and the text without their code.

    The rest keeps every line mark, so its includes still nest as they did.
    """
    marks = list(_MARK.finditer(text))
    headers, rest = [], [text[: marks[0].start()] if marks else text]  # up to there: our glue
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        code = text[mark.end() : following.start() if following else None]
        is_library = " 3" in mark[4] and mark[2].startswith("/")
        if following and (is_library or mark[2].startswith(str(package.INCLUDE))):
            headers += [mark[1], mark[4], code]
        elif code.strip():
            return "".join(headers), "".join(rest) + text[mark.start() :]
        rest.append(mark[0])
    return "".join(headers), "".join(rest) + "\n"


def shortened(workspace: Workspace, compiler: Compiler, text: str, flags: Sequence[str]) -> str:
    """A text that compiles to the same object under these flags."""
    headers, rest = split(text)
    if len(headers) < _WORTH_IT:
        return text
    flags = [flag for flag in flags if not flag.startswith(("-I", "-D", "-U", "-i"))]
    key = digest("precompiled", compiler.identity, headers, flags)
    entry = workspace.cache.get(key)
    if entry is None:
        file, folder = write(workspace.folder() / "headers", headers[1:] + "\n"), workspace.folder()
        words = (*flags, "-w", "-fpreprocessed", "-x", "c++-header")
        if not workspace.jobs.start(
            *compiler.command, *words, file, "-o", folder / "gch"
        ).succeeds():
            return text  # the whole file's compilation will say why
        entry = workspace.cache.put(key, folder)
    path = re.sub(r'["\\]', r"\\\g<0>", str(entry.directory / "gch"))
    first, _, others = rest.partition("\n")
    return f'{first}\n#pragma GCC pch_preprocess "{path}"\n{others}'
