// The kernel of exercise.cpp, for a real GPU.
#include "acc_abi.h"

struct Arguments {
  acc_launch launch;
  unsigned *values, *sum;
  long count;
  unsigned step;
};

extern "C" __global__ void advance(Arguments a) {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  if (blockIdx.x + threadIdx.x == 0) a.launch.stamps[0] = time;
  __shared__ unsigned of_gang;
  of_gang = 0;
  __syncthreads();
  unsigned sum = 0, *partials = (unsigned *)a.launch.partials;
  for (long at = blockIdx.x * blockDim.x + threadIdx.x; at < a.count; at += gridDim.x * blockDim.x)
    sum += a.values[at] = a.values[at] * 3 + a.step;
  atomicAdd(&of_gang, sum);
  __syncthreads();
  if (threadIdx.x != 0) return;
  atomicExch(partials + blockIdx.x, of_gang);
  __threadfence();
  if (atomicInc(a.launch.ticket, gridDim.x - 1) == gridDim.x - 1) {
    sum = *a.sum;
    for (unsigned gang = 0; gang < gridDim.x; gang++) sum += atomicAdd(partials + gang, 0);
    *a.sum = sum;
  }
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  atomicMax(a.launch.stamps + 1, time);
}
