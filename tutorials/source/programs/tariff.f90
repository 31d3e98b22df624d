module tariff
  implicit none
  real(8) :: price(3)  ! by night, by day and at the peak
  !$acc declare create(price)
contains
  real(8) function cost(hour)
    !$acc routine seq
    integer, value :: hour
    cost = price(merge(1, merge(2, 3, hour < 18), hour < 7))
  end function

  real(8) function bill(days) result(total)
    integer :: days, hour
    total = 0
    !$acc parallel loop reduction(+:total)
    do hour = 0, 24 * days - 1
      total = total + cost(mod(hour, 24))
    end do
  end function
end module

program bills
  use tariff
  implicit none

  price = [0.10d0, 0.25d0, 0.40d0]
  !$acc update device(price)
  print '(a, f0.2)', 'this year: ', bill(365)

  price(3) = 0.55d0
  !$acc update device(price(3:3)) !: solved
  print '(a, f0.2)', 'next year: ', bill(365)
end program
