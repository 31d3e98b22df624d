! Iterations add to the same column.
! expect: race f only the array assignment stays parallel
program main
  real(8) :: f(3, 1000)
  integer :: a(100000), i
  f = 0
  a = [(mod(i, 16) + 1, i = 1, 100000)]
  !$acc parallel loop
  do i = 1, 100000
    f(:, a(i)) = f(:, a(i)) + 1
  end do
  print *, f(2, 5)
end program
