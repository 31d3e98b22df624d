"""From physical lines, in free or fixed form, to one statement or directive at a time.

The statements come out in one shape, so that later stages need to know only that one: `if (c) s`
becomes a block, a labelled `do` gets an `end do`, and no `end` carries a label.
"""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import itemgetter

from ...diagnostics import Diagnostic, Pos, refuse
from ...directives.sentinels import near_miss
from ...source.brackets import group_end
from ..request import Request
from .preprocess import Line

STRING = re.compile(r"""'[^']*'|"[^"]*\"""")
_SENTINEL = re.compile(r"\s*!\$(acc|omp|cuf)(?:&|(?=\s)|$)", re.I)
_FIXED_SENTINEL = re.compile(r"[c*!]\$(acc|omp|cuf)", re.I)
_FIXED_TAB = re.compile(r"([ \d]{0,5})\t([1-9]?)")
_ENDS_IN_KEYWORD = re.compile(
    r"(\*\d+|\bdo\s*\d*|\b(call|to|goto|stop|print|use|end|else|integer|real|precision|complex|logical"
    r"|character|dimension|common|data|save|external|intrinsic|implicit|function|subroutine))$",
    re.I,
)
# The dot of `1 .eq. 2` is not the number's.
_NUMBER = re.compile(r"\d[\d ]*(\.(?! *[a-z]+ *\.)[\d ]*([de] *[+-]? *\d+)?)?", re.I)
_HOLLERITH = re.compile(r"\b\d+h", re.I)
_OFFSET = itemgetter(0)
_LABEL = re.compile(r"\s*(\d{1,5}\s+)?")
_CUDA_PREFIX = re.compile(r"\s*attributes\s*\(\s*[gd](?!evice\s*\)\s*::)", re.I)
_IF = re.compile(r"if\s*\(", re.I)
_LABELLED_DO = re.compile(r"((?:\w+\s*:\s*)?do)\s*(\d+)\s*,?\s*", re.I)
_END = re.compile(r"end\s*(do|if|select|block|associate|program|subroutine|function|$)", re.I)


@dataclass(eq=False)
class Chunk:
    """The physical lines of one logical line. They are `None` if they cannot be compiled as is."""

    lines: list[Line] | None
    text: str = ""
    sentinel: str = ""  # "acc" or "omp", of a directive
    starts: list[tuple[int, Pos]] = field(default_factory=list)  # of each line, in `text`

    def add(self, text: str, line: Line, column: int) -> None:
        self.starts.append((len(self.text), Pos(line.file, line.number, column + 1)))
        self.text += text


@dataclass(frozen=True, eq=False)
class Statement:
    text: str
    chunk: Chunk
    offset: int = 0  # in the chunk's text
    label: int | None = None

    def at(self, column: int) -> Pos:
        offset = self.offset + column
        starts = self.chunk.starts
        start, pos = starts[bisect_right(starts, offset, key=_OFFSET) - 1]
        return Pos(pos.file, pos.line, pos.column + offset - start)

    @property
    def pos(self) -> Pos:
        return self.at(0)

    @property
    def last_line(self) -> int:
        return self.chunk.starts[-1][1].line


def without_strings(text: str) -> str:
    """`text` at its own length, with what is between quotes blotted out."""
    return STRING.sub(lambda found: "'" * len(found[0]), text)


def read(lines: list[Line], request: Request, notes: list[Diagnostic]) -> list[Statement]:
    lines = [_uncommented(line, request) for line in lines]
    for line in lines:
        if "$" in line.text or "pragma" in line.text:
            if note := near_miss(line.text, Pos(line.file, line.number), "fortran"):
                notes.append(note)
    lines = [line for line in lines if not re.match(r"\s*#\s*pragma", line.text)]
    chunks = _fixed_form(lines, _width(request)) if request.fixed_form else free_form(lines)
    return statements_of(chunks)


def statements_of(chunks: Iterator[Chunk]) -> list[Statement]:
    return list(_with_block_loops(s for chunk in chunks for s in _split(chunk)))


