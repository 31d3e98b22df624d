program laplace
  implicit none
  integer, parameter :: n = 256, sweeps = 600
  real(8), allocatable :: t(:, :), next(:, :)
  real(8) :: change
  integer :: sweep, i, j

  allocate(t(n, n), next(n, n), source=0d0)
  t(:, 1) = 100  ! the hot edge

  !$acc data copy(t) create(next) !: data
  do sweep = 1, sweeps
    change = 0
    !$acc parallel loop collapse(2) reduction(max:change) !: parallel
    !$acc parallel loop collapse(2) reduction(max:change) copy(t, next) !: clauses
    !$acc kernels !: kernels
    do j = 2, n - 1
      do i = 2, n - 1
        next(i, j) = (t(i-1, j) + t(i+1, j) + t(i, j-1) + t(i, j+1)) / 4
        change = max(change, abs(next(i, j) - t(i, j)))
      end do
    end do
    !$acc parallel loop collapse(2) !: parallel
    !$acc parallel loop collapse(2) copy(t, next) !: clauses
    do j = 2, n - 1
      do i = 2, n - 1
        t(i, j) = next(i, j)
      end do
    end do
    !$acc end kernels !: kernels
!: probe
    if (mod(sweep, 200) == 0) then !: probe
      !$acc update self(t(n/2, 6)) !: update
      print '(a, i0, a, f7.4)', 'sweep ', sweep, ': the probe reads ', t(n/2, 6) !: probe
    end if !: probe
  end do
  !$acc end data !: data

  print '(a, f8.6, a, f0.4)', 'last change ', change, ', probe ', t(n/2, 6)
end program
