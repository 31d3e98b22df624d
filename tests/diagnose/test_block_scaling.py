"""An index array under an outer loop that revisits every element, in the legacy PGI spelling."""

import pytest

from acc_kernel.report.edits import apply

PROGRAM = """\
program scaling
  implicit none
  integer :: ijkpr(300), nblcks, nbl, n, ijk, k, l
  real(8) :: vvect(300, 1), rrnorm
  nblcks = 4; k = 1; l = 300; rrnorm = 2
  ijkpr = [(mod(n * 7, 300) + 1, n = 1, 300)]
  vvect = 1
{}
  do {}
    do {}
      ijk=ijkpr(n)
      vvect({element},1)=vvect({element},1)*rrnorm
    enddo
  enddo
!$acc end region
  print '(f0.1)', sum(vvect)
end program
"""
BLOCKS, ROWS, RIGHT = "nbl=1,nblcks", "n=k,l", "4800.0\n"
INDEPENDENT = "!$acc region local(n, ijk, nbl)\n!$acc do independent"


def of(report, code):
    return [d for d in report.diagnostics if d.code == code]


def warnings(report):
    return [d for d in report.diagnostics if d.severity in ("warning", "error")]


def test_left_to_the_compiler_it_stays_sequential_for_two_reasons(run, device):
    text = PROGRAM.format("!$acc region do local(n, nbl, ijk)", BLOCKS, ROWS, element="ijk")
    report = run(text, "--device", device)
    assert (report.stdout, warnings(report)) == (RIGHT, [])
    assert {kernel.schedule for kernel in report.kernels} == {"seq"}
    said = " ".join(d.message for d in of(report, "dependence"))
    assert "index array `ijkpr`" in said
    assert "every iteration of the `nbl` loop writes the same elements of `vvect`" in said
    assert of(report, "legacy-directive")


@pytest.mark.parametrize("element", ["ijk", "n"])
def test_independent_is_a_race_with_cures_that_work(run, device, element, second_look):
    text = PROGRAM.format(INDEPENDENT, BLOCKS, ROWS, element=element)
    report = run(text, "--device", device)
    (race,) = warnings(report)
    assert (race.code, race.variable) == ("race", "vvect")
    first, second = dict(race.witness.first.iteration), dict(race.witness.second.iteration)
    assert first["nbl"] != second["nbl"] and first["n"] == second["n"]
    (atomic,) = (cure for cure in race.cures if "atomic" in cure.title)
    (interchange,) = (cure for cure in race.cures if "Interchange" in cure.title)
    assert "the output is the serial program's" in interchange.seen
    assert bool(of(report, "uncoalesced")) == (element == "ijk")
    for cure in (atomic, interchange):
        cured = run(apply(cure, text), "--device", device)
        assert (cured.stdout, warnings(cured)) == (RIGHT, [])


def test_interchanged_it_gets_no_warning(run, device):
    text = PROGRAM.format("!$acc region\n!$acc do kernel", ROWS, BLOCKS, element="n")
    report = run(text, "--device", device, "--check")
    assert (report.stdout, warnings(report), of(report, "uncoalesced")) == (RIGHT, [], [])
    assert "gang" in report.kernels[0].schedule
