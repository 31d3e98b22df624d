! The extreme is a default integer, and the values that it is compared with are wider.
program extremes
  implicit none
  integer :: least, most, m, x(40)
  integer(8) :: i
  x = [(int(mod(7 * i, 11_8)) - 5, i = 1, 40)]
  least = 6
  most = 9
  m = command_argument_count()
  !$acc kernels loop independent
  do i = 0, 39
    if (i > m - 1) least = min(least, int(x(i - m + 1) + i, 4))
  end do
  !$acc parallel loop
  do i = 1, 40
    if (x(i) + i > most) most = x(i) + i
  end do
  print '(2i4)', least, most
end program
