program pi
  implicit none
  integer, parameter :: strips = 100000000
  real(8), parameter :: width = 1d0 / strips
  real(8) :: total, x
  integer :: i

  total = 0
  !$acc parallel loop !: bare
  !$acc parallel loop copy(total) !: shared
  !$acc parallel loop reduction(+:total) !: reduction
  do i = 1, strips
    x = (i - 0.5d0) * width
    total = total + 4 / (1 + x * x)
  end do

  print '(a, f12.10)', 'pi = ', total * width
end program
