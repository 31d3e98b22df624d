"""A cure has edits only if it is proved or has been tried, and then says what was seen."""

import os
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.report import edits
from tests.generated.check import source_of
from tests.generated.model import LANGUAGES
from tests.generated.programs import generate

RACES = Path(__file__).parent / "races"
BATCHES = range(int(os.environ.get("ACC_TEST_SEEDS", 1)))
PROGRAMS = 12  # in a batch


def run(source):
    return acc_kernel.run(source, device="cpu")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("claimed_slot.c", "`atomic capture`"),
        ("claimed_slot.f90", "`atomic capture`"),
        ("running_index.c", "`k = c + r*N`"),
        ("in_place_stencil.c", "a second array"),
    ],
)
def test_the_first_cure_keeps_the_loop_parallel_and_seq_is_last(name, words, second_look):
    source = (RACES / name).read_text()
    right = acc_kernel.run(source, device="serial").stdout
    races = [found for found in run(source).warnings if found.code == "race"]
    assert races and all(words in race.cures[0].title for race in races)
    assert "in sequence, which is far slower" in races[0].cures[-1].title
    assert races[0].cures[-1].edits
    for cure in (each for each in races[0].cures if each.edits):
        assert "the output is the serial program's" in cure.seen
        cured = run(edits.apply(cure, source))
        assert (cured.stdout, cured.warnings) == (right, [])
        assert not any(each.edits for found in cured.advice for each in found.cures)


SCRATCH = """
int w[4] = {0}, a[500];
#pragma acc parallel loop copy(w) copyout(a)
for (int i = 0; i < 500; i++) {
  for (int k = 0; k < 4; k++) w[k] = i + k;
  a[i] = w[0] + w[3];
}
printf("%d\\n", SHOWN);
"""


def test_an_unproved_cure_is_a_sentence_until_it_is_tried(monkeypatch):
    source = SCRATCH.replace("SHOWN", "a[77]")
    private = run(source).warnings[0].cures[0]
    assert (private.title, private.edits) == ("Add `private(w)`", ())
    assert edits.caption(private) == "Add `private(w)` (on line 3)"
    monkeypatch.setenv("ACC_KERNEL_LOOK_SECONDS", "30")
    monkeypatch.setenv("ACC_KERNEL_TRIAL_SECONDS", "300")
    private = run(source).warnings[0].cures[0]
    assert (private.condition, run(edits.apply(private, source)).stdout) == ("", "157\n")


def test_a_cure_that_gives_a_wrong_answer_has_no_edits(second_look):
    sequential, private = run(SCRATCH.replace("SHOWN", "w[3]")).warnings[0].cures
    assert sequential.edits and not private.edits
    assert private.seen == "it then prints `0` where the serial program prints `502`"


def test_a_cure_is_not_blamed_for_output_that_never_repeats(second_look):
    source = """
    #include <time.h>
    int a[9] = {0};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    #pragma acc parallel loop copyin(a)
    for (int i = 0; i < 9; i++) a[i] += i;
    printf("%d %ld\\n", a[3], now.tv_nsec);
    """
    cure = run(source).warnings[0].cures[0]
    assert cure.seen == "this warning goes"
    assert run(edits.apply(cure, source)).stdout.startswith("3 ")


BOUNDARY_C = """
#include <stdio.h>
void step(int *x, int n) {
#pragma acc parallel loop present(x[0:n])
  for (int i = 1; i < n - 1; i++) x[i] += x[0] + x[n - 1];
}
int main(void) {
  int n = 9, a[9] = {0};
#pragma acc data copy(a)
  for (int t = 1; t <= 3; t++) {
    a[0] = t;
    a[n - 1] = 2 * t;
    step(a, n);
  }
  printf("%d\\n", a[4]);
}
"""
BOUNDARY_FORTRAN = """
program boundary
  integer :: a(9) = 0, t
  !$acc data copy(a)
  do t = 1, 3
    a(1) = 3 * t
    call step(a)
  end do
  !$acc end data
  print *, a(5)
contains
  subroutine step(x)
    integer :: x(9), i
    !$acc parallel loop present(x)
    do i = 2, 9
      x(i) = x(i) + x(1)
    end do
  end subroutine
end program
"""


@pytest.mark.parametrize("source", [BOUNDARY_C, BOUNDARY_FORTRAN], ids=["c", "fortran"])
def test_an_update_of_boundary_values_keeps_the_devices_results(source, second_look):
    elements, whole = run(source).warnings[0].cures
    assert not whole.edits and "overwrites newer values" in whole.seen
    cured = run(edits.apply(elements, source))
    assert (cured.stdout.strip(), cured.warnings) == ("18", [])


