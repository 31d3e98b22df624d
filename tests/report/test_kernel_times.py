"""The timeline's kernel times, against CUDA events around the same launches."""

import pytest

import acc_kernel

TIMED = """
#include <dlfcn.h>
#define CUDA(name, ...) ((int (*)())dlsym(driver, #name))(__VA_ARGS__)
void *driver = dlopen("libcuda.so.1", RTLD_NOW), *before, *after;
int n = N;
double *restrict a = malloc(n * sizeof *a);
float milliseconds;
#pragma acc data create(a[0:n])
for (int round = 0; round < 2; round++) {
  void *stream = acc_get_cuda_stream(1);
  CUDA(cuEventCreate, &before, 0);
  CUDA(cuEventCreate, &after, 0);
  // This one keeps the queue busy, so that no launch below waits for the host.
  for (int k = 0; k < 50; k++)
#pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++) a[i] = i;
  CUDA(cuEventRecord, before, stream);
  for (int k = 0; k < 50; k++)
#pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++) a[i] = sqrt(a[i]) + 1;
  CUDA(cuEventRecord, after, stream);
#pragma acc wait
  CUDA(cuEventElapsedTime, &milliseconds, before, after);
  printf("%f\\n", milliseconds / 1000);
}
"""


@pytest.mark.gpu
@pytest.mark.parametrize("size", [30_000_000, 300_000_000])
def test_kernel_times_agree_with_cuda_events(size):
    report = acc_kernel.run(TIMED, device="gpu", flags=f"-DN={size} -ldl")
    assert not report.errors
    if report.device.shared:
        pytest.skip("another process was using the GPU")
    by_events = sum(map(float, report.stdout.split()))
    assert report.kernels[1].seconds == pytest.approx(by_events, rel=0.05)
