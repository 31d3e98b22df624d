! acc: parts/doubling.f90
! With `use openacc`, a routine of another file is not taken for one of that module's.
program routine_elsewhere
  use openacc
  integer :: a(4) = [1, 2, 3, 4]
  !$acc routine(double_it) seq
  !$acc parallel loop copy(a)
  do i = 1, 4
    call double_it(a(i))
  end do
  print '(4i2)', a
end program
