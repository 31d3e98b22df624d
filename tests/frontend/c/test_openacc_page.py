"""docs/openacc.md says what the grammar and the translator do."""

import re
import sys
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.directives.rules import ALLOWED

PAGE = (Path(__file__).parents[3] / "docs/openacc.md").read_text()


def test_the_table_has_every_directive_and_clause():
    data_clauses = re.search(r"The data clauses are (.*)", PAGE)[1]
    table = PAGE.split("| Directive | Clauses |")[1].split("\n\n")[0]
    rows = re.findall(r"(?m)^\| `(.*?)` \|(.*)\|", table.replace("the data clauses", data_clauses))
    listed = {name: set(re.findall(r"`(\w+)`", clauses)) for name, clauses in rows}
    assert listed == {
        name: set(clauses) for name, clauses in ALLOWED.items() if " loop" not in name
    }


def test_the_example_prints_what_is_shown(device):
    (source,), (shown,) = (
        re.findall(rf"(?ms)^```{kind}\n(.*?)^```", PAGE) for kind in ("c", "text")
    )
    report = acc_kernel.run(source, device=device)
    assert report.stdout == shown
    assert {t.variable: t.bytes for t in report.transfers}["m"] == 64


CHAIN = "".join(f"int f{n + 1}(int x) {{ return f{n}(x); }}\n" for n in range(100))
AT_THE_LIMIT = {
    "terms": "a[i] = " + " + ".join(["i"] * 1000) + ";",
    "else if": "".join(f"if (i == {n}) a[i] = {n}; else " for n in range(201)) + "a[i] = k;",
    "loops": "".join(f"for (int j{n} = 0; j{n} < 2; j{n}++)" for n in range(24)) + "a[i]++;",
    "calls": "a[i] = f100(i);",
}


@pytest.mark.parametrize("kind", AT_THE_LIMIT)
def test_code_at_the_limits_runs_and_leaves_pythons_limit_alone(device, kind):
    last = {"terms": 8000, "loops": 2**24}.get(kind, 8)
    text = f"""int a[9], k, f0(int x); int f0(int x) {{ return x; }} {CHAIN}
void region(void) {{
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) {AT_THE_LIMIT[kind]}
}}
int main(void) {{ region(); return a[8] != {last}; }}"""
    limit = sys.getrecursionlimit()
    report = acc_kernel.run(text, device=device)
    assert (report.errors, report.exit_code, len(report.kernels)) == ([], 0, 1)
    assert sys.getrecursionlimit() == limit
