"""`acc cc`: a compiler driver for Makefiles, for C, C++ and Fortran alike.

`-c` compiles host code, and stores the file's unit in the object. Linking makes the device code
of all units together, so a routine may be defined in any file.
"""

from __future__ import annotations

import dataclasses
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import __version__
from ..diagnose.after_run.ignored import unsilenced
from ..diagnostics import BuildError, Diagnostic
from ..execution import devices, limits
from ..execution.cells import Cells
from ..execution.session import diagnostics_of, ignored_flags
from ..frontend.request import OPENACC_VERSION
from ..options import OptionError, Options, parse
from ..recursion import deep_recursion
from ..report.text import render_diagnostics
from ..settings import Language
from ..source import sources
from ..toolchain import built, compilers, libraries, objects, package
from ..toolchain.build import Failure, Recipe, assemble, finish
from ..toolchain.cache import Cache, digest
from ..toolchain.host import HostCompiler, Part
from ..toolchain.workspace import Workspace, open_workspace
from .run import wants_colour, wants_help

_USAGE = """\
usage: acc cc [-c | -shared] [-o FILE] [options] [compiler flags] FILE...

Compiles C, C++ and Fortran with OpenACC, as in: make CC="acc cc" CXX="acc cc" FC="acc cc"
It takes --device, --managed, --strict, --check, --no-check, --verify and --lang, and the compiler
flags of `acc run`. -Minfo prints what it did with each directive. The executable runs alone.
With --only-if-asked, directives are ignored unless a flag such as -acc or -ta asks for them.
With --c-as-c++, a .c file is C++, as it is for any C++ compiler."""

_ASKS_FOR_DIRECTIVES = re.compile(r"-acc(=.*)?|-ta=.*|-mp=gpu|-fopenacc|-stdpar(=.*)?")
_RUN_ONLY = ("sweep", "timeout", "mpi", "stdin", "json", "html", "trace", "dump", "arguments")
_SETTINGS = (
    "device",
    "managed",
    "strict",
    "check",
    "verify",
    "openmp",
    "optimization",
    "architecture",
)


@dataclass
class _Command:
    compile_only: bool = False
    c_as_cpp: bool = False
    output: str | None = None
    rule: dict[str, str] = field(default_factory=dict)  # -MD and its companions
    options: Options = Options()

    def language(self, by_name: Language) -> Language:
        is_open = self.c_as_cpp and not self.options.lang
        return "c++" if by_name == "c" and is_open else by_name


@dataclass
class _Feedback:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)


def main(words: Sequence[str]) -> int:
    if wants_help(words):
        print(_USAGE)
        return 0
    if {"--version", "-V"} & set(words) or list(words) == ["-v"]:
        print(f"acc cc {__version__}, for OpenACC {OPENACC_VERSION}")
        return 0
    only_preprocess = [word for word in words if word in ("-E", "-M", "-MM")]
    command = _read([word for word in words if word not in only_preprocess])
    if not only_preprocess and sources.language_of_name(command.output or ""):
        raise OptionError(f"`-o {command.output}` is named like a source, and could overwrite one.")
    feedback = _Feedback([*filter(None, [ignored_flags(command.options)])])
    try:
        if only_preprocess:
            return _preprocess(command, only_preprocess)
        _build(command, feedback)
    except Exception as error:
        feedback.diagnostics += diagnostics_of(error)
        feedback.sources |= error.sources if isinstance(error, Failure) else {}
    found = unsilenced(feedback.diagnostics, feedback.sources)
    shown = [d for d in found if command.options.feedback or _always_shown(d)]
    if shown:
        text = render_diagnostics(shown, feedback.sources, colour=wants_colour())
        print(text.rstrip("\n"), file=sys.stderr)
    return int(any(diagnostic.severity == "error" for diagnostic in shown))


def _always_shown(diagnostic: Diagnostic) -> bool:
    is_of_the_build = diagnostic.code in ("device", "compiler", "flag-ignored")
    return is_of_the_build or diagnostic.severity in ("error", "warning")


