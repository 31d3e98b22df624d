"""Which launches are checked, what `--check` and `--verify` see, and what they say they cannot."""

import subprocess

import pytest

from acc_kernel.diagnostics import Cure
from acc_kernel.report.edits import apply

SCATTER = """
int n = {n}, *to = malloc(n * sizeof *to);
double *a = calloc(n, sizeof *a);
for (int i = 0; i < n; i++) to[i] = n - 1 - i;
for (int pass = 0; pass < 2; pass++) {{
  if (pass == {spoilt}) to[5] = to[n - 3];
  #pragma acc parallel loop copyin(to[0:n]) copy(a[0:n])
  for (int i = 0; i < n; i++) a[to[i]] += 1;{comment}
}}
printf("%g\\n", a[0]);
"""


def scatter(spoilt, n=1000, comment=""):
    return SCATTER.format(n=n, spoilt=spoilt, comment=comment)


def faults(report):
    return [(d.code, d.pos.line) for d in report.diagnostics if d.severity in ("warning", "error")]


def said(report, code):
    return " ".join(d.message for d in report.diagnostics if d.code == code)


@pytest.mark.parametrize(
    "options, spoilt, assurance, found",
    [
        ("", 0, "checked on its first launch", True),
        ("", 1, "checked on its first launch", False),
        ("--managed", 0, "checked on its first launch", True),
        ("--device multicore", 0, "checked on its first launch", True),
        ("--check", 1, "checked on every launch", True),
        ("--no-check", 0, "unchecked", False),
    ],
)
def test_one_clashing_pair(options, spoilt, assurance, found, device, run):
    report = run(scatter(spoilt), "--device", device, options)
    (kernel,) = report.kernels
    assert (kernel.assurance, kernel.launches, report.stdout) == (assurance, 2, "2\n")
    assert faults(report) == [("race", 8)] * found
    assert ("`a[2]` is written by iteration i=5 and by i=997" in said(report, "race")) == found
    assert bool(said(report, "checked")) == ("first" in assurance)


