program pi
  implicit none
  integer, parameter :: strips = 100000000
  real(8), parameter :: width = 1d0 / strips
  real(8) :: total, x
  integer :: round, i

  do round = 1, ROUNDS  ! often enough to time
    total = 0
    !$acc parallel loop reduction(+:total) vector_length(LANES)
    do i = 1, strips
      x = (i - 0.5d0) * width
      total = total + 4 / (1 + x * x)
    end do
  end do

  print '(a, f12.10)', 'pi = ', total * width
end program
