"""`acc assess` on programs whose loops say, in a comment, what is true of them."""

import re
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.assess import assessment, text
from acc_kernel.cli import assess as command
from acc_kernel.options import OptionError, parse

C = r"""
#include <math.h>
#include <stdio.h>
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define N 50
double a[N], b[N], grid[N][N];
int pick[N];
void scale(double *to, double *from) {
  EACH(i, N) to[i] = 2 * from[i];                       // parallel if: `to` overlaps `from` exactly
}
void skip(double *x) {
  for (int i = 0; i < N; i++) if (++x[i] > 2) i++;      // not analysed: cannot be counted
}
void rows(double **m) {
  EACH(i, N) for (int j = 0; j < N; j++) m[i][j] = j;   // parallel if: the pointers in `m`
  for (int i = 0; i < N; i++) m[pick[i]][0] = i;        // not proved: index array `pick`
}
int main(void) {
  double sum = 0, t, last = 0, work[2];
  int bins[4] = {0}, n = 0;
#pragma acc serial loop \
    copy(a)
  for (int i = 0; i < N; i++) {                         // parallel: private(t) reduction(+:sum)
    t = i % 7;
    a[i] = t * t;
    sum += t;
  }
  for (int i = 1; i < N; i++) a[i] += a[i - 1];         // not parallel: read by iteration i=2
  for (int i = 0; i < N; i++) {                         // parallel if: private(work)
    work[0] = a[i], work[1] = i;
    b[i] = work[0] * work[1];
  }
  for (int i = 0; i < N; i++) {                         // not parallel: by i=1
    work[0] = a[i], work[1] = work[1] / 2 + work[0];
    b[i] += work[1];
  }
  for (int i = 0; i < N; i++) bins[i % 4]++;            // parallel: reduction(+:bins)
  for (int i = 0; i < N; i++) b[i] += last = a[i];      // parallel if: leaves in `last`
  EACH(i, N) sum = sum > a[i] ? sum : a[i];             // parallel if: no NaN is compared
  do n++; while (a[n] < 9);                             // not analysed: counted
  for (int i = 0; i < N; i++) if (a[i] > 99) break;     // not parallel: `break`
  for (int i = 0; i < N; i++) printf("%g\n", b[i]);     // not proved: prints
  printf("%g %g %d %d\n", sum, last, bins[1], n);
}
"""
CPP = r"""
#include <cstdio>
template <class T> T total(const T (&v)[40], int n) {
  T sum = 0;
  for (int i = 0; i < n; ++i) sum += v[i];              // parallel: reduction(+:sum)
  return sum;
}
int main() {
  int v[40];
  for (int i = 0; i < 40; i++) v[i] = i;                // parallel: parallel loop
  for (int i = 0; i < 39; i++) v[i] = v[i + 1];         // not parallel: `v[1]` is written
  std::printf("%d\n", total(v, 40));
}
"""
FORTRAN = """
program p
  real :: a(30, 30), top, t
  top = 0
  columns: do j = 1, 30             ! parallel: private(t) reduction(max:top)
    do i = 1, 30                    ! parallel: private(t) reduction(max:top)
      t = mod(i * j, 11)
      a(i, j) = t
      top = max(top, t)
    end do
  end do columns
  call sweep(a, top)
  call finish(a)
  print *, top, sum(a)
end
subroutine finish(a)
  real :: a(30, 30), top
  top = 0
  call clip()
  a(1, 1) = top
contains
  subroutine clip()
    real :: excess
    call halve()
    do k = 1, 30                    ! parallel: private(excess)
      if (a(k, 1) > 3) then
        excess = a(k, 1) - 3
        a(k, 1) = 3 + excess / 2
      end if
    end do
    do k = 1, 30                    ! not parallel: its last value is wanted
      if (a(k, 2) > 3) then
        top = a(k, 2)
        a(k, 2) = top / 2
      end if
    end do
  end subroutine
  subroutine halve()
    a(1, 1) = a(1, 1) / 2
  end subroutine
end
subroutine sweep(a, top)
    real :: a(30, 30), w(2)
    do j = 1, 30                    ! parallel if: private(w)
      do i = 1, 30                  ! parallel if: elements of `w`
        w = a(i, j)
        a(i, j) = w(1) + w(2)
      end do
    end do
    do 10 k = 2, 30                 ! not parallel: `a(1,2)` is written by iteration k=2
10  a(1, k) = a(1, k - 1) + 1
    do while (top > 1)              ! not analysed: counted
      top = top / 2
    end do
end
"""
# Each spends its time in a library, called through a procedure, until its own clock says 0.3 s.
BUSY = {
    "busy.c": """#include <math.h>
#include <time.h>
#include <unistd.h>
double wave(double x) { return sin(x); }
int main(void) {
  double s = 0;
  while (clock() < 0.3 * CLOCKS_PER_SEC) {
    for (int i = 0; i < 500000; i++)
      s += wave(i);
    if (usleep(100)) return 9; /* a sample must not interrupt it */
  }
  for (int i = 0; i < 3; i++) s += i;
  return s == 12345;
}""",
    "busy.cpp": """#include <math.h>
#include <time.h>
struct Sea { static double
  wave(double x) { return sin(x); } };
int main() {
  double s = 0;
  while (clock() < 0.3 * CLOCKS_PER_SEC) {
    for (int i = 0; i < 500000; i++)
      s += Sea::wave(i);
  }
  for (int i = 0; i < 3; i++) s += i;
  return s == 12345;
}""",
    "busy.f90": """module sea
contains
  real function wave(i)
    wave = sin(real(i)); end function
end module
use sea; s = 0; t = 0
do while (t < 0.3)
  do i = 1, 500000
    s = s + wave(i)
  end do
  call cpu_time(t)
end do
print *, s
end""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assessed(name, source, **asked):
    Path(name).write_text(source)
    return assessment.assess(parse([name]), **asked)


@pytest.mark.parametrize("name", ["a.c", "a.cpp", "a.f90"])
def test_verdicts_are_right_and_their_directives_keep_the_output(name, monkeypatch):
    monkeypatch.setattr(assessment, "LEAST_SECONDS", float("inf"))  # so that every loop is judged
    source = {"a.c": C, "a.cpp": CPP, "a.f90": FORTRAN}[name]
    result = assessed(name, source)
    lines = source.split("\n")
    marks = (re.search(r"(?://|!) ([a-z ]+): (.*)", line) for line in lines)
    expected = {number: mark.groups() for number, mark in enumerate(marks, 1) if mark}
    verdicts = {loop.span.pos.line: loop.verdict for loop in result.loops}
    assert verdicts.keys() == expected.keys()
    for number, (kind, words) in expected.items():
        verdict = verdicts[number]
        assert verdict.kind == kind, (number, verdict)
        assert words in " ".join([*verdict.reasons, verdict.directive]), (number, verdict)

    end = 0
    for loop in result.loops:
        if loop.verdict.kind == "parallel" and loop.span.pos.line > end:
            at, end = loop.span.pos.line - 1, loop.span.last_line
            lines[at] = f"{loop.verdict.directive}\n{lines[at]}"
    Path(name).write_text(re.sub(r"#pragma acc serial.*\n.*", "", "\n".join(lines)))
    ported = acc_kernel.run(None, sources=[name], device="cpu", strict=True)
    assert ported.kernels and not ported.errors and not ported.warnings
    assert ported.stdout == result.report.stdout


@pytest.mark.parametrize("name", BUSY)
def test_samples_reach_the_loops_around_a_call(name):
    result = assessed(name, BUSY[name])
    assert result.report.exit_code == 0
    assert [loop.span.pos.line for loop in result.loops] == [7, 8]
    assert any(
        "wave" in stack[0].symbol and stack[0].pos.line == 4 for stack in result.samples if stack
    )
    shown = text.render(result)
    assert "parallel loop reduction(+:s)" in shown and "The parallel loops take" in shown


def test_only_a_nests_inner_loops_are_told_to_yield():
    source = """double a[9][9];
    int main(void) {
      for (int j = 0; j < 9; j++)
        for (int i = 0; i < 9; i++) a[j][i] = i;
      for (int j = 1; j < 9; j++)
        for (int i = 0; i < 9; i++) a[j][i] += a[j - 1][i];
    }"""
    shown = text.render(assessed("nests.c", source))
    assert (shown.count("parallel loop"), shown.count("A nest takes only one")) == (3, 1)
    assert "prefer that of line 3" in shown


def test_a_program_that_uses_files_runs_only_when_asked_and_changes_none(tmp_path):
    source = f"""#include <stdio.h>
    int main(void) {{
      int n = 0;
      FILE *data = fopen("in/data", "r+");
      if (data && fscanf(data, "%d", &n) == 1) fputs("changed", data);
      for (int i = 0; i < 2; i++) n += 1;
      printf("%d %d ", n, !fopen("{tmp_path}/in/data", "w"));
      printf("%d %d", remove("{tmp_path}/in/data"), !fopen("out", "w"));
    }}"""
    Path("in").mkdir()
    Path("in/data").write_text("40 ")
    unasked = assessed("a.c", source)
    assert unasked.report.exit_code is None and "it uses files" in unasked.unmeasured
    assert [loop.verdict.kind for loop in unasked.loops] == ["parallel"]
    report = assessed("a.c", source, scratch=True, copies=["in/data"]).report
    assert Path("in/data").read_text() == "40 " and not Path("out").exists()
    if any("needs Landlock" in error.message for error in report.errors):
        pytest.skip("This Linux has no Landlock, so the program was not run.")
    assert report.stdout == "42 1 -1 0"


def test_command_line(capsys):
    Path("bad.c").write_text("int main(void) { return x; }")
    assert command.main(["bad.c"]) == 1
    assert "bad.c:1" in capsys.readouterr().err
    Path("endless.c").write_text("int main(void) { for (volatile int i = 0;;) i = 1; }")
    assert command.main(["--timeout", "0.2", "endless.c"]) == 0
    assert "Only the first 0.2 s" in capsys.readouterr().err
    with pytest.raises(OptionError, match="--mpi"):
        command.main(["--mpi", "2", "bad.c"])


def test_a_cell_of_bare_statements_keeps_its_lines_and_options(capsys):
    cell = "\nint a[N];\nfor (int i = 1; i < N; i++) a[i] = a[i - 1];\n"
    report = command.show(command.read([], earlier=["-DN=9", "--label", "x"]), cell)
    assert not report.errors
    assert re.search(r"cell.c:3: for .*\n +Not parallel", capsys.readouterr().out)
