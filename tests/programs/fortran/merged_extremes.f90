! An extreme that is kept with `merge` forgets the values before a NaN.
program merged_extremes
  use ieee_arithmetic
  implicit none
  real :: x(200, 2), rows(2), most
  integer :: i, j

  x = spread([(200.0 - j, j = 1, 200)], 2, 2)
  x(190, 1) = ieee_value(most, ieee_quiet_nan)
  !$acc parallel loop
  do i = 1, 2
    most = 0
    do j = 1, 200
      most = merge(most, x(j, i), most > x(j, i))
    end do
    rows(i) = most
  end do
  print '(2f6.1)', rows

  do i = 1, 2
    most = 0
    !$acc kernels
    do j = 1, 200
      most = merge(most, x(j, i), most > x(j, i))
    end do
    !$acc end kernels
    print '(f6.1)', most
  end do
end program
