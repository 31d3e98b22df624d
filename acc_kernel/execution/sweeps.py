"""A sweep whose macro changes nothing would show one program under every label, so it is refused.

The preprocessor decides, since the macro may be used, or defined anew, in any header.
"""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Sequence

from ..diagnostics import NOWHERE, BuildError, Pos, refuse
from ..source.sources import Source, without_prose
from ..toolchain.build import Recipe
from ..toolchain.cache import Cache
from ..toolchain.host import HostCompiler
from ..toolchain.workspace import Workspace, open_workspace

# The preprocessor replaces no macro in a pragma that it does not know, and we do.
_PRAGMA = re.compile(r"(?m)^[ \t]*#(?=[ \t]*pragma\b)")


def check_macros(recipe: Recipe, cache: Cache) -> None:
    """Raises BuildError if all the values of some swept macro give the same program."""
    swept = dict(recipe.options.sweep)
    with open_workspace(cache) as workspace:
        for macro in swept:
            if not _has_effect(workspace, recipe, swept, macro):
                raise _refusal(recipe.sources, macro)


def _has_effect(
    workspace: Workspace, recipe: Recipe, swept: dict[str, tuple[str, ...]], macro: str
) -> bool:
    first, *rest = dict.fromkeys(swept[macro])
    rest = rest or [f"{first}+1"]  # a single value needs another to be compared with
    others = [[f"{m}={value}" for value in values] for m, values in swept.items() if m != macro]
    for settings in itertools.product(*others):
        texts = (_text(workspace, recipe, [*settings, f"{macro}={v}"]) for v in (first, *rest))
        baseline = next(texts)
        if baseline is None or any(text != baseline for text in texts):
            return True
    return False


def _text(workspace: Workspace, recipe: Recipe, settings: Sequence[str]) -> list[str] | None:
    """None if the preprocessor finds a mistake, which is left for the build to explain."""
    options = recipe.options.for_sweep(settings)
    host = HostCompiler(workspace, options, workspace.directory, recipe.folders)
    texts = []
    for source in recipe.sources:
        text = host.preprocessed(dataclasses.replace(source, text=_PRAGMA.sub("", source.text)))
        if text is None:
            return None
        if source.language == "fortran":  # its comments are still there
            text = without_prose(text, "fortran", source.fixed_form)
        texts += text.split()
    return texts


def _refusal(sources: Sequence[Source], macro: str) -> BuildError:
    for source in sources:
        if defined := re.search(rf"(?m)^[ \t]*#[ \t]*define[ \t]+{macro}\b", source.shown):
            pos = Pos(source.name, source.shown.count("\n", 0, defined.start()) + 1)
            message = (
                f"Every value of `--sweep {macro}` gives the same program. If this line overrides "
                f"them, delete it, or put it between `#ifndef {macro}` and `#endif`."
            )
            return refuse(pos, message, code="invalid-argument")
    message = (
        f"Every value of `--sweep {macro}` gives the same program: the code does not use the "
        f"value of a macro `{macro}`, or a header defines it anew."
    )
    return refuse(NOWHERE, message, code="invalid-argument")
