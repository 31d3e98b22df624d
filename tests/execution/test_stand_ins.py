"""A second look and the trials of cures read the user's files, and change none."""

import os

import pytest

import acc_kernel
from acc_kernel.execution.session import Session
from acc_kernel.options import from_keywords

pytestmark = pytest.mark.usefixtures("second_look")

# Each reads `input`, writes the time to `result`, appends to `log` and removes `old`.
C = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(int argc, char **argv) {
  int n = 0, a[9] = {0}, b[9], *names[2] = {a, b};
  if (fscanf(fopen("input", "r"), "%d", &n) != 1) return 1;
#pragma acc data copyin(a) copyout(b)
  {
    names[argc - 1][3] = n;
#pragma acc parallel loop
    for (int i = 0; i < 9; i++) b[i] = a[i] + 1;
  }
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  FILE *result = fopen("FOLDER/result", "w"), *log = fopen("log", "a");
  fprintf(result, "%ld\\n", now.tv_nsec), printf("%ld\\n", now.tv_nsec), fputs("once\\n", log);
  fclose(result), fclose(log), remove("FOLDER/old");
}
"""
CPP = """
#include <chrono>
#include <cstdio>
#include <fstream>
int main(int argc, char **argv) {
  int n = 0, a[9] = {0}, b[9], *names[2] = {a, b};
  if (!(std::ifstream("input") >> n)) return 1;
#pragma acc data copyin(a) copyout(b)
  {
    names[argc - 1][3] = n;
#pragma acc parallel loop
    for (int i = 0; i < 9; i++) b[i] = a[i] + 1;
  }
  long now = std::chrono::steady_clock::now().time_since_epoch().count();
  std::ofstream("FOLDER/result") << now << "\\n";
  std::ofstream("log", std::ios::app) << "once\\n";
  std::printf("%ld\\n", now), std::remove("FOLDER/old");
}
"""
FORTRAN = """
integer :: a(9) = 0, b(9), i, n
integer(8) :: now
open(11, file='input', status='old')
read(11, *) n
!$acc data copyin(a) copyout(b)
call set(a, n)
!$acc parallel loop
do i = 1, 9
  b(i) = a(i) + 1
end do
!$acc end data
call system_clock(now)
open(12, status='new', file= &
  'FOLDER/result')
write(12, '(i0)') now
print '(i0)', now
open(13, file='log', position='append')
write(13, '(a)') 'once'
open(14, file= &
  'FOLDER/old')
close(14, status='delete')
end
subroutine set(a, n)
  integer :: a(9), n
  a(4) = n
end
"""


@pytest.mark.parametrize("language", ["c", "c++", "fortran"])
def test_a_program_that_uses_files_is_looked_at(language, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ACC_KERNEL_TRIAL_SECONDS", "0")
    (tmp_path / "input").write_text("7\n")
    text = {"c": C, "c++": CPP, "fortran": FORTRAN}[language].replace("FOLDER", str(tmp_path))
    session = Session(waits=False)
    report = session.run(text, from_keywords(device="cpu", lang=language))
    (tmp_path / "old").write_text("new")
    session.looks.finish(report)
    assert [(d.code, d.variable) for d in report.warnings] == [("stale-device", "a")]
    files = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert files == {"input": "7\n", "result": report.stdout, "log": "once\n", "old": "new"}


UNOPENED = """
integer :: a(3)
integer(8) :: now
read(21, *) a
!$acc kernels
a = 2 * a
!$acc end kernels
call system_clock(now)
write(10, *) a(3), now
print *, a(3), now
end
"""


def test_units_that_fortran_never_opens_are_files_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fort.21").write_text("1 2 3\n")
    report = acc_kernel.run(UNOPENED, device="cpu")
    assert (report.stdout.split()[0], report.look.extent) == ("6", "whole")
    assert (tmp_path / "fort.10").read_text() == report.stdout


def test_a_pipe_is_not_opened_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fort.21").write_text("1 2 3\n")
    os.mkfifo(tmp_path / "fort.10")
    report = acc_kernel.run(UNOPENED, device="cpu")
    assert report.look.extent == "none" and "pipe" in report.look.account


def test_a_cure_is_not_said_to_give_the_serial_output_if_a_file_differs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """
    #include <stdio.h>
    int main() {
      int a[9] = {0};
    #pragma acc parallel loop copyin(a)
      for (int i = 0; i < 9; i++) a[i] = i;
      puts("done");
    #ifdef _OPENACC
      a[8] += EXTRA;
    #endif
      fprintf(fopen("result", "w"), "%d", a[3] + a[8]);
    }"""
    runs = [acc_kernel.run(text, device="cpu", flags=f"-DEXTRA={extra}") for extra in (0, 1)]
    seen = [run.warnings[0].cures[0].seen for run in runs]
    assert seen == [
        "this warning goes, and the output is the serial program's",
        "this warning goes",
    ]
