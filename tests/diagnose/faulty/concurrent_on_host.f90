! Outside a region, `do concurrent` runs on the host.
! expect: stale-device u `do concurrent`
program main
  real(8) :: u(100), total
  u = 1
  total = 0
  !$acc data copyin(u)
  do concurrent (i = 1:100)
    u(i) = u(i) + i
  end do
  !$acc parallel loop reduction(+:total)
  do i = 1, 100
    total = total + u(i)
  end do
  !$acc end data
  print '(f8.1)', total
end program
