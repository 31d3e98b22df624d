"""docs/codes.md: every code has an entry, and every example does what it says."""

import re
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.codes import FINDINGS, SEVERITIES
from acc_kernel.explain import entries

PACKAGE = Path(acc_kernel.__file__).parent
# These depend on measured times, so their examples are only run here. tests/advice has the rules.
MEASURED = """repeated-transfer unused-transfer low-parallelism tiny-launches no-overlap
    contended-atomic repeated-allocation""".split()


def cases():
    for entry in (entry for entry in entries().values() if entry.example):
        marks = [pytest.mark.gpu] * ("--device gpu" in entry.wrong)
        yield pytest.param(entry, id=entry.code, marks=marks)


@pytest.mark.parametrize("entry", list(cases()))
def test_the_wrong_example_gets_its_code_and_the_right_one_no_warning(entry, run):
    options = entry.wrong.partition("\n")[0].removeprefix("%%acc")
    options += " --device cpu" * ("--device" not in options)
    wrong, right = (run(cell.partition("\n")[2], options) for cell in (entry.wrong, entry.right))
    if entry.code in MEASURED:
        assert (wrong.exit_code, wrong.stdout) == (0, right.stdout)
    else:
        assert entry.code in [d.code for d in wrong.diagnostics]
        assert entry.code not in [d.code for d in right.diagnostics]
    assert [d for d in right.diagnostics if d.severity in ("warning", "error")] == []


def test_every_code_is_registered_and_has_an_entry():
    made = re.compile(r'(?:Diagnostic\(\s*|_note\(\s*|\bcode=)"([a-z-]+)"')
    used = {code for path in PACKAGE.rglob("*.py") for code in made.findall(path.read_text())}
    used |= {finding.code for finding in FINDINGS.values()} - {"{code}"}
    assert len(used) > 30
    assert used <= set(SEVERITIES) == set(entries())


def test_every_finding_of_the_runtime_has_its_words():
    made = re.compile(r'Diagnostic(?: \w+)?\(\s*"([a-z-]+)"')
    kinds = {kind for path in PACKAGE.rglob("*.cpp") for kind in made.findall(path.read_text())}
    assert len(kinds) > 15
    assert kinds <= set(FINDINGS)


def test_the_command_prints_both_examples(acc):
    done = acc("explain", "race")
    assert done.returncode == 0
    assert done.stdout.count("count[bin[i]] += 1;") == 2
    assert done.stdout.index("Right:") < done.stdout.index("atomic update")


def test_the_command_suggests_a_code(acc):
    done = acc("explain", "stale")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean `stale-host`?" in done.stderr
