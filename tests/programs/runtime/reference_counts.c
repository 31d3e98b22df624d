/* Data moves only when it arrives and when both of its counts reach zero. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 100 };

static void add_one(int *a) {
#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i < N; i++) a[i] += 1;
}

/* The two clauses may name one array. */
static void twice(int *out, int *in) {
#pragma acc parallel loop copyout(out[0:N]) copyin(in[0:N])
  for (int i = 0; i < N; i++) out[i] = 2 * in[i];
}

static void show(const char *when, int *a) {
  printf("%s: %d, present %d\n", when, a[7], acc_is_present(a, N * sizeof *a));
}

int main(void) {
  int *a = calloc(N, sizeof *a);
#pragma acc enter data copyin(a[0:N])
#pragma acc enter data copyin(a[0:N])
  add_one(a);
#pragma acc exit data copyout(a[0:N])
  printf("one of two: present %d\n", acc_is_present(a, sizeof *a));
#pragma acc data copy(a[0:N])
  {
#pragma acc exit data copyout(a[0:N])
    add_one(a);
  }
  show("the region was last", a);

  acc_copyin(a, N * sizeof *a);
  acc_copyin(a + 10, sizeof *a);
  add_one(a);
  acc_copyout_finalize(a, N * sizeof *a);
  show("finalize", a);

  twice(a, a);
  show("aliases", a);

#pragma acc enter data create(zero: a[0:N])
  add_one(a);
#pragma acc exit data copyout(a)
  show("bare pointer", a);

  int none = 0;
#pragma acc parallel loop copy(a[0:none])
  for (int i = 0; i < none; i++) a[i] = -1;
#pragma acc update self(a[0:N]) if_present
#pragma acc exit data delete(a[0:N])
  show("nothing", a);
  free(a);
}
