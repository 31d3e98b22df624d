"""The single mistakes that can be planted in the directives of a valid program's text.

Each is a slip that people make: a directive or an operand left out, or one clause written for
another. They are planted in the text, so that they fit generated and written programs alike.
"""

import re
from dataclasses import dataclass

from acc_kernel.diagnostics import Edit
from acc_kernel.source.brackets import listed_in, words

DIRECTIVE = re.compile(r"(?i)(\s*(?:#\s*pragma\s+acc|!\$acc)\s+)([^!]*?)\s*(?://.*|/\*.*|!.*)?$")
# What may be written in place of each clause, for one of its operands. None leaves that out.
SLIPS = {
    "copy": ("copyin", "copyout", "create", None),
    "copyin": ("create", "copyout", None),
    "copyout": ("copyin", "create", None),
    "create": (None,),
    "present": (None,),
    "self": ("device", None),
    "host": ("device", None),
    "device": ("self", None),
    "private": (None,),
    "firstprivate": ("private",),
    "reduction": ("private", None),
}
DYNAMIC_SLIPS = {"copyin": ("create",), "copyout": ("delete",)}
OTHER_OPERATOR = {
    **{"+": "max", "*": "+", "max": "+", "min": "max"},
    **{"&&": "||", "||": "&&", ".and.": ".or.", ".or.": ".and."},
}


@dataclass(frozen=True)
class Mistake:
    kind: str  # as in "copy -> copyin"
    edit: Edit
    variables: frozenset[str]  # any of these is the right one to name; with none, any at all is


def edited(lines, edits):
    lines = list(lines)
    for edit in reversed(sorted(edits, key=lambda edit: (edit.line, edit.remove))):
        lines[edit.line - 1 : edit.line - 1 + edit.remove] = edit.lines
    return lines


def _directives(lines):
    """For each: its first line's number, how many lines it has, its sentinel, and its text."""
    at = 0
    while at < len(lines):
        first, text = at, lines[at]
        while DIRECTIVE.match(text) and text.rstrip().endswith(("\\", "&")):
            at += 1
            text = text.rstrip()[:-1] + re.sub(r"(?i)^\s*(!\$acc\s*&?)?", " ", lines[at])
        at += 1
        if found := DIRECTIVE.match(text):
            yield first + 1, at - first, found[1], found[2]


def mistakes_in(lines):
    macros = re.findall(r"(?m)^#define (\w+)\(", "\n".join(lines).lower())
    zeroed = re.findall(r"create\(zero: *(\w+)", "\n".join(lines).lower())
    for number, count, sentinel, text in _directives(lines):
        following = lines[number - 1 + count :]
        if text.lower().startswith("atomic"):
            yield _without_atomic(number, count, text, following)
        for kind, new, named in _slips(words(text)):
            if "device" in kind.split()[:2] and set(_names(named)[:1]) & set(zeroed):
                continue  # to work on the zeros instead is a valid program, with another meaning
            edit = Edit("", number, count, (sentinel + new,) if new else ())
            yield Mistake(kind, edit, frozenset([n for n in _names(named) if n not in macros][:1]))


def _names(text):
    return re.findall(r"[a-z_]\w*", text.lower())


def _without_atomic(number, count, text, following):
    """The variable is the one that is assigned; in a `read` or `capture`, the one that is read."""
    statements = following[: 2 if "capture" in text.lower() and ";" not in following[0] else 1]
    is_closed = "end atomic" in following[len(statements)].lower()
    edit = Edit("", number, count + len(statements) + is_closed, tuple(statements))
    code = " ".join(statements)
    if re.search(r"(?i)read|capture", text):
        values = re.findall(r"=\s*[-+(*\s]*(\w+)", code.lower())
        return Mistake("no atomic", edit, frozenset(filter(str.isidentifier, values)))
    return Mistake("no atomic", edit, frozenset(_names(code)[:1]))


def _slips(parts):
    """Triples: the kind of mistake, the directive's new text, and what starts with its variable."""
    name = parts[0][0] if parts else "end"
    if name == "wait":
        yield "no wait", "", ""
    elif name not in ("end", "atomic", "routine", "declare", "host_data", "set", "init"):
        for at, (word, text) in enumerate(parts):
            before, after = ([text for _, text in some] for some in (parts[:at], parts[at + 1 :]))
            for kind, clauses, named in _clause_slips(name, word, text):
                rest = [*before, *clauses, *after]
                is_empty = not any("(" in each for each in rest if not each.startswith("async"))
                if not (is_empty and name == "data"):
                    yield kind, "" if is_empty and name == "update" else " ".join(rest), named


def _clause_slips(directive, word, text):
    operator, operands = re.fullmatch(r"\w+\s*(?:\((?:([^:([]*):)?(.*)\))?", text, re.S).groups("")
    operands = [each.strip() for each in listed_in(operands) if each.strip()]
    if word == "wait":
        yield "no wait", [], ""
    if word == "async" and operands and operands[0].isdigit():
        yield "another queue", [f"async({int(operands[0]) + 1})"], ""
    if word == "self" and directive != "update":
        return
    prefix = f"{operator}:" if operator else ""
    for operand in operands:
        others = [each for each in operands if each != operand]
        kept = [f"{word}({prefix}{', '.join(others)})"] if others else []
        for slip in (DYNAMIC_SLIPS if directive in ("enter", "exit") else SLIPS).get(word, ()):
            written = [f"{slip}({operand})"] if slip else []
            yield f"{word} -> {slip}" if slip else f"no {word}", kept + written, operand
        if word == "reduction" and (other := OTHER_OPERATOR.get(operator.strip().lower())):
            yield "another operator", [*kept, f"reduction({other}:{operand})"], operand
