"""Many Fortran files in one command, of which only those that an edit affects are built again.

Such a Makefile gives `make` nothing to decide. So each file's unit, object and modules are cached
together, for as long as its text, its included files and the modules that it names stay the same.
"""

from __future__ import annotations

import os
import pickle
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import Diagnostic
from ..options import Options
from ..source.sources import Source
from . import compilers, package
from .cache import Entry, digest
from .host import HostCompiler, Part
from .workspace import Compilation, Workspace

_MODULE_FILES = (".mod", ".smod", ".accmod")  # gfortran's, and our summaries
_CONTINUATION = re.compile(r"&[^\n]*\n\s*&")  # which may come in the middle of a name
_CHANGES_BY_ITSELF = re.compile("__(DATE|TIME|TIMESTAMP)__")


class _Kept(NamedTuple):
    unit: bytes  # pickled before the build could add to it
    read: set[str]
    output: str = ""  # gfortran's


class IncrementalCompiler(HostCompiler):
    def __init__(
        self, workspace: Workspace, options: Options, modules: Path, folders: tuple[Path, ...] = ()
    ) -> None:
        super().__init__(workspace, options, modules, folders)
        self._to_keep: dict[Compilation, tuple[str, _Kept]] = {}

    def _start_translated(self, source: Source, symbol_prefix: str, is_last: bool) -> Part:
        if source.language != "fortran":
            return super()._start_translated(source, symbol_prefix, is_last)
        tools = compilers.find("fortran").identity, package.translator_identity()
        request, cache = self._request(source, symbol_prefix), self._workspace.cache
        key = digest("fortran", source, request, self._code_flags("fortran"), tools)
        if cache.may_have(key):
            self._await_modules(source)
            if entry := cache.get(key):
                return self._restored(source, entry)
        # As if it were not the last, so that its own modules are in a folder by themselves.
        part = super()._start_translated(source, symbol_prefix, is_last=False)
        assert part.unit
        if not any(map(_CHANGES_BY_ITSELF.search, part.unit.sources.values())):
            self._to_keep[part.compilation] = key, _Kept(pickle.dumps(part.unit), part.read)
        return part

    def finish(self, part: Part) -> list[Diagnostic]:
        warnings = super().finish(part)
        has_modules = part.modules_job and part.modules_job.succeeds()
        if (to_keep := self._to_keep.pop(part.compilation, None)) and has_modules:
            self._keep(part, *to_keep)
        return warnings

    def _keep(self, part: Part, key: str, kept: _Kept) -> None:
        included = [path for path in part.read if not path.endswith(_MODULE_FILES)]
        if any(_changed_since(path, self._workspace.began) for path in included):
            return
        assert part.compilation.modules
        own = {path.stem for path in part.compilation.modules.iterdir()}
        folder = self._workspace.folder()
        shutil.copy(part.compilation.object, folder)
        for name in (stem + suffix for stem in own for suffix in _MODULE_FILES):
            if (self._modules / name).exists():
                shutil.copy(self._modules / name, folder)
        read = part.read | self._modules_named(part, but=own)
        self._workspace.cache.put(key, folder, kept._replace(output=part.compilation.output), read)

    def _modules_named(self, part: Part, but: set[str]) -> set[str]:
        """Wherever they might be found, the files of the modules whose names are in its text."""
        words = set(re.findall(r"[\w$]+", _CONTINUATION.sub("", part.host_text).lower()))
        listed = [flag[2:] for flag in self._read_flags(part.source) if flag.startswith("-I")]
        folders = [self._modules, part.source.directory, *map(Path, listed)]
        names = {
            path.name
            for folder in folders
            for path in folder.glob("*mod")
            if path.stem not in but and words.issuperset(path.stem.split("@"))
        }
        return {str(folder / name) for folder in folders for name in names}

    def _restored(self, source: Source, entry: Entry) -> Part:
        for file in (path for path in entry.directory.iterdir() if path.suffix in _MODULE_FILES):
            placed = self._modules / file.name
            if not (placed.exists() and placed.read_bytes() == file.read_bytes()):
                shutil.copy(file, placed)
        kept: _Kept = entry.value
        compilation = Compilation.finished(Entry(entry.directory, kept.output))
        return Part(source, compilation, pickle.loads(kept.unit), kept.read)


def _changed_since(path: str, moment: int) -> bool:
    return os.path.exists(path) and os.stat(path).st_ctime_ns > moment
