"""The `%%acc` cell magic and the `%acc` commands."""

from __future__ import annotations

import math
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)

from acc_kernel.diagnostics import NOWHERE, Diagnostic
from acc_kernel.execution.session import Session, exit_status
from acc_kernel.options import OptionError, Options, describe, parse
from acc_kernel.report import comparison
from acc_kernel.report.html import markup
from acc_kernel.report.model import DeviceInfo, Report
from acc_kernel.toolchain.jobs import in_background

from . import cures, porting
from .attempts import Attempts
from .header import HEADER, expanded, plain_header, split
from .history import History
from .live import Live
from .prompting import Prompting
from .recorded import Recorded
from .widgets import Widgets, show_comparison

COMMANDS = {
    "assess": "[OPTION...] [SOURCE...]  the costly loops of the last cell or of files",
    "compare": "[RUN...]  runs side by side, by label or number",
    "cure": "[N]  a new cell: the last one with the Nth cure of its report",
    "defaults": "[OPTION...|--reset]  options for every later cell",
    "doctor": " check the compilers, the driver and the GPU",
    "explain": "CODE  what a warning means, with an example",
    "help": " this text",
    "lessons": "[--reset LESSON]  the tutorials and your progress; or a fresh copy of one",
    "profile": "[OPTION...] PROGRAM...  report on a program built by `acc cc`",
    "port": "[OPTION...] [SOURCE...]  add directives to the last cell or to files, in steps",
    "run": "[OPTION...] SOURCE...  build and run files",
    "step": "[N|last]  a new cell: the next step of the port, or the Nth",
}
_NATIVE = re.compile(r"(?im)^\s*(#\s*include\s*[<\"]|#\s*pragma\s+acc\b|!\$acc\b|end\s+program\b)")


