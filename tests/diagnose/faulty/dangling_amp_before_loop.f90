! The last `&` joins two directives.
! expect: syntax - remove the `&`
program main
  real(8) :: u(100), v(100)
  v = 3
  !$acc data copyin(v) copyout(u)
  !$acc parallel &
  !$acc present(u, v) &
  !$acc loop
  do i = 1, 100
    u(i) = 2 * v(i)
  end do
  !$acc end parallel
  !$acc end data
  print '(f8.1)', sum(u)
end program
