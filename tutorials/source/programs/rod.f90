program rod
  implicit none
  integer, parameter :: n = 500000
  real(8), allocatable :: t(:), heater(:), flow(:)
  integer :: step, i

  allocate(t(0:n-1), heater(0:n-1), flow(0:n-1), source=0d0)
  do i = 0, n - 1
    if (mod(i, 1000) < 10) heater(i) = 1
  end do

  !$acc data copy(t) copyin(heater) create(flow) !: solved
  do step = 1, 40
    !$acc parallel loop
    do i = 0, n - 2
      flow(i) = 0.25d0 * (t(i + 1) - t(i))
    end do
    !$acc parallel loop
    do i = 1, n - 2
      t(i) = t(i) + (flow(i) - flow(i - 1) + heater(i))
    end do
  end do
  !$acc end data !: solved

  print '(a, f0.4, a, f6.4)', 'at a heater ', t(1005), ', beside it ', t(1015)
end program
