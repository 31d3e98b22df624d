! The last `&` continues nothing.
! expect: syntax - remove the `&`
program main
  real(8) :: u(100), v(100)
  v = 3
  !$acc parallel loop &
  !$acc   copyin(v) copyout(u) &
  do i = 1, 100
    u(i) = 2 * v(i)
  end do
  print '(f8.1)', sum(u)
end program
