"""Each `bug_*` case gets the diagnostic that its first line expects, and no other."""

import re
from pathlib import Path

import pytest

CASES = Path(__file__).parent.parent / "cases"
BUGS = sorted(CASES.glob("bug_*"))
VALID = sorted(path for path in CASES.glob("ok_*") if path.suffix != ".out")


def faults(report):
    return [d for d in report.diagnostics if d.severity in ("warning", "error")]


def expectation(path):
    return re.search(r"expect: (\S+) (\S+) (\d+)( with --check)?", path.read_text()).groups()


@pytest.mark.parametrize(
    "path, option",
    [
        pytest.param(path, option, id=path.name + option)
        for path in BUGS
        for option in ("", "--check")
        if option or not expectation(path)[3]
    ],
)
def test_a_bug_is_found(path, option, device, run, monkeypatch):
    monkeypatch.chdir(CASES)
    code, variable, line, _ = expectation(path)
    (found,) = faults(run(None, path.name, "--device", device, option))
    assert (found.code, found.variable) == (code, variable)
    assert int(line) in [found.pos.line, *(related.pos.line for related in found.related)]
    assert found.cures


@pytest.mark.parametrize("path", VALID, ids=lambda path: path.name)
def test_no_check_raises_a_false_alarm(path, device, run, monkeypatch):
    monkeypatch.chdir(CASES)
    report = run(None, path.name, "--device", device, "--check --verify")
    assert faults(report) == []
    assert report.stdout == path.with_suffix(".out").read_text()
