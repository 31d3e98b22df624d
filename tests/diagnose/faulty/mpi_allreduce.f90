! MPI reads the host's old copy.
! expect: stale-host h MPI_Allreduce
module comm
  use mpi
contains
  subroutine global_sum(x, n)
    real(8) :: x(n), tmp(n)
    call mpi_allreduce(x, tmp, n, mpi_double_precision, mpi_sum, mpi_comm_world, ierr)
    x = tmp
  end subroutine
end module
program main
  use comm
  integer, parameter :: n = 8
  real(8) :: h(n), g(n)
  call mpi_init(ierr)
  h = 0
  !$acc data copy(h) copyout(g)
  !$acc parallel loop
  do i = 1, n
    h(i) = i
  end do
  call global_sum(h, n)
  !$acc update device(h)
  !$acc parallel loop
  do i = 1, n
    g(i) = 2 * h(i)
  end do
  !$acc end data
  print '(f8.1)', sum(g)
  call mpi_finalize(ierr)
end program
