#include <mpi.h>
#include <stdio.h>

#define N 1000
static double u[N + 1], next[N + 1];  // u[0] is the halo: the left neighbour's last cell

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) u[N] = 1;  // a drop of dye, about to flow into rank 1

#pragma acc data copy(u) create(next)
  for (int step = 0; step < 3; step++) {
#pragma acc update self(u[N:1])
    MPI_Sendrecv(&u[N], 1, MPI_DOUBLE, (rank + 1) % ranks, 0, &u[0], 1, MPI_DOUBLE,
                 (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma acc update device(u[0:1])
#pragma acc parallel loop
    for (int i = 1; i <= N; i++) next[i] = (u[i - 1] + u[i]) / 2;
#pragma acc parallel loop
    for (int i = 1; i <= N; i++) u[i] = next[i];
  }

  if (rank == 1) printf("rank 1 has %.3f %.3f %.3f\n", u[1], u[2], u[3]);
  MPI_Finalize();
}
