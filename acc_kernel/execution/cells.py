"""From a cell, the files that it lists and the cells kept with `--name`, to what is built."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from ..diagnostics import NOWHERE, refuse
from ..options import Options
from ..source import fragments, sources
from ..source.sources import Source
from ..toolchain import libraries, objects
from ..toolchain.build import Recipe
from ..toolchain.cache import Cache, digest
from ..toolchain.workspace import write

Wrap = Callable[[Source], Source]


class Cells:
    """A named cell stands for a file in the notebook's folder, and hides a real one."""

    def __init__(self, named: Mapping[str, Source] = {}) -> None:
        self.named = dict(named)

    def recipe(
        self,
        text: str | None,
        options: Options,
        cache: Cache,
        wrap: Wrap = fragments.with_main,
        texts: Mapping[str, str] = {},
    ) -> Recipe:
        """It has no sources if the cell is only kept for others to include.

        `texts` stand for those of the cells and listed files that have their names.
        """

        def changed(source: Source) -> Source:
            if source.name not in texts:
                return source
            same = dataclasses.replace(options, lang=source.language, fixed_form=source.fixed_form)
            return sources.make(source.name, texts[source.name], source.directory, same)

        here = Path.cwd()
        self.named = {name: changed(cell) for name, cell in self.named.items()}
        listed: list[Source] = []
        if text is not None:
            cell = changed(sources.make(options.name, text, here, options))
            if options.name:
                self.named.pop(options.name, None)  # the order is that of the latest runs
                self.named[options.name] = cell
                if not sources.language_of_name(options.name):
                    return Recipe((cell,), options, headers_only=True)
            if text.strip() or not options.sources:
                listed.append(wrap(cell))
        linked = []
        for name in dict.fromkeys(map(os.path.normpath, options.sources)):
            if sources.LINKED.fullmatch(name):
                linked.append(Path(name).absolute())
            elif name == options.name:
                continue
            elif name in self.named:
                listed.append(self.named[name])
            elif sources.language_of_name(name) or options.lang:
                source = changed(sources.read(name, options))
                listed.append(wrap(source) if len(options.sources) == 1 and not listed else source)
            elif name.lower().endswith((".cu", ".cuf")):
                language = "CUDA C" if name.lower().endswith(".cu") else "CUDA Fortran"
                raise refuse(NOWHERE, f"`{name}` is {language}. {sources.NO_CUDA}")
            elif not name.endswith((".h", ".hpp")):
                message = (
                    f"`{name}` is not named like a source file. Program arguments follow `--`."
                )
                raise refuse(NOWHERE, message, code="file")
        linked += _own_libraries(options)
        listed += self._modules_for(listed)
        if not self.named:
            return Recipe(tuple(listed), options, linked=tuple(linked))
        folder = self._folder(cache)
        moved = [
            dataclasses.replace(s, directory=folder) if s.directory == here else s for s in listed
        ]
        return Recipe(tuple(moved), options, linked=tuple(linked), folders=(folder, here))

    def _modules_for(self, listed: list[Source]) -> list[Source]:
        """The named cells whose Fortran modules are used, and defined nowhere else.

        Of several cells that define one module, the one that was run last is taken.
        """
        homes = {m: cell for cell in self.named.values() for m in sources.modules_defined(cell)}
        found: list[Source] = []
        while homes:
            used = set().union(*map(sources.modules_used, listed + found))
            defined = set().union(*map(sources.modules_defined, listed + found))
            missing = sorted((used - defined) & homes.keys())
            if not missing:
                break
            home = homes[missing[0]]
            for module in sorted(sources.modules_defined(home)):
                if (latest := homes[module]) is not home:
                    message = (
                        f"Module `{missing[0]}` is in `{home.name}`, whose module `{module}` was "
                        f"defined anew in `{latest.name}`. Give each module a cell of its own."
                    )
                    raise refuse(NOWHERE, message, code="file")
            found.append(home)
        return found

    def _folder(self, cache: Cache) -> Path:
        key = digest("cells", sorted((name, cell.text) for name, cell in self.named.items()))
        if entry := cache.get(key):
            return entry.directory
        with cache.scratch() as folder:
            for name, cell in self.named.items():
                write(folder / name, f'# 1 "{name}"\n{cell.text}')
            return cache.put(key, folder).directory


def _own_libraries(options: Options) -> list[Path]:
    """Those that `-L` and `-l` name and that `acc cc` filled: their units need device code."""
    return [
        path for path in libraries.named_by_flags(options.link_flags) if objects.carried_by(path)
    ]
