integer :: a(1000), kept(1000), count, slot, i
a = [(mod(i, 7), i = 1, 1000)]; count = 0; kept = 0
!$acc parallel loop copy(kept, count)
do i = 1, 1000
  if (a(i) > 3) then
    count = count + 1
    slot = count
    kept(slot) = a(i)
  end if
end do
print *, count, sum(kept)
end
