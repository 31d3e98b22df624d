"""One source file through its front end, and what is left of it through the host compiler."""

from __future__ import annotations

import contextlib
import importlib
import os
import platform
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import BuildError, Diagnostic
from ..directives.rules import refuse_capture
from ..frontend.request import OPENACC_VERSION, LoopSpan, Request
from ..options import Options
from ..settings import Language
from ..source import dialect, sources
from ..source.sources import Source
from . import compilers, libraries, messages, native, package, precompiled, watching
from .jobs import Job
from .workspace import Compilation, Workspace, write

if TYPE_CHECKING:
    from ..ir.program import Unit

_FRONT_ENDS = {"c": "c", "c++": "cpp", "fortran": "fortran"}
_SUFFIXES = {"c": ".c", "c++": ".cpp", "fortran": ".f90"}
_PREPROCESSED = {"c": "host.i", "c++": "host.ii", "fortran": "host.f90"}
# Objects go into a shared library that binds its own names, and may hold arrays above 2 GB.
# Line tables name a crash's line; addr2line mistakes the file in those of DWARF 5.
# A runner could not unload a program that had "unique" symbols.
# Ubuntu's GCC would touch every page of a local array at each call, even of one that only the
# device uses. The guard below a program's stack is large enough to do without (runner/start.c).
CODE_FLAGS = (
    *("-fPIC", "-fno-semantic-interposition", "-gdwarf-4", "-g1"),
    *("-fno-gnu-unique", "-fno-stack-clash-protection"),
    *(("-mcmodel=medium",) if platform.machine() == "x86_64" else ()),
)
# The same with every version of GCC. From 14 on, it refuses old C that courses are written in,
# unless it is permissive; earlier ones pass over that flag.
_DIALECTS = {
    "c": ("-std=gnu17", "-fpermissive"),
    "c++": ("-std=gnu++17",),
    "fortran": (),
}
_LANGUAGE_FLAGS = {"c": ("-fcommon",), "c++": (), "fortran": ("-fno-backtrace",)}
_OWN_RESTRICT = re.compile(r"\brestrict\s*[(<=;]|(define|\.|->|::)\s*restrict\b")
_PATH_FLAG = re.compile(r"(-I|-L|-isystem|-iquote|-include(?=[./]))(.+)", re.DOTALL)


def absolute(flags: tuple[str, ...]) -> tuple[str, ...]:
    """Compilers run in scratch folders, so the user's relative paths are resolved first."""
    matches = map(_PATH_FLAG.fullmatch, flags)
    return tuple(
        match[1] + os.path.abspath(match[2]) if match else flag
        for flag, match in zip(flags, matches, strict=True)
    )


@dataclass
class Part:
    """A source file whose host code is being compiled."""

    source: Source
    compilation: Compilation
    unit: Unit | None = None  # None where directives are ignored
    read: set[str] = field(default_factory=set)
    advice: list[Diagnostic] = field(default_factory=list)
    modules_job: Job | None = None  # writes its Fortran modules, long before its object is done
    host_text: str = ""


