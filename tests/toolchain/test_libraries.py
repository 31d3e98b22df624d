"""MPI, and NVIDIA's libraries through `host_data`."""

import subprocess

import pytest

import acc_kernel
from acc_kernel.toolchain import libraries

HALO = r"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#define N 64
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1 && rank == 1) abort();
  long u[N + 2], next[N + 2], sum = 0;
  for (int i = 0; i < N + 2; i++) u[i] = i >= 1 && i <= N ? rank * N + i : 0;
  int edge = rank ? 1 : N, halo = rank ? 0 : N + 1;
#pragma acc data copy(u) create(next)
  for (int step = 0; step < 5; step++) {
#pragma acc update self(u[edge:1])
    MPI_Sendrecv(u + edge, 1, MPI_LONG, 1 - rank, 0, u + halo, 1, MPI_LONG, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma acc update device(u[halo:1])
#pragma acc parallel loop
    for (int i = 1; i <= N; i++) next[i] = u[i - 1] + u[i + 1];
#pragma acc parallel loop
    for (int i = 1; i <= N; i++) u[i] = next[i];
  }
  for (int i = 1; i <= N; i++) sum += u[i];
  printf("%ld\n", sum);
  MPI_Finalize();
}
"""

# Two columns arrive while a kernel changes the elements between them. `expect` counts mistakes.
DEVICE_BUFFERS = r"""
#include <mpi.h>
#include <stdio.h>
#define ALL MPI_COMM_WORLD
#define expect(condition) wrong += !(condition)
int main(void) {
  int rank, wrong = 0, done = 0, m[4][4], v[8], w[8], counts[] = {1, 2}, places[] = {5, 1};
  MPI_Init(0, 0), MPI_Comm_rank(ALL, &rank);
  int other = 1 - rank;
  MPI_Datatype column;
  MPI_Request requests[2];
  MPI_Type_vector(4, 1, 4, MPI_INT, &column), MPI_Type_commit(&column);
  for (int i = 0; i < 16; i++) m[i / 4][i % 4] = w[i / 2] = -1, v[i / 2] = 10 * rank + i / 2;
#pragma acc data copy(m, v, w)
  {
#pragma acc host_data use_device(m)
    for (int i = 0; i < 2; i++) MPI_Irecv(&m[0][3 * i], 1, column, other, i, ALL, requests + i);
    MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE), MPI_Barrier(ALL);
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) m[i][1] = 7;
#pragma acc host_data use_device(v)
    for (int i = 0; i < 2; i++) MPI_Send(v + 4 * i, 4 - i, MPI_INT, other, i, ALL);
    for (int i = 0; i < 2; i++) MPI_Waitany(2, requests, &done, MPI_STATUS_IGNORE);