def _uncommented(line: Line, request: Request) -> Line:
    """Lines that are code only with OpenMP (`!$ `), OpenACC (`!@acc `) or `-cuda` (`!@cuf `)."""
    start = r"(?:[cC*]|\s*!)" if request.fixed_form else r"\s*!"
    sentinels = r"(?:@(?i:acc)|\$)" if "-fopenmp" in request.flags else "@(?i:acc)"
    sentinels += "|@(?i:cuf)" if "-D_CUDA" in request.flags else ""
    found = re.match(rf"{start}(?:{sentinels})(?=[ &])(?!\s*acc\b)", line.text)
    return line._replace(text=" " * found.end() + line.text[found.end() :]) if found else line


def _code(text: str, quote: str, line: Line) -> tuple[str, str]:
    """`text` less its comment, and the quote that is still open; `quote` was at its start."""
    for found in re.finditer(r"""['"!]|[^\0-\x7f]""", text):
        char, at = found[0], found.start()
        if quote:
            quote = "" if char == quote else quote
        elif char == "!":
            return text[:at], ""
        elif char in "'\"":
            quote = char
        elif unicodedata.category(char) in ("Zs", "Cf"):
            text = f"{text[:at]} {text[at + 1 :]}"
        else:
            raise refuse(
                Pos(line.file, line.number, line.text.index(char) + 1),
                f"`{char}` (U+{ord(char):04X}, {unicodedata.name(char, 'unnamed').lower()}) can "
                "stand only in a comment or a string. Type the plain character in its place.",
                code="syntax",
            )
    return text, quote


def free_form(lines: list[Line]) -> Iterator[Chunk]:
    chunk: Chunk | None = None
    quote = ""
    for line in lines:
        sentinel = _SENTINEL.match(line.text)
        name, start = (sentinel[1].lower(), sentinel.end()) if sentinel else ("", 0)
        in_string = bool(quote)
        if in_string and line.text.lstrip().startswith("!"):
            continue
        code, quote = _code(line.text[start:], quote, line)
        if not (sentinel or code.strip()):
            continue
        if chunk and name != chunk.sentinel:
            raise _unfinished(chunk)
        kept = line if sentinel else line._replace(text=code)
        if chunk is None:
            chunk = Chunk([], sentinel=name)
        elif code.lstrip().startswith("&"):
            start, code = start + code.index("&") + 1, code[code.index("&") + 1 :]
        elif in_string:  # gfortran resumes it at the first character that is no blank
            start, code = start + len(code) - len(code.lstrip()), code.lstrip()
        elif not (sentinel and sentinel[0].endswith("&")):
            chunk.text += " "
        continued = code.rstrip().endswith("&")
        chunk.add(code.rstrip().removesuffix("&"), line, start)
        chunk.lines = [*(chunk.lines or ()), kept]
        if not continued:
            yield chunk
            chunk, quote = None, ""
    if chunk:
        raise _unfinished(chunk)


def _unfinished(chunk: Chunk) -> Exception:
    wanted = f"start with `!${chunk.sentinel}`" if chunk.sentinel else "go on with the statement"
    message = f"This line ends with `&`, so the next one must {wanted}."
    message += " If nothing is to follow, remove the `&`."
    return refuse(chunk.starts[-1][1], message, code="syntax")


def _width(request: Request) -> int:
    given = [f.rpartition("-")[2] for f in request.flags if f.startswith("-ffixed-line-length-")]
    return 72 if not given else int(given[-1]) if given[-1].strip("0").isdigit() else 10_000


