program seats
  implicit none
  integer, parameter :: n = 200000
  integer :: seat(0:n-1), occupant(0:n-1), i

  occupant = 0
  do i = 0, n - 1
    seat(i) = int(mod(i * 7919_8, int(n, 8)))  ! no seat comes up twice
  end do
  seat(150000) = seat(42)  ! a double booking !: clash

  !$acc kernels copyin(seat) copy(occupant)
  !$acc loop independent !: independent
  do i = 0, n - 1
    occupant(seat(i)) = i
  end do
  !$acc end kernels

  print '(a, i0)', 'seat 1 holds guest ', occupant(1)
end program
