! acc: -stdpar
! With no data directives, allocatable arrays are in managed memory, also as components.
program managed
  implicit none
  type :: field
    integer, allocatable :: values(:)
  end type
  type(field) :: f
  integer :: i, step
  allocate (f%values(100))
  f%values = 0
  do step = 1, 3
    do concurrent (i = 1:100)
      f%values(i) = f%values(i) + i
    end do
    f%values(1) = 0
  end do
  print '(i0)', sum(f%values)
end program
