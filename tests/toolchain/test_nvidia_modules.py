"""Fortran's `curand` and `cufft`: against stand-ins that check their arguments, and on a GPU."""

import subprocess

import pytest

import acc_kernel

RANDOM = """
program random
  use curand
  implicit none
  type(curandGenerator) :: generator
  real(8) :: uniform(100, 100)
  real(4) :: normal(10000)
  integer :: status
  status = curandCreateGenerator(generator, CURAND_RNG_PSEUDO_XORWOW)
  status = status + curandSetPseudoRandomGeneratorSeed(generator, -1)
  !$acc data copyout(uniform, normal)
  !$acc host_data use_device(uniform, normal)
  status = status + curandGenerate(generator, uniform, 10000)
  status = status + curandGenerateNormal(generator, normal, 10000_8, 3.0, 0.5)
  !$acc end host_data
  !$acc end data
  status = status + curandDestroyGenerator(generator)
  print '(i0,2f4.1)', status, sum(uniform)/10000, sum(normal)/10000
end program
"""
MANY_PLANS = """
program many
  use cufft
  implicit none
  integer :: plan, status, n = 8
  integer(8) :: bytes
  real(8) :: signals(8, 2)
  complex(8) :: spectra(5, 2)
  signals(:, 1) = 1
  signals(:, 2) = 2
  status = cufftCreate(plan)
  status = status + cufftMakePlanMany(plan, 1, n, null(), 1, 8, null(), 1, 5, CUFFT_D2Z, 2, bytes)
  !$acc data copyin(signals) copyout(spectra)
  !$acc host_data use_device(signals, spectra)
  status = status + cufftExecD2Z(plan, signals, spectra)
  !$acc end host_data
  !$acc end data
  print '(i0,2f5.1)', status + cufftDestroy(plan), real(spectra(1, :))
end program
"""
# Each gives a status that is not zero if an argument does not arrive as it should.
STAND_INS = """
#include <stddef.h>
int curandCreateGenerator(long *g, int kind) { *g = 7; return kind != 101; }
int curandSetPseudoRandomGeneratorSeed(long g, long long seed) { return g != 7 || seed != -1; }
int curandDestroyGenerator(long g) { return g != 7; }
int curandGenerateUniformDouble(long g, double *x, size_t n) {
  for (size_t i = 0; i < n; i++) x[i] = 0.5;
  return g != 7;
}
int curandGenerateNormal(long g, float *x, size_t n, float mean, float deviation) {
  for (size_t i = 0; i < n; i++) x[i] = mean;
  return g != 7 || deviation != 0.5f;
}
int cufftCreate(int *plan) { *plan = 3; return 0; }
int cufftMakePlanMany(int plan, int rank, int *n, int *in, int in_stride, int in_distance, int *out,
                      int out_stride, int out_distance, int kind, int batch, size_t *bytes) {
  *bytes = 0;
  return plan != 3 || *n != 8 || in || out || out_distance != 5 || kind != 106 || batch != 2;
}
int cufftExecD2Z(int plan, double *in, double *out) {
  out[0] = 8 * in[0], out[10] = 8 * in[8];
  return plan != 3;
}
int cufftDestroy(int plan) { return plan != 3; }
"""
PROGRAMS = pytest.mark.parametrize(
    "text, output",
    [(RANDOM, "0 0.5 3.0\n"), (MANY_PLANS, "0  8.0 16.0\n")],
    ids=["curand", "cufft"],
)


@PROGRAMS
def test_arguments_reach_a_stand_in(text, output, tmp_path):
    unused = "LongLong Uniform Poisson NormalDouble LogNormal LogNormalDouble".split()
    names = [f"curandGenerate{name}" for name in ("", *unused)] + ["curandSetGeneratorOffset"]
    source, built = tmp_path / "stand_ins.c", tmp_path / "stand_ins.o"
    source.write_text(STAND_INS + "".join(f"int {name}() {{ return 1; }}\n" for name in names))
    subprocess.run(["gcc", "-c", "-fPIC", source, "-o", built], check=True)
    report = acc_kernel.run(text, device="cpu", sources=[built])
    assert (report.errors, report.warnings, report.stdout) == ([], [], output)


@pytest.mark.gpu
@PROGRAMS
def test_on_a_gpu(text, output):
    report = acc_kernel.run(text, device="gpu")
    assert (report.errors, report.warnings, report.stdout) == ([], [], output)


def test_without_a_gpu_curand_is_refused_by_name():
    assert [error.variable for error in acc_kernel.run(RANDOM, device="cpu").errors] == ["cuRAND"]
