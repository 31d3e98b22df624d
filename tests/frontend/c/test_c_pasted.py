"""C as people paste and save it runs as the clean text does, on the same lines."""

import json
import os
import subprocess

import pytest

import acc_kernel

CLEAN = """#include <stdio.h>
#define N 100
int main(void) {
  double a[N], sum = 0; // the values
#pragma acc parallel loop copyout(a[0:N]) \\
    reduction(+:sum)
  for (int i = 0; i < N; i++) {
    a[i] = i + sizeof "ok";
    sum += a[i];
  }
  printf("%.1f %.1f\\n", sum, a[9]);
}
"""
CONTINUED = "#pragma acc parallel loop copyout(a[0:N]) \\\n    reduction(+:sum)"

# Forms that do not interfere share a file, since each run costs a build.
SAVED = {
    "windows": b"\xef\xbb\xbf" + CLEAN.replace("\\\n", "\\ \t\n").replace("\n", "\r\n").encode(),
    "web page": CLEAN.replace(" ", "\xa0").replace("%.1f\xa0", "%.1f ").rstrip().encode(),
    "latin-1": CLEAN.replace("values", "Größen").replace('"ok"', '"éà"').encode("latin-1"),
    "other scripts": CLEAN.replace("values", "値 ’s")
    .replace('"ok"', '"é"')
    .replace("sum", "Σ")
    .encode(),
    "loose pragma": CLEAN.replace("#pragma acc ", " #\tpragma  acc\t/* all, (really */ ")
    .replace("+:sum)", " + : sum ) // it's done")
    .encode(),
    "operator": CLEAN.replace(
        CONTINUED, '_Pragma("acc parallel loop copyout(a[0:N]) reduction(+:sum)")\n'
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_gives_the_clean_result(acc, tmp_path, form):
    folder = tmp_path / "my course (é)"
    folder.mkdir()
    (folder / "lab 1.c").write_bytes(SAVED[form])
    done = acc("run", "--device", "cpu", "--json", "report.json", folder / "lab 1.c", cwd=tmp_path)
    assert (done.stdout, done.returncode) == ("5250.0 12.0\n", 0), done.stderr
    report = json.loads((tmp_path / "report.json").read_text())
    assert [(t["line"], t["variable"], t["bytes"]) for t in report["transfers"]] == [(5, "a", 800)]


def test_a_decimal_comma_changes_only_what_the_program_prints(acc, tmp_path):
    letters = "".join(f"<U{n:04X}> \\x{n:02x}\n" for n in range(128))
    (tmp_path / "ascii").write_text(f"CHARMAP\n{letters}END CHARMAP\n")
    numbers = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    (tmp_path / "numbers").write_text(numbers)
    command = ["localedef", "--force", "-f", "./ascii", "-i", "./numbers", "./comma"]
    subprocess.run(command, cwd=tmp_path, capture_output=True)
    text = CLEAN.replace("// the values", 'setlocale(LC_NUMERIC, "");').replace("= i", "= 0.5 + i")
    (tmp_path / "a.c").write_text(f"#include <locale.h>\n{text}")
    german = {**os.environ, "LOCPATH": str(tmp_path), "LC_ALL": "", "LC_NUMERIC": "comma"}
    words = ["--device", "cpu", "--timeout", "60.5", "--json", "report.json", "a.c"]
    done = acc("run", *words, cwd=tmp_path, env=german)
    assert (done.stdout, done.returncode) == ("5300,0 12,5\n", 0), done.stderr
    (kernel,) = json.loads((tmp_path / "report.json").read_text())["kernels"]
    assert 0 < kernel["seconds"] < 60


@pytest.mark.parametrize(
    ("plain", "typeset", "line", "name"),
    [
        ('"ok"', "“ok”", 8, "quotation mark"),
        ("i + sizeof", "i – sizeof", 8, "en dash"),
        ("0:N", "0:N−0", 5, "minus sign"),
    ],
)
def test_names_a_character_from_a_slide(acc, tmp_path, plain, typeset, line, name):
    (tmp_path / "a.c").write_text(CLEAN.replace(plain, typeset))
    done = acc("run", "--device", "cpu", "--json", "report.json", "a.c", cwd=tmp_path)
    first = json.loads((tmp_path / "report.json").read_text())["diagnostics"][0]
    assert (done.returncode, first["line"]) == (1, line)
    assert name in first["message"].lower()


@pytest.mark.parametrize("ending", ["", "\\ // the sum too"])
def test_a_lost_backslash_is_named(ending):
    report = acc_kernel.run(CLEAN.replace("]) \\", f"]) {ending}"), device="cpu")
    assert [(d.pos.line, "`\\`" in d.message) for d in report.diagnostics] == [(5, True)]


def test_an_error_in_a_clause_has_no_column_of_the_glue():
    report = acc_kernel.run(CLEAN.replace("a[0:N]", "a[0:count]"), device="cpu")
    assert [(d.pos[1:], "`count`" in d.message) for d in report.diagnostics] == [((5, 0), True)]
