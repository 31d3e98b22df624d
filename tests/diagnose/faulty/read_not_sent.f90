! expect: stale-device a update device(a)
program read_not_sent
  integer :: a(40) = 0, total = 0, i
  character(20) :: text = '1 2 3'
  !$acc data copyin(a)
  read(text, *) a(1:3)
  !$acc parallel loop reduction(+:total)
  do i = 1, 40
    total = total + a(i)
  end do
  !$acc end data
  print '(i0)', total
end program
