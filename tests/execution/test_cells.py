"""What counts as a program: languages, fragments, named cells, files, and text as it is pasted."""

import shlex
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.execution.session import Session, exit_status
from acc_kernel.options import parse
from acc_kernel.source import sources

SUM = """\
#include <stdio.h>
#define TWICE(x) \\
  (2 * (x))
int main(void) {
  int sum = 0;
#pragma acc parallel loop \\
  reduction(+:sum)
  for (int i = 0; i < 10; i++) sum += TWICE(i);
  printf("%d\\n", sum); /* the sum */
}
"""


@pytest.fixture
def cell(tmp_path, monkeypatch):
    folder = tmp_path / "my course's $(folder)"
    folder.mkdir()
    monkeypatch.chdir(folder)
    session = Session()
    return lambda line, text: session.run(
        text and "\n" + text, parse(["--device=cpu", *shlex.split(line)], cell=True)
    )


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("c", SUM),
        ("c", "/* program main\nend do */ int new = 1, class; // std::vector"),
        ("c", 'puts("using namespace std; template <");'),
        ("c", "int ok = a &&\n!b;\nwhile (x) { call (y); }"),
        ("c++", "#include <iostream>\nint main() {}"),
        ("c++", "double *a = new double[3];"),
        ("c++", "void f(double &x) {}"),
        ("c", "write(1, *lines, 3);"),
        ("fortran", "PROGRAM MAIN\nEND"),
        ("fortran", "write(6,*) 1"),
        ("fortran", "      WRITE(6,10)\n   10 FORMAT('A')\n      END"),
        ("fortran", "! it's not {C}\nprint *, 'a' // 'b'"),
        ("fortran", "#define N 3\nreal :: a(N)\na = 1"),
        ("fortran", "!$acc kernels\na = 1\n!$acc end kernels"),
    ],
)
def test_the_language_is_recognised(language, text):
    assert sources.language_of_text(text) == language


@pytest.mark.parametrize(
    "text",
    [
        "double s = 0;\n#pragma acc parallel loop reduction(+:s)\n"
        'for (int i = 0; i < 4; i++) s += sqrt(i * i);\nprintf("%g\\n", s);',
        "#include <time.h>\ntypedef struct { int a; } pair;\n"
        "int twice(pair p) { return 2 * p.a; }\n"
        'pair p = {1};\nint n = twice(p);\np.a = 3;\nprintf("%d\\n", twice(p));',
        '#ifdef N\nint n = N;\n#else\nint n = atoi("6");\n#endif\nprintf("%d\\n", n);',
        "std::vector<int> v{1, 2, 3};\nstd::cout << v[1] * v[2] << '\\n';",
        "implicit none\ninteger :: i, s\ns = 0\n!$acc parallel loop reduction(+:s)\n"
        "do i = 1, 3\n  s = s + i\nend do\nprint *, s",
        "module m\ninteger :: n = 6\nend module\nuse m\nprint *, n",
        "print *, f()\ncontains\ninteger function f()\nf = 6\nend function",
        "integer function f()\nf = 6\nend function\ninteger, external :: f\nprint *, f()",
        "print *, 6\nend",
        'int n = puts("6");\n#pragma acc enter data copyin(n)',
    ],
)
def test_bare_statements_run(cell, text):
    report = cell("", text)
    assert (report.errors, report.stdout.strip()) == ([], "6")


@pytest.mark.parametrize(
    "text",
    [
        "void other(void);\nvoid scale(int n, double *restrict a) {\n  other();\n"
        "#pragma acc parallel loop\n  for (int i = 0; i < n; i++) a[i] *= 2;\n}",
        "subroutine scale(a)\nreal :: a(9)\ninteger :: i\n!$acc parallel loop\n"
        "do i = 1, 9\na(i) = 2 * a(i)\nend do\nend subroutine",
    ],
)
def test_functions_alone_are_built_and_not_run(cell, text):
    report = cell("", text)
    assert (report.exit_code, exit_status(report)) == (None, 0)
    assert [(kernel.line, kernel.launches) for kernel in report.kernels] == [(5, 0)]