#pragma acc host_data use_device(v, w)
    {
      MPI_Allgatherv(v, counts[rank], MPI_INT, w, counts, places, MPI_INT, ALL);
      MPI_Alltoall(v + 2, 1, MPI_INT, w + 6, 1, MPI_INT, ALL);
      MPI_Iallreduce(MPI_IN_PLACE, v, 2, MPI_INT, MPI_SUM, ALL, requests);
      MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
  }
  for (int i = 0; i < 4; i++) {
    expect(m[i][0] == 10 * other + i && m[i][1] == 7 && m[i][2] == -1);
    expect(m[i][3] == (i < 3 ? 10 * other + 4 + i : -1));
  }
  int gathered[] = {-1, 10, 11, -1, -1, 0, 2 + rank, 12 + rank};
  for (int i = 0; i < 8; i++) expect(w[i] == gathered[i]);
  printf("%d %d %d\n", wrong, v[0], v[1]);
  MPI_Finalize();
}
"""
FORTRAN_DEVICE_BUFFERS = """
use mpi_f08
type(mpi_request) :: requests(2)
integer :: rank, a(3)
call mpi_init()
call mpi_comm_rank(mpi_comm_world, rank)
a = rank + 1
!$acc data copy(a)
!$acc host_data use_device(a)
call mpi_irecv(a(1), 1, mpi_integer, 1 - rank, 0, mpi_comm_world, requests(1))
call mpi_isend(a(2), 1, mpi_integer, 1 - rank, 0, mpi_comm_world, requests(2))
call mpi_waitall(2, requests, mpi_statuses_ignore)
call mpi_allreduce(mpi_in_place, a(3), 1, mpi_integer, mpi_sum, mpi_comm_world)
!$acc end host_data
!$acc end data
print '(3i2)', a
call mpi_finalize()
"""

CUBLAS_AND_CUFFT = r"""
#include <cublas_v2.h>
#include <cufft.h>
#include <openacc.h>
#include <stdio.h>
int main(void) {
  enum { n = 1024 };
  static double x[2 * n], y[2 * n];
  double alpha = 3;
  cublasHandle_t blas;
  cufftHandle plan;
  if (cublasCreate(&blas) || cufftPlan1d(&plan, n, CUFFT_Z2Z, 1)) return 1;
  cublasSetStream(blas, (cudaStream_t)acc_get_cuda_stream(1));
  cufftSetStream(plan, (cudaStream_t)acc_get_cuda_stream(1));
#pragma acc data create(x) copyout(y)
  {
#pragma acc parallel loop async(1)
    for (int i = 0; i < 2 * n; i++) x[i] = 1, y[i] = i % 2;
#pragma acc host_data use_device(x, y)
    {
      cublasDaxpy(blas, 2 * n, &alpha, x, 1, y, 1);
      cufftExecZ2Z(plan, (cufftDoubleComplex *)y, (cufftDoubleComplex *)y, CUFFT_FORWARD);
    }
#pragma acc wait(1)
  }
  printf("%.0f %.0f\n", y[0], y[1]);
}
"""


FORTRAN_LIBRARIES = """
use openacc
use cufft
use cublas_v2
use cublas, only: cublasZscal, old_dot => cublasDdot, old_gemm => cublasDgemm
type(cublasHandle) :: blas
real(8) :: a(4, 4), b(4, 4), c(4, 4), norm, dot
complex(8) :: z(8)
integer :: plan, status
a = 1; b = 2; z = (1, 2)
status = cublasCreate(blas) + cufftPlan1d(plan, 8, CUFFT_Z2Z, 1)
status = status + cublasSetStream(blas, acc_get_cuda_stream(acc_async_sync))
!$acc data copyin(a, b) copyout(c) copy(z)
!$acc host_data use_device(a, b, c, z)
call old_gemm('n', 't', 4, 4, 4, 1d0, a, 4, b, 4, 0d0, c, 4)
status = status + cublasDaxpy(blas, 16, 3d0, a, 1, c, 1) + cublasDnrm2(blas, 16, b, 1, norm)
dot = old_dot(16, a, 1, b, 1)
call cublasZscal(8, (2d0, 0d0), z, 1)
status = status + cufftExecZ2Z(plan, z, z, CUFFT_FORWARD)
!$acc end host_data
!$acc end data
print *, status, nint([c(2, 3), norm, dot, real(z(1)), aimag(z(1))])
"""


def test_two_ranks_exchange_halos(device):
    u = list(range(1, 129))
    for _ in range(5):
        u = [left + right for left, right in zip([0, *u], [*u[1:], 0], strict=False)]
    report = acc_kernel.run(HALO, device=device, mpi=2, timeout=60)
    assert (report.errors, report.warnings, report.exit_code) == ([], [], 0)
    assert [int(rank.stdout) for rank in report.ranks] == [sum(u[:64]), sum(u[64:])]
    assert [[k.launches for k in rank.kernels] for rank in report.ranks] == [[5, 5], [5, 5]]


@pytest.mark.parametrize(
    "text, outputs",
    [(DEVICE_BUFFERS, ["0 10 12\n"] * 2), (FORTRAN_DEVICE_BUFFERS, [" 2 1 3\n", " 1 2 3\n"])],
    ids=["c", "fortran"],
)
def test_mpi_takes_device_buffers(text, outputs, device, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_opal_cuda_support", "0")
    report = acc_kernel.run(text, device=device, mpi=2, timeout=60)
    assert (report.errors, report.warnings) == ([], [])
    assert [rank.stdout for rank in report.ranks] == outputs
    assert "MPI_Irecv" in {transfer.directive for transfer in report.ranks[0].transfers}


def test_a_request_whose_buffer_is_staged_cannot_be_freed():
    text = DEVICE_BUFFERS.replace("MPI_Barrier(ALL)", "MPI_Request_free(requests)")
    report = acc_kernel.run(text, device="cpu", mpi=2, timeout=60)
    assert {(each.code, each.pos.line) for each in report.errors} == {("invalid-argument", 18)}


def test_one_failed_rank_ends_them_all():
    report = acc_kernel.run(HALO, device="cpu", mpi=2, timeout=60, args=["fail"])
    [error] = report.errors
    assert (error.code, error.pos.line, "rank 1" in error.message) == ("crash", 10, True)
    assert report.exit_code == 134


def test_cpp_has_mpi_through_a_header_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "comms.h").write_text("#include <mpi.h>\n")
    text = """#include "comms.h"
    int main() {
      int started = 1, total = 0;
      MPI_Initialized(&started);
    #pragma acc parallel loop reduction(+:total)
      for (int i = 0; i < 10; i++) total += i + started;
      return total;
    }"""
    assert acc_kernel.run(text, device="cpu", lang="c++").exit_code == 45


@pytest.mark.parametrize("head", ["use mpi", "include 'mpif.h'"])
def test_fortran_ranks(head):
    text = f"""{head}
    integer :: rank, total, status
    real :: x(2) = 0
    call mpi_init(status)
    call mpi_comm_rank(mpi_comm_world, rank, status)
    call mpi_allreduce(rank + 1, total, 1, mpi_integer, mpi_sum, mpi_comm_world, status)
    call mpi_bcast(total, 1, mpi_integer, 0, mpi_comm_world, status)
    call mpi_bcast(x, 2, mpi_real, 0, mpi_comm_world, status)
    print *, total
    call mpi_finalize(status)"""
    assert acc_kernel.run(text, device="cpu", mpi=3, timeout=60).stdout.split() == ["6"] * 3


@pytest.mark.gpu
def test_cublas_and_cufft_work_on_the_programs_stream():
    report = acc_kernel.run(CUBLAS_AND_CUFFT, device="gpu", flags="-cudalib=cublas")
    assert (report.errors, report.warnings, report.stdout) == ([], [], "3072 4096\n")


@pytest.mark.gpu
def test_fortran_has_modules_for_cublas_and_cufft():
    report = acc_kernel.run(FORTRAN_LIBRARIES, device="gpu")
    assert (report.errors, report.warnings) == ([], [])
    assert report.stdout.split() == ["0", "11", "8", "32", "16", "32"]


def test_without_a_gpu_its_libraries_are_refused_by_name():
    errors = acc_kernel.run(FORTRAN_LIBRARIES, device="cpu").errors
    assert {(error.variable, error.pos.line) for error in errors} == {("cuBLAS", 11), ("cuFFT", 11)}
    assert all("--device gpu" in error.message for error in errors)


def test_a_library_is_found_in_a_wheel(tmp_path, monkeypatch):
    wheel = tmp_path / "nvidia" / "cu13"
    for folder in ("include", "lib"):
        (wheel / folder).mkdir(parents=True)
    (wheel / "include/cuda_runtime.h").write_text("int version(void);")
    (tmp_path / "mock.c").write_text("int version(void) { return 12; }")
    monkeypatch.chdir(tmp_path)
    flags = "-shared -fPIC -Wl,-soname,libcudart.so.12 -o nvidia/cu13/lib/libcudart.so.12"
    subprocess.run(["gcc", "mock.c", *flags.split()], check=True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(libraries, "toolkits", list)
    monkeypatch.setattr(libraries.gpus, "fitting_cuda", lambda: 13)
    text = '#include <cuda_runtime.h>\nprintf("%d", version());'
    assert acc_kernel.run(text, device="cpu").stdout == "12"
    (tmp_path / "own.h").write_text("#include <cuda_runtime.h>\n")
    assert acc_kernel.run(text.replace("<cuda_runtime.h>", '"own.h"'), device="cpu").stdout == "12"
