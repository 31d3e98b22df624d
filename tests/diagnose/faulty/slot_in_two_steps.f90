! Two iterations can read the counter before either updates it.
! expect: race count atomic capture
program main
  integer :: kept(1000), count, slot
  kept = 0
  count = 1
  !$acc parallel loop copy(count, kept)
  do i = 1, 1000
    if (mod(i, 2) == 0) then
      !$acc atomic read
      slot = count
      !$acc atomic update
      count = count + 1
      kept(slot) = i
    end if
  end do
  print '(i0)', sum(kept)
end program
