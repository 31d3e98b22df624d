! Another iteration can add to the total between the read and the write.
! expect: race total two atomic steps
program main
  integer :: total, seen
  total = 0
  !$acc parallel loop copy(total)
  do i = 1, 1000
    !$acc atomic read
    seen = total
    !$acc atomic write
    total = seen + i
  end do
  print '(i0)', total
end program
