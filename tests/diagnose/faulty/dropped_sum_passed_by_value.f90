! expect: stale-host s dropped it without copying it back
program dropped
  real :: a(9) = 1, s = 0
  call add_up(a, s)
  !$acc parallel loop copy(a)
  do i = 1, 9
    a(i) = a(i) + s
  end do
  print '(f4.1)', a(2)
contains
  subroutine add_up(a, s)
    real :: a(9), s
    !$acc parallel loop copyin(a, s) reduction(+:s)
    do i = 1, 9
      s = s + a(i)
    end do
  end subroutine
end program
