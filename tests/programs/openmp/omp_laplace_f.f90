! Laplace's equation in OpenMP target.
module stencil
  implicit none
contains
  real(8) function mean(a, b, c, d)
    !$omp declare target
    real(8), intent(in) :: a, b, c, d
    mean = 0.25d0 * (a + b + c + d)
  end function
end module

program laplace
  use stencil
  implicit none
  integer, parameter :: n = 40, m = 30
  real(8), allocatable :: u(:, :), next(:, :)
  real(8) :: error
  integer :: i, j, sweeps
  allocate(u(m, n), next(m, n))
  u = 0
  u(1, :) = 1
  error = 1
  sweeps = 0
  !$omp target data map(tofrom: u) map(alloc: next)
  do while (error > 2d-3)
    error = 0
    !$omp target teams distribute parallel do collapse(2) &
    !$omp& reduction(max: error)
    do j = 2, n - 1
      do i = 2, m - 1
        next(i, j) = mean(u(i - 1, j), u(i + 1, j), u(i, j - 1), u(i, j + 1))
        error = max(error, abs(next(i, j) - u(i, j)))
      end do
    end do
    !$omp end target teams distribute parallel do
    !$omp target
    !$omp teams num_teams(7)
    !$omp distribute
    do j = 2, n - 1
      !$omp parallel do simd
      do i = 2, m - 1
        u(i, j) = next(i, j)
      end do
      !$omp end parallel do simd
    end do
    !$omp end teams
    !$omp end target
    sweeps = sweeps + 1
  end do
  !$omp end target data
  print '(i0, 2f9.6)', sweeps, error, u(4, 21)
end program