class HostCompiler:
    """Fortran modules are written to `modules`. `folders` are searched after the user's `-I`."""

    def __init__(
        self, workspace: Workspace, options: Options, modules: Path, folders: tuple[Path, ...] = ()
    ) -> None:
        self._workspace, self._options = workspace, options
        self._modules, self._folders = modules, folders
        self._fortran: list[Part] = []
        self._defined: set[str] = set()  # the modules of those

    def start(self, source: Source, symbol_prefix: str, is_last: bool = True) -> Part:
        """Unless it `is_last`, the next is started before this one is finished."""
        source, advice = dialect.standard(source)
        if self._options.device == "serial":
            self._await_modules(source)
            part = self._start_plain(source)
        else:
            part = self._start_translated(source, symbol_prefix, is_last)
        if source.language == "fortran":
            part.advice = advice
            self._fortran.append(part)
            self._defined |= sources.modules_defined(source)
        return part

    def _await_modules(self, source: Source) -> None:
        """Until the host compiler can be given the source. Raises an earlier source's errors."""
        if source.language != "fortran" or not self._fortran:
            return
        last = self._fortran[-1]
        if not (last.modules_job and last.modules_job.succeeds()):
            self.finish(last)
        if self._defined & sources.modules_defined(source):
            for part in self._fortran:  # they may still be reading what it would replace
                self.finish(part)

    def finish(self, part: Part) -> list[Diagnostic]:
        """Waits for the compiler, and gives its warnings."""
        names = [part.source.name]
        if not part.compilation.succeeds():
            if part.unit:
                self._check_as_written(part.source)
            failure = messages.compiler_failure(part.compilation.output, names)
            if part.unit:  # the columns are those of the glue
                moved = (replace(d, pos=d.pos._replace(column=0)) for d in failure.diagnostics)
                failure = BuildError(*moved)
            raise sources.likely_cause(part.source) or failure
        if part.unit is None:
            part.read |= self._not_ours(_included(part.compilation.output))
        warnings = messages.of_compiler(part.compilation.output, names, part.unit)
        if part.unit and part.source.language != "fortran":
            warnings = [messages.placed(each, part.unit, part.host_text) for each in warnings]
        if warnings and "-Werror" in self._options.compile_flags:
            raise BuildError(*(replace(each, severity="error") for each in warnings))
        return part.advice + warnings

    def preprocessed(self, source: Source) -> str | None:
        """The text with its macros replaced, in directives too, or None if that fails."""
        folder = self._workspace.folder()
        file = write(folder / ("source" + _SUFFIXES[source.language]), source.text)
        mode = ("-cpp",) if source.language == "fortran" else ("-fopenacc", "-U_OPENACC")
        flags = ("-E", "-P", *mode, *self._beside(source), *self._read_flags(source))
        command = (*compilers.find(source.language).command, *flags, file, "-o", folder / "text")
        if not self._workspace.jobs.start(*command, directory=folder).succeeds():
            return None
        return (folder / "text").read_text(errors="replace")

    def unit_of(self, source: Source, symbol_prefix: str, all_outlines: bool = False) -> Unit:
        """What the front end makes of it, with nothing compiled. Raises BuildError."""
        request = self._request(dialect.standard(source)[0], symbol_prefix)
        return self._translate(source.language, replace(request, all_outlines=all_outlines))

    def loops_of(self, source: Source) -> list[LoopSpan]:
        """Where its loops are, and those of the user's files that it includes."""
        from ..frontend.cfamily.spans import loop_spans as in_c_family
        from ..frontend.fortran.spans import loop_spans as in_fortran

        request = self._request(dialect.standard(source)[0], "")
        if source.language == "fortran":
            return in_fortran(request)
        return in_c_family(request, source.language)

    def publish_modules(self, part: Part) -> None:
        """Makes the modules of a finished part usable in the regions of later commands."""
        if part.source.language != "fortran":
            return
        from ..frontend.fortran import summaries  # slow to load, and C does without

        self._summarise(part)
        for name in sources.modules_defined(part.source):
            summaries.embed(self._modules, name)

    def _start_plain(self, source: Source) -> Part:
        name, text, flags = self._as_written(source)
        flags = (*flags, *self._code_flags(source.language), "-MD", "-MF", "/proc/self/fd/2")
        compiler = compilers.find(source.language)
        part = Part(
            source, Compilation(self._workspace, compiler, name, text, flags, modules=self._modules)
        )
        part.read = self._shadows(source, set())
        if source.language == "fortran" and dialect.has_concurrent_to_rewrite(source):
            included = self._sequential_unit(source).dependencies  # the compiler does not see them
            part.read |= self._not_ours({os.path.abspath(source.directory / p) for p in included})
        return part

    def _start_translated(self, source: Source, symbol_prefix: str, is_last: bool) -> Part:
        compiler = compilers.find(source.language)
        request = self._request(source, symbol_prefix)
        flags = request.flags
        try:
            unit = self._translate(source.language, request)
        except Exception as error:
            self._await_modules(source)
            ours = error.diagnostics[0] if isinstance(error, BuildError) else None
            try:
                if not ours or ours.code != "limit":
                    self._check_as_written(source)
            except BuildError as theirs:
                if not (ours and messages.explains(ours, theirs.diagnostics[0], source.text)):
                    raise
            raise
        unit.sources[source.name] = source.shown
        read = self._not_ours({os.path.abspath(source.directory / p) for p in unit.dependencies})
        read |= self._shadows(source, read)

        is_fortran = source.language == "fortran"
        form = ("-ffree-form", "-ffree-line-length-none") if is_fortran else ()
        flags = (*self._beside(source), *flags, *self._code_flags(source.language), *form)
        if source.language == "c++":
            unit.host_text = precompiled.shortened(self._workspace, compiler, unit.host_text, flags)
        self._await_modules(source)
        name, text, unit.host_text = _PREPROCESSED[source.language], unit.host_text, ""
        modules, modules_job = self._modules if is_fortran else None, None
        if is_fortran and not is_last:
            # The long compilation writes its modules aside, and so nothing has to wait for it.
            file = write(self._workspace.folder() / name, text)
            checking = (*compiler.command, *flags, "-fsyntax-only", str(file))
            modules_job = self._workspace.jobs.start(*checking, directory=modules)
            modules, flags = self._workspace.folder(), (f"-I{modules}", *flags)
        compilation = Compilation(
            self._workspace, compiler, name, text, flags, read=read, modules=modules
        )
        return Part(source, compilation, unit, read, modules_job=modules_job, host_text=text)

    def _request(self, source: Source, symbol_prefix: str) -> Request:
        return Request(
            name=source.name,
            text=source.text,
            directory=source.directory,
            compiler=compilers.find(source.language).command,
            flags=self._read_flags(source),
            symbol_prefix=symbol_prefix,
            module_directory=self._modules,
            cache_directory=self._workspace.cache.front_end_folder(package.translator_identity()),
            fixed_form=source.fixed_form,
            stdpar=self._options.stdpar,
            all_outlines=self._options.check == "all",  # a cure may belong in any procedure
            shares_memory=self._options.managed or self._options.device == "multicore",
        )

    def _translate(self, language: Language, request: Request) -> Unit:
        try:
            front_end = importlib.import_module(f"..frontend.{_FRONT_ENDS[language]}", __package__)
            unit: Unit = front_end.translate(request)
        except ModuleNotFoundError as missing:
            if (missing.name or "").split(".")[0] != "clang":
                raise
            cure = 'In the project\'s folder, run `pip install ".[cpp]"`.'
            raise compilers.problem(f"C++ needs libclang, which is not installed. {cure}") from None
        for site in unit.sites if request.shares_memory else ():
            refuse_capture(site.directive)
        return unit

    def _check_as_written(self, source: Source) -> None:
        """The host compiler explains a mistake in the user's own text best. Raises its errors."""
        name, text, flags = self._as_written(source)
        file = write(self._workspace.folder() / name, text)
        command = (*compilers.find(source.language).command, *flags, *messages.PLAIN)
        job = self._workspace.jobs.start(*command, "-fsyntax-only", file, directory=self._modules)
        if not job.succeeds():
            failure = messages.compiler_failure(job.output, [source.name])
            raise sources.likely_cause(source) or failure
        cause = sources.likely_cause(source)
        if cause and cause.diagnostics[0].code == "syntax":  # a directive is a comment to GCC
            raise cause

    def _as_written(self, source: Source) -> tuple[str, str, tuple[str, ...]]:
        quoted = re.sub(r'["\\]', r"\\\g<0>", source.name)
        flags = (*self._beside(source), *self._read_flags(source))
        text = source.text
        if source.language == "fortran":
            is_fixed = source.fixed_form
            if dialect.has_concurrent_to_rewrite(source):
                text, is_fixed = self._sequential_unit(source).host_text, False
            text = dialect.without_cuda(text) if "-D_CUDA" in flags else text
            form = ("-ffixed-form",) if is_fixed else ("-ffree-form", "-ffree-line-length-none")
            flags = (*flags, "-cpp", *form)
        return "source" + _SUFFIXES[source.language], f'#line 1 "{quoted}"\n{text}', flags

    def _sequential_unit(self, source: Source) -> Unit:
        from ..frontend.fortran import sequential_unit

        for earlier in self._fortran:  # a local variable may be one of their modules'
            self._summarise(earlier)
        return sequential_unit(self._request(source, ""))

    def _summarise(self, part: Part) -> None:
        from ..frontend.fortran import summarise

        if part.unit is None:
            with contextlib.suppress(BuildError):  # whatever needs the module will say so
                summarise(self._request(part.source, ""))

    def _beside(self, source: Source) -> tuple[str, ...]:
        """The compiler reads a copy, and has to be told the folder of the original."""
        return (("-I" if source.language == "fortran" else "-iquote") + str(source.directory),)

    def _read_flags(self, source: Source) -> tuple[str, ...]:
        options = self._options
        flags = [*_DIALECTS[source.language]]
        flags += [f for f in absolute(options.read_flags) if _suits(f, source.language)]
        flags += [f"-I{folder}" for folder in self._folders]
        if source.language == "fortran":
            flags.append(f"-I{native.fortran_modules(self._workspace.cache)}")
        if source.language == "c++" and not _OWN_RESTRICT.search(source.code):
            flags.append("-Drestrict=__restrict")  # NVIDIA's compiler has C's keyword in C++ too
        flags.append(f"-I{package.INCLUDE}")
        flags += libraries.include_flags(source, options)
        if options.device != "serial":
            flags.append(f"-D_OPENACC={OPENACC_VERSION}")
        return (*flags, *(compilers.HOST_OPENMP if options.openmp else ()))

    def _code_flags(self, language: Language) -> tuple[str, ...]:
        own = (*CODE_FLAGS, *_LANGUAGE_FLAGS[language], *messages.PLAIN)
        own += watching.compile_flags(self._options, language == "fortran")
        # `finish` sees to -Werror, once it has left out the warnings about our glue.
        asked = [flag for flag in self._options.compile_flags if flag != "-Werror"]
        return (self._options.optimization, *own, *asked)

    def _not_ours(self, paths: set[str]) -> set[str]:
        return {path for path in paths if not path.startswith(f"{self._workspace.cache.root}/")}

    def _shadows(self, source: Source, read: set[str]) -> set[str]:
        """Files that do not exist, but would be read in place of others if they did."""
        flags = map(_PATH_FLAG.fullmatch, absolute(self._options.read_flags))
        listed = [flag[2] for flag in flags if flag and flag[1] in ("-I", "-isystem", "-iquote")]
        names = {os.path.basename(path) for path in read if not path.startswith("/usr/")}
        names |= set(re.findall(r"""(?i)include[ \t]*["'<]([^"'>\n\0]+)""", source.text))
        folders = map(str, (source.directory, *self._folders, *listed))
        return {os.path.join(folder, name) for folder in folders for name in names}


def _suits(flag: str, language: Language) -> bool:
    """One line of flags may serve a program in several languages."""
    if flag == "-D_CUDA":  # from `-cuda`
        return language == "fortran"
    if flag.startswith("-std="):
        is_fortran = re.fullmatch(r"-std=(f\d+|gnu|legacy)", flag)
        return language == ("c++" if "++" in flag else "fortran" if is_fortran else "c")
    if re.match(r"-f(default-|fixed-|free-|implicit-none|allow-arg|cray|(no-)?backslash)", flag):
        return language == "fortran"
    return True


def _included(output: str) -> set[str]:
    """The prerequisites in the `make` rule that -MD prints."""
    rules = re.findall(r"(?m)^(?:[^:\n]|\\\n)*part\.o:((?:\\\n|.)*)", output)
    words = re.findall(r"(?:\\.|[^\s\\])+", " ".join(rules))
    paths = {re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words}
    return {path for path in paths if os.path.isabs(path)}
