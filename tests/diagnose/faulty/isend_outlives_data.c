// The data region ends while MPI still uses its buffers.
// expect: async-hazard edge MPI_Isend
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int me, np, n = 100000;
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &np);
  double *edge = malloc(n * sizeof *edge), *ghost = calloc(n, sizeof *ghost);
  for (int i = 0; i < n; i++) edge[i] = 7;
  MPI_Request req[2];
#pragma acc data copyin(edge[0:n]) copyout(ghost[0:n])
  {
#pragma acc host_data use_device(edge, ghost)
    {
      MPI_Irecv(ghost, n, MPI_DOUBLE, (me + np - 1) % np, 0, MPI_COMM_WORLD, &req[0]);
      MPI_Isend(edge, n, MPI_DOUBLE, (me + 1) % np, 0, MPI_COMM_WORLD, &req[1]);
    }
  }
  MPI_Waitall(2, req, MPI_STATUSES_IGNORE);
  printf("%g\n", ghost[n - 1]);
  MPI_Finalize();
}
