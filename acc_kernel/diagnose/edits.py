"""Changes to the user's own lines. Each gives None where the text is not laid out as it needs."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping

from .. import ir
from ..diagnostics import Edit, Pos
from ..directives.legacy import respelled
from ..ir.directives import Directive
from ..ir.show import show
from ..source.brackets import closing, listed_in, with_depths, words
from .spelling import items_of

_DO = re.compile(r"\s*(do\s+[a-z_]\w*\s*=[^;&!]*?)\s*(!.*)?$", re.IGNORECASE)


def _tokens(expr: ir.Expr) -> list[str]:
    return re.findall(r"\w+|\S", show(expr, "c"))


class Editor:
    def __init__(self, sources: Mapping[str, str], language: ir.Language, like: Directive) -> None:
        """New directives are written in the manner of `like`."""
        self.sources, self.fortran, self.like = sources, language == "fortran", like

    def line(self, pos: Pos) -> str:
        lines = self.sources.get(pos.file, "").split("\n", pos.line)
        return lines[pos.line - 1] if 0 < pos.line <= len(lines) else ""

    def directive(self, text: str, beside: Pos) -> str:
        family = "omp" if self.like.openmp else "acc"
        flush = not self.line(self.like.pos)[:1].isspace()
        sentinel = f"!${family}" if self.fortran else f"#pragma {family}"
        return f"{'' if flush else self.indent(beside)}{sentinel} {text}"

    def indent(self, pos: Pos) -> str:
        line = self.line(pos)
        return line[: len(line) - len(line.lstrip())]

    def before(self, pos: Pos, text: str) -> Edit:
        return Edit(pos.file, pos.line, 0, (self.directive(text, pos),))

    def reword(self, directive: Directive, add: str, drop: tuple[str, ...] = ()) -> Edit:
        kept = [text for word, text in words(directive.text) if word not in drop]
        return self.replace(directive, " ".join([*kept, add]).strip())

    def replace(self, directive: Directive, text: str) -> Edit:
        edit = respelled(directive, text, self.fortran)
        return Edit(edit.file, edit.line, edit.remove, (self.directive(text, directive.pos),))

    def before_statement(self, pos: Pos, name: str, text: str) -> Edit | None:
        """Put a directive before the assignment to `name`, which may share its line."""
        line, indent = self.line(pos), self.indent(pos)
        target = rf"(?:[(*]|\+\+|--)*\s*{re.escape(name)}\b"
        flags = re.IGNORECASE if self.fortran else re.NOFLAG
        if re.match(rf"\s*{target}", line, flags):
            return self.before(pos, text)
        found = re.search(rf"(?:[);{{]|\belse\b)\s*({target})", line, flags)
        if not found or line[: found.start(1)].count("(") != line[: found.start(1)].count(")"):
            return None
        head, rest = line[: found.start(1)].rstrip(), f"{indent}  {line[found.start(1) :]}"
        lines = [head, self.directive(text, pos), rest]
        if self.fortran:
            if not head.lstrip().lower().startswith("if") or "&" in line or ";" in line:
                return None
            lines = [f"{head} then", *lines[1:], f"{indent}end if"]
        return Edit(pos.file, pos.line, 1, tuple(lines))

    def header(self, loop: Pos) -> tuple[str, str, str] | None:
        """Splits the loop's line into its `for (...)` or `do ...` and the text on each side."""
        line = self.line(loop)
        if self.fortran:
            found = _DO.match(line)
            return (line[: found.start(1)], found[1], line[found.end(1) :]) if found else None
        found = re.match(r"(\s*)for\s*\(", line)
        if found is None or (end := closing(line, found.end() - 1)) is None:
            return None
        return found[1], line[found.end(1) : end], line[end:]

    def bounds(self, loop: Pos) -> tuple[str, str] | None:
        """The first value and the trips of a loop that counts up by one, in the user's words."""
        if (header := self.header(loop)) is None:
            return None
        if self.fortran:
            first, last = (each.strip() for each in listed_in(header[1].partition("=")[2])[:2])
        elif found := re.match(r"for\s*\([^=;]*=([^;,]+);\s*\w+\s*<=?([^;]+);", header[1]):
            first, last = found[1].strip(), found[2].strip()
        else:
            return None
        more = int(self.fortran or "<=" in header[1])
        if not first.isdecimal():
            return first, f"{last}-({first})" + ("+1" if more else "")
        return first, last if int(first) == more else f"{last}{more - int(first):+}"

    def has_block(self, loop: ir.Loop) -> bool:
        """Whether a statement can be added to its body with no new braces."""
        return self.fortran or self.line(loop.pos).rstrip().endswith("{")

    def holds_one_statement(self, pos: Pos) -> bool:
        """Whether the line is one assignment or increment, and no more."""
        code = re.sub(r"!.*" if self.fortran else r"//.*", "", self.line(pos)).strip()
        is_plain = not re.search(r"(?i)[{};&]|^(if|else|for|do|while)\b", code.removesuffix(";"))
        return is_plain and (self.fortran or code.endswith(";"))

    def free_name(self, wanted: str, pos: Pos) -> str:
        taken = set(re.findall(r"\w+", self.sources.get(pos.file, "")))
        names = (f"{wanted}{number or ''}" for number in itertools.count())
        return next(name for name in names if name not in taken)

    def with_capture(self, pos: Pos, slot: str, increment: ir.Assign) -> list[Edit]:
        """Moves the `count++` of a C statement into an `atomic capture` of a new variable."""
        line, count = self.line(pos), r"\s*".join(map(re.escape, _tokens(increment.target)))
        taken = re.search(rf"\+\+\s*{count}(?![\w\[.])|(?<![\w.>]){count}\s*\+\+", line)
        if taken is None:
            return []
        head = re.match(r"\s*(?:else\s+)?if\s*\(", line)
        start = (head and closing(line, head.end() - 1)) or 0
        statement = (line[start : taken.start()] + slot + line[taken.end() :]).strip()
        if start > taken.start() or not re.fullmatch(r"[^;{}]*;(\s*//.*)?", statement):
            return []
        indent, is_declaration = self.indent(pos), re.match(r"\w+\s+\w", statement)
        if re.match(r"(else|for|while|do)\b", statement):
            return []
        inner = indent if is_declaration else indent + "  "
        lines = [f"{inner}long {slot};", self.directive("atomic capture", pos)]
        lines += [f"{inner}{slot} = {taken[0]};", inner + statement]
        if not is_declaration:
            lines = [f"{line[:start]} {{" if start else indent + "{", *lines, indent + "}"]
        return [Edit(pos.file, pos.line, 1, tuple(lines))]

    def interchange(self, outer: ir.Loop, inner: ir.Loop, between: str | None) -> list[Edit] | None:
        """Swap two loops' headers. With `between`, that replaces the directive of the inner one."""
        first, second = self.header(outer.pos), self.header(inner.pos)
        if first is None or second is None or outer.pos.line == inner.pos.line:
            return None
        edits = [Edit(outer.pos.file, outer.pos.line, 1, (first[0] + second[1] + first[2],))]
        lines: tuple[str, ...] = (second[0] + first[1] + second[2],)
        if between and inner.directive:
            edits.append(self.replace(inner.directive, between))
        elif between:
            lines = (self.directive(between, inner.pos), *lines)
        return [*edits, Edit(inner.pos.file, inner.pos.line, 1, lines)]

    def without(self, directive: Directive, name: str, add: str, but: str = "") -> Edit:
        """Take a variable out of the clauses that name it, `but` for one kind, and add a clause."""
        kept = []
        for word, text in words(directive.text):
            prefix, items = items_of(text)
            rest = [item for item in items if not self._is_operand_for(item, name)]
            if len(rest) == len(items) or word == but:
                kept.append(text)
            elif rest:
                kept.append(f"{text.partition('(')[0]}({prefix}{', '.join(rest)})")
        return self.replace(directive, " ".join([*kept, add]))

    def _is_operand_for(self, operand: str, name: str) -> bool:
        """Whether it is that variable or a section of it. `s.x` is no operand for `s`."""
        if not (
            operand.lower().startswith(name.lower()) if self.fortran else operand.startswith(name)
        ):
            return False
        rest = with_depths(re.finditer(r"\S", operand[len(name) :]))
        return all(depth or mark[0] in "()[]" for mark, depth in rest)

    def statement_start(self, pos: Pos) -> Pos:
        """The nearest line, at or above this one, before which a directive can stand alone."""
        line = pos.line
        while line > 1:
            here, above = (self.line(Pos(pos.file, n)).strip() for n in (line, line - 1))
            if self.fortran:
                starts = not above.split(" !")[0].rstrip().endswith("&")
            else:
                code = re.sub(r"//.*|/\*.*\*/", "", above).strip()
                ends = code[-1:] in ";{}" or (code.startswith("#") and code[-1] != "\\")
                starts = ends and not re.match(r"}?\s*else\b", here)
            if starts:
                break
            line -= 1
        return Pos(pos.file, line)