class AccError(Exception):
    """It stops "Run All" as any error does, but shows no Python traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@magics_class
class AccMagics(Magics):
    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self.session = Session(spare=True, waits=False)
        self.history = History()
        self.attempts = Attempts(self.history)
        self._widgets = Widgets()
        self._recorded = Recorded()
        self._named: dict[str, str] = {}  # the `%%acc` line of each named cell, by its file
        self._shown: tuple[Report, dict[str, str]] | None = None  # with its cells' headers
        self._defaults: list[str] = []
        self._walk: porting.Walk | None = None
        self._typed = ""  # the running cell, before IPython strips its leading lines
        self._cell_id: str | None = None
        self._last_cell: tuple[Sequence[str], str] | None = None  # its header's words, and its text
        shell.events.register("pre_run_cell", self._note_cell)
        shell.events.register("post_run_cell", _hint_at_magic)
        shell.events.register("post_run_cell", self.attempts.note)
        shell.input_transformers_cleanup.insert(0, plain_header)
        self.session.warm()
        in_background(markup.warm)

    def _note_cell(self, info: ExecutionInfo) -> None:
        self.session.looks.stop()
        self._typed, self._cell_id = info.raw_cell or "", getattr(info, "cell_id", None)

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def acc(
        self, line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None
    ) -> None:
        """Build and run a cell of C, C++ or Fortran with OpenACC. `%acc help` lists the options."""
        try:
            words = split(expanded(line, {**self.shell.user_ns, **(local_ns or {})}))
            if words[:1] in (["--help"], ["-h"]) or (cell is None and not words):
                self._help([])
            elif cell is not None:
                typed = HEADER.match(self._typed)
                self._execute(words, cell, typed[0] if typed else f"%%acc {line}".rstrip())
            elif words[0] in COMMANDS:
                getattr(self, f"_{words[0]}_command", self._help)(words[1:])
            else:
                raise OptionError(
                    f"`%acc` takes one of {', '.join(COMMANDS)}; not `{words[0]}`. "
                    "A cell of code starts with `%%acc`."
                )
        except OptionError as error:
            raise AccError(str(error)) from None

    def _execute(self, words: Sequence[str], cell: str | None, header: str) -> None:
        options = parse([*self._defaults, *words], cell=True)
        # The header's lines stay, blank, so that lines count as the editor shows them.
        text = None if cell is None else "\n" * (header.count("\n") + 1) + cell
        self._last_cell = self._last_cell if text is None else (words, text)
        runs = math.prod(len(values) for _, values in options.sweep)
        live = Live(runs) if options.sweep else Prompting()
        try:
            reports = self._build_and_run(text, options, live)
        except OptionError as error:
            # Its label must not go on naming an older run.
            refusal = Diagnostic("invalid-argument", "error", NOWHERE, str(error))
            device = DeviceInfo(options.device or "cpu", "")
            self.history.add(Report(device, diagnostics=[refusal], label=options.label), header)
            raise
        finally:
            live.finish()
        for report in reports:
            self.history.add(report, header)
        if options.result:
            self.shell.user_ns[options.result] = reports if options.sweep else reports[0]
        failed = next((report for report in reports if exit_status(report)), None)
        shown = failed or next((report for report in reports if report.warnings), None)
        if options.sweep and (len(reports) > 1 or reports[0].exit_code is not None):
            show_comparison(reports, sweep=True)
            shown = shown or comparison.fastest(comparison.rows(reports))
        cell_key = self._cell_id if HEADER.match(self._typed) else None
        shown = shown or reports[0]
        own = {file: header for file in list(shown.sources)[:1] if header}
        if options.name:
            self._named |= own
        headers = {file: self._named[file] for file in shown.sources if file in self._named} | own
        self._shown = shown, headers
        redraw = self._widgets.show(shown, headers, cell_key or reports[0].number, options.feedback)
        self._recorded.show_cell(self._typed, reports)
        self.session.looks.start(shown, redraw)
        if options.result:  # the next cell will read its warnings
            self.session.looks.finish(shown)
        if failed:
            raise AccError(_failure(failed))

    def _build_and_run(self, text: str | None, options: Options, live: Live) -> list[Report]:
        if options.share:
            from acc_kernel.sharing.exchange import run_sharing

            if strays := [
                word
                for word in options.sources
                if word.isidentifier() and word in self.shell.user_ns
            ]:
                names = ",".join([*options.share, *strays])
                raise OptionError(f"Shared names have commas between them: `--share {names}`.")
            return run_sharing(self.session, text, options, live, self.shell.user_ns)
        return self.session.sweep(text, options, live)

    def _run_command(self, words: list[str]) -> None:
        if not parse(words, cell=True).sources:
            raise OptionError("Name a source file: `%acc run laplace.c`.")
        self._execute(words, None, "")

    def _profile_command(self, words: list[str]) -> None:
        from acc_kernel.cli.profile import read
        from acc_kernel.execution.executables import profile

        options, command = read(words, cell=True)
        live = Live()
        report = profile(command, options, live, terminal=False)
        live.finish()
        self.history.add(report, "")
        if options.result:
            self.shell.user_ns[options.result] = report
        self._shown = report, {}
        self._widgets.show(report, {}, report.number, options.feedback)
        if exit_status(report):
            raise AccError(_failure(report))

    def _assess_command(self, words: list[str]) -> None:
        from acc_kernel.cli import assess

        text, earlier = None, self._defaults
        if not assess.read(words).options.sources:
            if self._last_cell is None:
                raise OptionError("Run a `%%acc` cell first, or name a file: `%acc assess a.c`.")
            earlier, text = [*earlier, *self._last_cell[0]], self._last_cell[1]
        report = assess.show(assess.read(words, earlier), text, self.session.named_cells)
        if exit_status(report):
            raise AccError(_failure(report))

    def _port_command(self, words: list[str]) -> None:
        from acc_kernel.cli import port

        text, own, asked = None, [], port.read(words)
        if not asked.options.sources:
            if self._last_cell is None:
                raise OptionError("Run a `%%acc` cell first, or name a file: `%acc port a.c`.")
            own, text = porting.for_steps(self._last_cell[0]), self._last_cell[1]
        asked = port.read(words, [*porting.for_steps(self._defaults), *own])
        result = port.show(asked, text, self.session.named_cells)
        self._walk = (
            porting.Walk.of(result, own, port.read(words).options) if result.steps else None
        )
        if exit_status(result.report):
            raise AccError(_failure(result.report))
        if result.steps:
            print("`%acc step` gives the next step as a new cell, and `%acc step last` the result.")

    def _step_command(self, words: list[str]) -> None:
        if self._walk is None:
            raise OptionError("There is no step to take: run `%acc port` first.")
        account, cell = self._walk.cell(words)
        self.shell.set_next_input(cell)
        print(account)

    def _compare_command(self, words: list[str]) -> None:
        show_comparison(reports := self.history.select(words))
        self._recorded.show_comparison(reports)

    def _defaults_command(self, words: list[str]) -> None:
        if words == ["--reset"]:
            self._defaults = []
        elif words:
            given = parse(words, cell=True)
            if given.name or "--" in words:
                raise OptionError("`--name` and program arguments belong to one cell.")
            self._defaults = words
        print(f"Every cell starts with: %%acc {shlex.join(self._defaults)}".rstrip())

    def _cure_command(self, words: list[str]) -> None:
        if not self._shown:
            raise OptionError("There is no cure to apply: run an `%%acc` cell first.")
        report, headers = self._shown
        self.session.looks.finish(report)
        cure, cell = cures.chosen(report, headers, words)
        self.shell.set_next_input(cell)
        print(f"The next cell has the cure: {cure.title}")
        if cure.seen:
            print(f"It was tried: {cure.seen}.")

    def _doctor_command(self, words: list[str]) -> None:
        from acc_kernel import doctor

        print(doctor.render(doctor.examine()))

    def _explain_command(self, words: list[str]) -> None:
        from acc_kernel.cli import explain

        if len(words) > 1 or any(word.startswith("-") for word in words):
            raise OptionError("`%acc explain` takes the code of a diagnostic, such as `race`.")
        explain.main(words)

    def _lessons_command(self, words: list[str]) -> None:
        from acc_kernel.course import welcome

        if words and (len(words) != 2 or words[0] != "--reset"):
            raise OptionError("`%acc lessons` takes nothing, or `--reset` and a lesson's number.")
        welcome.show(Path.cwd(), *words[1:])

    def _help(self, words: list[str]) -> None:
        print("%%acc [options] [compiler flags] [more sources] [-- program arguments]\n")
        print(describe(cell=True), end="\n\n")
        for name, text in COMMANDS.items():
            arguments, _, purpose = text.rpartition("  ")
            print(f"  {f'%acc {name} {arguments}':<36}{purpose.strip()}")


def _failure(report: Report) -> str:
    if not report.errors:
        return f"The program ended with status {report.exit_code}."
    first = report.errors[0]
    return (
        f"{first.pos.file}:{first.pos.line}: {first.message}" if first.pos.line else first.message
    )


def _hint_at_magic(result: ExecutionResult | Any) -> None:
    """Python's own error does not say that a cell of C or Fortran lacks its first line."""
    cell = (result and result.info and result.info.raw_cell) or ""
    if cell and not result.success and not cell.lstrip().startswith("%%"):
        unparsed = isinstance(result.error_before_exec, SyntaxError)
        if re.search(r"(?m)^\W*%%acc\b", cell) or (unparsed and _NATIVE.search(cell)):
            print("A cell of C, C++ or Fortran needs `%%acc` as its first line.", file=sys.stderr)
