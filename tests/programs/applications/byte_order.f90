! acc: -byteswapio
program swap
  implicit none
  integer :: k, i, total
  open (10, status='scratch', access='stream', form='unformatted')
  write (10) achar(0), achar(0), achar(0), achar(4)   ! 4, big-endian
  rewind (10)
  read (10) k
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 3
    total = total + k
  end do
  print '(i0)', total
end program
