/* The launcher file of a program that calls MPI defines the routines that it calls, each of which
 * tells the runtime of its buffers and goes on to the `PMPI_` routine. emit/instrument/mpi.py
 * writes them. Every argument is one word: a handle of Open MPI's, or in Fortran an address. */
#include "acc_watch.h"

#define ACC_WEAK __attribute__((weak))
ACC_WEAK int PMPI_Type_size(long, int *), PMPI_Type_get_extent(long, long *, long *);
ACC_WEAK int PMPI_Comm_rank(long, int *);
ACC_WEAK long PMPI_Type_f2c(int), PMPI_Comm_f2c(int);
extern ACC_WEAK int mpi_fortran_in_place_;

static inline int acc_mpi_integer(int fortran, long word) { return fortran ? *(int *)word : word; }

static inline int acc_mpi_in_place(int fortran, long buffer) {
  return buffer == (fortran ? (long)&mpi_fortran_in_place_ : 1);
}

static inline int acc_mpi_is_root(int fortran, long root, long communicator) {
  int rank = -1;
  PMPI_Comm_rank(fortran ? PMPI_Comm_f2c(*(int *)communicator) : communicator, &rank);
  return rank == acc_mpi_integer(fortran, root);
}

/* A type with gaps is left out: which bytes it covers is not known here. */
static inline long long acc_mpi_bytes(int fortran, long count, long type) {
  int size = 0, elements = acc_mpi_integer(fortran, count);
  long lower = 0, extent = 0;
  if (elements <= 0) return 0;
  if (fortran) type = PMPI_Type_f2c(*(int *)type);
  PMPI_Type_size(type, &size), PMPI_Type_get_extent(type, &lower, &extent);
  return lower == 0 && extent == size ? (long long)size * elements : 0;
}

/* A rank below -1 is MPI_PROC_NULL, with which nothing is sent or received. */
static inline int acc_mpi_is_rank(int fortran, long rank) {
  return acc_mpi_integer(fortran, rank) >= -1;
}
