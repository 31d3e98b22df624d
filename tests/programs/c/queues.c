// Each way of naming a queue and of waiting for it.
#include <openacc.h>
#include <stdio.h>
#define N 500

static int a[N], b[N], c[N];

static void add(int *x, int by, int queue) {
#pragma acc parallel loop present(x[0:N]) async(queue)
  for (int i = 0; i < N; i++) x[i] += by;
}

int main(void) {
#pragma acc enter data copyin(a, b, c)
  int initial = acc_get_default_async();
  add(a, 1, acc_async_noval);
  add(a, 2, initial);
  add(b, 4, initial + 1);
#pragma acc update self(a) async
#pragma acc wait(initial)
  printf("initial queue %d %d\n", initial >= 0, a[N - 1]);

#pragma acc set default_async(7)
#pragma acc kernels async wait(initial + 1)
  for (int i = 0; i < N; i++) c[i] = a[i] * b[i];
#pragma acc update self(c) wait(7)
  printf("queue %d: %d\n", acc_get_default_async(), c[3]);
  acc_set_default_async(acc_async_default);

  for (int q = 0; q < 5; q++) {
#pragma acc parallel loop async(q)
    for (int i = q * 100; i < q * 100 + 100; i++) a[i] = q;
  }
#pragma acc wait(0, 1) async(4)
#pragma acc wait(devnum: 0: queues: 2, 3) async(4) if(initial == acc_get_default_async())
  int sum = 0;
#pragma acc data copy(sum) async(4)
#pragma acc parallel loop reduction(+:sum) async(4)
  for (int i = 0; i < N; i++) sum += a[i];
  while (!acc_async_test(4)) continue;
  printf("joined %d\n", sum);

  int queues[] = {1, 2}, seen = 0, next;
  add(b, 1, 1);
  add(c, 1, 2);
  while ((next = acc_wait_any(2, queues)) >= 0) seen += queues[next], queues[next] = acc_async_sync;
#pragma acc exit data copyout(b, c) delete(a)
  printf("any %d: %d %d\n", seen, b[0], c[0]);
}
