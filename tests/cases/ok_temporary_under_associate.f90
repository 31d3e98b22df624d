! A construct around the region does not make the procedure's own scalar visible to others.
program main
  implicit none
  real :: a(8), unread
  a = 1
  associate (p => a(2:7))
    !$acc serial
    unread = 2
    p = p + 1
    !$acc end serial
  end associate
  print '(f6.1)', sum(a)
end program
