"""The one parser of directives, for every language.

    directive = name [ "(" ... ")" ] { [","] clause }
    clause    = name [ "(" ... ")" ]

`clauses.py` reads what is inside the parentheses, and `rules.py` says what may stand where.
"""

from __future__ import annotations

from dataclasses import replace

from ..diagnostics import BuildError, Diagnostic, Pos
from ..ir.directives import COMPUTE, Clause, Directive
from ..settings import Language
from . import legacy, rules
from .clauses import procedure_name, read_clause
from .openmp import parse as parse_openmp
from .source import Piece, Written, clause_list, did_you_mean, leading_words

_NAMES = {name: name for name in rules.ALLOWED} | legacy.DIRECTIVES
_FORTRAN_NAMES = _NAMES | {
    f"end {old}": f"end {name}" for old, name in _NAMES.items() if name in rules.ENDED
}
_CLAUSE_NAMES = frozenset().union(*rules.ALLOWED.values())
# What to write where a clause is valid, but not on this directive.
_INSTEAD = {
    ("enter data", "copy"): "Use `copyin` here, and `copyout` on `exit data`.",
    ("exit data", "copy"): "Use `copyout` here, and `copyin` on `enter data`.",
    ("update", "copyin"): "Use `device`.",
    ("update", "copyout"): "Use `self`.",
}


def parse(
    text: str,
    pos: Pos,
    language: Language,
    notes: list[Diagnostic],
    *,
    last_line: int = 0,
    openmp: bool = False,
    on_device: bool = False,
    written: str | None = None,
) -> Directive | None:
    """Parse a directive, given on one line with macros expanded and without its sentinel.

    `pos` is where `text` starts, and `written` is the text before macro expansion. The result is
    None for OpenMP that concerns the host alone, which depends on whether it stands `on_device`.
    Advice is appended to `notes`.
    """
    line = Piece(text.replace("\xa0", " "), pos, language == "fortran").cut(0)
    shown = " ".join((text if written is None else written).split())
    blank = Directive("", line.pos, shown, last_line=last_line or pos.line, openmp=openmp)
    if openmp:
        return parse_openmp(line, blank, on_device)
    line.check_characters()
    return _parse_openacc(line, blank, notes)


def _parse_openacc(line: Piece, blank: Directive, notes: list[Diagnostic]) -> Directive:
    names = _FORTRAN_NAMES if line.fortran else _NAMES
    found = leading_words(line, names)
    if found is None:
        raise _unknown_directive(line)
    spelled, rest = found
    full = names[spelled]
    renamed = {spelled: full} if spelled != full else {}
    combined = full.endswith(" loop") and full != "end loop"
    directive = replace(
        blank, name=full.removesuffix(" loop") if combined else full, combined=combined
    )
    if full.startswith("end "):
        if rest:
            raise rest.error(f"`{full}` takes no clauses.")
    else:
        own = None
        if full in ("wait", "cache", "routine") and rest.text.startswith("("):
            own, rest = rest.group()
        read = (_clause(full, written, renamed) for written in clause_list(rest))
        clauses = rules.for_our_device(full, [clause for clause in read if clause])
        if full in ("wait", "cache"):
            clauses.insert(0, read_clause(full, line.cut(0, len(full)), own))
        target = procedure_name(own) if full == "routine" and own is not None else None
        directive = replace(directive, clauses=tuple(clauses), target=target)
        rules.check_complete(directive)
    if renamed:
        notes.append(legacy.advice(directive, renamed, line.fortran))
    return directive


def _clause(directive: str, written: Written, renamed: dict[str, str]) -> Clause | None:
    word = written.name.word
    if word in legacy.HINTS and directive.endswith("loop"):
        renamed[word] = ""
        return None
    name = legacy.modern_clause(directive, word)
    if name != word or legacy.is_kept(directive, word):
        renamed[word] = name
    name = "device_type" if name == "dtype" else name
    if name not in rules.ALLOWED[directive] and not legacy.is_kept(directive, word):
        raise _unknown_clause(directive, name, written.name)
    if directive == "update" and name == "self":
        name = "host"
    clause = read_clause(name, written.name, written.inside)
    if directive == "routine" and any(a.key != "dim" for a in clause.arguments):
        raise written.name.error(f"On `routine`, `{name}` takes no size.")
    return clause


def _unknown_directive(line: Piece) -> BuildError:
    first, rest = line.name()
    if not first:
        return line.error("Expected the name of a directive, such as `parallel loop` or `data`.")
    if first.text == "end" and not line.fortran:
        return line.error(
            "Only Fortran has `end` directives. Here a construct ends with its block."
        )
    valid = [*rules.ALLOWED, *(f"end {name}" for name in rules.ENDED if line.fortran)]
    word, second = first.text, rest.name()[0].text
    if word.lower() in ("end", "enter", "exit") or second.lower() in ("data", "loop"):
        word = f"{word} {second}".strip()
    if first.word in _CLAUSE_NAMES:
        mark = "`&`" if line.fortran else "`\\`, and start this one with the clause"
        hint = f" It is a clause of {_homes(first.word)}."
        hint += f" If it continues the line above, end that with {mark}."
    else:
        hint = did_you_mean(word, valid)
    return line.error(f"`{word}` is not an OpenACC directive.{hint}")


def _homes(clause: str) -> str:
    homes = [d for d, allowed in rules.ALLOWED.items() if clause in allowed and " loop" not in d]
    return ", ".join(f"`{home}`" for home in homes)


def _unknown_clause(directive: str, name: str, at: Piece) -> BuildError:
    if name not in _CLAUSE_NAMES:
        valid = rules.ALLOWED[directive] | ({"loop"} if directive in COMPUTE else set())
        if name == "loop" and name in valid:
            mark = "`&`" if at.fortran else "`\\`"
            stray = f"If it is a directive of its own, remove the {mark} from the line above."
            return at.error(f"`loop` must come straight after `{directive}`. {stray}")
        hint = did_you_mean(name, valid)
        if name in rules.ALLOWED:
            hint = " It is a directive, and needs a line of its own."
        return at.error(f"`{at.text}` is not a clause of `{directive}`.{hint}")
    if directive in COMPUTE and name in rules.ALLOWED["loop"]:
        hint = f"Did you mean `{directive} loop`?"
    else:
        hint = _INSTEAD.get((directive, name), f"It belongs on {_homes(name)}.")
    return at.error(f"`{at.text}` is not allowed on `{directive}`. {hint}")