def _read(words: Sequence[str]) -> _Command:
    command, others = _Command(), list[str]()
    rest = iter(words)
    for word in rest:
        if word == "--only-if-asked":
            others[:0] = [] if any(map(_ASKS_FOR_DIRECTIVES.fullmatch, words)) else ["-noacc"]
        elif word == "--c-as-c++":
            command.c_as_cpp = True
        elif word == "-c":
            command.compile_only = True
        elif word in ("-MD", "-MMD", "-MP"):
            command.rule[word] = ""
        elif match := re.fullmatch(r"(-o|-M[FTQ]|-x)(.*)", word, re.DOTALL):
            if not (value := match[2] or next(rest, "")):
                raise OptionError(f"`{word}` needs a value.")
            if match[1] == "-o":
                command.output = value
            elif match[1] == "-x":
                others += ["--lang", "fortran" if value.startswith("f") else value]
            else:
                command.rule[match[1]] = value
        elif word == "-S":
            raise OptionError("`-S` is not supported: it makes objects, libraries and executables.")
        elif word != "-shared":
            others.append(word)
    command.options = options = dataclasses.replace(parse(others), shared="-shared" in words)
    for name in _RUN_ONLY:
        if getattr(options, name):
            raise OptionError(f"`--{name.replace('arguments', '')}` is for `acc run`.")
    if options.device == "gpu" and options.architecture:
        ignored = tuple(flag for flag in options.ignored if not re.fullmatch(r".*=cc\d+", flag))
        command.options = dataclasses.replace(options, ignored=ignored)
    if not options.sources:
        raise OptionError("Name a file to compile.")
    if command.output and not Path(command.output).parent.is_dir():
        raise OptionError(f"The folder of `-o {command.output}` does not exist.")
    if command.output and os.path.abspath(command.output) in map(os.path.abspath, options.sources):
        raise OptionError(f"`-o {command.output}` would overwrite an input.")
    return command


def _preprocess(command: _Command, flags: Sequence[str]) -> int:
    options = command.options
    language = command.language(sources.language_of_name(options.sources[0]) or "c")
    compiler = compilers.find(language).command
    own = ["-cpp"] * ("fortran" in compiler[0]) + [f"-I{package.INCLUDE}"]
    rule = [word for pair in command.rule.items() for word in pair if word]
    output = ["-o", command.output] if command.output else []
    own += [] if options.device == "serial" else [f"-D_OPENACC={OPENACC_VERSION}"]
    words = [*flags, *options.read_flags, *own, *rule, *output]
    return subprocess.run([*compiler, *words, *options.sources]).returncode


@deep_recursion()
def _build(command: _Command, feedback: _Feedback) -> None:
    cache, options = Cache(int(limits.current().cache_size)), command.options
    # Old Fortran passes one external procedure arguments of several types, which NVIDIA's compiler
    # allows. A Makefile cannot be expected to have the flag with which gfortran only warns.
    lenient = ("-fallow-argument-mismatch", *options.read_flags)
    options = command.options = dataclasses.replace(options, read_flags=lenient)
    recipe = Cells().recipe(None, options, cache, wrap=lambda source: source)
    recipe = dataclasses.replace(recipe, folders=(Path.cwd(),) if options.module_directory else ())
    read = (dataclasses.replace(s, language=command.language(s.language)) for s in recipe.sources)
    recipe = dataclasses.replace(recipe, sources=tuple(read))
    feedback.sources |= {source.name: source.shown for source in recipe.sources}
    modules = Path(options.module_directory or ".").absolute()
    with open_workspace(cache) as workspace:
        if command.compile_only:
            _compile(workspace, command, recipe, modules, feedback)
        else:
            _link(workspace, Path(command.output or "a.out").absolute(), recipe, modules, feedback)


def _compile(
    workspace: Workspace, command: _Command, recipe: Recipe, modules: Path, feedback: _Feedback
) -> None:
    if command.output and len(recipe.sources) > 1:
        raise compilers.problem("With `-c`, `-o` names the object of one source file only.")
    host = HostCompiler(workspace, command.options, modules, recipe.folders)
    for source in sources.in_build_order(recipe.sources):
        output = Path(command.output or Path(source.name).with_suffix(".o").name)
        part = host.start(source, f"acc_{digest(str(output.absolute()), source.text)[:8]}_")
        if part.unit:
            feedback.diagnostics += part.unit.diagnostics
            feedback.sources |= part.unit.sources
            part.unit.diagnostics = []
        feedback.diagnostics += host.finish(part)
        host.publish_modules(part)
        tells = part.unit and command.options.feedback
        told = _preview(part, command.options, workspace.cache) if tells else []
        feedback.diagnostics += told
        needed = libraries.needed_by(source, part.read)
        texts = part.unit.sources if part.unit else {}
        files = built.source_files([source.name, *texts])
        packed = objects.PackedUnit(part.unit) if part.unit else None
        carried = objects.Carried(
            packed, texts, source.language, needed, command.options, told, files
        )
        objects.attach(workspace, part.compilation.object, [carried], output.absolute())
        if command.rule.keys() & {"-MD", "-MMD"}:
            _write_rule(command.rule, output, part)