def test_shadow_memory_that_does_not_fit_is_said(device, run, monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_MEMORY_LIMIT", "16M")
    report = run(scatter(0, n=1000000), "--device", device, "--check")
    assert (faults(report), report.stdout) == ([], "2\n")
    assert "`a` was not checked for races: there is no room" in said(report, "unchecked")


@pytest.mark.parametrize(
    "comment, left", [(" // acc-ignore: race", 0), (" /* acc-ignore: stale-host */", 1)]
)
def test_a_comment_silences_its_code_only(comment, left, run):
    assert faults(run(scatter(0, comment=comment), "--device cpu")) == [("race", 8)] * left


def test_a_comment_above_silences_one_line_of_fortran(run):
    text = """
    real :: a(100) = 0, b(100) = 0
    !$acc parallel loop
    do i = 2, 100
      ! acc-ignore: uncoalesced, race
      a(i) = a(i - 1)
      b(i) = b(i - 1)
    end do
    """
    assert faults(run(text, "--device cpu --lang fortran")) == [("race", 7)]


def test_an_executable_reports_by_itself(acc, tmp_path, device):
    head = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) {"
    (tmp_path / "s.c").write_text(f"{head}{scatter(1)}}}")
    built = acc("cc", "--device", device, "--check", "s.c", "-o", "s", cwd=tmp_path)
    assert built.returncode == 0, built.stderr
    done = subprocess.run([tmp_path / "s"], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "2\n")
    assert "s.c:10: warning: `a[2]` is written by iteration i=5 and by i=997" in done.stderr


def test_rows_that_are_longer_than_their_pitch_are_checked(device, run):
    text = """
    static double a[4000];
    for (int pitch = 60; pitch > 30; pitch -= 20) {
      int n = 50 + (pitch < 0);
      #pragma acc parallel loop collapse(2)
      for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) a[j * pitch + i] += i;
    }
    """
    assert faults(run(text, "--device", device)) == [("race", 7)]
    assert faults(run(text.replace("pitch > 30", "pitch > 50"), "--device", device)) == []


WITHIN_GANGS = """
#pragma acc routine vector
void shift(int *row, const int *to, int by) {
  #pragma acc loop vector
  for (int j = 0; j < 32; j++) row[to[(j + by) % 32]] += j;
}
#pragma acc routine vector
void prefix(int *row, int back) {
  #pragma acc loop vector
  for (int j = 1; j < 32; j++) row[j] += row[j - back];
}
int to[32], a[8][32], b[8][32], c[8][32], d[8];
for (int j = 0; j < 32; j++) to[j] = j * 5 % 32;
to[20] = to[20 - SPOILT];
#pragma acc parallel loop gang
for (int i = 0; i < 8; i++) {
  int own[32] = {0}, pass = 0;
  shift(a[i], to, 0);
  shift(a[i], to, 1);
  prefix(b[i], SPOILT);
  while (pass++ < 2) {
    #pragma acc loop vector
    for (int j = 0; j < 32; j++) c[i][to[(j + pass) % 32]] += j;
  }
  #pragma acc loop vector
  for (int j = 0; j < 32; j++) own[to[(j + i) % 32]] += j;
  d[i] = own[i];
}
"""


@pytest.mark.parametrize("spoilt", [0, 1])
def test_lanes_are_checked_in_routines_while_loops_and_private_arrays(spoilt, device, run):
    report = run(WITHIN_GANGS, "--device", device, f"-DSPOILT={spoilt}")
    races = {d.variable: d for d in report.diagnostics if d.severity in ("warning", "error")}
    assert sorted(races) == ["a", "b", "c", "own"] * spoilt
    assert not said(report, "unchecked")
    for race in races.values():
        first, second = dict(race.witness.first.iteration), dict(race.witness.second.iteration)
        assert (first["i"], abs(first["j"] - second["j"]) in (1, 31)) == (second["i"], True)
        assert race.cures


ACROSS_PROCEDURES = """
double a[64], b[64], c[64], copy[64], total;
void fill(void) {
  #pragma acc parallel loop copyin(a) copyout(b)
  for (int i = 1; i < 64; i++) a[i] = b[i] = i;
}
void start(void) {
  #pragma acc enter data copyin(c, total)
  #pragma acc parallel loop reduction(+:total)
  for (int i = 0; i < 64; i++) total += c[i] = i;
}
void fetch(void) {
  #pragma acc update self(c) async(3)
}
fill();
printf("%g\\n", a[0] + b[1]);
printf("%g\\n", a[9]);
printf("%d\\n", b[0] > 0);
start();
printf("%g\\n", total);
memcpy(copy, c, sizeof c - !b[1]);
fetch();
printf("%g\\n", c[2] + copy[2]);
#pragma acc wait
"""


def test_the_host_is_followed_across_procedures_and_libraries(device, run):
    report = run(ACROSS_PROCEDURES, "--device", device, "--check")
    assert faults(report) == [
        ("stale-host", 17),
        ("uninitialized-device", 18),
        ("stale-host", 20),
        ("stale-host", 21),
        ("async-hazard", 23),
    ]
    assert "The device wrote `a[9]`" in said(report, "stale-host")


def test_a_launch_that_waits_long_in_its_queue_has_no_findings(run):
    text = """
    #include <openacc.h>
    size_t size = 1 << 24;
    char *from = acc_malloc(size), *to = acc_malloc(size), used[1 << 14];
    double a[100] = {0};
    memset(used, 1, sizeof used);
    for (int bytes = 256; bytes <= sizeof used; bytes += 256) {
      #pragma acc enter data copyin(used[0:bytes])
      #pragma acc exit data delete(used[0:bytes])
    }
    #pragma acc data copy(a)
    {
      for (int k = 0; k < 1000; k++) acc_memcpy_device_async(to, from, size, 1);
      #pragma acc parallel loop async(1)
      for (int i = 0; i < 100; i++) a[i] += i;
      #pragma acc wait
    }
    printf("%g\\n", a[5]);
    """
    report = run(text, "--device cpu --check")
    assert (faults(report), report.stdout) == ([], "5\n")


def test_verify_names_the_first_region_variable_and_element(device, run):
    text = """
    type point
      real :: x
      integer :: hits
    end type
    type(point) :: grid(5, 4)
    real :: total
    grid = point(0.1, 0)
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, 100000
      total = total + grid(1, 1)%x
    end do
    do k = 1, 2
      !$acc parallel num_gangs(3)
      !$acc atomic update
      grid(3, 2)%hits = grid(3, 2)%hits + 1
      !$acc end parallel
    end do
    print '(i0)', grid(3, 2)%hits
    """
    report = run(text, "--device", device, "--lang fortran --verify")
    assert (faults(report), report.stdout) == ([("mismatch", 15)], "6\n")
    assert "`grid(3,2)%hits` is 3 on the device, but 1 when" in said(report, "mismatch")


def test_verify_allows_for_rounding_and_takes_the_devices_inputs(device, run):
    text = """
    float step;
    void choose(void) {
      #pragma acc enter data create(step)
      #pragma acc serial present(step)
      step = 0.1f;
    }
    float sum = 0;
    choose();
    #pragma acc kernels loop reduction(+:sum)
    for (int i = 0; i < 3000000; i++) sum += step;
    printf("%d\\n", fabs(sum - 3e5) < 2e4);
    """
    report = run(text, "--device", device, "--verify")
    assert (faults(report), report.stdout) == ([], "1\n")


def test_threads_and_atomics_of_a_cpp_host_run_under_check(run):
    text = """
    #include <atomic>
    #include <memory>
    #include <thread>
    std::atomic<int> done{0};
    auto owner = std::make_shared<std::vector<double>>(2000, 1.0);
    auto half = [&, owner](int first) {
      double *a = owner->data() + first;
      #pragma acc parallel loop copy(a[0:1000])
      for (int i = 0; i < 1000; i++) a[i] += first;
      for (int i = 0; i < 1000; i++) done += a[i];
    };
    std::thread other(half, 1000);
    half(0);
    other.join();
    printf("%d\\n", done.load());
    """
    report = run(text, "--device cpu --lang c++ --check")
    assert (faults(report), report.stdout) == ([], "1002000\n")


@pytest.mark.parametrize("count, expected", [(0, []), (50, [("not-present", 6)])])
def test_a_member_must_be_attached_if_it_is_followed(count, expected, device, run):
    text = f"""
    typedef struct {{ int n; double *x; }} List;
    List *list = malloc(sizeof *list);
    *list = (List){{{count}, calloc(100, sizeof(double))}};
    #pragma acc parallel loop copyin(list[0:1])
    for (int i = 0; i < list->n; i++) list->x[i] = i;
    puts("done");
    """
    report = run(text, "--device", device)
    assert (faults(report), report.exit_code) == (expected, len(expected))


def test_coalescing_advice_follows_the_vector_loop(run):
    text = """
    double a[90][90], x[90], y[90];
    int to[90];
    void by_rows(void) {
      #pragma acc parallel loop gang vector
      for (int i = 0; i < 90; i++) {
        double sum = 0;
        #pragma acc loop seq
        for (int j = 0; j < 90; j++) sum += a[i][j] * x[j];
        y[i] = sum;
      }
    }
    void by_columns(void) {
      #pragma acc parallel loop gang vector
      for (int j = 0; j < 90; j++)
        #pragma acc loop seq
        for (int i = 0; i < 90; i++) a[to[i]][j] += x[i];
    }
    """
    report = run(text, "--device cpu")
    assert [d.pos.line for d in report.diagnostics if d.code == "uncoalesced"] == [9]


def test_the_cures_for_what_the_host_reads_are_edits_that_work(run, second_look):
    text = """
    double a[50], b[50], sum;
    void fill(void) {
      #pragma acc enter data create(a)
      #pragma acc parallel loop copyin(b)
      for (int i = 0; i < 50; i++) a[i] = b[i] = 1;
    }
    fill();
    for (int i = 0; i < 50; i++)
      sum += a[i] + b[i];
    printf("%g\\n", sum);
    """
    report = run(text, "--device cpu --check")
    assert [d.code for d in report.warnings] == ["stale-host"] * 2
    edits = tuple(edit for d in report.warnings for edit in d.cures[0].edits)
    cured = run(apply(Cure("both", edits), text), "--device cpu --check")
    assert (report.stdout, cured.stdout, faults(cured)) == ("0\n", "100\n", [])


STRIDED = """
int n = 16, row = {row}, column = {column};
static double a[256];
#pragma acc parallel loop collapse(3)
for (int k = 0; k < 1; k++)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[k + i * row + j * column] = i;
"""


@pytest.mark.parametrize("row, column, races", [(16, 1, False), (1, 16, False), (8, 1, True)])
def test_promised_strides_are_checked_and_not_run_in_sequence(row, column, races, device, run):
    report = run(STRIDED.format(row=row, column=column), "--device", device)
    assert [code for code, _ in faults(report)] == ["race"] * races
    assert said(report, "dependence") == ""


def test_values_that_the_host_never_reads_leave_a_loop_parallel(device, run):
    source = """
    int i, j, k, n = 40;
    double t, a[40][40] = {0};
    #pragma acc kernels
    for (i = 0; i < n; i++)
      for (j = 0; j < i; j++)
        for (k = 0; k < j; k++)
          if (k % 2) { t = k; a[i][j] += t; }
    for (t = k = 0; k < n; k++) t += a[5][k];
    printf("%g %d\\n", t, i);
    """
    report = run(source, "--device", device)
    (kernel,) = report.kernels
    assert (report.stdout, "gang" in kernel.schedule) == ("6 40\n", True)


def test_a_reduced_array_gets_no_advice_on_its_layout(run):
    text = """
    int bin[999] = {0}, counts[16] = {0};
    #pragma acc parallel loop reduction(+:counts)
    for (int i = 0; i < 999; i++) counts[bin[i]]++;
    printf("%d", counts[0]);
    """
    report = run(text, "--device cpu")
    assert report.stdout == "999"
    assert "uncoalesced" not in {d.code for d in report.diagnostics}


@pytest.mark.parametrize("option", ["", "--check"])
def test_the_account_of_the_checks_names_what_they_left_out(run, second_look, monkeypatch, option):
    monkeypatch.setenv("ACC_KERNEL_CPU_DEVICES", "2")
    text = """#include <openacc.h>
    int a[9];
    for (int number = 0; number < 2; number++) {
      acc_set_device_num(number, acc_device_nvidia);
      #pragma acc parallel loop copyout(a)
      for (int i = 0; i < 9; i++) a[i] = i;
    }
    """
    assert "`a` was not checked for stale" in run(text, f"--device cpu {option}").look.account


def test_no_cure_repeats_the_side_effect_of_a_subscript(run, second_look):
    text = """#include <stdio.h>
    static void ramp(int *out, int n) {
      #pragma acc parallel loop
      for (int i = 0; i < n; i++) out[i] = 3 * i;
      printf("%d", out[--n]);
    }
    int main(void) {
      int field[12] = {0};
      #pragma acc enter data copyin(field)
      ramp(field + 4, 8);
    }
    """
    [stale] = run(text, "--device cpu").warnings
    assert stale.code == "stale-host"
    assert not any("out[" in cure.title for cure in stale.cures)
