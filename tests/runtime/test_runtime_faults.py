"""What the runtime says about faulty programs, and that it says nothing about their right twins."""

import pytest

import acc_kernel

HEAD = """\
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 999 + argc, sum = 0;
  int *restrict a = calloc(n + 1, sizeof *a), *restrict b = calloc(n + 1, sizeof *b);
"""


def run(body, device, **options):
    text = HEAD + body.strip("\n").replace("@", "#pragma acc ") + "\n}\n"
    return acc_kernel.run(text, device=device, timeout=60, **options), text.splitlines()


# The code, the variable, words of the message or cure, and a body. `// !` marks a line that the
# diagnostic must point to.
FAULTS = {
    "update of absent data": ("not-present", "a", "enter data copyin(a[0:(n + 1)])", """
@update self(a[2:10]) // !
"""),
    "present after exit data": ("not-present", "a", "a[0:1000]", """
@enter data copyin(a[0:n])
@exit data delete(a[0:n]) // !
@parallel loop present(a[0:n]) // !
  for (int i = 0; i < n; i++) a[i] = i;
"""),
    "a larger section": ("partly-present", "a", "a[0:500]", """
@enter data copyin(a[0:n/2]) // !
@parallel loop copy(a[0:n]) // !
  for (int i = 0; i < n; i++) a[i] = i;
"""),
    "a member beside the one that is present": ("partly-present", "s", "s.scale", """
  struct { double scale, cells[8]; } s = {2};
@enter data copyin(s.cells[0:8]) // !
@parallel loop // !
  for (int i = 0; i < 8; i++) s.cells[i] = s.scale * i;
"""),
    "two members that are present apart": ("partly-present", "p", "p->", """
  struct { double x[8], gap, y[8]; } *p = calloc(1, sizeof *p);
@enter data copyin(p->x[0:8], p->y[0:8]) // !
@parallel loop // !
  for (int i = 0; i < 8; i++) p->y[i] = p->x[i];
"""),
    "deleting what OpenMP's open region holds": ("unsupported", "a", "target enter data", """
#pragma omp target data map(to: a[0:n]) // !
  {
#pragma omp target exit data map(delete: a[0:n]) // !
  }
"""),
    "a section in the gaps of another": ("partly-present", "m", "gaps", """
  int m[4][6];
@enter data copyin(m[0:4][0:2]) // !
@parallel loop copy(m[0:3][3:2]) // !
  for (int i = 0; i < 3; i++) m[i][3] = i;
"""),
    "a second name of unknown size": ("unknown-size", "c", "c[0:n]", """
  int *first = a, *c = a;
@serial loop // !
  for (int i = 0; i < 5; i++) c[b[i] + 9] = first[i];
"""),
    "two queues on one column": ("async-hazard", "m", "wait(1)", """
  static int m[9][9];
@enter data copyin(m)
  for (int q = 1; q < 3; q++) {
@parallel loop async(q)
    for (int i = 0; i < 9; i++) m[i][4] = q; // !
  }
@wait
"""),
    "a write past the section": ("out-of-bounds", "a", "a[1000]", """
@parallel loop copy(a[0:n])
  for (int i = 0; i <= n; i++)
    a[i] = i; // !
"""),
    "a section longer than its allocation": ("out-of-bounds", "big", "big[0:800000]", """
  double *big = calloc(100000, sizeof *big);
@enter data copyin(big[0:100000 * sizeof *big]) // !
"""),
    "a negative length": ("out-of-bounds", "a", "a[0:-1000]", """
@enter data copyin(a[0:-n]) // !
"""),
    "reading created data": ("uninitialized-device", "a", "copyin", """
@parallel loop create(a[0:n]) reduction(+:sum)
  for (int i = 0; i < n; i++)
    sum += a[i]; // !
"""),
    "copying out what was never written": ("uninitialized-device", "a", "overwritten", """
@parallel loop copyout(a[0:n], b[0:n]) // !
  for (int i = 0; i < n; i++) b[i] = i;
"""),
    "an update that does not wait": ("async-hazard", "a", "acc wait(1)", """
@enter data create(a[0:n])
@parallel loop present(a[0:n]) async(1)
  for (int i = 0; i < n; i++) a[i] = i; // !
@update self(a[0:n]) // !
"""),
    "a data region that does not wait": ("async-hazard", "a", "acc wait(2)", """
@data copy(a[0:n])
  {
@parallel loop async(2)
    for (int i = 0; i < n; i++) a[i] = i; // !
  }
@wait
"""),
    "a copy that is never waited for": ("async-hazard", "a", "never waits", """
@parallel loop copy(a[0:n]) async // !
  for (int i = 0; i < n; i++) a[i] = i;
"""),
    "freed and allocated again": ("freed-while-mapped", "c", "exit data delete(c[0:n])", """
  for (int round = 0; round < 2; round++) {
    int *c = calloc(n, sizeof *c);
@enter data copyin(c[0:n]) // !
    free(c); // !
  }
"""),
    "more than the device has": ("limit", "a", "4.0 PB", """
@enter data create(a[0:n * 1000000000000L]) // !
"""),
    "acc_free of host memory": ("invalid-argument", None, "acc_malloc", """
  acc_free(a); // !
  puts("not reached");
"""),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_named(name, device):
    code, variable, words, body = FAULTS[name]
    report, lines = run(body, device)
    [found] = [d for d in report.diagnostics if d.severity in ("warning", "error")]
    assert (found.code, found.variable) == (code, variable)
    edits = [line for c in found.cures for edit in c.edits or c.untried for line in edit.lines]
    assert words in " ".join([found.message, *(cure.title for cure in found.cures), *edits])
    marked = {number for number, line in enumerate(lines, 1) if line.endswith("// !")}
    assert marked <= {found.pos.line, *(related.pos.line for related in found.related)}
    assert report.exit_code == (1 if found.severity == "error" else 0)


def test_right_programs_that_look_wrong(device):
    body = """
@data create(a[0:n]) copy(b[0:n])
  {
    for (int q = 0; q < 2; q++) {
@parallel loop async(q)
      for (int i = q; i < n; i += 2) a[i] = i;
    }
@wait(0) async(1)
@wait(1) async(2)
@wait(2) async(3)
    for (int q = 2; q < 4; q++) {
@parallel loop async(q)
      for (int i = 0; i < n; i++) {
@atomic
        b[i] += a[i];
      }
    }
@wait
  }
  struct { double scale, cells[8]; } s = {2}, *p = &s;
@enter data copyin(s.cells[2:4])
@parallel loop
  for (int i = 2; i < 6; i++) s.cells[i]++;
@parallel loop
  for (int i = 2; i < 6; i++) p->cells[i]++;
@exit data copyout(s.cells[2:4])
@enter data create(a[0:n])
  free(a);
@exit data delete(a[0:n])
  printf("%d\\n", b[n - 1] + (int)s.cells[5]);
"""
    report, _ = run(body, device)
    assert [d for d in report.diagnostics if d.severity in ("warning", "error")] == []
    assert report.stdout == "2000\n"


def test_on_cpu_a_missing_wait_and_a_missing_copy_show():
    body = """
@parallel loop copyout(a[0:n]) async
  for (int i = 0; i < n; i++) a[i] = 7;
  printf("%d", a[5]);
@wait
@parallel loop copyout(b[0:n])
  for (int i = 1; i < n; i++) b[i] = 7;
  printf(" %d %d\\n", a[5], b[0] != 0);
"""
    assert run(body, "cpu")[0].stdout == "0 7 1\n"


@pytest.mark.parametrize("managed", [False, True])
def test_an_administrator_can_limit_memory(device, managed, acc, tmp_path, monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_MEMORY_LIMIT", "10000000")
    body = "char *c = malloc(20000000);\n#pragma acc enter data create(c[0:20000000])\n}"
    (tmp_path / "big.c").write_text(HEAD + body)
    done = acc("run", "--device", device, *["--managed"] * managed, tmp_path / "big.c")
    assert done.returncode == 1
    assert "20.0 MB" in done.stderr and "limited to 10.0 MB" in " ".join(done.stderr.split())


def test_leaving_an_absent_optional_scalar_does_nothing(device):
    source = """call leave()
print '(a)', 'done'
contains
subroutine leave(b)
  integer, optional :: b
  !$acc enter data copyin(b)
  !$acc exit data delete(b)
end subroutine
end
"""
    assert acc_kernel.run(source, device=device).stdout == "done\n"


def test_serial_runs_a_target_region_on_the_host():
    body = '#pragma omp target map(sum)\n  sum = 7;\n  printf("%d", sum);'
    assert run(body, "serial", flags="-fopenmp")[0].stdout == "7"


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("stop", ["assert(i != 5);", "if (i == 5) abort();"])
def test_a_routine_that_stops_the_program_is_shown_at_its_own_line(device, language, stop):
    source = f"""#include <assert.h>
#include <stdlib.h>
#pragma acc routine seq
int same(int i) {{
  {stop}
  return i;
}}
int main(void) {{
  int a[9];
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 9; i++) a[i] = same(i);
}}
"""
    [error] = acc_kernel.run(source, device=device, lang=language).errors
    assert (error.code, error.pos.line, error.related[0].pos.line) == ("crash", 5, 10)