def _preview(part: Part, options: Options, cache: Cache) -> list[Diagnostic]:
    """The schedules of one file, if it can be translated without the others."""
    assert part.unit
    options = dataclasses.replace(options, device=_target(options, cache).kind)
    try:
        found = finish([part.unit], options).diagnostics
    except BuildError:
        return []
    return [diagnostic for diagnostic in found if not _always_shown(diagnostic)]


def _write_rule(flags: dict[str, str], output: Path, part: Part) -> None:
    def quoted(path: str) -> str:
        return re.sub(r"[ #]", r"\\\g<0>", path).replace("$", "$$")

    own = ("/usr/", str(package.ROOT))
    headers = [quoted(p) for p in sorted(part.read) if os.path.isfile(p) and not p.startswith(own)]
    target = flags.get("-MT") or quoted(flags.get("-MQ") or str(output))
    lines = [" ".join([f"{target}:", quoted(part.source.name), *headers])]
    lines += [f"{header}:" for header in headers if "-MP" in flags]
    Path(flags.get("-MF") or output.with_suffix(".d")).write_text("\n".join(lines) + "\n")


def _link(
    workspace: Workspace, output: Path, recipe: Recipe, modules: Path, feedback: _Feedback
) -> None:
    linked = objects.carried_by(*recipe.linked)
    carried = [each for each in linked if each.unit]
    options = _inherit(recipe.options, [each.options for each in carried])
    choice = _target(options, workspace.cache)
    feedback.diagnostics += filter(None, [choice.note])
    options = dataclasses.replace(options, device=choice.kind)
    lacks_managed = options.shared and options.managed
    if lacks_managed:
        options = dataclasses.replace(options, managed=False)
    recipe = dataclasses.replace(recipe, options=options, architecture=choice.architecture)
    program = assemble(workspace, recipe, linked, output, modules, alone=True)
    # A `do concurrent` copies what it uses. Directives may have been written for managed memory.
    if lacks_managed and not all(s.directive.implied for u in program.units for s in u.sites):
        output.unlink()
        raise compilers.problem(
            "A shared library with directives cannot have managed memory (`-gpu=managed`, or "
            "`-stdpar` alone), which needs the executable's allocator. Link its objects into the "
            "executable, or add `-gpu=mem:separate`, so that its data clauses hold."
        )
    if options.shared and program.units:
        exported = [
            objects.Carried(
                objects.for_importers(unit), unit.sources, unit.language, set(), options, []
            )
            for unit in program.units
        ]
        objects.attach(workspace, output, exported, output)
    main = [unit.name for unit in program.units if unit.has_main]  # a report has it first
    files = built.source_files([*main, *(each.name for each in recipe.sources), *program.sources])
    files |= {name: file for each in linked for name, file in each.files.items()}
    unchanged = () if options.shared else carried  # a library's units have been marked as such
    built.attach(workspace, output, built.Built(program, options, files), unchanged)
    told = {diagnostic for each in carried for diagnostic in each.told}
    feedback.diagnostics += (each for each in program.diagnostics if each not in told)
    feedback.sources |= program.sources


def _target(options: Options, cache: Cache) -> devices.Choice:
    """A GPU that is here outranks `-gpu=cc80`, which a Makefile may have from another machine."""
    try:
        return devices.choose(options.device, cache)
    except BuildError:
        if options.device != "gpu" or not options.architecture:
            raise
        return devices.elsewhere(options.architecture)


def _inherit(options: Options, compiled: Sequence[Options]) -> Options:
    """What the link line leaves at its default is as the objects were compiled."""
    default = Options()
    if compiled and options.device == "serial":  # their directives have been translated already
        options = dataclasses.replace(options, device=None)
    for name in _SETTINGS:
        for other in compiled:
            if getattr(options, name) == getattr(default, name):
                options = dataclasses.replace(options, **{name: getattr(other, name)})
    return options
