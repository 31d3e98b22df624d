"""A session keeps its process from run to run, and each program still finds a new one's state.

Every program here prints what it finds, and then spoils it. So a second run prints the same as the
first only if nothing was left behind.
"""

import os
import shlex
from pathlib import Path

import psutil
import pytest

from acc_kernel.execution import steps
from acc_kernel.execution.session import Session
from acc_kernel.options import parse

C = r"""
#include <errno.h>
#include <fenv.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 1 << 18 };
int runs, table[N];
_Thread_local int own;
#pragma acc declare create(runs)

void goodbye(void) { printf("goodbye"); }
__attribute__((destructor)) void last_word(void) { printf(", and last"); }

int marks(const volatile int *a, int n) {
  int found = 0;
  for (int i = 0; i < n; i++) found += a[i] == 7777;
  return found;
}

int main(void) {
  static int calls;
  volatile int local[N];
  printf("%d %d %d %d %d\n", runs++, calls++, own++, table[5]++, marks(local, N));
  printf("%d %g %d\n", rand(), drand48(), fegetround() == FE_TONEAREST);
  printf("%d %d %c\n", feof(stdin), ferror(stdout), getchar());
  printf("%d %d\n", acc_is_present(table, 4), acc_get_default_async() == 3);
  for (int n = 4; n <= 4 * N; n *= 8) {
    int *host = malloc(4 * n), *device = acc_malloc(4 * n), found = marks(host, n);
    acc_memcpy_from_device(host, device, 4 * n);
    printf("%d %d, ", found, marks(host, n));
    for (int i = 0; i < n; i++) host[i] = local[i % N] = 7777;
    acc_memcpy_to_device(device, host, 4 * n);
  }
  long sum = 0;
  for (int round = 0; round < 4; round++) {
#pragma acc parallel loop reduction(+:sum) copy(table)
    for (int i = 0; i < N; i++) sum += ++table[i];
  }
  printf("%ld\n", sum);
#pragma acc enter data copyin(table) async(2)
  acc_set_default_async(3);
  srand(5), srand48(5), fesetround(FE_UPWARD), getc(stdout), ungetc('x', stdin);
  static char buffer[4096];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  atexit(goodbye);
}
"""
CPP = r"""
#include <iomanip>
#include <iostream>
#include <map>
#include <vector>
template <class T> struct Count { static inline int value; };
inline int next() { static int value; return value++; }
struct Loud { ~Loud() { std::cout << "destroyed " << 255 << std::endl; } } loud;
thread_local Loud quiet;
int main() {
  int number = 0;
  std::cin >> number;
  std::cout << 1 / 3.0 << ' ' << 255 << ' ' << Count<int>::value++ << next() << number << '\n';
  std::cout << !std::get_new_handler() << (&quiet != &loud) << '\n';
  std::vector<double> x(1000, 2.0);
  double *p = x.data(), sum = 0;
#pragma acc parallel loop reduction(+:sum) copyin(p[0:1000])
  for (int i = 0; i < 1000; i++) sum += p[i];
  try { std::map<int, int>().at(1); } catch (std::exception &) { std::cout << sum << '\n'; }
  std::set_new_handler([] {});
  std::cin >> number >> number >> number;
  std::cout << std::hex << std::setprecision(2);
}
"""
FORTRAN = """
module state
  integer :: runs = 0
  real, allocatable :: a(:)
end module
program spoil
  use state
  integer, save :: calls = 0
  logical :: is_open
  inquire(10, opened=is_open)
  read *, number
  print *, runs, calls, allocated(a), is_open, number, irand(), 1.5
  runs = 1
  calls = 1
  allocate(a(1000))
  !$acc kernels
  a = 2
  !$acc end kernels
  !$acc enter data copyin(a)
  open(10, file='left-open.txt')
  write(10, *) nint(sum(a))
  open(6, decimal='comma')
  write(*, '(a)', advance='no') 'no new line'
end program
"""
SUM = """int s = 0;
#pragma acc parallel loop reduction(+:s)
for (int i = 0; i < 10; i++) s += i;
printf("%d %s", s, getenv("COLOUR"));
"""
# What a program may do that cannot be undone, chosen by its argument so that it is built once.
LASTING = """#include <string.h>
#define CASE(name) if (!strcmp(argv[1], name))
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  CASE("file") fputs("kept", fopen("out.txt", "w"));
  CASE("closed") fclose(stdout);
  CASE("redirected") freopen("out.txt", "w", stdout), printf("kept");
  CASE("replaced") stdout = stderr;
  CASE("environment") getenv("COLOUR")[0] = 'b';
  CASE("overrun") for (volatile char *p = malloc(8), i = -64; i < 127; i++) p[i] = -1;
  CASE("copy") for (volatile char *p = strdup(argv[1]), i = -64; i < 127; i++) p[i] = -1;
  CASE("twice") { void *volatile p = malloc(8); free(p); free(p); }
  CASE("status") return 3;
  CASE("crash") abort();
  return 0;
}
"""


