! expect: race thread 10
program loom
  implicit none
  integer, parameter :: rows = 400, width = 16
  integer :: thread(width), weight(rows), r, w
  !$acc parallel loop gang create(thread) copyout(weight)
  do r = 1, rows
    !$acc loop vector
    do w = 1, width
      thread(w) = r * w
    end do
    weight(r) = sum(thread)
  end do
  print '(a,1x,i0)', 'last', weight(rows)
end program loom
