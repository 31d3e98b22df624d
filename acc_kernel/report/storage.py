"""A report as JSON, and back.

Each record is written under its field names, with a position spread into `file`, `line` and
`column`. A stored report opens in every later version: a field that it lacks takes its default,
so a new field must have one. Fields that this version does not know are passed over.
"""

from __future__ import annotations

import dataclasses
import functools
import json
import types
import typing
from pathlib import Path
from typing import Any

from ..diagnostics import Pos
from .model import FORMAT, Kernel, Report


class ReportError(ValueError):
    """The text is not a report that this version can read."""


def plain(value: Any) -> Any:
    """A record, or any part of one, as dictionaries, lists and scalars."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    record: dict[str, Any] = {"format": FORMAT} if isinstance(value, Report) else {}
    for name, item in vars(value).items():
        if isinstance(item, Pos):
            record.update(item._asdict())
        else:
            record[name] = item if isinstance(item, str | int | float) else plain(item)
    return record


def dumps(report: Report) -> str:
    return json.dumps(plain(report)) + "\n"


def loads(text: str | bytes) -> Report:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ReportError(f"This is not a report: it is not JSON ({error}).") from None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise ReportError("This is not a report: it has no `format`.")
    if record["format"] > FORMAT:
        raise ReportError(f"A report in format {record['format']} needs a later acc-kernel.")
    try:
        return _typed(Report, record)
    except (TypeError, KeyError, ValueError) as error:
        raise ReportError(f"The report is damaged: {error}") from None


def read(path: str | Path) -> Report:
    return loads(Path(path).read_bytes())


def write(report: Report, path: str | Path) -> None:
    Path(path).write_text(dumps(report), encoding="utf-8")


_hints = functools.cache(typing.get_type_hints)


def _typed(kind: Any, value: Any) -> Any:
    """`value`, as JSON gave it, rebuilt as the annotation `kind` says."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _typed(arguments[0], value)
    if origin is list:
        return [_typed(arguments[0], item) for item in _expect(list, value)]
    if origin is tuple:
        items = _expect(list, value)
        kinds = arguments[:1] * len(items) if arguments[-1] is ... else arguments
        return tuple(_typed(k, item) for k, item in zip(kinds, items, strict=True))
    if origin is dict:
        return {key: _typed(arguments[1], item) for key, item in _expect(dict, value).items()}
    if origin is typing.Literal:
        return _expect(str, value)
    if kind is Pos:
        return Pos(*_typed(tuple[str, int, int], value))
    if dataclasses.is_dataclass(kind):
        return _record(kind, _expect(dict, value))
    return float(value) if kind is float and isinstance(value, int) else _expect(kind, value)


def _record(kind: Any, record: dict[str, Any]) -> Any:
    hints = _hints(kind)
    if "pos" in hints:
        record = {**record, "pos": [record["file"], record["line"], record.get("column", 0)]}
    if kind is Kernel:
        record = {"name": "", **record}
    return kind(**{name: _typed(hints[name], record[name]) for name in hints if name in record})


def _expect(kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} stands where a {kind.__name__} belongs")
    return value
