program ring
  use mpi
  implicit none
  integer, parameter :: n = 1000
  real(8) :: u(0:n)  ! u(0) is the halo: the left neighbour's last cell
  integer :: rank, ranks, step, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  u = 0
  if (rank == 0) u(n) = 1  ! a drop of dye, about to flow into rank 1

  !$acc data copy(u)
  do step = 1, 3
    !$acc update self(u(n:n))
    call MPI_Sendrecv(u(n), 1, MPI_DOUBLE_PRECISION, modulo(rank + 1, ranks), 0, &
                      u(0), 1, MPI_DOUBLE_PRECISION, modulo(rank - 1, ranks), 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    !$acc update device(u(0:0))
    !$acc kernels
    u(1:n) = (u(0:n-1) + u(1:n)) / 2
    !$acc end kernels
  end do
  !$acc end data

  if (rank == 1) print '(a, 3f6.3)', 'rank 1 has', u(1:3)
  call MPI_Finalize(error)
end program