def _fixed_form(lines: list[Line], width: int) -> Iterator[Chunk]:
    chunk: Chunk | None = None
    quote, full = "", False
    for line in lines:
        text = line.text.replace("\xa0", " ")
        sentinel = _FIXED_SENTINEL.match(text) or _SENTINEL.match(text)
        if tab := _FIXED_TAB.match(text):
            text = f"{tab[1]:5}{tab[2] or ' '}{text[tab.end() :]}"
        if sentinel:
            text = " " * 5 + text[sentinel.end(1) :]
        elif not text[:width].strip() or text[0] in "cCdD*!" or re.match(r"(?! {5}!)\s*!", text):
            continue
        name = sentinel[1].lower() if sentinel else ""
        if chunk and chunk.sentinel == name and (text[5:6].strip("0 \t") or _is_open(chunk)):
            # Blanks mean nothing in fixed form, so a name may be split, though no keyword is.
            apart = not (quote or full) and (name or _ENDS_IN_KEYWORD.search(chunk.text))
            chunk.text = chunk.text.removesuffix("&") + (" " if apart else "")
        else:
            if chunk:
                yield chunk
            chunk, quote = Chunk(None, sentinel=name), ""
            chunk.add(text[:5].replace(" ", "") + " ", line, 0)
        in_string = bool(quote)
        code, quote = _code(text[6:] if sentinel else text[6:width], quote, line)
        full = len(code.rstrip()) == width - 6
        code = code if sentinel or quote or in_string else _with_whole_numbers(code)
        chunk.add(code.ljust(min(width, 132) - 6) if quote else code.rstrip(), line, 6)
    if chunk:
        yield chunk


def _with_whole_numbers(code: str) -> str:
    """Fixed form allows `100 000` and `1.5 d0`. The blanks move behind, so columns stay."""
    plain = without_strings(code)
    if _HOLLERITH.search(plain):  # its blanks count
        return code
    for number in _NUMBER.finditer(plain):
        whole = number[0].replace(" ", "").ljust(len(number[0]))
        code = code[: number.start()] + whole + code[number.end() :]
    return code


def _is_open(chunk: Chunk) -> bool:
    return bool(chunk.sentinel) and chunk.text.endswith("&")


def _split(chunk: Chunk) -> Iterator[Statement]:
    code = without_strings(chunk.text)
    if chunk.sentinel == "cuf" or "<<<" in code or _CUDA_PREFIX.match(code):
        raise refuse(
            chunk.starts[0][1],
            "This is CUDA Fortran, which is not supported. Write the kernel as a loop under "
            "`!$acc parallel loop`.",
        )
    if chunk.sentinel:
        yield Statement(chunk.text.strip(), chunk, len(chunk.text) - len(chunk.text.lstrip()))
        return
    for part in re.finditer(r"[^;]*[^;\s]", code):
        head = _LABEL.match(code, part.start(), part.end())
        assert head
        start, end = head.end(), part.end()
        whole = Statement(chunk.text[start:end], chunk, start, int(head[1]) if head[1] else None)
        test = _IF.match(code[start:end])
        after = group_end(code[:end], start + test.end() - 1) if test else end
        action = code[after:end].strip()
        if action[:1].isalpha() and action.lower() != "then":
            yield replace(whole, text=f"{chunk.text[start:after]} then")
            yield Statement(chunk.text[end - len(action) : end], chunk, end - len(action))
            yield Statement("end if", chunk, start)
        else:
            yield whole


def _with_block_loops(statements: Iterator[Statement]) -> Iterator[Statement]:
    loops: list[int] = []  # the labels at which the open loops end
    ending, previous = 0, None
    for statement in statements:
        chunk, label = statement.chunk, statement.label
        if ending and previous and chunk is not previous.chunk:
            yield from (Statement("end do", previous.chunk, previous.offset) for _ in range(ending))
            ending = 0
        previous = statement
        if chunk.sentinel:
            yield statement
            continue
        found = _LABELLED_DO.match(statement.text)
        if found and re.match(
            r"$|while|concurrent|\w+\s*=.*,", statement.text[found.end() :], re.I
        ):
            loops.append(int(found[2]))
            chunk.lines = None
            statement = replace(statement, text=f"{found[1]} {statement.text[found.end() :]}")
        while loops and loops[-1] == label:
            loops.pop()
            chunk.lines = None
            ending += 1
        end = _END.match(statement.text) if label and "=" not in statement.text else None
        if end is None:
            yield statement
            continue
        pair = [replace(statement, text="continue"), replace(statement, label=None)]
        yield from reversed(pair) if end[1].lower() in ("if", "select") else pair
        ending -= bool(ending) and end[1].lower() == "do"