@pytest.fixture
def run(device, tmp_path, monkeypatch):
    """Runs a text in one session. `run.pids` has the process of each run, `run.sizes` its size."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLOUR", "red")
    Path("input.txt").write_text("12\n34\n")
    session, execute = Session(spare=True), steps.execute

    def noting_process(report, program, runner, *rest):
        process = psutil.Process(runner.pid)
        run.pids.append(runner.pid)
        run.sizes.append((process.memory_info().rss, process.num_fds(), process.num_threads()))
        return execute(report, program, runner, *rest)

    def run(text, line=""):
        return session.run(text, parse(["--device", device, *shlex.split(line)]))

    run.pids, run.sizes = [], []
    monkeypatch.setattr(steps, "execute", noting_process)
    yield run
    session.close()


def seen(report):
    profile = [k.launches for k in report.kernels], [t.bytes for t in report.transfers]
    warnings = [d for d in report.diagnostics if d.severity in ("warning", "error")]
    return report.stdout, report.stderr, report.exit_code, warnings, profile


def test_programs_of_each_language_take_turns_in_one_process(run):
    first = [run(text, "--stdin input.txt") for text in (C, CPP, FORTRAN)]
    assert [report.errors for report in first] == [[], [], []]
    assert first[0].stdout.startswith("0 0 0 0 0\n1804289383 3.90799e-14 1\n0 0 1\n0 0\n0 0, ")
    assert first[0].stdout.endswith("0 0, 2621444\ngoodbye, and last")
    assert first[1].stdout == "0.333333 255 0012\n11\n2000\ndestroyed ff\ndestroyed ff\n"
    assert " ".join(first[2].stdout.split()) == "0 0 F F 12 16807 1.50000000 no new line"
    assert Path("left-open.txt").read_text().split() == ["2000"]
    for text, report in 2 * list(zip((C, CPP, FORTRAN), first, strict=True)):
        assert seen(run(text, "--stdin input.txt")) == seen(report)
    assert len(set(run.pids)) == 1


def test_the_next_program_has_its_own_input_and_folder(run, monkeypatch):
    text = 'printf("%d", getchar()); fclose(fopen("here", "w"));'
    assert run(text, "--stdin input.txt").stdout == "49"
    Path("other").mkdir()
    monkeypatch.chdir("other")
    assert (run(text).stdout, Path("here").exists(), len(set(run.pids))) == ("-1", True, 1)


def test_the_next_program_has_our_present_file_mask(run):
    modes, before = [], os.umask(0o22)
    try:
        for mask in (0o22, 0o77):
            os.umask(mask)
            run('remove("made"); fclose(fopen("made", "w"));')
            modes.append(Path("made").stat().st_mode & 0o777)
    finally:
        os.umask(before)
    assert modes == [0o644, 0o600]


def test_the_next_program_has_every_processor(run, monkeypatch):
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    text = '#include <omp.h>\nprintf("%d", omp_get_num_procs());'
    assert run(text).stdout == run(text).stdout
    assert len(set(run.pids)) == 1


def test_the_next_program_has_used_no_time_or_memory(run):
    spender = """#include <string.h>
    #include <sys/resource.h>
    #include <sys/times.h>
    #include <time.h>
    struct rusage usage; struct tms ticks; struct timespec thread;
    getrusage(RUSAGE_SELF, &usage), times(&ticks), clock_gettime(CLOCK_THREAD_CPUTIME_ID, &thread);
    printf("%g %g %g %ld", clock() / 1e6, (ticks.tms_utime + ticks.tms_stime) / 100.0,
           thread.tv_sec + thread.tv_nsec / 1e9, usage.ru_maxrss >> 10);
    void *volatile block = malloc(200 << 20);
    memset(block, 1, 200 << 20);
    while (clock() < CLOCKS_PER_SEC / 4) continue;"""
    *_, first_mebibytes = run(spender).stdout.split()
    *seconds, mebibytes = map(float, run(spender).stdout.split())
    seconds.append(float(run("call cpu_time(t)\nprint *, t\nend").stdout))
    assert all(0 <= each < 0.25 for each in seconds)
    assert (mebibytes < int(first_mebibytes) + 100, len(set(run.pids))) == (True, 1)


def test_the_maths_library_starts_afresh(run):
    assert run("volatile double y = -0.5;\ny = lgamma(y);").errors == []
    assert (run('printf("%d", signgam);').stdout, len(set(run.pids))) == ("0", 1)


def test_managed_memory_starts_clean(run):
    text = """int *a = malloc(4 << 20), found = 0;
    #pragma acc parallel loop reduction(+:found)
    for (int i = 0; i < 1 << 20; i++) { found += a[i] == 7777; a[i] = 7777; }
    printf("%d %d", found, a[5]);"""
    assert [run(text, "--managed").stdout for _ in range(2)] == ["0 7777"] * 2
    assert len(set(run.pids)) == 1


def test_what_cannot_be_undone_ends_the_process(run):
    for case in ("file", "closed", "replaced", "environment", "status", "crash", "twice"):
        errors = run(LASTING, f"-- {case}").errors
        assert (run(SUM).stdout, run.pids[-1] == run.pids[-2]) == ("45 red", False), case
    assert "freed twice" in errors[0].message
    assert Path("out.txt").read_text() == "kept"


@pytest.mark.parametrize("case", ["redirected", "overrun", "copy"])
def test_what_can_be_undone_does_not(run, case):
    assert run(LASTING, f"-- {case}").errors == []
    assert (run(SUM).stdout, len(set(run.pids))) == ("45 red", 1)
    assert case != "redirected" or Path("out.txt").read_text() == "kept"


@pytest.mark.parametrize(
    "text",
    [
        '#include <unistd.h>\nsetenv("COLOUR", "blue", 1); chdir("/");',
        "#include <signal.h>\nsignal(SIGSEGV, SIG_IGN);",
        "#include <pthread.h>\nvoid *spin(void *p) { for (;;) rand(); }\n"
        "pthread_t thread;\npthread_create(&thread, 0, spin, 0);",
    ],
    ids=["environment", "handler", "thread"],
)
def test_a_program_with_other_imports_is_the_last_of_its_process(run, text):
    assert (run(SUM).errors, run(text).errors, run(SUM).stdout) == ([], [], "45 red")
    assert run.pids[0] == run.pids[1] != run.pids[2]


def test_the_heap_of_a_run_keeps_every_block_whole(run):
    text = """enum { SLOTS = 64 };
    unsigned char *at[SLOTS] = {0};
    size_t size[SLOTS] = {0}, wrong = 0;
    for (int step = 0; step < 4000; step++) {
      int s = rand() % SLOTS, how = rand() % 4;
      size_t bytes = 1 + rand() % (1 << rand() % (step % 50 ? 16 : 25)), unit = 16 << rand() % 9;
      if (how) free(at[s]), size[s] = 0;
      at[s] = how == 0 ? realloc(at[s], bytes) : how == 1 ? malloc(bytes)
            : how == 2 ? calloc(bytes, 1) : aligned_alloc(unit, bytes);
      wrong += (size_t)at[s] % (how == 3 ? unit : 16);
      for (size_t i = 0; i < bytes && i < size[s]; i++) wrong += at[s][i] != s + 1;
      for (size_t i = 0; i < bytes && how == 2; i++) wrong += at[s][i];
      memset(at[s], s + 1, size[s] = bytes);
    }
    void *volatile all = malloc(1L << 46), *volatile large = calloc(100, 1 << 20);
    memset(large, 1, 100 << 20), free(large);
    large = calloc(100, 1 << 20);
    printf("%zu %d %d", wrong, !all, !memchr(large, 1, 100 << 20));"""
    assert run(text, "-fno-builtin -include string.h").stdout == "0 1 1"


def test_a_process_does_not_grow_from_run_to_run(run):
    assert all(run(C, "--stdin input.txt").errors == [] for _ in range(24))
    (memory, *others), (last_memory, *last_others) = run.sizes[3], run.sizes[-1]
    assert (len(set(run.pids)), last_others) == (1, others)
    assert last_memory - memory < 4 << 20
