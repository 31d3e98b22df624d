! acc: -mp parts/threaded_work.f90
program main
  use work
  integer :: a(4), i
  !$acc parallel loop copyout(a)
  do i = 1, 4
    a(i) = i
  end do
  call advance(a)
  print '(i0)', sum(a)
end program
