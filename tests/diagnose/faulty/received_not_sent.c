// MPI fills the host's copy, and a kernel reads the device's.
// expect: stale-device ghost
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
  static double edge[8] = {1, 2, 3, 4, 5, 6, 7, 8}, ghost[8];
  double sum = 0;
  MPI_Init(&argc, &argv);
#pragma acc data copyin(ghost)
  {
    MPI_Sendrecv(edge, 8, MPI_DOUBLE, 0, 0, ghost, 8, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 8; i++) sum += ghost[i];
  }
  printf("%g\n", sum);
  MPI_Finalize();
}