@pytest.mark.parametrize(
    ("text", "line", "code", "words"),
    [
        ("int main() {\n  int a = 1\n  return a;\n}", 4, "syntax", "`;`"),
        ("int a = 1;\nputs(b);", 3, "syntax", "`b` undeclared"),
        (
            "int a[9];\n#pragma acc kernels\nfor (int i = 0; i < 9; i++)\n a[i] = b;",
            5,
            "syntax",
            "`b`",
        ),
        ("#include <absent.h>\nint main() {}", 2, "syntax", "absent.h"),
        ("int f(void);\nint main() {\n  return f();\n}", 4, "link", "`f`"),
        ("implicit none\nprint *, 1\nx = 1", 4, "syntax", "`x`"),
        ("std::vector<int> v;\nv.push(1);", 3, "syntax", "`push`"),
        ("call f(1)\ncall f(1.0)\nend", 2, "syntax", "Type mismatch"),
        ("use absent\nend", 2, "syntax", "module `absent`"),
        ("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }", 2, "unsupported", "CUDA C"),
        ("program p\nreal, device :: a(3)\nend", 3, "unsupported", "CUDA Fortran"),
        ("int a;\nputs(\u201chello\u201d);", 3, "syntax", "left double quotation mark"),
        ("int a = 2;\na = a \u2013 1;", 3, "syntax", "en dash"),
        ("print *, \u2018a\u2019", 2, "syntax", "left single quotation mark"),
        ("int a;\n\ufb02oat b = 1;\nputs(0);", 3, "syntax", "ligature fl"),
        ("```c\nint main() {}\n```", 2, "syntax", "Markdown fence"),
        ("\x1b[1mint\x1b[0m main() {}", 2, "syntax", "colour codes"),
        ("int main() {\n!$acc wait\n}", 3, "syntax", "`#pragma acc`"),
    ],
)
def test_a_mistake_is_shown_on_its_line(cell, text, line, code, words):
    report = cell("", text)
    error = report.errors[0]
    assert (error.pos.line, error.code, exit_status(report)) == (line, code, 1)
    assert error.pos.file in report.sources and words in error.message


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SUM.replace("\n", "\r\n").encode(),
        ("\n\n" + SUM.replace("\n", " \t\n").replace("  ", "\t").rstrip()).encode(),
        SUM.replace("the sum", "Σ \u201cсумма\u201d").replace(" ", "\u00a0").encode(),
        SUM.replace("the sum", "größe").replace("  ", "\u00a0").encode("latin-1"),
    ],
    ids=["windows", "blanks", "web", "latin-1"],
)
def test_a_file_runs_however_it_was_saved(cell, saved):
    Path("my sum; ls.c").write_bytes(saved)
    report = cell("'my sum; ls.c' --json report.json", None)
    assert (report.errors, report.stdout, len(report.kernels)) == ([], "90\n", 1)


def test_old_c_runs_with_any_gcc(cell):
    text = 'typedef int bool;\nint twice();\nmain() { bool b = 2; printf("%d", twice(b)); }\n'
    assert cell("", text + "int twice(n) int n; { return 2 * n; }").stdout == "4"


def test_literals_keep_their_bytes(cell):
    Path("a.c").write_bytes(b'printf("%d %d", (int)strlen("\xe9\xa0"), (int)strlen("\xc2\xa0"));')
    assert cell("a.c", None).stdout == "2 2"


def test_files_that_cannot_be_programs_are_refused(cell):
    Path("wide.c").write_text(SUM, encoding="utf-16")
    Path("long.c").write_text(" " * (sources.LARGEST + 1))
    for name, words in [("wide.c", "UTF-16"), ("long.c", "limit"), ("no.c", "read"), ("7", "`--`")]:
        assert words in cell(name, None).errors[0].message


def test_macros_that_expand_without_end_are_refused(cell):
    macros = "".join(f"#define A{n + 1} A{n} A{n} A{n} A{n}\n" for n in range(20))
    [error] = cell("--device cpu", f"#define A0 {'x' * 500}\n{macros}int main() {{ A20 }}").errors
    assert (error.code, "16,777,216" in error.message) == ("limit", True)


def test_named_cells_are_headers_and_sources(cell):
    Path("size.h").write_text("#error the cell hides this file\n")
    assert cell("--name size.h", "#define N 3\nint triple(int);").errors == []
    triple = '#include "size.h"\n#pragma acc routine seq\nint triple(int x) { return N * x; }'
    assert cell("--name triple.c", triple).exit_code is None
    main = """#include "size.h"
    #pragma acc routine(triple) seq
    int s = 0;
    #pragma acc parallel loop reduction(+:s)
    for (int i = 0; i < N; i++) s += triple(i);
    printf("%d", s);"""
    assert cell("triple.c", main).stdout == "9"
    cell("--name size.h", "#define N 4\nint triple(int);")
    assert cell("triple.c", main).stdout == "24"
    cell("--name size.h", "\nint broken = ;")
    report = cell("triple.c", main)
    assert report.errors[0].pos[:2] == ("size.h", 3) and "size.h" in report.sources


def test_a_module_in_a_named_cell_is_found_by_use(cell):
    cell("--name kinds.f90", "module kinds\ninteger, parameter :: n = 5\nend module")
    cell("--name grid.f90", "module grid\nuse kinds\ninteger :: a(n) = 2\nend module")
    main = "use grid\n!$acc kernels\na = a + 1\n!$acc end kernels\nprint *, sum(a)"
    assert cell("", main).stdout.strip() == "15"
    cell("--name kinds.f90", "module kinds\ninteger, parameter :: n = 6\nend module")
    assert cell("", main).stdout.strip() == "18"


def test_a_program_has_arguments_files_and_its_own_names(cell):
    Path("input.txt").write_text("7")
    text = """#include <stdio.h>
    int y1 = 2, daylight = 3;
    int main(int argc, char **argv) {
      int n; fscanf(fopen("input.txt", "r"), "%d", &n);
      printf("%d %s %d", n * y1 * daylight, argv[1], (int)sizeof(char[argc]));
    }"""
    assert cell("-- '$HOME; *' ''", text).stdout == "42 $HOME; * 3"


def test_a_sweep_runs_each_combination(cell):
    reports = acc_kernel.sweep('printf("%d", A * B);', sweep={"A": [2, 3], "B": [5]}, json="r.json")
    assert [(r.label, r.stdout) for r in reports] == [("A=2 B=5", "10"), ("A=3 B=5", "15")]
    assert sorted(map(str, Path().glob("*.json"))) == ["r-A=2-B=5.json", "r-A=3-B=5.json"]
