! `p(i + 1)` and `b(i)` are one element, so no two iterations meet.
program shifted
  implicit none
  real, allocatable, target :: b(:)
  real, pointer :: p(:)
  integer :: i
  allocate (b(0:39), source=1.0)
  p => b(0:39)
  !$acc parallel loop
  do i = 0, 39
    b(i) = p(i + 1) + i
  end do
  print '(f6.1)', sum(b)
end program
