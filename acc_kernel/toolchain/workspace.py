"""What one build works with: a scratch folder, running compilers, and the cache."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .cache import Cache, Entry, digest
from .compilers import Compiler
from .jobs import Job, Jobs


def write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
    return path


class Workspace:
    def __init__(self, cache: Cache, stack: contextlib.ExitStack) -> None:
        self.cache = cache
        self.began = time.time_ns()
        self._stack = stack
        self.directory = self.folder()
        self.jobs = Jobs(self.directory)

    def folder(self) -> Path:
        return self._stack.enter_context(self.cache.scratch())


@contextlib.contextmanager
def open_workspace(cache: Cache) -> Iterator[Workspace]:
    with contextlib.ExitStack() as stack:
        workspace = Workspace(cache, stack)
        with contextlib.closing(workspace.jobs):
            yield workspace


class Compilation:
    """A text on its way to an object file, unless the cache has it.

    `context` is whatever else decides the result, and `read` the files that the text includes.
    One that writes Fortran `modules` as well is not cached.
    """

    def __init__(
        self,
        workspace: Workspace,
        compiler: Compiler,
        name: str,
        text: str,
        flags: Sequence[str],
        context: object = None,
        read: Iterable[str] = (),
        modules: Path | None = None,
    ) -> None:
        self._workspace, self._read, self.modules = workspace, read, modules
        self._key = None if modules else digest(compiler.identity, name, text, flags, context)
        self._entry = workspace.cache.get(self._key) if self._key else None
        self._job: Job | None = None
        if self._entry is None:
            self._folder = workspace.folder()
            self._file = write(self._folder / name, text)
            # Where it can, the compiler sees a bare name, which is then the one in its messages.
            files = (self._file if modules else name, "-o", self._folder / "part.o")
            self._job = workspace.jobs.start(
                *compiler.command, "-pipe", *flags, "-c", *files, directory=modules or self._folder
            )

    @classmethod
    def finished(cls, entry: Entry) -> Compilation:
        """One whose object and output have been kept elsewhere."""
        compilation = cls.__new__(cls)
        compilation._entry, compilation._job, compilation.modules = entry, None, None
        return compilation

    def succeeds(self) -> bool:
        if self._entry is None and self._job and self._job.succeeds():
            self._file.unlink()
            self._entry = Entry(self._folder, self._job.output)
            if self._key:
                since = self._workspace.began
                self._entry = self._workspace.cache.put(
                    self._key, self._folder, self._job.output, self._read, since
                )
        return self._entry is not None

    @property
    def output(self) -> str:
        return str(self._entry.value) if self._entry else self._job.output if self._job else ""

    @property
    def object(self) -> Path:
        assert self._entry, "only after succeeds()"
        return self._entry.directory / "part.o"