@pytest.mark.parametrize("operand", ["a[0:N]", "WHOLE(a)"])
def test_a_cure_keeps_the_users_macros(operand):
    source = f"""
    #define WHOLE(x) x[0:N]
    double *a = calloc(N, 8), sum = 0;
    #pragma acc parallel loop copyin({operand}, sum) reduction(+:sum)
    for (int i = 0; i < N; i++) sum += a[i] = i;
    printf("%g ", a[N - 1]);
    printf("%g\\n", sum);
    """
    for _ in range(2):
        found = acc_kernel.run(source, device="cpu", flags="-DN=4").warnings[0]
        source = edits.apply(found.cures[0], source)
    cured = acc_kernel.run(source, device="cpu", flags="-DN=100")
    assert (cured.stdout, cured.errors, cured.warnings) == ("99 4950\n", [], [])


def test_tried_advice_shows_its_gain(second_look):
    source = """
    static double a[50000];
    for (int round = 0; round < 30; round++) {
    #pragma acc parallel loop
      for (int i = 0; i < 50000; i++) a[i]++;
    }
    printf("%g\\n", a[5]);
    """
    assert run(source).advice[0].cures[0].seen == "same output, 60 copies become 2"


@pytest.mark.parametrize(
    ("loop", "is_proved"),
    [
        ("for (int i = 0; i < n; i++) a[i] = i;", True),
        ("for (int i = 0; i < n; i++) if (b[i % 4] >= 0) a[i] = i;", False),
        ("for (int i = 0; i < m; i++) a[i] = i;", False),
    ],
)
def test_copyout_needs_every_element_written_for_every_input(loop, is_proved, second_look):
    source = f"""
    int n = 500000, m = n, b[4] = {{0}};
    double *a = calloc(n, 8);
    #pragma acc parallel loop copy(a[0:n])
    {loop}
    printf("%g\\n", a[9]);
    """
    cures = [cure for found in run(source).advice for cure in found.cures]
    assert any(cure.edits for cure in cures) == is_proved


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_on_generated_programs_every_cure_keeps_the_output(language, batch, monkeypatch):
    """All advice is given here, however little it would save, and no trial weeds out its cures."""
    monkeypatch.setattr(
        "acc_kernel.advice.run.Run.is_worthwhile", lambda _, saved, *rest: saved > 0
    )
    monkeypatch.setattr("acc_kernel.advice.copies._SMALLEST", 0)
    flags = "-O0 -std=c++20" if language == "c++" else "-O0"
    seeds = range(batch * PROGRAMS, (batch + 1) * PROGRAMS)
    source, _ = source_of([generate(seed, language) for seed in seeds])
    report = acc_kernel.run(source, device="cpu", lang=language, flags=flags)
    left = list({cure: None for d in report.advice for cure in d.cures if cure.edits})
    assert left
    while left:  # one build takes all the cures that fit together
        text, applied = source, []
        for cure in left:
            if moved := edits.rebased(cure, source, text):
                text = edits.apply(moved, text)
                applied.append(cure)
        cured = acc_kernel.run(text, device="cpu", lang=language, flags=flags)
        assert applied
        assert (cured.errors, cured.warnings, cured.stdout) == ([], [], report.stdout), applied
        left = [cure for cure in left if cure not in applied]


STREAMED = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int blocks = 16, n = 1 << 20;
  float *a = calloc(blocks * n, sizeof *a);
#pragma acc data create(a[0:blocks * n])
  {
  for (int b = 0; b < blocks; b++) {
#pragma acc parallel loop
    for (int i = b * n; i < (b + 1) * n; i++) {
      float x = i % 7;
      for (int k = 0; k < 1000; k++) x = sqrtf(x + 2);
      a[i] = x + b;
    }
#pragma acc update self(a[b * n:n])
  }
  }
  printf("%.3f %.3f\\n", a[5], a[blocks * n - 1]);
}
"""


@pytest.mark.gpu
@pytest.mark.parametrize("is_idle", [True, False])
def test_a_large_program_has_its_cure_tried_only_on_an_idle_gpu(is_idle, monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_LOOK_SECONDS", "2")
    monkeypatch.setattr("acc_kernel.execution.trials.runs.is_ours_alone", lambda gpu: is_idle)
    # On a busy GPU, the measured times would give no advice.
    parts = {"host": 0.0, "to-device": 0.0, "kernel": 100.0, "to-host": 100.0}
    monkeypatch.setattr("acc_kernel.report.profile.breakdown", lambda report: dict(parts))
    report = acc_kernel.run(STREAMED, device="gpu")
    (cure,) = next(found for found in report.advice if found.code == "no-overlap").cures
    assert (bool(cure.edits), cure.seen.startswith("same output")) == (is_idle, is_idle)
    assert acc_kernel.run(edits.apply(cure, STREAMED), check=False).stdout == "2.000 17.000\n"
